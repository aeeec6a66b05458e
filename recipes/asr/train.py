"""Train a CTC recogniser with pseudo-words, and compare it with the same one without. See docs/pseudo-words.md."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from speechbrain.utils.distributed import ddp_barrier, if_main_process
from tables import Hypotheses, write_tables
from tqdm import tqdm

from disfl_plugin.ablation.events import corpus_events
from disfl_plugin.audio.reading import read_audio
from disfl_plugin.corpus.folds import assign_folds
from disfl_plugin.corpus.manifests import read_transcribed
from disfl_plugin.errors import DisflError, import_extra
from disfl_plugin.events import SAMPLE_RATE
from disfl_plugin.experiment import run_recipe
from disfl_plugin.filtering.enrich import alignable, enriched
from disfl_plugin.filtering.filter import removable_spans
from disfl_plugin.filtering.masking import mask_frames
from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.lexicon.lexicon import BOUNDARY, Lexicon, to_units
from disfl_plugin.recognisers.aligner import ForcedAligner
from disfl_plugin.recognisers.ctc import greedy_words
from disfl_plugin.recognisers.emissions import Emissions
from disfl_plugin.recognisers.huggingface import HuggingFaceCTC
from disfl_plugin.recognisers.lexicon_decoder import LexiconDecoder
from disfl_plugin.recognisers.loading import load_recogniser
from disfl_plugin.recognisers.training.corpus import Sentence, unseen_text
from disfl_plugin.recognisers.training.model import SplitCTC, TrainableCTC
from disfl_plugin.storage.cache import FrameCache, weights_id


class Experiment:
    def __init__(self, hparams: dict[str, Any], run_opts: dict[str, Any]) -> None:
        self.hparams, self.run_opts = hparams, {"precision": hparams["precision"]} | run_opts
        self.output, self.inventory = Path(hparams["output_folder"]), load_inventory(hparams["language"])
        self.device = torch.device(run_opts.get("device", "cpu"))
        self.autocast = torch.autocast(self.device.type, torch.bfloat16, self.run_opts["precision"] == "bf16")
        self.items = read_transcribed(hparams["manifest"])
        stock = load_recogniser(hparams["asr"], str(self.device))
        if not isinstance(stock, HuggingFaceCTC):
            raise DisflError(f"{hparams['asr']}: this recipe needs a Hugging Face CTC model")
        self.split = SplitCTC(stock, hparams["top_layers"])
        self.hypotheses: Hypotheses = defaultdict(dict)

    def prepare(self) -> list[Sentence]:
        hparams, cache = self.hparams, Path(self.hparams["cache_folder"])
        model_id = f"{weights_id(self.split.stock.model)} {hparams['top_layers']}"
        frozen = FrameCache(self.autocast(self.split.frozen), cache / "frames", model_id)
        events = corpus_events(self.items, hparams["events"], hparams["tagger"], cache / "events", str(self.device))
        stock, sentences = self.split.trainable(None).to(self.device), []
        aligner = ForcedAligner(stock.vocabulary, hparams["language"])
        for item, fold in zip(
            tqdm(self.items, "Preparing", disable=None), assign_folds(self.items, hparams["folds"]), strict=True
        ):
            waveform = read_audio(item.clip)
            about = len(waveform) / SAMPLE_RATE, frozen.store(waveform), events[item.id]
            sentence = Sentence.of(item, fold, *about, self.inventory, hparams["marks_column"])
            with self.autocast:
                frames = sentence.stock_log_probs(stock, cache / "stock")
            windows = [(Emissions.of(frames, sentence.duration_s / len(frames), waveform), sentence.duration_s)]
            alignment = aligner.align(windows, alignable(sentence.written), sentence.events)
            tagged = enriched(sentence.written, alignment, hparams["language"], add_fillers=not hparams["verbatim"])
            sentences.append(replace(sentence, tagged=tagged.split()))
            self.hypotheses["stock"][item.id] = [
                word.word.lower() for word in greedy_words(frames, stock.vocabulary, 1)
            ]
        return sentences

    def train(self, sentences: list[Sentence], pseudo: bool, name: str) -> TrainableCTC:
        torch.manual_seed(self.hparams["seed"])
        model = self.split.trainable(self.inventory if pseudo else None)
        units = [[*to_units(sentence.tokens(pseudo), self.inventory, BOUNDARY), BOUNDARY] for sentence in sentences]
        inputs = [sentence.inputs for sentence in sentences]
        self.hparams["trainer"].train(model, inputs, units, self.output / "save" / name, self.run_opts)
        return model

    def test(self, model: TrainableCTC, pseudo: bool, train: list[Sentence], test: list[Sentence]) -> None:
        system, vocabulary = "pseudo" if pseudo else "plain", model.vocabulary
        with self.autocast:
            frames = {sentence.item.id: sentence.log_probs(model) for sentence in test}
        first_pass = {
            name: [word.word.lower() for word in greedy_words(own, vocabulary, 1)] for name, own in frames.items()
        }
        self.hypotheses[system] |= first_pass
        # The first pass's words keep the vocabulary open, without a look at the test transcripts.
        words = [
            word for row in [*(sentence.tokens(False) for sentence in train), *first_pass.values()] for word in row
        ]
        lexicon = Lexicon.of_letters(words).extended(self.inventory) if pseudo else Lexicon.of_letters(words)
        text = [sentence.tokens(pseudo) for sentence in unseen_text(train, test)]
        for order in self.hparams["orders"]:
            decode = LexiconDecoder(vocabulary, lexicon, text, order, **self.hparams["search"])
            for sentence in test:
                name, spans = sentence.item.id, removable_spans(sentence.events)
                self.hypotheses[f"{system} {order}"][name] = best = decode(frames[name])
                if spans:
                    best = decode(mask_frames(frames[name], spans, vocabulary, sentence.duration_s / len(frames[name])))
                self.hypotheses[f"{system} {order} filtered"][name] = best


def main(hparams: dict[str, Any], run_opts: dict[str, Any]) -> None:
    if hparams["test_folds"]:
        import_extra("flashlight.lib.text", "decoder")
    experiment = Experiment(hparams, run_opts)
    sentences = experiment.prepare()
    if absent := set(hparams["test_folds"]) - {sentence.fold for sentence in sentences}:
        raise DisflError(f"test_folds names fold {min(absent)}, which has no speakers")
    for fold in hparams["test_folds"]:
        train, test = (
            [sentence for sentence in sentences if (sentence.fold == fold) == held] for held in (False, True)
        )
        for pseudo in (False, True):
            model = experiment.train(train, pseudo, f"{'pseudo' if pseudo else 'plain'}-without-{fold}")
            if if_main_process():
                experiment.test(model, pseudo, train, test)
            ddp_barrier()
    if hparams["test_folds"] and if_main_process():
        tested = [sentence for sentence in sentences if sentence.fold in hparams["test_folds"]]
        write_tables(tested, experiment.hypotheses, experiment.inventory, hparams)
    model = experiment.train(sentences, True, "pseudo")
    if if_main_process():
        experiment.split.export(model, experiment.output / "model")


if __name__ == "__main__":
    run_recipe(main)

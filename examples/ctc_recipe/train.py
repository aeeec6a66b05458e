"""A CTC recipe in SpeechBrain's usual shape, with the filter in its data pipeline.

python examples/ctc_recipe/train.py examples/ctc_recipe/train.yaml --data_folder DIR
"""

import sys
from pathlib import Path
from typing import Any

import speechbrain as sb
from hyperpyyaml import load_hyperpyyaml
from speechbrain.dataio.batch import PaddedBatch
from speechbrain.dataio.dataset import DynamicItemDataset
from speechbrain.dataio.encoder import CTCTextEncoder
from speechbrain.decoders import ctc_greedy_decode
from torch import Tensor

from disfl_plugin import tag_corpus


class ASR(sb.Brain):
    letters: CTCTextEncoder

    def compute_forward(self, batch: PaddedBatch, stage: sb.Stage) -> Tensor:
        wavs, wav_lens = batch.to(self.device).sig
        features = self.modules.normalize(self.hparams.compute_features(wavs), wav_lens)
        hidden, _ = self.modules.enc(features)
        return self.modules.ctc_lin(hidden).log_softmax(-1)

    def compute_objectives(self, log_probs: Tensor, batch: PaddedBatch, stage: sb.Stage) -> Tensor:
        tokens, token_lens = batch.tokens
        if stage != sb.Stage.TRAIN:
            best_paths = ctc_greedy_decode(log_probs, batch.sig.lengths, self.hparams.blank_index)
            predicted = ["".join(self.letters.ind2lab.get(unit, "") for unit in path) for path in best_paths]
            self.wer_metric.append(batch.id, predicted, batch.words)
        return self.hparams.ctc_cost(log_probs, tokens, batch.sig.lengths, token_lens)

    def on_stage_start(self, stage: sb.Stage, epoch: int | None = None) -> None:
        self.wer_metric = self.hparams.error_rate_computer()

    def on_stage_end(self, stage: sb.Stage, stage_loss: float, epoch: int | None = None) -> None:
        if stage == sb.Stage.VALID:
            stats = {"loss": stage_loss, "WER": self.wer_metric.summarize("error_rate")}
            self.hparams.train_logger.log_stats({"epoch": epoch}, valid_stats=stats)
            self.checkpointer.save_and_keep_only(meta=stats, min_keys=["WER"])


def dataio_prepare(hparams: dict[str, Any]) -> tuple[list[DynamicItemDataset], CTCTextEncoder]:
    replacements = {"data_root": hparams["data_folder"]}
    datasets = [
        DynamicItemDataset.from_csv(hparams[manifest], replacements).filtered_sorted(sort_key="duration")
        for manifest in ("train_csv", "valid_csv")
    ]
    sb.dataio.dataset.add_dynamic_item(datasets, hparams["filter_item"]())

    letters = CTCTextEncoder()
    letters.load_or_create(
        Path(hparams["save_folder"]) / "label_encoder.txt",
        from_iterables=[[list(row["words"]) for dataset in datasets for row in dataset.data.values()]],
        sequence_input=True,
        special_labels={"blank_label": hparams["blank_index"]},
    )
    letters.ignore_len()

    @sb.utils.data_pipeline.takes("filtered_words")
    @sb.utils.data_pipeline.provides("tokens")
    def text_pipeline(words: str) -> Tensor:
        return letters.encode_sequence_torch(list(words))

    sb.dataio.dataset.add_dynamic_item(datasets, text_pipeline)
    sb.dataio.dataset.set_output_keys(datasets, ["id", "sig", "tokens", "words"])
    return datasets, letters


def main(arguments: list[str]) -> ASR:
    hparams_file, run_opts, overrides = sb.parse_arguments(arguments)
    hparams = load_hyperpyyaml(Path(hparams_file).read_text(encoding="utf-8"), overrides)
    sb.utils.distributed.ddp_init_group(run_opts)
    sb.create_experiment_directory(hparams["output_folder"], hparams_file, overrides, save_env_desc=False)

    for split in ("train", "valid"):
        tag_corpus(
            hparams[f"{split}_csv"],
            hparams[f"{split}_tags"],
            hparams["tagger"],
            data_root=hparams["data_folder"],
            matcher=hparams["filler_matcher"],
        )
    (train_data, valid_data), letters = dataio_prepare(hparams)

    brain = ASR(hparams["modules"], hparams["opt_class"], hparams, run_opts, hparams["checkpointer"])
    brain.letters = letters
    brain.fit(
        hparams["epoch_counter"],
        train_data,
        valid_data,
        train_loader_kwargs=hparams["dataloader_options"],
        valid_loader_kwargs=hparams["dataloader_options"],
    )
    return brain


if __name__ == "__main__":
    main(sys.argv[1:])

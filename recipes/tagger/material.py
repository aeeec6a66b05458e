"""What train.py and distil.py both learn from."""

from pathlib import Path
from typing import Any, NamedTuple

import torch
from tqdm import tqdm

from disfl_plugin.encoders.precision import dtype_of
from disfl_plugin.storage.cache import FrameCache
from disfl_plugin.tagging.lite import LiteEvidence
from disfl_plugin.tagging.training.corpus import Labeller, load_clips, load_corpus
from disfl_plugin.tagging.training.examples import Caches, Example, make_examples
from disfl_plugin.tagging.training.splices import Splicer
from disfl_plugin.tagging.training.synthesis import meaningful_clips, synthesize
from disfl_plugin.tagging.training.utterance import Utterance


class Material(NamedTuple):
    corpus: list[Utterance]
    examples: list[Example]
    caches: Caches


def with_defaults(hparams: dict[str, Any], run_opts: dict[str, Any]) -> dict[str, Any]:
    return {"precision": hparams["precision"], "device": "cuda:0" if torch.cuda.is_available() else "cpu"} | run_opts


def prepare(hparams: dict[str, Any], run_opts: dict[str, Any]) -> Material:
    cache, seed = Path(hparams["cache_folder"]), hparams["seed"]
    labeller, fold_of = Labeller(cache / "alignments"), {}
    corpus = [
        item for manifest in hparams["manifests"] for item in load_corpus(manifest, labeller, hparams["folds"], fold_of)
    ]
    sentences = Path(__file__).with_name("sentences.txt").read_text(encoding="utf-8").splitlines()
    speech = corpus + list(synthesize(hparams["voices"], sentences, labeller, cache / "speech", seed))
    clips = load_clips(hparams["clips"], hparams["clip_fillers"]) if hparams["clips"] else []
    splicer = Splicer(
        speech, clips + meaningful_clips(hparams["voices"], cache / "speech") * 4, hparams["splice_rates"]
    )
    encoder = hparams["encoder"].to(run_opts["device"]).compute_in(dtype_of(run_opts["precision"], run_opts["device"]))
    caches = Caches(
        FrameCache(encoder, cache / "frames", encoder.model_id),
        FrameCache(LiteEvidence().spectra, cache / "spectra", "lite"),
    )
    examples = make_examples(tqdm(speech, "Encoding", disable=None), splicer, caches, hparams["copies"], seed)
    return Material(corpus, list(examples), caches)

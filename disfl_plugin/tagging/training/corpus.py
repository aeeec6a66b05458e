"""From manifests with verbatim transcripts to aligned utterances in folds."""

import logging
from collections.abc import Mapping
from pathlib import Path

from torch import Tensor
from tqdm import tqdm

from disfl_plugin.audio.reading import read_audio
from disfl_plugin.corpus.folds import assign_folds
from disfl_plugin.corpus.manifests import read_manifest
from disfl_plugin.encoders.alignment import Phone, PhoneAligner
from disfl_plugin.errors import DisflError
from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.lexicon.text import normalise
from disfl_plugin.storage.cache import cached_json
from disfl_plugin.tagging.training.utterance import Token, Utterance, tokenise

logger = logging.getLogger(__name__)

_SHORTEST_CLIP_SAMPLES = 1000


class Labeller:
    """Labels speech from its transcript alone, keeping each alignment in ``cache_folder``."""

    def __init__(self, cache_folder: str | Path) -> None:
        self.folder = Path(cache_folder)
        self.inventory = load_inventory("en")
        self.aligner = PhoneAligner(self.inventory)

    def __call__(self, waveform: Tensor, transcript: str) -> tuple[Token, ...] | None:
        words = normalise(transcript)
        key = " ".join(words).encode() + waveform.numpy().tobytes()
        phones = cached_json(self.folder, key, lambda: self.aligner(waveform, words))
        if not phones:
            return None
        return tokenise(waveform.numpy(), words, [Phone(*phone) for phone in phones], self.inventory)


def load_corpus(
    manifest: str | Path, labeller: Labeller, folds: int, fold_of: dict[str, int] | None = None
) -> list[Utterance]:
    items = read_manifest(manifest)
    utterances = []
    for item, fold in zip(
        tqdm(items, f"Aligning {manifest}", disable=None), assign_folds(items, folds, fold_of), strict=True
    ):
        if item.transcript is None:
            raise DisflError(f"{manifest}: no wrd column; training needs verbatim transcripts")
        if tokens := labeller(read_audio(item.clip), item.transcript):
            utterances.append(Utterance(item.id, item.speaker, fold, tokens))
    logger.info("%s: %d of %d utterances aligned", manifest, len(utterances), len(items))
    return utterances


def load_clips(manifest: str | Path, filler_labels: Mapping[str, str]) -> list[Token]:
    """Isolated clips without the silence around them. A ``label`` in ``filler_labels`` is a filler of that sound."""
    tokens = []
    for item in read_manifest(manifest):
        waveform = read_audio(item.clip)
        label = item.row.text("label")
        loud = (waveform.abs() > 0.1 * waveform.abs().max()).nonzero()
        if len(loud) and loud[-1] - loud[0] > _SHORTEST_CLIP_SAMPLES:
            trimmed = waveform[int(loud[0]) : int(loud[-1])].numpy()
            tokens.append(Token.of(trimmed, label, filler_labels.get(label, "")))
    return tokens

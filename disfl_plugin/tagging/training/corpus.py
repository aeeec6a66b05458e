"""From manifests with verbatim transcripts to aligned utterances in folds."""

import logging
from collections.abc import Sequence
from pathlib import Path

from torch import Tensor
from tqdm import tqdm

from disfl_plugin.audio.reading import native_rate, read_audio
from disfl_plugin.corpus.manifests import Item, read_manifest
from disfl_plugin.encoders.alignment import Phone, PhoneAligner
from disfl_plugin.errors import DisflError
from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.lexicon.text import normalise
from disfl_plugin.storage.cache import cached_json
from disfl_plugin.tagging.training.utterance import Token, Utterance, tokenise

logger = logging.getLogger(__name__)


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


def assign_folds(items: Sequence[Item], folds: int, fold_of: dict[str, int] | None = None) -> list[int]:
    """The manifest's ``fold`` column, or else speakers dealt out in turn. ``fold_of`` spans several manifests."""
    fold_of = {} if fold_of is None else fold_of
    if not all(item.has_speaker for item in items):
        logger.warning("Without spk_id, each utterance counts as a speaker, and held-out figures will be too good")
    if not any(item.row.get("fold") for item in items):
        fresh = sorted({item.speaker for item in items} - fold_of.keys())
        fold_of |= {speaker: index % folds for index, speaker in enumerate(fresh)}
    for item in (item for item in items if item.row.get("fold") or item.speaker not in fold_of):
        if fold_of.setdefault(item.speaker, fold := int(item.row.number("fold"))) != fold:
            raise item.row.error(f"speaker {item.speaker} is in two folds; keep each speaker in one")
    return [fold_of[item.speaker] for item in items]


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
            narrowband = (native_rate(item.clip.path) or 0) <= 8000
            utterances.append(Utterance(item.id, item.speaker, fold, narrowband, tokens))
    logger.info("%s: %d of %d utterances aligned", manifest, len(utterances), len(items))
    return utterances


def load_clips(manifest: str | Path, filler_labels: dict[str, str]) -> list[Token]:
    """Isolated clips to splice in. Those whose ``label`` is a key of ``filler_labels`` have that sound."""
    tokens = []
    for item in read_manifest(manifest):
        waveform, label = read_audio(item.clip), item.row.text("label")
        loud = (waveform.abs() > 0.1 * waveform.abs().max()).nonzero()
        if len(loud) and loud[-1] - loud[0] > 1000:
            trimmed = waveform[int(loud[0]) : int(loud[-1])].numpy()
            tokens.append(Token.of(trimmed, label, filler_labels.get(label, "")))
    return tokens

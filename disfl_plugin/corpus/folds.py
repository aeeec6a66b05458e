"""Dividing a corpus into folds that keep each speaker in one."""

import logging
from collections.abc import Sequence

from disfl_plugin.corpus.item import Item

logger = logging.getLogger(__name__)


def assign_folds(items: Sequence[Item], folds: int, fold_of: dict[str, int] | None = None) -> list[int]:
    """Give each item the fold in its manifest's ``fold`` column, or else deal the speakers out in turn.

    Args:
        items: The items of one manifest.
        folds: How many folds to deal to, where the manifest names none.
        fold_of: The fold of each speaker so far. It is updated, so that several manifests can share speakers.

    Returns:
        The fold of each item, in order.
    """
    fold_of = {} if fold_of is None else fold_of
    if not all(item.has_speaker for item in items):
        logger.warning("Without spk_id, each utterance counts as a speaker, and held-out figures will be too good")
    if not any(item.row.get("fold") for item in items):
        new_speakers = sorted({item.speaker for item in items} - fold_of.keys())
        for index, speaker in enumerate(new_speakers):
            fold_of[speaker] = index % folds
    for item in items:
        if item.row.get("fold") or item.speaker not in fold_of:
            fold = int(item.row.number("fold"))
            if fold_of.setdefault(item.speaker, fold) != fold:
                raise item.row.error(f"speaker {item.speaker} is in two folds; keep each speaker in one")
    return [fold_of[item.speaker] for item in items]

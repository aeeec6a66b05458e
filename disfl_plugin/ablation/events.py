"""The events of a test set: the tagger's, found once, and the reference's."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from tqdm import tqdm

from disfl_plugin.annotations.labels import read_reference
from disfl_plugin.annotations.results import StoredResults
from disfl_plugin.audio.reading import read_audio
from disfl_plugin.corpus.item import Item
from disfl_plugin.corpus.naming import blank_annotation
from disfl_plugin.errors import DisflError
from disfl_plugin.events import Event
from disfl_plugin.storage.cache import cached_json
from disfl_plugin.tagging.tagger import Tagger, as_tagger

logger = logging.getLogger(__name__)


def corpus_events(
    items: Sequence[Item], stored: str | Path | None, tagger: Tagger | str | Path, cache: Path, device: str
) -> dict[str, list[Event]]:
    """By ID: from the results ``stored``, or else from the tagger through ``cache``."""
    if stored:
        results = StoredResults(stored)
        return {item.id: results.of(item.id, item.clip.channel).events for item in items}
    loaded = as_tagger(tagger, device)

    def tag(item: Item) -> list[Event]:
        waveform = read_audio(item.clip)
        key = f"events {loaded.model_id}".encode() + waveform.numpy().tobytes()
        rows = cached_json(cache, key, lambda: list(map(asdict, loaded.tag(waveform).events)))
        return [Event(**row | {"word_span": row["word_span"] and tuple(row["word_span"])}) for row in rows]

    return {item.id: tag(item) for item in tqdm(items, "Tagging", disable=None, leave=False)}


def reference_events(items: Sequence[Item], labels: str | Path | None, language: str) -> dict[str, list[Event]]:
    """By ID, for the items that have labels."""
    if not labels:
        return {}
    picked = read_reference(labels, language).pick_each([blank_annotation(item) for item in items])
    reference = {item.id: own.events for item, own in zip(items, picked, strict=True) if own}
    if not reference:
        raise DisflError(f"{labels}: no ID and channel match the manifest's, such as {items[0].id}")
    if unlabelled := len(items) - len(reference):
        logger.info("%d utterances have no labels, so the condition reference filters nothing in them", unlabelled)
    return reference

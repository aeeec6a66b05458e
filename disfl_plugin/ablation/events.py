"""The events of a test set, tagged once."""

from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path

from tqdm import tqdm

from disfl_plugin.annotations.results import read_results
from disfl_plugin.audio.reading import read_audio
from disfl_plugin.corpus.manifests import Item
from disfl_plugin.errors import DisflError
from disfl_plugin.events import Event
from disfl_plugin.storage.cache import cached_json
from disfl_plugin.tagging.tagger import Tagger, as_tagger


def corpus_events(
    items: Sequence[Item], stored: str | Path | None, tagger: Tagger | str | Path, cache: Path, device: str
) -> dict[str, list[Event]]:
    """By ID: from the JSON lines ``stored``, or else from the tagger through ``cache``."""
    if stored:
        events = {result.id: result.events for result in read_results(stored)}
        if missing := [item.id for item in items if item.id not in events]:
            raise DisflError(f"{stored}: no line for {missing[0]}")
        return events
    loaded = as_tagger(tagger, device)
    model = loaded.model_id.encode()

    def tag(item: Item) -> list[Event]:
        waveform = read_audio(item.clip)
        rows = cached_json(
            cache, model + waveform.numpy().tobytes(), lambda: list(map(astuple, loaded.tag(waveform).events))
        )
        return [
            Event(start, end, label, sound, score, word and tuple(word), shares)
            for start, end, label, sound, score, word, shares in rows
        ]

    return {item.id: tag(item) for item in tqdm(items, "Tagging", disable=None, leave=False)}

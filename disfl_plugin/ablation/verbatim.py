"""The figures of verbatim transcripts. Every pass of a recogniser or the aligner is kept on disk."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from disfl_plugin.ablation.caching import cached_recogniser
from disfl_plugin.ablation.placement import badly_timed, fillers_put_back, keyword_span
from disfl_plugin.annotations.formats.json_object import from_record
from disfl_plugin.audio.reading import read_blocks
from disfl_plugin.corpus.item import Item
from disfl_plugin.events import FP, REP, Event, Word
from disfl_plugin.filtering.aligner import Aligner
from disfl_plugin.filtering.transcriber import Transcriber
from disfl_plugin.filtering.transcript import Transcript
from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.lexicon.script import Token, read_script
from disfl_plugin.lexicon.text import filler_sounds
from disfl_plugin.recognisers.chunks import chunks_at_pauses
from disfl_plugin.recognisers.loading import load_aligner, load_recogniser
from disfl_plugin.recognisers.recogniser import CTCRecogniser, Recogniser
from disfl_plugin.scoring.intervals import bootstrap
from disfl_plugin.storage.cache import cached_json
from disfl_plugin.tagging.tagger import Tagger

Row = dict[str, Any]

_LANGUAGE = "en"


@dataclass
class VerbatimStudy:
    """Each method gives rows of a table. With another tagger, only the tagging is done again.

    Attributes:
        tagger: The one under test.
        aligner_name: The CTC model that times the words.
        cache: The folder for every model's output.
        device: Where the models run.
    """

    tagger: Tagger
    aligner_name: str
    cache: Path
    device: str = "cpu"

    @cached_property
    def aligner(self) -> Aligner:
        model = cached_recogniser(load_aligner(self.aligner_name, self.device), self.cache, _LANGUAGE)
        return Aligner(model, self.tagger, _LANGUAGE, self.device)

    def transcriber(self, asr: str) -> Transcriber:
        recogniser = cached_recogniser(load_recogniser(asr, self.device, _LANGUAGE, "auto"), self.cache, _LANGUAGE)
        aligner = None if isinstance(recogniser, CTCRecogniser) else self.aligner.model
        return Transcriber(recogniser, "auto", self.tagger, _LANGUAGE, self.device, aligner)

    def events(self, item: Item) -> list[Event]:
        """The tagger's, kept on disk as `disfl tag` writes them."""
        key = f"{self.tagger.model_id} {item.clip} {Path(item.clip.path).stat().st_size}".encode()
        return from_record(cached_json(self.cache, key, lambda: self.tagger.tag(item.clip).to_json()), item.id).events

    def fillers_in_transcripts(self, items: Sequence[Item], name: str) -> list[Row]:
        """Take the fillers out of people's transcripts, and see how many `disfl align` puts back."""
        results = (
            self.aligner.align(item.clip, _without_fillers(item), events=self.events(item), verbatim=True)
            for item in _shown(items, name)
        )
        return _placement_rows(name, items, results)

    def fillers_in_recognised_text(self, items: Sequence[Item], transcriber: Transcriber, name: str) -> list[Row]:
        """See how many of a person's fillers `disfl transcribe --verbatim` has in the same place."""
        results = (
            transcriber.transcribe(item.clip, events=self.events(item), verbatim=True) for item in _shown(items, name)
        )
        own_times = [_own_words(transcriber.recogniser, item) for item in _shown(items, name)]
        inventory = load_inventory(_LANGUAGE)
        written = []
        bad = []
        for item, words in zip(items, own_times, strict=True):
            sounds = filler_sounds([word.word for word in words], inventory)
            labelled = [replace(word, label=FP if sound else "") for word, sound in zip(words, sounds, strict=True)]
            written.append(fillers_put_back(_reference(item), labelled, inventory))
            bad.append((badly_timed(labelled, self.events(item)), len(words)))
        return [
            *_placement_rows(name, items, results),
            _share_row(f"{name}, by the recogniser alone: fillers in place", items, written),
            _share_row(f"{name}, by the recogniser alone: badly timed words", items, bad),
        ]

    def keyword_boundaries(self, items: Sequence[Item], transcriber: Transcriber) -> list[Row]:
        """Errors against a person's keyword times, on the sentences where the recogniser spells the keyword."""
        errors: dict[str, list[np.ndarray]] = {}
        for item in _shown(items, "Keywords"):
            events = self.events(item)
            words = {
                "the person's text, aligned": self.aligner.align(item.clip, item.transcript or "", events=events).words,
                "the recogniser's text, aligned": transcriber.transcribe(item.clip, events=events).words,
                "the recogniser's own times": _own_words(transcriber.recogniser, item),
            }
            spans = {name: span for name, own in words.items() if (span := keyword_span(own, item.row["keyword"]))}
            if len(spans) == len(words):
                truth = item.row.span("keyword_start", "keyword_end")
                for name, span in spans.items():
                    errors.setdefault(name, []).append(np.subtract(span, truth))
        return [_boundary_row(name, np.array(own)) for name, own in errors.items()]

    def repetitions(self, items: Sequence[Item], transcriber: Transcriber, name: str) -> list[Row]:
        """The share of clips with a word labelled ``REP``."""
        counts = []
        for item in _shown(items, name):
            words = transcriber.transcribe(item.clip, events=self.events(item)).words
            counts.append((any(word.label == REP for word in words), 1))
        return [_share_row(f"{name}: clips with a repetition marked", items, counts)]


def _shown(items: Sequence[Item], name: str) -> Iterator[Item]:
    yield from tqdm(items, name, disable=None, leave=False)


def _reference(item: Item) -> list[str]:
    return [token.text for token in read_script(item.transcript or "")]


def _without_fillers(item: Item) -> list[Token]:
    tokens = read_script(item.transcript or "")
    sounds = filler_sounds([token.text for token in tokens], load_inventory(_LANGUAGE))
    return [token for token, sound in zip(tokens, sounds, strict=True) if not sound]


def _own_words(recogniser: Recogniser, item: Item) -> list[Word]:
    chunks = chunks_at_pauses(read_blocks(item.clip))
    return [word.shifted(start_s) for start_s, chunk in chunks for word in recogniser.words(chunk)]


def _placement_rows(name: str, items: Sequence[Item], results: Iterable[Transcript]) -> list[Row]:
    placed = []
    bad = []
    for item, result in zip(items, results, strict=True):
        placed.append(fillers_put_back(_reference(item), result.words, load_inventory(_LANGUAGE)))
        bad.append((badly_timed(result.words, result.events), len(result.words)))
    return [
        _share_row(f"{name}: fillers in place", items, placed),
        _share_row(f"{name}: badly timed words", items, bad),
    ]


def _share_row(figure: str, items: Sequence[Item], counts: Sequence[tuple[int, int]]) -> Row:
    """``counts`` has, for each item, how many there were and out of how many. The interval resamples speakers."""
    table = np.array(counts, float)
    share = bootstrap(table, [item.speaker for item in items], lambda total: 100 * total[0] / max(total[1], 1))
    count, out_of = map(int, table.sum(0))
    return {"figure": figure, "percent": f"{share:.1f}", "count": count, "of": out_of, "recordings": len(items)}


def _boundary_row(name: str, errors_s: np.ndarray) -> Row:
    """``errors_s`` is ``(keywords, 2)``, for the start and the end."""
    errors_ms = 1000 * np.abs(errors_s)
    return {
        "times": name,
        "keywords": len(errors_ms),
        "start, median ms": round(np.median(errors_ms[:, 0])),
        "end, median ms": round(np.median(errors_ms[:, 1])),
        "mean ms": round(errors_ms.mean()),
        "within 100 ms, %": round(100 * (errors_ms <= 100).mean()),
    }

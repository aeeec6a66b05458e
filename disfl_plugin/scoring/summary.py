"""The figures for a whole set of results, with counts and intervals."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from disfl_plugin.annotations.labels import read_labels
from disfl_plugin.annotations.results import Result, read_results
from disfl_plugin.corpus.manifests import Item, read_manifest
from disfl_plugin.errors import DisflError
from disfl_plugin.events import WORD, Event
from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.scoring.disfluent import score_utterance
from disfl_plugin.scoring.events import Counts, Match, score_events, total
from disfl_plugin.scoring.intervals import Estimate, interval

logger = logging.getLogger(__name__)

TITLES = {
    "filler_f1": "Filler F1",
    "filler_precision": "Filler precision",
    "filler_recall": "Filler recall",
    "damaged_per_1000": "Damaged words per 1,000",
    "elo_kept": "ELO kept",
    "elo_f1": "ELO F1",
    "wer": "WER (%)",
    "wer_with_fillers": "WER, utterances with fillers",
    "wer_without_fillers": "WER, the other utterances",
}


@dataclass(frozen=True)
class Figure:
    estimate: Estimate
    counts: Counts
    recordings: int

    @classmethod
    def of(cls, results: Sequence[Counts], speakers: Sequence[str], measure: str) -> "Figure":
        return cls(interval(results, speakers, measure), total(results), len(results))

    def to_json(self) -> dict[str, Any]:
        return self.estimate.to_json() | asdict(self.counts) | {"recordings": self.recordings}

    def __str__(self) -> str:
        counts = ", ".join(f"{count} {name}" for name, count in asdict(self.counts).items())
        return f"{self.estimate:.3f}  [{counts}; {self.recordings} recordings]"


def score_tagging(
    results: Sequence[Result],
    labels: Mapping[str, Sequence[Event]],
    speakers: Mapping[str, str],
    match: Match,
) -> dict[str, Figure]:
    """Where ``labels`` times every word, a recording that it lacks is unlabelled, not free of fillers."""
    if any(event.label == WORD for events in labels.values() for event in events):
        labelled = [result for result in results if result.id in labels]
        if unlabelled := len(results) - len(labelled):
            logger.info("Left out of the event scores, with no labels: %d of the recordings", unlabelled)
        results = labelled
    if unscored := len(labels.keys() - {result.id for result in results}):
        logger.info("Left out of the event scores, with no result: %d of the labelled recordings", unscored)
    scores = [score_events(result.events, labels.get(result.id, []), match) for result in results]
    groups = [speakers.get(result.id, result.id) for result in results]
    fillers = [score.fillers for score in scores]
    figures = {
        **{f"filler_{measure}": Figure.of(fillers, groups, measure) for measure in ("f1", "precision", "recall")},
        "damaged_per_1000": Figure.of([score.words for score in scores], groups, "per_1000"),
    }
    if any(score.elongations.expected for score in scores):
        figures["elo_kept"] = Figure.of([score.elongated_words for score in scores], groups, "kept")
        figures["elo_f1"] = Figure.of([score.elongations for score in scores], groups, "f1")
    return figures


def score_transcripts(results: Sequence[Result], items: Mapping[str, Item], language: str) -> dict[str, Figure]:
    inventory = load_inventory(language)
    groups: dict[str, list[tuple[Counts, str]]] = {
        "wer": [],
        "wer_with_fillers": [],
        "wer_without_fillers": [],
    }
    if all(result.text is None for result in results) or all(item.transcript is None for item in items.values()):
        return {}
    if unscored := len({item.id for item in items.values()} - {items[result.id].id for result in results}):
        logger.info("Left out of the WER, with no result: %d of the manifest's utterances", unscored)
    for result in results:
        item = items[result.id]
        if result.text is None or item.transcript is None:
            raise item.row.error(f"{item.id} has no {'text in the results' if item.transcript else 'transcript'}")
        score = score_utterance(item.transcript, result.text, inventory)
        for name in ("wer", "wer_with_fillers" if score.fillers else "wer_without_fillers"):
            groups[name].append((score.errors, item.speaker))
    return {
        name: Figure.of([errors for errors, _ in rows], [speaker for _, speaker in rows], "wer")
        for name, rows in groups.items()
        if rows
    }


def score_files(
    results: str | Path,
    labels: str | Path | None = None,
    manifest: str | Path | None = None,
    match: Match = "widened",
    language: str = "en",
) -> dict[str, Figure]:
    """`disfl score`: event scores against ``labels``, and WER against the transcripts in ``manifest``."""
    lines = read_results(results)
    items: dict[str, Item] = {}
    figures: dict[str, Figure] = {}
    if manifest:
        entries = read_manifest(manifest)
        by_file = {Path(item.audio).stem: item for item in entries}
        items = by_file | {item.id: item for item in entries}
        if unknown := [line.id for line in lines if line.id not in items]:
            raise DisflError(f"{manifest}: no row for {unknown[0]}, which is in {results}")
    if labels:
        reference = read_labels(labels, language)
        if not any(line.id in reference for line in lines):
            raise DisflError(
                f"{labels}: no ID ({next(iter(reference), 'none')}) matches one in {results} ({lines[0].id})"
            )
        for line in lines:
            if (last := max((event.end for event in reference.get(line.id, [])), default=0)) > line.duration + 1:
                raise DisflError(
                    f"{labels}: a label of {line.id} ends at {last:g} s, after the audio; give times in seconds"
                )
        figures |= score_tagging(lines, reference, {name: item.speaker for name, item in items.items()}, match)
    if manifest:
        figures |= score_transcripts(lines, items, language)
    if not figures:
        raise DisflError("nothing to score: give labels for events, or transcripts and a manifest with wrd for WER")
    return figures

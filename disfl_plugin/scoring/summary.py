"""The figures for a whole set of results, with counts and intervals."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.annotations.labels import read_reference
from disfl_plugin.annotations.picking import label_files
from disfl_plugin.corpus.manifests import Item, read_manifest
from disfl_plugin.corpus.naming import blank_annotation, files_read
from disfl_plugin.errors import DisflError
from disfl_plugin.events import WORD, Event
from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.lexicon.script import without_speakers
from disfl_plugin.scoring.disfluent import score_utterance
from disfl_plugin.scoring.events import Counts, Match, score_events, total
from disfl_plugin.scoring.hypotheses import hypothesis_files, is_untimed, read_hypotheses
from disfl_plugin.scoring.intervals import Estimate, interval

logger = logging.getLogger(__name__)

_LATE_LABEL_S = 1.0  # a label that ends so long after the audio is in another unit, or of another recording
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


def figures_table(figures: Mapping[str, Figure]) -> str:
    """For a person to read."""
    rows = [f"{TITLES[name]:<29} {figure}" for name, figure in figures.items()]
    return "\n".join([f"{'':<29} value (95% interval)  [counts]", *rows])


def score_tagging(
    results: Sequence[Annotation],
    labels: Mapping[str, Sequence[Event]],
    speakers: Mapping[str, str],
    match: Match,
) -> dict[str, Figure]:
    """``labels`` and ``speakers`` are by the results' IDs."""
    references = [labels.get(result.id) for result in results]
    return _tagging_figures(results, references, [speakers.get(result.id, result.id) for result in results], match)


def _tagging_figures(
    results: Sequence[Annotation], references: Sequence[Sequence[Event] | None], speakers: Sequence[str], match: Match
) -> dict[str, Figure]:
    """Where the references time every word, a recording without one is unlabelled, not free of fillers."""
    has_words = any(event.label == WORD for reference in references for event in reference or [])
    scores = []
    groups = []
    for result, reference, speaker in zip(results, references, speakers, strict=True):
        if reference is not None or not has_words:
            scores.append(score_events(result.events, reference or [], match))
            groups.append(speaker)
    if unlabelled := len(results) - len(scores):
        logger.info("Left out of the event scores, with no labels: %d of the recordings", unlabelled)
    fillers = [score.fillers for score in scores]
    figures = {
        **{f"filler_{measure}": Figure.of(fillers, groups, measure) for measure in ("f1", "precision", "recall")},
        "damaged_per_1000": Figure.of([score.words for score in scores], groups, "per_1000"),
    }
    if any(score.elongations.expected for score in scores):
        figures["elo_kept"] = Figure.of([score.elongated_words for score in scores], groups, "kept")
        figures["elo_f1"] = Figure.of([score.elongations for score in scores], groups, "f1")
    return figures


def score_transcripts(results: Sequence[Annotation], rows: Sequence[Item], language: str) -> dict[str, Figure]:
    """``rows`` has the manifest's item for each result."""
    inventory = load_inventory(language)
    groups: dict[str, list[tuple[Counts, str]]] = {
        "wer": [],
        "wer_with_fillers": [],
        "wer_without_fillers": [],
    }
    if all(result.text is None for result in results) or all(item.transcript is None for item in rows):
        return {}
    for result, item in zip(results, rows, strict=True):
        if result.text is None or item.transcript is None:
            raise item.row.error(f"{item.id} has no {'text in the results' if item.transcript else 'transcript'}")
        score = score_utterance(without_speakers(item.transcript), without_speakers(result.text), inventory)
        for name in ("wer", "wer_with_fillers" if score.fillers else "wer_without_fillers"):
            groups[name].append((score.errors, item.speaker))
    return {
        name: Figure.of([errors for errors, _ in scored], [speaker for _, speaker in scored], "wer")
        for name, scored in groups.items()
        if scored
    }


def score_files(
    results: str | Path,
    labels: str | Path | None = None,
    manifest: str | Path | None = None,
    match: Match = "widened",
    language: str = "en",
) -> dict[str, Figure]:
    """`disfl score`: event scores against labels, and WER against a manifest's transcripts.

    Args:
        results: What `disfl tag`, `transcribe` or `align` wrote, or any recogniser's transcripts.
        labels: A label file, or a folder of them. Each side of a call is scored against its own.
        manifest: Gives the transcripts, and the speakers for the intervals.
        match: When a filler counts as found: ``widened``, ``overlap``, ``collar100`` or ``collar200``.
        language: Says which written words are fillers.

    Returns:
        Each figure by its name, with its interval and counts.

    Example:
        ``score_files("tags.jsonl", "labels.csv")["filler_f1"].estimate.value``
    """
    items = read_manifest(manifest) if manifest else []
    annotations = read_hypotheses(results, items, language)
    rows = _manifest_rows(annotations, items, manifest) if manifest else []
    figures: dict[str, Figure] = {}
    if labels:
        if all(map(is_untimed, annotations)):
            raise DisflError(f"{results}: it has text but no times, so it cannot be scored against labels")
        if rows:
            annotations = [_placed(result, item) for result, item in zip(annotations, rows, strict=True)]
        speakers = [item.speaker for item in rows] or [result.speaker or result.id for result in annotations]
        figures |= _tagging_figures(annotations, _references(annotations, labels, language), speakers, match)
    if manifest and (error_rates := score_transcripts(annotations, rows, language)):
        if unscored := len(items) - len(set(map(id, rows))):
            logger.info("Left out of the WER, with no result: %d of the manifest's utterances", unscored)
        figures |= error_rates
    if not figures:
        raise DisflError("nothing to score: give labels for events, or transcripts and a manifest with wrd for WER")
    return figures


def scored_files(results: str | Path, labels: str | Path | None, manifest: str | Path | None) -> list[str | Path]:
    """Every file that `score_files` reads."""
    files: list[str | Path] = [*hypothesis_files(results)]
    if labels:
        files += label_files(labels)
    if manifest:
        files += files_read([manifest])
    return files


def _manifest_rows(results: Sequence[Annotation], items: Sequence[Item], manifest: str | Path) -> list[Item]:
    """Each result's item: that of its ID, or else that of its audio file, and of its channel where there are two."""
    by_id = defaultdict(list)
    by_file = defaultdict(list)
    for item in items:
        by_id[item.id].append(item)
        by_file[Path(item.audio).stem].append(item)
    rows = []
    for result in results:
        named = by_id.get(result.id) or by_file.get(result.id, [])
        same_channel = [
            item for item in named if None in (item.clip.channel, result.channel) or item.clip.channel == result.channel
        ]
        # An utterance's own ID settles it, since a CTM states channel 1 for whichever side was cut out.
        is_utterance = len(named) == 1 and Path(named[0].audio).stem != result.id
        own = named if is_utterance else same_channel
        if not own:
            raise DisflError(f"{manifest}: no row for {result.id}, which is in the results")
        if len(own) > 1:
            raise own[1].row.error(f"an earlier row fits the result {result.id} too; tag from this manifest, with IDs")
        rows.append(own[0])
    return rows


def _placed(result: Annotation, item: Item) -> Annotation:
    """A result that does not state its file, channel or segment takes them from the manifest."""
    row = blank_annotation(item)
    return replace(
        result,
        audio=result.audio or row.audio,
        channel=row.channel if result.channel is None else result.channel,
        offset=row.offset if result.offset is None and result.id == item.id else result.offset,
    )


def _references(results: Sequence[Annotation], labels: str | Path, language: str) -> list[list[Event] | None]:
    reference = read_reference(labels, language)
    picked = reference.pick_each(results)
    if len(reference.unpicked) == len(reference.by_name):
        first = next(iter(reference.by_name), "none")
        raise DisflError(f"{labels}: no ID ({first}) matches one in the results ({results[0].id})")
    if reference.unpicked:
        logger.info(
            "Left out of the event scores, with no result: %d of the labelled recordings", len(reference.unpicked)
        )
    if not any(picked):
        raise DisflError(f"{labels}: its labels are for another channel than the results")
    for result, own in zip(results, picked, strict=True):
        last = max((event.end for event in own.events), default=0) if own else 0
        if last > result.duration + _LATE_LABEL_S:
            raise DisflError(
                f"{labels}: a label of {result.id} ends at {last:g} s, after the audio; give times in seconds"
            )
    return [own.events if own else None for own in picked]

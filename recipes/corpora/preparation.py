"""What the preparation scripts share: their command line, cutting speech into utterances, and the tables."""

import argparse
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from disfl_plugin.audio.reading import Clip, duration_of
from disfl_plugin.errors import DisflError
from disfl_plugin.storage.output import write_text
from disfl_plugin.storage.tables import csv_text

UNKNOWN = "unknown"  # the label of speech that nobody transcribed: an utterance with some is left out
_PAUSE_S, _LONGEST_S, _MARGIN_S = 1.0, 15.0, 0.2

Table = list[dict[str, object]]


class Token(NamedTuple):
    """``label`` is FP, ELO, word or `UNKNOWN`."""

    start: float
    end: float
    word: str
    label: str


def _groups(tokens: Sequence[Token]) -> Iterator[Sequence[Token]]:
    """Split at long pauses, and what is still too long at its widest gap."""
    first = 0
    for last in range(1, len(tokens) + 1):
        if last == len(tokens) or tokens[last].start - tokens[last - 1].end >= _PAUSE_S:
            pending, first = [tokens[first:last]], last
            while pending:
                group = pending.pop()
                if len(group) == 1 or group[-1].end - group[0].start <= _LONGEST_S:
                    yield group
                    continue
                inner = range(max(1, len(group) // 4), max(2, len(group) * 3 // 4))
                at = max(inner, key=lambda index: group[index].start - group[index - 1].end)
                pending += [group[at:], group[:at]]


def add_utterances(
    tables: dict[str, Table], name: str, audio: Path, speaker: str, tokens: Iterable[Token], others: Sequence[Token]
) -> None:
    """One speaker's tokens as utterances. Those in which any of ``others`` is heard are left out."""
    groups, duration_s = list(_groups(sorted(tokens))), duration_of(Clip(str(audio)))
    for index, group in enumerate(groups):
        before_s = groups[index - 1][-1].end if index else 0.0
        after_s = groups[index + 1][0].start if index + 1 < len(groups) else duration_s
        last_s = max(token.end for token in group)
        start = max(group[0].start - _MARGIN_S, min(before_s, group[0].start))
        end = min(last_s + _MARGIN_S, max(after_s, last_s), duration_s)
        overheard = any(token.start < end and token.end > start for token in others)
        if overheard or last_s > duration_s + 0.01 or any(token.label == UNKNOWN for token in group):
            continue
        utterance = f"{name}-{round(start * 100):07d}"
        row = {"ID": utterance, "duration": round(end - start, 3), "wav": audio.resolve(), "spk_id": speaker}
        row |= {"start": round(start, 3), "end": round(end, 3), "wrd": " ".join(token.word for token in group)}
        tables["utterances"].append(row)
        tables["words"] += [
            {"ID": utterance, "start": round(a - start, 3), "end": round(b - start, 3), "word": word, "label": label}
            for a, b, word, label in group
        ]


def run(
    prepare: Callable[[argparse.Namespace], dict[str, Table]],
    description: str | None,
    add_arguments: Callable[[argparse.ArgumentParser], object] = lambda _: None,
) -> None:
    """``prepare`` gives the tables by name."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data_folder", type=Path, required=True, help="the corpus, as it was unpacked")
    parser.add_argument("--output_folder", type=Path, required=True, help="for the tables; none is replaced")
    add_arguments(parser)
    args = parser.parse_args()
    try:
        tables = {args.output_folder / f"{name}.csv": rows for name, rows in prepare(args).items() if rows}
        if not tables:
            raise DisflError(f"{args.data_folder}: nothing usable was found; docs/corpora.md has the layout")
        texts = {path: csv_text(rows, list(rows[0])) for path, rows in tables.items()}
        if taken := [path for path in texts if path.exists() and path.read_bytes() != texts[path].encode()]:
            raise DisflError(f"{taken[0]}: another table is there; remove it, or choose another output folder")
        for path, rows in tables.items():
            write_text(path, texts[path])
            labels = Counter(row["label"] for row in rows if "label" in row)
            print(f"{path}: {len(rows)} rows", *(f"{count} {label}" for label, count in labels.items()), sep=", ")
    except DisflError as error:
        sys.exit(str(error))

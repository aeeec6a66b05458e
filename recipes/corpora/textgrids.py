"""Prepare a corpus of recordings and TextGrids, such as DoReCo, by a label map. See docs/corpora.md."""

import argparse
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import yaml
from preparation import UNKNOWN, Table, Token, add_utterances, run

from disfl_plugin.annotations.formats.textgrid import Tier, read_tiers
from disfl_plugin.corpus.folders import audio_files
from disfl_plugin.errors import DisflError
from disfl_plugin.events import ELO, FP, WORD
from disfl_plugin.storage.text import read_text

_SILENT = "silent"
_KINDS = (FP, ELO, WORD, _SILENT, UNKNOWN)


class LabelMap:
    def __init__(self, path: Path) -> None:
        try:
            settings = yaml.safe_load(read_text(path))
            self.tiers = re.compile(settings["tiers"], re.IGNORECASE)
            self.labels = [(re.compile(pattern, re.IGNORECASE), kind) for pattern, kind in settings["labels"].items()]
        except (yaml.YAMLError, re.error, KeyError, TypeError, AttributeError) as error:
            raise DisflError(
                f"{path}: a label map has a pattern under tiers, and more under labels ({error})"
            ) from error
        if unknown := [kind for _, kind in self.labels if kind not in _KINDS]:
            raise DisflError(f"{path}: a label is one of {', '.join(_KINDS)}, not {unknown[0]!r}")

    def tokens(self, tier: Tier) -> Iterator[Token]:
        for start, end, text in tier.intervals:
            matches = ((pattern.fullmatch(text), kind) for pattern, kind in self.labels)
            match, kind = next((found for found in matches if found[0]), (None, WORD))
            if kind != _SILENT:
                yield Token(start, end, " ".join(((match and match.groupdict().get("word")) or text).split()), kind)


def prepare(args: argparse.Namespace) -> dict[str, Table]:
    label_map, tables = LabelMap(args.label_map), defaultdict(list)
    files = audio_files(args.data_folder)
    for grid in sorted(path for path in args.data_folder.rglob("[!.]*") if path.suffix.lower() == ".textgrid"):
        named = [path for path in files if path.stem == grid.stem]
        audio = [path for path in named if path.parent == grid.parent] or named
        if not audio or len({path.parent for path in audio}) > 1:
            print(f"{grid}: left out, since {len(audio)} recordings have its name", file=sys.stderr)
            continue
        every = read_tiers(grid)
        tiers = [
            (match, list(label_map.tokens(tier))) for tier in every if (match := label_map.tiers.fullmatch(tier.name))
        ]
        if not tiers:
            raise DisflError(
                f"{grid}: none of its tiers ({', '.join(tier.name for tier in every)}) is in the label map"
            )
        name = "_".join(grid.relative_to(args.data_folder).with_suffix("").parts)
        for number, (match, tokens) in enumerate(tiers):
            others = [token for _, own in tiers if own is not tokens for token in own]
            speaker = match.groupdict().get("speaker") or name
            add_utterances(tables, f"{name}-{number}", audio[0], speaker, tokens, others)
    return tables


if __name__ == "__main__":
    about = "a YAML file, such as doreco.yaml beside this script"
    run(prepare, __doc__, lambda parser: parser.add_argument("--label_map", type=Path, required=True, help=about))

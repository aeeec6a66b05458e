"""What FilterItem matches, and what each filter does to a recogniser's errors, at events from held-out speakers.

A filter changes nothing where no filled pause was found, so only the other utterances are decoded.
"""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from torch import Tensor

from disfl_plugin import FillerMatcher
from disfl_plugin.ablation.caching import cached_recogniser
from disfl_plugin.annotations.results import read_results
from disfl_plugin.audio.reading import read_audio
from disfl_plugin.corpus.manifests import Item, read_manifest
from disfl_plugin.defaults import DEFAULT_ASR
from disfl_plugin.events import Event, Span
from disfl_plugin.filtering.filter import Mode, filter_audio, removable_spans
from disfl_plugin.filtering.masking import mask_frames
from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.recognisers.loading import load_aligner, load_recogniser
from disfl_plugin.recognisers.recogniser import CTCRecogniser
from disfl_plugin.scoring.disfluent import score_utterance
from disfl_plugin.scoring.intervals import bootstrap

Events = Mapping[str, Sequence[Event]]
MODES: tuple[Mode, ...] = ("none", "mask", "cut", "mute")


def share(rows: Sequence[tuple[int, int]], items: Sequence[Item], spec: str) -> str:
    """The first column's sum in percent of the second's, with its interval over speakers."""
    counts = np.array(rows)
    estimate = bootstrap(counts, [item.speaker for item in items], lambda sums: 100 * sums[0] / (sums[1] or np.nan))
    return f"{estimate:{spec}}, {counts[:, 0].sum()} of {counts[:, 1].sum()}"


def report_matching(items: Sequence[Item], events: Events, cache: Path) -> None:
    matcher = FillerMatcher(cached_recogniser(load_aligner(), cache, "en"))
    matches = [matcher.match(item.clip, item.transcript or "", events[item.id]) for item in items]
    found = [[bool(spans) for spans in match.written.values()] for match in matches]
    print("written fillers matched:", share([(sum(own), len(own)) for own in found], items, ".1f"))
    print("utterances with fillers edited:", share([(any(own), bool(own)) for own in found], items, ".1f"))


def decoded(recogniser: CTCRecogniser, waveform: Tensor, spans: Sequence[Span], mode: Mode) -> str:
    """The recogniser's own text, with no word deleted for its spelling."""
    frames, frame_s = recogniser.frames(filter_audio(waveform, spans, mode)[0])
    if mode == "mask":
        frames = mask_frames(frames, spans, recogniser.vocabulary, frame_s, "en")
    return " ".join(word.word for word in recogniser.decode(frames, frame_s))


def report_errors(asr: str, items: Sequence[Item], events: Events, cache: Path) -> None:
    recogniser = cached_recogniser(load_recogniser(asr, precision="auto"), cache, "en")
    english = load_inventory()
    filtered = [item for item in items if removable_spans(events[item.id])]
    errors = {}
    for item in filtered:
        waveform = read_audio(item.clip)
        for mode in MODES:
            text = decoded(recogniser, waveform, removable_spans(events[item.id]), mode)
            errors[item.id, mode] = score_utterance(item.transcript or "", text, english).errors.errors

    references = {item.id: score_utterance(item.transcript or "", "", english) for item in items}
    words = {name: reference.errors.words for name, reference in references.items()}
    rows = [(errors[item.id, "none"], words[item.id]) for item in filtered]
    print(f"{asr}, WER with no filter on the {len(filtered)} utterances with an FP:", share(rows, filtered, ".1f"))
    for has_fillers in (True, False):
        group = [item for item in items if bool(references[item.id].fillers) == has_fillers]
        print(f"{len(group)} utterances {'with' if has_fillers else 'without'} written fillers, change of WER:")
        for mode in MODES[1:]:
            changes = [errors.get((item.id, mode), 0) - errors.get((item.id, "none"), 0) for item in group]
            rows = [(change, words[item.id]) for change, item in zip(changes, group, strict=True)]
            print(f"  {mode}:", share(rows, group, "+.2f"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--manifest", type=Path, required=True, help="with verbatim English transcripts and speakers")
    parser.add_argument("--events", type=Path, required=True, help="what disfl tag, or the tagger's recipe, wrote")
    parser.add_argument("--cache", type=Path, required=True, help="a folder for the models' frames")
    parser.add_argument("--asr", nargs="*", default=[DEFAULT_ASR], help="CTC recognisers")
    args = parser.parse_args()
    items = read_manifest(args.manifest)
    events = {result.id: result.events for result in read_results(args.events)}
    report_matching(items, events, args.cache)
    for asr in args.asr:
        report_errors(asr, items, events, args.cache)


if __name__ == "__main__":
    main()

"""`disfl clean`: plan the cuts of a recording, and write it without them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from torch import Tensor

from disfl_plugin.annotations.export import Track, check_replaceable, write_tracks
from disfl_plugin.annotations.intervals import is_spoken, read_rows, rows_of, within
from disfl_plugin.annotations.labels import label_kind
from disfl_plugin.audio.reading import Audio, Clip, Progress, duration_of, read_blocks, whole_file
from disfl_plugin.audio.writing import encoding_like, write_edited
from disfl_plugin.cleaning.block_model import BlockModel
from disfl_plugin.cleaning.plan import Settings, corrected, plan_cuts, shorten_elongations
from disfl_plugin.cleaning.tracks import Analysis, analyse
from disfl_plugin.errors import DisflError
from disfl_plugin.events import ELO, WORD, Event, Interval, merge_spans, subtract_spans, to_samples
from disfl_plugin.functional.splicing import sample_spans, spliced
from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.storage.output import check_not_inputs
from disfl_plugin.storage.tables import Row
from disfl_plugin.tagging.tagger import Tagger, as_tagger

CROSSFADE_S = 0.01


@dataclass(frozen=True)
class Cuts:
    """In original time. Each interval's label is its reason."""

    duration: float
    cuts: list[Interval]

    @property
    def removed_s(self) -> float:
        return sum(end - start for start, end in merge_spans(cut.span for cut in self.cuts))


def edited(
    blocks: Iterable[Tensor], sample_rate: int, cuts: Sequence[Interval], mute: bool = False
) -> Iterator[Tensor]:
    """A crossfade is centred on each join, so the audio gets shorter by exactly the cuts."""
    half = to_samples(CROSSFADE_S / 2, sample_rate)
    return spliced(
        blocks, sample_spans([cut.span for cut in cuts], sample_rate, widen=0 if mute else half), 2 * half, mute
    )


class Cleaner:
    def __init__(
        self,
        settings: Settings | None = None,
        tagger: Tagger | str | Path = "default",
        blocks: BlockModel | str | Path = "default",
        metadata: Mapping[str, float] | None = None,
        device: str = "cpu",
    ) -> None:
        self.settings, self.metadata, self._tagger, self.device = settings or Settings(), metadata or {}, tagger, device
        self.blocks = blocks if isinstance(blocks, BlockModel) else BlockModel.load(blocks)
        self.blocks.check_metadata(self.metadata)

    @cached_property
    def tagger(self) -> Tagger:
        return as_tagger(self._tagger, self.device)

    def plan(self, audio: Audio, progress: Progress | None = None, analysis: Analysis | None = None) -> Cuts:
        analysis = analysis or analyse(audio, self.tagger, self.blocks.needs_voice, progress)
        cuts = plan_cuts(analysis, self.blocks.deleted(analysis, self.metadata), self.settings)
        if self.settings.elongations:
            cuts = sorted([*cuts, *shorten_elongations(analysis.tags.events, read_blocks(audio))])
        return Cuts(analysis.tags.duration, cuts)

    def clean(
        self,
        audio: str | Path | Clip,
        output: str | Path | None = None,
        cuts_file: str | Path | None = None,
        apply: str | Path | None = None,
        mute: bool = False,
        progress: Progress | None = None,
        corrections: str | Path | None = None,
    ) -> Cuts:
        """Without an ``output`` it is a dry run. ``apply`` is an edited cut list, used instead of a new plan.

        ``corrections`` is the report page's file, whose verdicts overrule the tagger.
        """
        audio = whole_file(audio)
        if mute and self.settings.elongations:
            raise DisflError("muting would put a hole in each elongated word: shorten them, or mute, not both")
        if apply and self.settings != Settings():
            raise DisflError(
                "a list is applied as it is: edit it instead of giving --keep-..., --pause or --shorten-elongations"
            )
        check_not_inputs(filter(None, [output, cuts_file]), filter(None, [audio.path, apply, corrections]))
        if output:
            encoding_like(audio, output)
        if cuts_file:
            check_replaceable(cuts_file, "cuts")
        if apply:
            rows, duration = _rows(apply, audio, ["cuts", "hits", "events"]), duration_of(audio)
            plan = Cuts(duration, _listed_cuts(within(rows, duration)))
            if plan.removed_s > duration - 2 * CROSSFADE_S and not mute:
                raise DisflError(f"{apply}: these cuts would leave nothing of the recording")
        else:
            rows = _rows(corrections, audio, ["events"]) if corrections else []
            analysis = analyse(audio, self.tagger, self.blocks.needs_voice, progress)
            verdicts = [
                Event(*row.span, label_kind(row.label, load_inventory()))
                for row in within(rows, analysis.tags.duration)
            ]
            plan = self.plan(audio, analysis=corrected(analysis, verdicts))
        if output:
            write_edited(audio, output, lambda blocks, rate: edited(blocks, rate, plan.cuts, mute))
        if cuts_file:
            write_tracks(
                cuts_file, "cuts", [Track(Path(audio.path).stem, audio.path, audio.channel, plan.duration, plan.cuts)]
            )
        return plan


def _rows(path: str | Path, audio: Clip, tiers: Sequence[str]) -> list[Row]:
    rows = read_rows(path, tiers)
    own = rows_of(rows, audio)
    if rows and not own:
        side = "" if audio.channel is None else " and this channel"
        raise DisflError(f"{path}: no row has the ID {Path(audio.path).stem}{side}")
    if spoken := next(filter(is_spoken, own), None):
        raise spoken.error("this marks speech, which would all be cut; give a cut list, tags or corrections")
    return own


def _listed_cuts(intervals: Sequence[Interval]) -> list[Interval]:
    staying = [interval.span for interval in intervals if _stays(interval.label)]
    listed = sorted(interval for interval in intervals if not _stays(interval.label))
    return [Interval(*part, cut.label) for cut in listed for part in subtract_spans([cut.span], staying)]


def _stays(label: str) -> bool:
    """Tags and corrections also name what is to be kept. In a cut list, ``elongation`` is the part that goes."""
    return label.lower() in (WORD, "keep") or (label_kind(label, load_inventory()) == ELO and label != "elongation")

"""`disfl clean`: plan the cuts of a recording, and write it without them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from torch import Tensor

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.annotations.picking import fitted
from disfl_plugin.annotations.tiers import CUTS
from disfl_plugin.annotations.writing import claim_label_file, write_label_file
from disfl_plugin.audio.reading import Audio, Clip, Progress, duration_of, read_blocks, whole_file
from disfl_plugin.audio.writing import encoding_like, write_edited
from disfl_plugin.cleaning.block_model import BlockModel
from disfl_plugin.cleaning.lists import read_corrections, read_cut_list
from disfl_plugin.cleaning.plan import Settings, corrected, plan_cuts, shorten_elongations
from disfl_plugin.cleaning.repetitions import repetition_spans
from disfl_plugin.cleaning.tracks import Analysis, analyse
from disfl_plugin.defaults import DEFAULT_ASR
from disfl_plugin.errors import DisflError
from disfl_plugin.events import ELO, FP, Event, Interval, Span, merge_spans, subtract_spans, to_samples
from disfl_plugin.functional.grid import FRAME_RATE
from disfl_plugin.functional.runs import runs
from disfl_plugin.functional.splicing import sample_spans, spliced
from disfl_plugin.storage.overwriting import Outputs
from disfl_plugin.tagging.tagger import Tagger, as_tagger

if TYPE_CHECKING:
    from disfl_plugin.filtering.transcriber import Transcriber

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
        asr: Any = None,
    ) -> None:
        self._asr = asr or DEFAULT_ASR
        self.settings, self.metadata, self._tagger, self.device = settings or Settings(), metadata or {}, tagger, device
        self.blocks = blocks if isinstance(blocks, BlockModel) else BlockModel.load(blocks)
        self.blocks.check_metadata(self.metadata)

    @cached_property
    def tagger(self) -> Tagger:
        return as_tagger(self._tagger, self.device)

    @cached_property
    def transcriber(self) -> "Transcriber":
        """Finds repeated words. wav2vec2 times them, since other recognisers' frames are too coarse to cut by."""
        from disfl_plugin.filtering.transcriber import Transcriber  # slow to import, and seldom needed

        aligner = None if self._asr == DEFAULT_ASR else DEFAULT_ASR
        return Transcriber(self._asr, tagger=self.tagger, device=self.device, aligner=aligner)

    def plan(
        self,
        audio: Audio,
        progress: Progress | None = None,
        analysis: Analysis | None = None,
        kept: Sequence[Span] = (),
    ) -> Cuts:
        """The cuts of a recording. No repetition is cut that touches ``kept``, which the user marked as words."""
        analysis = analysis or analyse(audio, self.tagger, self.blocks.needs_voice, progress)
        cuts = plan_cuts(analysis, self.blocks.deleted(analysis, self.metadata), self.settings)
        if self.settings.elongations:
            cuts = sorted([*cuts, *shorten_elongations(analysis.tags.events, read_blocks(audio))])
        if self.settings.repetitions:
            events = analysis.tags.events
            words = self.transcriber.transcribe(audio, events=events, progress=progress, verbatim=True).words
            protected = [*kept, *(event.span for event in events if event.label == ELO)]
            speech = [(start / FRAME_RATE, end / FRAME_RATE) for start, end in runs(analysis.in_word)]
            repeated = repetition_spans(words, protected, speech)
            uncut = subtract_spans(repeated, [cut.span for cut in cuts])
            cuts = sorted([*cuts, *(Interval(*span, "repetition") for span in uncut)])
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
        overwrite: bool = False,
    ) -> Cuts:
        """Plan the cuts of a recording, and write it without them.

        Args:
            audio: A file, or a `Clip` that picks one of its channels.
            output: The cleaned recording, whose ending names its format. Without one, it is a dry run.
            cuts_file: Where to write the cuts, as a label file.
            apply: A cut list, to be used instead of a new plan.
            mute: Silence the cuts instead, which keeps the timeline.
            progress: Called with the seconds of audio just done.
            corrections: The report page's file, whose verdicts overrule the tagger.
            overwrite: Replace outputs that this call did not write, or that were changed since.

        Returns:
            The cuts, in seconds of the original.

        Example:
            ``Cleaner().clean("talk.flac", "clean.flac", cuts_file="cuts.json").removed_s``
        """
        audio = whole_file(audio)
        if mute and self.settings.elongations:
            raise DisflError("muting would put a hole in each elongated word: shorten them, or mute, not both")
        if apply and self.settings != Settings():
            raise DisflError(
                "a list is applied as it is: edit it instead of giving "
                "--keep-..., --pause, --shorten-elongations or --drop-repetitions"
            )
        recording = Annotation(audio=audio.path, channel=audio.channel)
        with Outputs("clean", [audio.path, apply, corrections], overwrite) as outputs:
            if output:
                encoding_like(audio, output)  # refuses a format that cannot hold this audio
                outputs.claim(output)
            if cuts_file:
                claim_label_file(outputs, cuts_file, CUTS, audio.channel)
            if apply:
                duration_s = duration_of(audio)
                plan = Cuts(duration_s, read_cut_list(apply, replace(recording, duration=duration_s)))
                if plan.removed_s > duration_s - 2 * CROSSFADE_S and not mute:
                    raise DisflError(f"{apply}: these cuts would leave nothing of the recording")
            elif corrections:
                verdicts = read_corrections(corrections, recording)
                analysis = analyse(audio, self.tagger, self.blocks.needs_voice, progress)
                verdicts = fitted(verdicts, analysis.tags.duration, corrections)
                kept = [verdict.span for verdict in verdicts.events if verdict.label != FP]
                plan = self.plan(audio, progress, corrected(analysis, verdicts.events), kept)
            else:
                plan = self.plan(audio, progress)
            if output:
                file = outputs.open(output)
                write_edited(audio, output, file, lambda blocks, rate: edited(blocks, rate, plan.cuts, mute))
            if cuts_file:
                cuts = replace(recording, duration=plan.duration, events=[Event(*cut) for cut in plan.cuts])
                write_label_file(outputs, cuts_file, [cuts], CUTS)
        return plan

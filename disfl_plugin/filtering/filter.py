"""The filter stage: which stretches may go, and the audio without them."""

from collections.abc import Sequence
from typing import Literal

from torch import Tensor

from disfl_plugin.errors import DisflError
from disfl_plugin.events import ELO, FP, SAMPLE_RATE, Event, Span, TimeMap, Word, overlap, subtract_spans
from disfl_plugin.functional.splicing import cut, mute
from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.lexicon.text import meaningful_words

Mode = Literal["auto", "none", "tag", "mask", "cut", "mute"]
MODES: tuple[Mode, ...] = ("auto", "none", "tag", "mask", "cut", "mute")
ELO_GUARD_S = 0.1  # around an ELO whose word is not known, as in a user's own labels


def check_mode(mode: str, allowed: Sequence[str]) -> None:
    if mode not in allowed:
        raise DisflError(f"the filter mode here is one of {', '.join(allowed)}, not {mode!r}")


def resolve_mode(mode: Mode, is_ctc: bool) -> Mode:
    """A CTC model gains from masking. Whisper drops fillers itself, and does worse on cut audio."""
    check_mode(mode, MODES)
    if mode == "mask" and not is_ctc:
        raise DisflError("the mask filter needs a CTC recogniser; with this one use tag, cut or mute")
    if mode == "auto":
        return "mask" if is_ctc else "tag"
    return mode


def protected_spans(events: Sequence[Event]) -> list[Span]:
    """Each ELO and the word around it."""
    elongations = [event for event in events if event.label == ELO]
    words = [event.word_span or (event.start - ELO_GUARD_S, event.end + ELO_GUARD_S) for event in elongations]
    return words + [event.span for event in elongations]


def removable_spans(events: Sequence[Event]) -> list[Span]:
    """The filled pauses, less anything protected. Every mode removes these and nothing else."""
    return subtract_spans([event.span for event in events if event.label == FP], protected_spans(events))


def meaningful_spans(words: Sequence[Word], language: str | None) -> list[Span]:
    """Where the words say "uh-huh" or the like, in English or in ``language``."""
    tokens = [word.word for word in words]
    found = {index for code in ("en", language or "en") for index in meaningful_words(tokens, load_inventory(code))}
    return [words[index].span for index in sorted(found)]


def without_meaningful(events: Sequence[Event], words: Sequence[Word], language: str | None) -> list[Event]:
    """Where "uh-huh" is written, the tagger's FP was a mistake."""
    spans = meaningful_spans(words, language)
    return [event for event in events if event.label != FP or not any(overlap(event.span, span) for span in spans)]


def filter_audio(
    waveform: Tensor, spans: Sequence[Span], mode: Mode, sample_rate: int = SAMPLE_RATE
) -> tuple[Tensor, TimeMap]:
    """What the recogniser is to hear, and the way back to the original times."""
    if mode == "cut":
        return cut(waveform, spans, sample_rate)
    return mute(waveform, spans, sample_rate) if mode == "mute" else waveform, TimeMap()

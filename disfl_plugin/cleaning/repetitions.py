"""The cuts that take repeated words out of a recording."""

from collections.abc import Sequence
from itertools import groupby

from disfl_plugin.events import FP, REP, Span, Word, merge_spans, overlap, subtract_spans

_SHORTEST_WORD_S = 0.07  # the tagger and the aligner differ by less on where a word ends


def repetition_spans(words: Sequence[Word], protected: Sequence[Span], speech: Sequence[Span] = ()) -> list[Span]:
    """From the start of each run of ``REP`` words to the start of what is said next.

    Args:
        words: Verbatim, so that no span runs on through a filler.
        protected: Elongations, and what the user marked as words. A run that touches one stays whole.
        speech: What the tagger takes for words. A run stays whole if one that ``words`` lack comes before the last
            saying: "I I" is no repetition where the recogniser missed the middle of "I think I".
    """
    missed = subtract_spans(speech, [word.span for word in words])
    spans = []
    for is_repeated, run in groupby(range(len(words)), key=lambda index: words[index].label == REP):
        if not is_repeated:
            continue
        indices = list(run)
        following = words[indices[-1] + 1 :]  # the last saying is always among them
        span = words[indices[0]].start, following[0].start
        until_said_again = span[0], next(word.start for word in following if word.label != FP)
        holds_other_word = any(overlap(until_said_again, other) >= _SHORTEST_WORD_S for other in missed)
        if not holds_other_word and not any(overlap(span, other) for other in protected):
            spans.append(span)
    return merge_spans(spans)

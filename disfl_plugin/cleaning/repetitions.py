"""The cuts that take repeated words out of a recording."""

from collections.abc import Sequence
from itertools import groupby

from disfl_plugin.events import REP, Span, Word, merge_spans, overlap


def repetition_spans(words: Sequence[Word], protected: Sequence[Span]) -> list[Span]:
    """From the start of each run of ``REP`` words to the start of what is said next.

    Args:
        words: Verbatim, so that no span runs on through a filler.
        protected: Elongations, and what the user marked as words. A run that touches one stays whole.
    """
    spans = []
    for is_repeated, run in groupby(range(len(words)), key=lambda index: words[index].label == REP):
        if is_repeated:
            indices = list(run)
            span = words[indices[0]].start, words[indices[-1] + 1].start  # the last saying always follows
            if not any(overlap(span, other) for other in protected):
                spans.append(span)
    return merge_spans(spans)

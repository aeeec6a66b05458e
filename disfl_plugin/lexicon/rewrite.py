"""Rewriting transcripts: fillers, noise marks and events into pseudo-words, and back."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

from rapidfuzz.distance import Levenshtein

from disfl_plugin.events import FP, Event, Word, merge_spans, overlap, subtract_spans
from disfl_plugin.lexicon.inventory import PAUSE, PSEUDO_WORD, Inventory, filled, pseudo_word
from disfl_plugin.lexicon.text import MARK, filler_sounds, replace_marks, spoken_words

_AROUND_PSEUDO_WORDS = re.compile(f"({PSEUDO_WORD.pattern})")
# The speaker made these sounds, so they are no noise of the room. Recipes have their own units for them.
_OWN_TOKEN = re.compile(r"^.unk.$|laugh", re.IGNORECASE)
PAUSE_S = 0.6  # of no word and no event, between two words
_NEAR_S = 0.5  # CTC letters come early or late, and a held sound outlasts them


def to_pseudo_words(transcript: str, inventory: Inventory) -> str:
    """Fillers and noise marks become pseudo-words; the words, ``<unk>`` and laughter stay as they are written.

    >>> from disfl_plugin.lexicon.inventory import load_inventory
    >>> to_pseudo_words("{breath} Um, yes uh-huh [door slam]", load_inventory("en"))
    '<noise:aspiration> <filled:m> yes uh-huh <noise:environment>'
    """
    tokens = replace_marks(transcript, lambda mark: _noise(mark, inventory)).split()
    sounds = filler_sounds(tokens, inventory)
    return " ".join(token if sound is None else filled(sound) for token, sound in zip(tokens, sounds, strict=True))


def _noise(mark: str, inventory: Inventory) -> str:
    if PSEUDO_WORD.fullmatch(mark):
        return mark.lower()
    if re.search(r"[/\\]", mark):  # as in the paper, noise under words ("[static/] ... [/static]") is no event
        return ""
    noise = next((noise for key, noise in inventory.noises.items() if key in mark.lower()), None)
    if not noise and _OWN_TOKEN.search(mark):
        return "_".join(mark.split())
    if mark.startswith("<") and "noise" not in mark.lower():  # other markup, such as <b_aside>
        return ""
    return f"<noise:{noise or 'environment'}>"


def strip_pseudo_words(tagged: str) -> str:
    """The fluent words."""
    return " ".join(PSEUDO_WORD.sub(" ", tagged).split())


def from_pseudo_words(tagged: str, inventory: Inventory) -> str:
    """A verbatim transcript again: each filled pause in its first spelling, and no other pseudo-word."""
    spelling = {filled(sound): word for word, sound in reversed(list(inventory.fillers.items()))}
    return strip_pseudo_words(" ".join(spelling.get(token, token) for token in tagged.split()))


def tagged_tokens(transcript: str, inventory: Inventory) -> list[str]:
    """Normalised words and pseudo-words: what a lexicon, a language model and a recogniser are trained on."""
    # Splitting at the pseudo-words leaves them at the odd places.
    parts = _AROUND_PSEUDO_WORDS.split(to_pseudo_words(transcript, inventory))
    return [token for index, part in enumerate(parts) for token in ([part] if index % 2 else spoken_words(part))]


def with_marks_of(transcript: str, marked: str) -> str:
    """``transcript`` with the noise marks of ``marked``, another transcript of the same speech."""
    words, parts = transcript.split(), ["".join(spoken_words(text)) for text in MARK.split(marked)]
    ours = ["".join(spoken_words(word)) for word in words]
    # Letter by letter, since the two may divide words differently.
    steps = Levenshtein.opcodes("".join(parts), "".join(ours))
    starts = [0, *accumulate(map(len, ours))]
    for mark, letters in reversed(list(zip(MARK.findall(marked), accumulate(map(len, parts)), strict=False))):
        step = next((step for step in steps if step.src_end > letters), None)
        place = min(step.dest_start + letters - step.src_start, step.dest_end) if step else starts[-1]
        words.insert(bisect_left(starts, place) if letters else 0, mark)
    return " ".join(words)


def with_pseudo_words(words: Sequence[Word], events: Sequence[Event]) -> str:
    """The words, each whole, with FPs and pauses between them and each ELO's pseudo-word after its word."""
    middles = [(word.start + word.end) / 2 for word in words]
    spoken = [word for word in words if not PSEUDO_WORD.fullmatch(word.word)]
    lengthenings: dict[Word, str] = {}
    between = [((event.start + event.end) / 2, pseudo_word(event)) for event in events if event.label == FP]
    for event in sorted(events, key=lambda event: event.start):
        if event.label != FP and event.sound and (index := _held_word(spoken, event)) is not None:
            lengthenings[spoken[index]] = pseudo_word(event)
    sounding = merge_spans([word.span for word in words] + [event.span for event in events])
    silences = subtract_spans([(words[0].start, words[-1].end)], sounding) if words else []
    between += [((start + end) / 2, PAUSE) for start, end in silences if end - start >= PAUSE_S]
    gaps = defaultdict(list)
    for time_s, token in sorted(between):
        gaps[bisect_right(middles, time_s)].append(token)
    tokens = [*gaps[0]]
    for index, word in enumerate(words):
        tokens += [word.word, *filter(None, [lengthenings.pop(word, None)]), *gaps[index + 1]]
    return " ".join(tokens)


def _held_word(words: Sequence[Word], event: Event) -> int | None:
    """The word that most overlaps the held sound or, failing that, the last to end before it."""
    after = bisect_left(words, event.end, key=lambda word: word.start)
    near = [index for index in range(max(0, after - 4), after) if words[index].end > event.start - _NEAR_S]
    return max(near, key=lambda index: (overlap(words[index].span, event.span), index), default=None)

"""The most likely place of each token's letters in a stretch of CTC frames.

torchaudio's `forced_align` does the search. It is given three units beside the model's own:

- a *gap* between any two words, which takes pauses, filled pauses and speech that the text omits;
- *any sound*, for a letter that the model lacks;
- a *hesitation*, for a written "uh" or "mm-hmm", which CTC models seldom spell.

All costs are in nats for each frame, against the model's best unit in that frame.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torchaudio.functional import forced_align

from disfl_plugin.recognisers.emissions import Emissions

GAP, ANY_SOUND, HESITATION = -3, -2, -1  # counted from the end, after the model's units

_WORST_LETTER = 10.0  # a misheard letter must not drag its word away from the letters that were heard
_OMITTED_LETTER = 3.0
_UNKNOWN_LETTER = 1.0
_BLANK_IN_WORD = 0.15  # or a word would reach across a pause for a stray letter
_LETTER_IN_FILLER = 5.0  # less than the worst letter, so that a word that is clearly there outweighs the tagger
_BLANK_IN_FILLER = 1.0
_UNTAGGED_HESITATION = 4.0
_TAGGED_HESITATION_GAIN = 1.0
_SOUNDING = 0.5  # the loudness of a hesitation


@dataclass(frozen=True)
class Placement:
    """Where one token's letters lie.

    Attributes:
        first: The frame of its first letter.
        end: The frame after its last letter.
        score: The mean probability of its letters, from 0 to 1.
    """

    first: int
    end: int
    score: float


def best_path(
    emissions: Emissions,
    spellings: Sequence[Sequence[int]],
    in_filler: np.ndarray,
    silent_units: Sequence[int],
    hesitant_units: Sequence[int],
) -> list[Placement] | None:
    """Place each token, in order.

    Args:
        emissions: The frames.
        spellings: Each token's units, at least one.
        in_filler: ``(frames,)``, true during a filled pause.
        silent_units: The blank, and then the word boundary if the model has one.
        hesitant_units: The units that the model tends to say during a hesitation.

    Returns:
        One placement for each token, in the recording's frames, or None if there are more letters than frames.
    """
    targets = [GAP]
    owners = [-1]
    for token, units in enumerate(spellings):
        targets += [*units, GAP]
        owners += [token] * len(units) + [-1]
    # The first and last gap get a frame each outside the audio, so that a word may begin with the very first frame.
    if len(targets) + sum(unit == following for unit, following in pairwise(targets)) > len(emissions) + 2:
        return None
    scores = _scores(emissions, in_filler, silent_units, hesitant_units)
    edge = np.full((1, scores.shape[1]), -1e4, np.float32)
    edge[0, GAP] = 0
    path = forced_align(
        torch.from_numpy(np.concatenate([edge, scores, edge]))[None],
        torch.tensor([targets]) % scores.shape[1],
        blank=silent_units[0],
    )[0][0].numpy()
    is_letter = path != silent_units[0]
    target_of_frame = np.cumsum(is_letter & (np.diff(path, prepend=-1) != 0)) - 1
    owner_of_frame = np.where(is_letter, np.array(owners)[target_of_frame], -1)[1:-1]
    frames = np.flatnonzero(owner_of_frame >= 0)
    chances = np.exp(np.minimum(scores[frames, path[1:-1][frames]], 0))
    bounds = np.searchsorted(owner_of_frame[frames], np.arange(len(spellings) + 1))
    return [
        Placement(
            emissions.first + int(frames[first]),
            emissions.first + int(frames[end - 1]) + 1,
            float(chances[first:end].mean()),
        )
        for first, end in pairwise(bounds)
    ]


def _scores(
    emissions: Emissions, in_filler: np.ndarray, silent_units: Sequence[int], hesitant_units: Sequence[int]
) -> np.ndarray:
    """``(frames, units + 3)``: what each unit would cost in each frame, as a log-probability."""
    model = np.maximum(emissions.log_probs - emissions.log_probs.max(-1, keepdims=True), -_WORST_LETTER)
    silent = model[:, silent_units].max(-1)
    any_letter = np.delete(model, silent_units, axis=1).max(-1)
    quiet = np.clip(1 - emissions.loudness / _SOUNDING, 0, 1)

    gap = np.where(in_filler, 0, np.maximum(silent, -_OMITTED_LETTER))
    spelt = model[:, hesitant_units].max(-1, initial=-_WORST_LETTER) - _UNKNOWN_LETTER
    hesitation = np.maximum(spelt, silent - _UNTAGGED_HESITATION * (1 + quiet))
    hesitation = np.where(in_filler, _TAGGED_HESITATION_GAIN, hesitation)

    letters = model - _LETTER_IN_FILLER * in_filler[:, None]
    # Within a word, a boundary is as good as a blank: the model may hear two words where one is written.
    letters[:, silent_units[0]] = silent - _BLANK_IN_WORD * (1 + quiet) - _BLANK_IN_FILLER * in_filler
    any_sound = any_letter - _UNKNOWN_LETTER - _LETTER_IN_FILLER * in_filler
    return np.column_stack([letters, gap, any_sound, hesitation]).astype(np.float32)

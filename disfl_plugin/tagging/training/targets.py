"""What the evidence network should say about each frame, and the loss for saying otherwise.

Targets are ``(frames, LOGITS)``: probabilities in the layout of `Evidence`, and NaN where nothing is known.
"""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, max_pool1d, one_hot

from disfl_plugin.events import Span
from disfl_plugin.functional.grid import framed, frames_in, frames_of
from disfl_plugin.tagging.network import FILLER, HELD_S, KINDS, LOGITS, OTHER, QUIET, SOUNDS, WORD, Evidence
from disfl_plugin.tagging.training.utterance import SOUND_OF, Utterance

_LENGTH_SPREAD = 0.07  # how far an aligned phone's length may be off, as a share of it
_ABOVE_FLOOR_DB = 15  # between words, a sound is this far above the quietest frames
_BELOW_PEAK_DB = 28  # and no further than this below the loudest
_WORD_FRINGE = 5  # frames beside an aligned word that may still be its own sound

# Telling a word from a pause is easy and matters little, so fillers and held sounds get more weight.
_FILLER_WEIGHT = 3.0
_HELD_WEIGHT = 4.0
_SOUND_WEIGHT = 0.3


def unknown_targets(frames: int) -> Tensor:
    return torch.full((frames, LOGITS), torch.nan)


def aligned_targets(utterance: Utterance) -> Tensor:
    """The targets of speech whose words, fillers and phones all have times."""
    samples = torch.from_numpy(utterance.samples)
    targets = unknown_targets(frames_in(len(samples)))
    kinds = torch.full((len(targets),), QUIET)
    held_s = torch.zeros(len(targets))
    for token, piece, start_s, end_s in utterance.timed_pieces():
        frames = frames_of((start_s, end_s))
        if token.text:
            kinds[frames] = FILLER if token.filler_sound else WORD
        if token.is_word and piece.phone in SOUND_OF:
            held_s[frames] = piece.duration_s
        if sound := token.filler_sound or SOUND_OF.get(piece.phone):
            Evidence.of(targets).sound[frames] = torch.eye(len(SOUNDS))[SOUNDS.index(sound)]

    level_db = _level_db(samples)
    loud = level_db > max(level_db.quantile(0.1) + _ABOVE_FLOOR_DB, level_db.max() - _BELOW_PEAK_DB)
    near_speech = _widened((kinds != QUIET).float(), _WORD_FRINGE) > 0
    kinds[loud & ~near_speech] = OTHER
    Evidence.of(targets).kind[:] = one_hot(kinds, len(KINDS))
    Evidence.of(targets).held[:] = torch.sigmoid((held_s[:, None] / torch.tensor(HELD_S)).log() / _LENGTH_SPREAD)
    return targets


def wordless_targets(samples: Tensor) -> Tensor:
    """The targets of a recording that holds no speech: music, singing or an everyday sound."""
    level_db = _level_db(samples)
    targets = unknown_targets(len(level_db))
    kinds = torch.where(level_db > level_db.max() - _BELOW_PEAK_DB, OTHER, QUIET)
    Evidence.of(targets).kind[:] = one_hot(kinds, len(KINDS))
    Evidence.of(targets).held[:] = 0
    return targets


def set_kind(targets: Tensor, spans: Iterable[Span], kind: int) -> None:
    """Say for sure what these spans of seconds are."""
    for span in spans:
        Evidence.of(targets).kind[frames_of(span)] = torch.eye(len(KINDS))[kind]


def completed(targets: Tensor, teacher: Tensor) -> Tensor:
    """The targets, with a teacher's probabilities wherever nothing was known."""
    return torch.where(targets.isnan(), teacher.to(targets), targets)


def at_speed(targets: Tensor, speed: float) -> Tensor:
    """A batch of targets for audio that is played ``speed`` times as fast. Faster, fewer sounds count as held."""
    frames = round(targets.shape[-2] / speed)
    sources = ((torch.arange(frames, device=targets.device) + 0.5) * targets.shape[-2] / frames).long()
    result = targets.index_select(-2, sources).float()
    held = Evidence.of(result[..., :LOGITS]).held
    held[:] = torch.sigmoid(held.logit() - torch.tensor(speed).log() / _LENGTH_SPREAD)
    return result


def evidence_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy, averaged over all frames. What is not known adds nothing."""
    said = Evidence.of(logits.float())
    known = Evidence.of(~targets.isnan())
    wanted = Evidence.of(targets.float().nan_to_num())
    kind_loss = -(wanted.kind * said.kind.log_softmax(-1)).sum(-1).mean()
    sound_loss = -(wanted.sound * said.sound.log_softmax(-1)).sum(-1).mean()
    filler_loss = binary_cross_entropy_with_logits(said.filler, wanted.kind[..., FILLER], known.kind[..., 0].float())
    held_loss = binary_cross_entropy_with_logits(said.held, wanted.held, known.held.float())
    return kind_loss + _FILLER_WEIGHT * filler_loss + _HELD_WEIGHT * held_loss + _SOUND_WEIGHT * sound_loss


def _level_db(samples: Tensor) -> Tensor:
    """Each frame's level, with the gaps between a sound's pulses closed."""
    return _widened(10 * (framed(samples).var(1) + 1e-12).log10(), 2)


def _widened(values: Tensor, frames: int) -> Tensor:
    return max_pool1d(values[None], 2 * frames + 1, 1, frames)[0]

"""What the evidence network should say about each frame, and the loss for saying otherwise."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, softplus

from disfl_plugin.events import to_samples
from disfl_plugin.functional.grid import FRAME_RATE, frames_in
from disfl_plugin.lexicon.inventory import FILLED_SOUNDS
from disfl_plugin.tagging.network import FILLER, HELD_S, QUIET, SOUNDS, WORD, Evidence
from disfl_plugin.tagging.training.utterance import SOUND_OF, Utterance

NO_SOUND = UNLABELLED = -1
_ALIGNER_SPREAD_S = 0.015


def frame_targets(utterance: Utterance) -> Tensor:
    """``(frames, 3)``: the kind, how long a word's sonorant lasts (-1 if unknown), and the sound."""
    targets = torch.tensor([QUIET, 0.0, NO_SOUND]).repeat(frames_in(len(utterance.samples)), 1)
    for token, piece, start_s, end_s in utterance.timed_pieces():
        if token.filler_sound:
            row = FILLER, 0.0, SOUNDS.index(token.filler_sound)
        elif piece.phone in SOUND_OF:
            row = WORD, piece.duration_s, SOUNDS.index(SOUND_OF[piece.phone])
        elif token.text:
            row = WORD, 0.0 if piece.phone else -1.0, NO_SOUND
        else:
            continue
        targets[to_samples(start_s, FRAME_RATE) : to_samples(end_s, FRAME_RATE)] = torch.tensor(row)
    return targets


def evidence_loss(logits: Tensor, targets: Tensor, mask: Tensor) -> Tensor:
    evidence = Evidence.of(logits[mask].float())
    kind, held_s, sound = targets[mask].unbind(-1)
    # Telling a word from a pause is easy and matters little, so fillers get a term of their own.
    filler_logit = evidence.filler
    held = torch.sigmoid((held_s[:, None] + 0.005 - held_s.new_tensor(HELD_S)) / _ALIGNER_SPREAD_S)
    sounds = cross_entropy(evidence.sound, sound.long(), ignore_index=NO_SOUND, reduction="none")
    # Losing a word is the worst error, so the frames of words that sound like fillers cost extra.
    look_alike = (held_s < 0) | ((held_s > 0.18) & (sound < len(FILLED_SOUNDS)))
    return (
        cross_entropy(evidence.kind, kind.long())
        + 3 * binary_cross_entropy_with_logits(filler_logit, (kind == FILLER).float())
        + 6 * (softplus(filler_logit) * look_alike).mean()
        + 4 * binary_cross_entropy_with_logits(evidence.held, held, weight=(held_s >= 0).float()[:, None])
        + 0.5 * sounds.mean()
    )

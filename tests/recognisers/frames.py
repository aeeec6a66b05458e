"""CTC frames written by hand: one character a frame, with _ for the blank and | for the word boundary."""

import numpy as np

from disfl_plugin.recognisers.ctc import Vocabulary
from disfl_plugin.recognisers.emissions import FRAME_RATE, Emissions

UNITS = "_|abcdefghijklmnopqrstuvwxyz'"
LETTERS = Vocabulary.of(list(UNITS), 0)


def windows(path, size=500):
    """A blank is silent, and ~ is a blank during a sound."""
    log_probs = np.full((len(path), len(UNITS)), -12.0, np.float32)
    log_probs[np.arange(len(path)), [UNITS.index(unit) for unit in path.replace("~", "_")]] = 0
    loudness = np.array([unit != "_" for unit in path], np.float32)
    for first in range(0, len(path), size):
        end = min(first + size, len(path))
        yield Emissions(log_probs[first:end], loudness[first:end]), end / FRAME_RATE


def said(text):
    """The frames of fluent speech."""
    return "".join("~".join(word) + "~|~~" for word in text.split())

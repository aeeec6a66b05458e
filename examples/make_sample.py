"""Synthesize the bundled sample with Piper's `ljspeech` voice (LJ Speech, public domain).

python examples/make_sample.py disfl_plugin/samples/hesitant.flac
"""

import sys

import numpy as np
import soundfile

from disfl_plugin.events import SAMPLE_RATE
from disfl_plugin.tagging.training.synthesis import Voice

# Piper has no spelling for a held vowel, so "theee" is given as phonemes.
PHRASES = ["I would like to book, uh, a table for two.", "Um, near [[ðˈiːːːː]],", "window, if you have one."]  # noqa: RUF001

voice, pause = Voice("en_US-ljspeech-medium"), np.zeros(SAMPLE_RATE // 5, np.float32)
parts = [part for phrase in PHRASES for part in (pause, voice.say(phrase, 1.15).numpy())]
soundfile.write(sys.argv[1], 0.7 * np.concatenate([*parts, pause]), SAMPLE_RATE)

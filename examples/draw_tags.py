"""Draw a short recording with its events and its filtered words. The README's picture is the sample's:

python examples/draw_tags.py disfl_plugin/samples/hesitant.flac docs/tagged.png
"""

import sys

import numpy as np
from matplotlib.figure import Figure

from disfl_plugin import Transcriber
from disfl_plugin.audio.reading import read_audio
from disfl_plugin.events import ELO, FP, SAMPLE_RATE

STYLES = {FP: ("#d55e00", "FP: filtered"), ELO: ("#0072b2", "ELO: kept")}

samples, said = read_audio(sys.argv[1]).numpy(), Transcriber().transcribe(sys.argv[1])
figure = Figure(figsize=(11, 2.1), layout="constrained")
axes = figure.add_subplot(xlim=(0, said.duration), ylim=(-1.6, 1.6), yticks=[], xlabel="seconds")
axes.plot(np.arange(len(samples)) / SAMPLE_RATE, samples / abs(samples).max(), color="#555555", linewidth=0.3)
axes.spines[["left", "right", "top"]].set_visible(False)
for event in said.events:
    colour, name = STYLES[event.label]
    axes.axvspan(*event.span, 0.17, 0.83, color=colour, alpha=0.3, linewidth=0)
    axes.text(sum(event.span) / 2, 1.2, name, color=colour, ha="center", weight="bold")
for word in said.words:
    axes.text(sum(word.span) / 2, -1.42, word.word.lower(), ha="center", size=8, parse_math=False)
figure.savefig(sys.argv[2], dpi=100, metadata={"Software": None})

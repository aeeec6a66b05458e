"""The conditions of an ablation."""

from collections.abc import Sequence
from dataclasses import replace

from disfl_plugin.events import FP, Event
from disfl_plugin.filtering.filter import Mode

BASELINE = "none"
CONDITIONS = {
    BASELINE: "no filter",
    "deletion": "text deletion",
    "mask": "mask",
    "cut": "cut",
    "mute": "mute",
    "elo": "cut, removing ELOs too",
    "reference": "reference times",
}


def setting(
    condition: str, is_ctc: bool, events: Sequence[Event], reference: Sequence[Event]
) -> tuple[Mode, Sequence[Event]]:
    """The filter mode, and the events to filter at. A mask spares most of a word, so ELOs are always cut."""
    removal: Mode = "mask" if is_ctc else "cut"
    settings: dict[str, tuple[Mode, Sequence[Event]]] = {
        BASELINE: ("none", []),
        "deletion": ("tag", []),
        "mask": ("mask", events),
        "cut": ("cut", events),
        "mute": ("mute", events),
        "elo": ("cut", [replace(event, label=FP) for event in events]),
        "reference": (removal, [event for event in reference if event.label == FP]),
    }
    return settings[condition]

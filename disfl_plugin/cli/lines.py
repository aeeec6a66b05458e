"""Events as a person reads them."""

from collections.abc import Sequence

from disfl_plugin.events import Event


def event_lines(events: Sequence[Event], explain: bool = False) -> list[str]:
    lines = []
    for event in events:
        times = f"{event.start:7.2f} to {event.end:7.2f} s"
        lines.append(f"{times}  {event.label:<3}  {event.sound}  score {event.score:.2f}")
        if explain:
            shares = ", ".join(f"{name} {share:+.1f}" for name, share in event.shares.items())
            lines.append(f"        log-odds: {shares}")
    return lines or ["no fillers or elongations"]

"""Errors that the user can put right. The command prints them as one line."""

from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

_MOST_REPORTED = 20


class DisflError(Exception):
    """Names the file or setting, the cause and, where there is one, the fix."""


class AudioError(DisflError):
    """One recording cannot be read. The other recordings of a run can still be."""


def refuse_any(problems: Sequence[str]) -> None:
    """Raise one `DisflError` with a line for each problem, so that all can be mended before the next run."""
    lines = list(problems[:_MOST_REPORTED])
    if len(problems) > _MOST_REPORTED:
        lines.append(f"and {len(problems) - _MOST_REPORTED} more")
    if lines:
        raise DisflError("\n".join(lines))


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra provides it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise DisflError(
            f"{module} is not installed: run pip install '.[{extra}]' in the disfl-plugin folder"
        ) from error

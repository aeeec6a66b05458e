"""Writing annotations to a label file, under the rule on overwriting."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from disfl_plugin.annotations.annotation import Annotation
from disfl_plugin.annotations.formats import textgrid
from disfl_plugin.annotations.formats.registry import TEXTGRID, format_of
from disfl_plugin.annotations.tiers import CUTS, EVENTS
from disfl_plugin.errors import DisflError
from disfl_plugin.storage.overwriting import Outputs, Part


def claim_label_file(outputs: Outputs, path: str | Path, tier: str, channel: int | None) -> None:
    """Check, before any work, that this tier may be written there. Of a TextGrid, only the tier is replaced."""
    label_format = format_of(path)
    if tier == CUTS and label_format.is_for_speech:
        raise DisflError(f"{path}: that format is for speech; end a cut list in .json, .txt, .TextGrid or .csv")
    if label_format is TEXTGRID:
        name = textgrid.tier_name(tier, channel)
        outputs.claim(path, Part(f"tier {name}", partial(textgrid.tier_content, name=name)))
        if textgrid.is_textgrid(path):
            textgrid.read_tiers(path)  # its other tiers must be kept, even with ``overwrite``
    else:
        outputs.claim(path)


def write_label_file(outputs: Outputs, path: str | Path, annotations: Sequence[Annotation], tier: str) -> None:
    """Write a file that `claim_label_file` has checked."""
    label_format = format_of(path)
    if len(annotations) != 1 and not label_format.has_ids:
        raise DisflError(f"{path}: this format holds one recording, not {len(annotations)}")
    if label_format is TEXTGRID and textgrid.is_textgrid(path):
        outputs.write_text(path, textgrid.write(annotations, tier, textgrid.read_tiers(path)))
    else:
        outputs.write_text(path, label_format.write(annotations, tier))


def write_annotations(
    path: str | Path, annotations: Sequence[Annotation], tier: str = EVENTS, overwrite: bool = False
) -> None:
    """Write a label file of any format.

    Args:
        path: Its ending names the format.
        annotations: One, or several for a format that has IDs.
        tier: ``recognised``, ``aligned`` and ``words`` write the words. Any other name writes the events.
        overwrite: Replace a file or tier that this call did not write, or that was changed since.
    """
    with Outputs("write_annotations", overwrite=overwrite) as outputs:
        claim_label_file(outputs, path, tier, annotations[0].channel if annotations else None)
        write_label_file(outputs, path, annotations, tier)

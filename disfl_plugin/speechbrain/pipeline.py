"""What a dynamic item must know of the pipeline that it is in.

SpeechBrain tells an item nothing of the manifest or of the other items, and prefers a column to an item's output of
the same name without a word. The only way to the pipeline, and to the row, is the call stack.
"""

import inspect
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from speechbrain.utils.data_pipeline import DataPipeline, DynamicItem, StaticItem

from disfl_plugin.errors import DisflError


class Caller(NamedTuple):
    """A pipeline at work.

    Attributes:
        pipeline: The innermost one on the call stack.
        item: The item that it called, which may be a user's function around ours.
        row: The manifest's row. There is none while an item is being added.
    """

    pipeline: DataPipeline
    item: DynamicItem
    row: Mapping[str, Any] | None


def find_caller(item: DynamicItem) -> Caller | None:
    """The pipeline that is calling ``item``, whatever subclasses and functions lie between the two."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        owner = frame.f_locals.get("self")
        if isinstance(owner, DataPipeline):
            return Caller(owner, item, frame.f_locals.get("data"))
        if isinstance(owner, DynamicItem):
            item = owner
    return None


def columns_of(pipeline: DataPipeline) -> set[str]:
    """The manifest's columns, which SpeechBrain takes from its first row."""
    return {node.data.key for node in pipeline.dg.digraph if isinstance(node.data, StaticItem)}


def check_not_hidden(item: DynamicItem, columns: Collection[str]) -> None:
    """Refuse an output that has the name of a column."""
    for name in item.provides:
        if name in columns:
            raise DisflError(
                f'FilterItem cannot provide "{name}": SpeechBrain would pass on the manifest\'s column of that name '
                'instead, and audio and text would not match. Use other names, such as provides=("sig", '
                '"filtered_words"), and make the text pipeline take the second'
            )


def check_used_together(item: DynamicItem, pipeline: DataPipeline, audio_key: str, transcript_key: str) -> None:
    """Refuse a pipeline that has only one of the item's outputs, beside the unfiltered audio or text."""
    later = pipeline.dynamic_items[pipeline.dynamic_items.index(item) + 1 :]
    for name in item.provides:
        if any(name in other.provides and name not in other.takes for other in later):
            raise DisflError(
                f'another item provides "{name}" after FilterItem does; remove that item from the pipeline'
            )
    outputs = set(pipeline.output_mapping.values())
    steps = pipeline.dg.get_evaluation_order(pipeline.get_selected_node_ids(outputs))
    others = [step.data for step in steps if isinstance(step.data, DynamicItem) and step.data is not item]
    taken = {key for other in others for key in other.takes}
    used = outputs | taken
    signal_key, text_key = item.provides
    # The verbatim text may be an output, for scoring. But tokens must not be made from it alone.
    if (transcript_key in taken and text_key not in taken) or (transcript_key in used and text_key not in used):
        raise DisflError(
            f'FilterItem takes the fillers out of the audio, but the pipeline still uses "{transcript_key}", '
            f'which has them. Make the text pipeline take "{text_key}"'
        )
    if audio_key in used and signal_key not in used:
        raise DisflError(
            f'FilterItem takes the fillers out of the text, but the pipeline still uses "{audio_key}", '
            f'which has them. Use "{signal_key}" as the audio'
        )

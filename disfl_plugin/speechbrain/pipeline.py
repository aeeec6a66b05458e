"""What a dynamic item must know of the pipeline that it is in.

SpeechBrain tells an item nothing of the manifest or of the other items, and prefers a column to an item's output of
the same name without a word. The only way to the pipeline, and to the row, is the call stack.
"""

import inspect
from collections.abc import Mapping
from typing import Any

from speechbrain.utils.data_pipeline import DataPipeline, DynamicItem, StaticItem

from disfl_plugin.errors import DisflError


def calling_pipeline() -> tuple[DataPipeline | None, Mapping[str, Any]]:
    """The pipeline that called the caller, if one did, and the manifest's row that it is working on."""
    frame = inspect.currentframe()
    for _ in range(2):
        frame = frame and frame.f_back
    names = frame.f_locals if frame else {}
    if not isinstance(names.get("self"), DataPipeline):
        return None, {}
    return names["self"], names.get("data", {})


def check_not_hidden(item: DynamicItem, pipeline: DataPipeline) -> None:
    """Refuse an output that has the name of a column."""
    columns = {node.data.key for node in pipeline.dg.digraph if isinstance(node.data, StaticItem)}
    for name in item.provides:
        if name in columns:
            raise DisflError(
                f'FilterItem cannot provide "{name}": SpeechBrain would pass on the manifest\'s column of that name '
                'instead, and audio and text would not match. Use other names, such as provides=("sig", '
                '"filtered_words"), and make the text pipeline take the second'
            )


def check_used_together(item: DynamicItem, pipeline: DataPipeline, transcript_key: str) -> None:
    """Refuse a pipeline that has only one of the item's outputs, beside the unfiltered audio or text."""
    others = [other for other in pipeline.dynamic_items if other is not item]
    later = pipeline.dynamic_items[pipeline.dynamic_items.index(item) + 1 :]
    for name in item.provides:
        if any(name in other.provides and name not in other.takes for other in later):
            raise DisflError(
                f'another item provides "{name}" after FilterItem does; remove that item from the pipeline'
            )
    used = {*pipeline.output_mapping.values(), *(key for other in others for key in other.takes)}
    text_key = item.provides[1]
    if transcript_key in used and text_key not in used:
        raise DisflError(
            f'FilterItem takes the fillers out of the audio, but the pipeline still uses "{transcript_key}", '
            f'which has them. Make the text pipeline take "{text_key}"'
        )

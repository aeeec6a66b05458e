"""`disfl enrich`: a copy of a manifest whose transcripts have pseudo-words."""

import json
from pathlib import Path
from typing import Any

from tqdm import tqdm

from disfl_plugin.corpus.manifests import read_transcribed
from disfl_plugin.corpus.speechbrain import json_entry
from disfl_plugin.defaults import DEFAULT_ASR
from disfl_plugin.errors import DisflError
from disfl_plugin.filtering.transcriber import Transcriber
from disfl_plugin.storage.output import open_output
from disfl_plugin.tagging.tagger import Tagger


def enrich_manifest(
    manifest: str | Path,
    output: str | Path,
    asr: Any = DEFAULT_ASR,
    tagger: Tagger | str | Path = "default",
    language: str = "en",
    device: str = "cpu",
    channel: int | None = None,
    data_root: str | Path | None = None,
) -> None:
    """Writes a SpeechBrain JSON manifest with the new transcripts in ``wrd``. Stripped, they are the fluent words."""
    if Path(output).suffix.lower() != ".json":
        raise DisflError(f"{output}: the new manifest is JSON, so its name must end in .json")
    items = read_transcribed(manifest, channel, data_root)
    with open_output(output, [manifest]) as file:
        transcriber = Transcriber(asr, "auto", tagger, language, device)
        entries = {
            item.id: json_entry(item) | {"wrd": transcriber.enrich(item.clip, item.transcript or "")}
            for item in tqdm(items, "Enriching", disable=None, leave=False)
        }
        json.dump(entries, file, indent=1, ensure_ascii=False)

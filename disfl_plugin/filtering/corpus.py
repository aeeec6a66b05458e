"""`disfl enrich`: a copy of a manifest whose transcripts have pseudo-words."""

import json
from pathlib import Path
from typing import Any

from tqdm import tqdm

from disfl_plugin.corpus.manifests import read_transcribed
from disfl_plugin.corpus.naming import files_read
from disfl_plugin.corpus.speechbrain import json_entry
from disfl_plugin.defaults import DEFAULT_ASR
from disfl_plugin.errors import DisflError
from disfl_plugin.filtering.aligner import Aligner
from disfl_plugin.storage.overwriting import Outputs
from disfl_plugin.tagging.tagger import Tagger


def enrich_manifest(
    manifest: str | Path,
    output: str | Path,
    aligner: Any = DEFAULT_ASR,
    tagger: Tagger | str | Path = "default",
    language: str = "en",
    device: str = "cpu",
    channel: int | None = None,
    data_root: str | Path | None = None,
    overwrite: bool = False,
) -> None:
    """`disfl enrich`: write a SpeechBrain JSON manifest whose ``wrd`` has pseudo-words between the fluent words.

    Args:
        manifest: Any kind, or a folder of recordings with their transcripts.
        output: The new manifest, which ends in ``.json``.
        aligner: The CTC model that times the words.
        tagger: A `Tagger`, or the name or folder of one.
        language: The transcripts'.
        device: Where the models run.
        channel: For rows that name none. By default the channels are mixed.
        data_root: Where the manifest's relative paths start.
        overwrite: Replace a file that this call did not write, or that was changed since.

    Example:
        ``enrich_manifest("train.csv", "enriched.json")``
    """
    if Path(output).suffix.lower() != ".json":
        raise DisflError(f"{output}: the new manifest is JSON, so its name must end in .json")
    items = read_transcribed(manifest, channel, data_root)
    with Outputs("enrich", files_read([manifest], items), overwrite) as outputs:
        outputs.claim(output)
        enricher = Aligner(aligner, tagger, language, device)
        entries = {
            item.id: json_entry(item) | {"wrd": enricher.enrich(item.clip, item.transcript or "")}
            for item in tqdm(items, "Enriching", disable=None, leave=False)
        }
        outputs.write_text(output, json.dumps(entries, indent=1, ensure_ascii=False))

"""`disfl ablate`: run an ablation, and write its results, tables, alignments and page."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from disfl_plugin.ablation.comparison import compare, markdown
from disfl_plugin.ablation.events import corpus_events, reference_events
from disfl_plugin.ablation.run import TestSet, chosen_conditions
from disfl_plugin.annotations.picking import label_files
from disfl_plugin.corpus.manifests import read_transcribed
from disfl_plugin.corpus.naming import files_read
from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.recognisers.loading import default_asr
from disfl_plugin.speechbrain.metric import write_alignments
from disfl_plugin.storage.overwriting import Outputs
from disfl_plugin.tagging.tagger import Tagger

RESULTS = "results.json"
TABLES = "results.md"
PAGE = "report.html"
ALIGNMENTS = "alignments"


def ablate(
    manifest: str | Path,
    output: str | Path,
    asr: Sequence[str] | Mapping[str, Any] | str | None = None,
    conditions: Sequence[str] | None = None,
    labels: str | Path | None = None,
    events: str | Path | None = None,
    tagger: Tagger | str | Path = "default",
    language: str = "en",
    device: str = "cpu",
    channel: int | None = None,
    data_root: str | Path | None = None,
    overwrite: bool = False,
    *,
    render_page: Callable[[Mapping[str, Any]], str],
) -> dict[str, Any]:
    """Measure whether filtering lowers a recogniser's WER.

    Args:
        manifest: The test set, with verbatim transcripts.
        output: The folder for the results, and for a cache to resume from.
        asr: A recogniser's name, several names, or a mapping from names to loaded SpeechBrain recognisers.
            By default, one for the language.
        conditions: Those to compare with no filter. By default, all.
        labels: A label file or folder with the fillers' true times, for the condition ``reference``.
        events: The file or folder that `disfl tag` wrote, so that nothing is tagged again.
        tagger: A `Tagger`, its name or its folder.
        language: Says which written words are fillers.
        device: Such as ``cpu`` or ``cuda``.
        channel: From 0, for the rows that name none.
        data_root: Where the manifest's relative paths start.
        overwrite: Replace results that this call did not write, or that were changed since.
        render_page: From the results to the HTML of ``report.html``. `disfl_plugin.ablate` has it set.

    Returns:
        What is written to ``results.json``.

    Example:
        ``disfl_plugin.ablate("test.csv", "ablation", conditions=["deletion", "mask"])``
    """
    folder = Path(output)
    items = read_transcribed(manifest, channel, data_root)
    load_inventory(language)
    names = chosen_conditions(conditions, bool(labels))
    asr = asr or default_asr(language)
    recognisers = asr if isinstance(asr, Mapping) else {name: name for name in ([asr] if isinstance(asr, str) else asr)}
    inputs = [*files_read([manifest], items), *(label_files(labels) if labels else []), events]
    with Outputs("ablate", inputs, overwrite) as outputs:
        for name in (RESULTS, TABLES, PAGE):
            outputs.claim(folder / name)
        for number, name in enumerate(recognisers, 1):
            for condition in names:
                outputs.claim(_alignments_file(folder, number, name, condition))
        outputs.remove_outdated((folder / ALIGNMENTS).glob("[0-9]*-*.*.txt"))

        reference = reference_events(items, labels, language)
        test_set = TestSet(items, corpus_events(items, events, tagger, folder / "cache", device), reference, language)
        results: dict[str, Any] = {
            "utterances": len(items),
            "speakers": len({item.speaker for item in items}),
            "recognisers": {},
            "has_speakers": all(item.has_speaker for item in items),
        }
        for number, (name, recogniser) in enumerate(recognisers.items(), 1):
            scores = test_set.decode(recogniser, names, folder / "cache", device)
            results["recognisers"][name] = compare(items, scores)
            for condition, run in scores.items():
                with outputs.open_text(_alignments_file(folder, number, name, condition)) as file:
                    write_alignments(file, [item.id for item in items], run)

        outputs.write_text(folder / RESULTS, json.dumps(results, indent=1) + "\n")
        outputs.write_text(folder / TABLES, markdown(results))
        outputs.write_text(folder / PAGE, render_page(results))
    return results


def _alignments_file(folder: Path, number: int, recogniser: str, condition: str) -> Path:
    stem = re.sub(r"[^\w-]+", "_", Path(recogniser).name)
    return folder / ALIGNMENTS / f"{number}-{stem}.{condition}.txt"

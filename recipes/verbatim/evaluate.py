"""The figures of docs/verbatim.md: python recipes/verbatim/evaluate.py hparams/verbatim.yaml --data_folder DATA"""

from pathlib import Path
from typing import Any

from disfl_plugin.ablation.verbatim import Row, VerbatimStudy
from disfl_plugin.corpus.manifests import read_manifest
from disfl_plugin.errors import DisflError
from disfl_plugin.experiment import run_recipe
from disfl_plugin.storage.tables import markdown_table, write_table
from disfl_plugin.tagging.tagger import Tagger


def transcripts(study: VerbatimStudy, hparams: dict[str, Any]) -> list[Row]:
    interviews = read_manifest(hparams["interviews"])
    held_out = [item for item in interviews if not item.id.startswith(tuple(hparams["tuned_on"]))]
    rows = study.fillers_in_transcripts(held_out, "Interviews")
    return rows + study.fillers_in_transcripts(read_manifest(hparams["monologues"]), "Monologues")


def whisper(study: VerbatimStudy, hparams: dict[str, Any]) -> list[Row]:
    chosen = [item for item in read_manifest(hparams["interviews"]) if item.id in hparams["whisper_interviews"]]
    return study.fillers_in_recognised_text(chosen, study.transcriber(hparams["whisper"]), "Whisper")


def keywords(study: VerbatimStudy, hparams: dict[str, Any]) -> list[Row]:
    calls = [item for item in read_manifest(hparams["calls"]) if item.row["keyword_start"]]
    held_out = [item for item in calls if item.row["fold"] != str(hparams["tuned_on_fold"])]
    return study.keyword_boundaries(held_out[:: hparams["every_nth_call"]], study.transcriber(hparams["whisper"]))


def repetitions(study: VerbatimStudy, hparams: dict[str, Any]) -> list[Row]:
    transcriber = study.transcriber(hparams["repetitions_asr"])
    repeated = [item for item in read_manifest(hparams["stuttered"]) if item.row["label"] == "word_repetition"]
    rows = study.repetitions(repeated, transcriber, "Word repetitions")
    return rows + study.repetitions(read_manifest(hparams["read_speech"]), transcriber, "Read speech")


PARTS = {part.__name__: part for part in (transcripts, whisper, keywords, repetitions)}


def main(hparams: dict[str, Any], run_opts: dict[str, Any]) -> None:
    if unknown := set(hparams["parts"]) - PARTS.keys():
        raise DisflError(f"unknown part {min(unknown)}: choose from {', '.join(PARTS)}")
    device = run_opts.get("device", "cpu")
    tagger = Tagger.load(hparams["tagger"], device=device)
    study = VerbatimStudy(tagger, hparams["aligner"], Path(hparams["cache_folder"]), device)
    for name in hparams["parts"]:
        rows = PARTS[name](study, hparams)
        write_table(Path(hparams["output_folder"]) / name, rows)
        print(markdown_table(rows), flush=True)


if __name__ == "__main__":
    run_recipe(main)

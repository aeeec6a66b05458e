"""Tag filled pauses before decoding, and keep elongated words."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from disfl_plugin.annotations.annotation import Annotation
    from disfl_plugin.annotations.formats.registry import read_annotations
    from disfl_plugin.annotations.writing import write_annotations
    from disfl_plugin.api import ablate
    from disfl_plugin.audio.clip import Clip
    from disfl_plugin.classify.kde_bayes import KDEBayes
    from disfl_plugin.cleaning.cleaner import Cleaner
    from disfl_plugin.clips.classifier import ClipClassifier
    from disfl_plugin.corpus.lexicon import build_lexicon
    from disfl_plugin.errors import AudioError, DisflError
    from disfl_plugin.events import Event, TimeMap, Word
    from disfl_plugin.filtering.aligner import Aligner
    from disfl_plugin.filtering.corpus import enrich_manifest
    from disfl_plugin.filtering.manifest import write_utterances
    from disfl_plugin.filtering.matching import FillerMatcher
    from disfl_plugin.filtering.survey import stats
    from disfl_plugin.filtering.transcriber import Transcriber
    from disfl_plugin.report.review import review
    from disfl_plugin.scoring.summary import score_files
    from disfl_plugin.search.searcher import Searcher
    from disfl_plugin.speechbrain.adapters import FilteredASR, FilterModule, MaskCTC
    from disfl_plugin.speechbrain.data_item import FilterItem
    from disfl_plugin.speechbrain.metric import DisfluencyStats
    from disfl_plugin.speechbrain.streaming import FilteredStreamingASR
    from disfl_plugin.tagging.corpus import tag_corpus
    from disfl_plugin.tagging.tagger import Tagger
    from disfl_plugin.tagging.training.adaptation import fit

__all__ = [
    "Aligner",
    "Annotation",
    "AudioError",
    "Cleaner",
    "Clip",
    "ClipClassifier",
    "DisflError",
    "DisfluencyStats",
    "Event",
    "FillerMatcher",
    "FilterItem",
    "FilterModule",
    "FilteredASR",
    "FilteredStreamingASR",
    "KDEBayes",
    "MaskCTC",
    "Searcher",
    "Tagger",
    "TimeMap",
    "Transcriber",
    "Word",
    "ablate",
    "build_lexicon",
    "enrich_manifest",
    "fit",
    "read_annotations",
    "review",
    "score_files",
    "stats",
    "tag_corpus",
    "write_annotations",
    "write_utterances",
]

# Imported on first use, so that `disfl --help` does not wait for torch.
_HOMES = {
    "annotations.annotation": ("Annotation",),
    "annotations.formats.registry": ("read_annotations",),
    "annotations.writing": ("write_annotations",),
    "speechbrain.adapters": ("FilteredASR", "FilterModule", "MaskCTC"),
    "speechbrain.data_item": ("FilterItem",),
    "speechbrain.streaming": ("FilteredStreamingASR",),
    "audio.clip": ("Clip",),
    "tagging.corpus": ("tag_corpus",),
    "filtering.matching": ("FillerMatcher",),
    "filtering.transcriber": ("Transcriber",),
    "classify.kde_bayes": ("KDEBayes",),
    "clips.classifier": ("ClipClassifier",),
    "errors": ("AudioError", "DisflError"),
    "events": ("Event", "TimeMap", "Word"),
    "filtering.aligner": ("Aligner",),
    "filtering.manifest": ("write_utterances",),
    "filtering.survey": ("stats",),
    "filtering.corpus": ("enrich_manifest",),
    "corpus.lexicon": ("build_lexicon",),
    "api": ("ablate",),
    "speechbrain.metric": ("DisfluencyStats",),
    "cleaning.cleaner": ("Cleaner",),
    "report.review": ("review",),
    "tagging.training.adaptation": ("fit",),
    "search.searcher": ("Searcher",),
    "scoring.summary": ("score_files",),
    "tagging.tagger": ("Tagger",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

"""`disfl lexicon`: from transcripts to lexicons and language models."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

from disfl_plugin.annotations.formats.subtitles import SUBTITLE_SUFFIXES, subtitle_rows
from disfl_plugin.corpus.manifests import read_manifest
from disfl_plugin.errors import DisflError
from disfl_plugin.lexicon.inventory import PSEUDO_WORD, load_inventory
from disfl_plugin.lexicon.lexicon import Lexicon
from disfl_plugin.lexicon.ngram import UNKNOWN, arpa
from disfl_plugin.lexicon.rewrite import tagged_tokens
from disfl_plugin.storage.limits import MANIFEST_BYTES
from disfl_plugin.storage.output import check_outside, write_text
from disfl_plugin.storage.suffixes import MANIFEST_SUFFIXES
from disfl_plugin.storage.text import read_text

logger = logging.getLogger(__name__)


def _transcripts(source: Path) -> list[str]:
    if source.suffix.lower() in SUBTITLE_SUFFIXES:
        return [row["word"] for row in subtitle_rows(source)]
    if not source.is_dir() and source.suffix.lower() not in MANIFEST_SUFFIXES:
        lines = read_text(source, MANIFEST_BYTES).splitlines()
        if not lines or not {"wav", "wrd"} <= set(re.split(r"\W+", lines[0].lower())):  # or it is a spreadsheet's .txt
            return lines
    return [item.transcript or "" for item in read_manifest(source)]


def build_lexicon(
    transcripts: str | Path,
    output: str | Path,
    pronunciations: str | Path | None = None,
    language: str = "en",
    orders: Sequence[int] = (2, 3, 4),
) -> Lexicon:
    """``transcripts`` is a manifest or lines of text. Without ``pronunciations``, the units are letters."""
    if not all(2 <= order <= 6 for order in orders):
        raise DisflError("n-gram orders go from 2 to 6, which is what KenLM loads")
    inventory, output = load_inventory(language), Path(output)
    check_outside(
        [transcripts, pronunciations], [output / name for name in ("kaldi", "speechbrain", "torchaudio", "lm")]
    )
    sentences = list(filter(None, (tagged_tokens(text, inventory) for text in _transcripts(Path(transcripts)))))
    words = {word for sentence in sentences for word in sentence if not PSEUDO_WORD.fullmatch(word)}
    if not words:
        raise DisflError(f"{transcripts}: no transcripts (a manifest needs a wrd column)")
    if foreign := {word for sentence in sentences for word in sentence} - words - inventory.units.keys():
        raise DisflError(f"{transcripts}: {min(foreign)} is not a pseudo-word of the language {language}")
    plain = Lexicon.read(pronunciations) if pronunciations else Lexicon.of_letters(words)
    if missing := words - set(plain.words):
        logger.warning(
            "Words with no pronunciation, which count as <unk>: %d. See %s", len(missing), output / "lm/missing.txt"
        )
    write_text(output / "lm/missing.txt", "".join(f"{word}\n" for word in sorted(missing)))

    lexicon = plain.extended(inventory)
    lexicon.write_kaldi(output / "kaldi")
    lexicon.write_speechbrain(output / "speechbrain")
    lexicon.write_torchaudio(output / "torchaudio")
    tagged = [[UNKNOWN if word in missing else word for word in sentence] for sentence in sentences]
    fluent = [[word for word in sentence if not PSEUDO_WORD.fullmatch(word)] for sentence in tagged]
    for name, text, vocabulary in (("pseudo", tagged, lexicon.words), ("fluent", fluent, plain.words)):
        write_text(output / f"lm/{name}.txt", "".join(" ".join(sentence) + "\n" for sentence in text))
        for order in orders:
            write_text(output / f"lm/{name}.{order}.arpa", arpa(filter(None, text), order, vocabulary))
    return lexicon

"""`disfl lexicon`: from a corpus's transcripts to a lexicon folder."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

from disfl_plugin.annotations.formats import subtitles
from disfl_plugin.corpus.manifests import read_manifest
from disfl_plugin.corpus.naming import files_read
from disfl_plugin.errors import DisflError
from disfl_plugin.lexicon.folder import MISSING, ORDERS, LexiconFolder, model_names
from disfl_plugin.lexicon.inventory import PSEUDO_WORD, load_inventory
from disfl_plugin.lexicon.lexicon import Lexicon
from disfl_plugin.lexicon.rewrite import tagged_tokens
from disfl_plugin.storage.limits import MANIFEST_BYTES
from disfl_plugin.storage.overwriting import Outputs
from disfl_plugin.storage.suffixes import MANIFEST_SUFFIXES
from disfl_plugin.storage.text import read_text

logger = logging.getLogger(__name__)


def build_lexicon(
    transcripts: str | Path,
    output: str | Path,
    pronunciations: str | Path | None = None,
    language: str = "en",
    orders: Sequence[int] = (2, 3, 4),
    overwrite: bool = False,
) -> Lexicon:
    """Write lexicons and n-gram models with pseudo-words, for Kaldi, k2, SpeechBrain and torchaudio.

    Args:
        transcripts: A manifest, subtitles, or a text file with one sentence on each line.
        output: The folder to write.
        pronunciations: A lexicon to extend. Without one, words are spelt in letters.
        language: Says which written words are fillers.
        orders: Those of the n-gram models, from 2 to 6.
        overwrite: Replace files that this call did not write, or that were changed since.

    Returns:
        The lexicon with its pseudo-words.

    Example:
        ``build_lexicon("train.csv", "lang", orders=[3]).words``
    """
    if not all(order in ORDERS for order in orders):
        raise DisflError("n-gram orders go from 2 to 6, which is what KenLM loads")
    inventory = load_inventory(language)
    sentences = list(filter(None, (tagged_tokens(text, inventory) for text in _transcripts(Path(transcripts)))))
    tokens = {token for sentence in sentences for token in sentence}
    words = {token for token in tokens if not PSEUDO_WORD.fullmatch(token)}
    if not words:
        raise DisflError(f"{transcripts}: no transcripts (a manifest needs a wrd column)")
    if foreign := tokens - words - inventory.units.keys():
        raise DisflError(f"{transcripts}: {min(foreign)} is not a pseudo-word of the language {language}")
    plain = Lexicon.read(pronunciations) if pronunciations else Lexicon.of_letters(words)
    folder = LexiconFolder(sentences, plain, inventory, orders)
    with Outputs("lexicon", [*files_read([transcripts]), pronunciations], overwrite) as outputs:
        for name in folder.names:
            outputs.claim(Path(output, name))
        outputs.remove_outdated(Path(output, name) for name in model_names(ORDERS))
        for name, text in folder.files():
            outputs.write_text(Path(output, name), text)
    if folder.missing:
        logger.warning(
            "Words with no pronunciation, which count as <unk>: %d. See %s", len(folder.missing), Path(output, MISSING)
        )
    return folder.lexicon


def _transcripts(source: Path) -> list[str]:
    if source.suffix.lower() in subtitles.SUBTITLE_SUFFIXES:
        return subtitles.cue_texts(source)
    if not source.is_dir() and source.suffix.lower() not in MANIFEST_SUFFIXES:
        lines = read_text(source, MANIFEST_BYTES).splitlines()
        is_table = lines and {"wav", "wrd"} <= set(re.split(r"\W+", lines[0].lower()))  # a spreadsheet's .txt
        if not is_table:
            return lines
    return [item.transcript or "" for item in read_manifest(source)]

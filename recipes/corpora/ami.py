"""Prepare the AMI Meeting Corpus (Carletta et al. 2005; CC BY 4.0). See docs/corpora.md."""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from preparation import UNKNOWN, Table, Token, add_utterances, run

from disfl_plugin.corpus.folders import audio_files
from disfl_plugin.errors import DisflError
from disfl_plugin.events import FP, WORD
from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.lexicon.text import normalise

_AMBIGUOUS = ("mm", "hmm")  # in a meeting, as often assent as hesitation


def parse(path: Path) -> ElementTree.Element:
    try:
        return ElementTree.parse(path).getroot()
    except ElementTree.ParseError as error:
        raise DisflError(f"{path}: not valid XML ({error})") from error


def tokens_of(path: Path) -> Iterator[Token]:
    fillers, end = load_inventory("en").fillers, 0.0
    for element in parse(path):
        word = " ".join(normalise(element.text or ""))
        timed = element.get("starttime") and element.get("endtime")
        start, end = (float(element.attrib[key]) for key in ("starttime", "endtime")) if timed else (end, end)
        if element.tag == "gap" or (word and not timed) or word in _AMBIGUOUS:
            yield Token(start, end, word, UNKNOWN)
        elif element.tag == "w" and word:
            yield Token(start, end, word, FP if word in fillers and not element.get("trunc") else WORD)


def prepare(args: argparse.Namespace) -> dict[str, Table]:
    audio = {path.stem: path for path in audio_files(args.data_folder)}
    speakers = {
        (meeting.get("observation"), speaker.get("nxt_agent")): speaker.attrib
        for path in args.data_folder.rglob("meetings.xml")
        for meeting in parse(path)
        for speaker in meeting
    }
    meetings: dict[str, dict[str, list[Token]]] = defaultdict(dict)
    for path in sorted(args.data_folder.rglob("*.*.words.xml")):
        meeting, agent = path.name.split(".")[:2]
        meetings[meeting][agent] = list(tokens_of(path))
    tables: dict[str, Table] = defaultdict(list)
    for meeting, agents in meetings.items():
        for agent, tokens in agents.items():
            known = speakers.get((meeting, agent), {})
            headset = audio.get(f"{meeting}.Headset-{known.get('channel')}")
            if path := headset or audio.get(f"{meeting}.Mix-Headset") or audio.get(meeting):
                others = [token for name, own in agents.items() if name != agent and not headset for token in own]
                speaker = known.get("global_name", f"{meeting[:6]}-{agent}")  # a series keeps its participants
                add_utterances(tables, f"{meeting}-{agent}", path, speaker, tokens, others)
    return tables


if __name__ == "__main__":
    run(prepare, __doc__)

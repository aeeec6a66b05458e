"""Time the written words and fillers of some recordings, for the `words` of the tagger's recipe.

    python recipes/tagger/align.py FOLDER_OR_MANIFEST words.csv

Unlike `disfl align --verbatim`, it adds no filler that only a tagger hears, so its fillers can serve as a reference.
"""

import argparse

from tqdm import tqdm

from disfl_plugin import Annotation, Tagger, write_annotations
from disfl_plugin.audio.reading import read_blocks
from disfl_plugin.corpus.manifests import read_transcribed
from disfl_plugin.lexicon.script import read_script
from disfl_plugin.recognisers.aligner import ForcedAligner, emissions_of
from disfl_plugin.recognisers.loading import load_aligner


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="English recordings with transcripts")
    parser.add_argument("output", help="a label file")
    args = parser.parse_args()
    tagger = Tagger.load()
    model = load_aligner()
    aligner = ForcedAligner(model.vocabulary, "en")
    annotations = []
    for item in tqdm(read_transcribed(args.corpus), disable=None):
        tokens = [token.text for token in read_script(item.transcript or "")]
        # The tagger's events keep the words off the sound of fillers that the transcript omits.
        alignment = aligner.align(emissions_of(model, read_blocks(item.clip)), tokens, tagger.tag(item.clip).events)
        annotations.append(Annotation(id=item.id, words=alignment.words))
    write_annotations(args.output, annotations, "aligned")


if __name__ == "__main__":
    main()

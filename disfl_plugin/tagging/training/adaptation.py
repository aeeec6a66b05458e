"""`disfl fit`: a further network learns what to add to a tagger's evidence, on a user's own speech."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils.rnn import pad_sequence

from disfl_plugin.corpus.manifests import find_inputs
from disfl_plugin.errors import DisflError
from disfl_plugin.events import ELO, FP, UNSURE, Event, overlap
from disfl_plugin.functional.grid import FRAME_RATE, framed, frames_of, on_grid
from disfl_plugin.lexicon.inventory import load_inventory
from disfl_plugin.scoring.events import Damage, Detection, score_events, total
from disfl_plugin.storage.model_file import check_model_output
from disfl_plugin.tagging.candidates import find_candidates
from disfl_plugin.tagging.evidence import EncoderEvidence
from disfl_plugin.tagging.frames import Frames
from disfl_plugin.tagging.network import LOGITS, Evidence, EvidenceNetwork
from disfl_plugin.tagging.tagger import Tagger, as_tagger
from disfl_plugin.tagging.training.lessons import Lesson, read_lessons

FOLDS, STEPS = 3, 80
_BATCH, _CROP, _PIECE = 12, 100, 10 * FRAME_RATE
_LEARNING_RATE = 1.5e-3
_STAY_CLOSE = 0.004  # the cost of changing the evidence, which keeps what the labels do not speak of
_UNCHALLENGED = 0.3
_UNKNOWN = -1.0


@dataclass(frozen=True)
class Piece:
    """Some seconds of a lesson: the unit that is held out. ``targets`` says of each frame: filler? held?"""

    frames: Frames
    encoded: Tensor
    targets: Tensor
    labels: list[Event]
    complete: bool
    speaker: str


@dataclass(frozen=True)
class Score:
    fillers: Detection
    words: Damage
    unjudged: int  # FPs where partial labels say nothing

    def __str__(self) -> str:
        found, words = self.fillers, self.words
        counts = f"{found.matched} of {found.expected} found, {found.found - found.matched} false alarms"
        text = f"filler F1 {found.f1:.2f} ({counts})"
        text += f"; {words.damaged} of {words.words} words damaged" if words.words else ""
        return text + (f"; {self.unjudged} more fillers outside the labels" if self.unjudged else "")


@dataclass(frozen=True)
class Adaptation:
    """``after`` is cross-validated: each piece is scored by a fit that did not see it."""

    tagger: Tagger
    before: Score
    after: Score


def _targets(lesson: Lesson, frames: int) -> Tensor:
    targets = torch.tensor([0.0 if lesson.complete else _UNKNOWN, _UNKNOWN]).repeat(frames, 1)
    for event in sorted(lesson.labels, key=lambda event: event.label == FP):  # a turn's label may cover a filler's
        if event.label == UNSURE:
            targets[frames_of(event.span)] = _UNKNOWN
            continue
        targets[frames_of(event.span), 0] = float(event.label == FP)
        # A label on a whole word does not say which of its sounds is held; a correction on the page does.
        if event.label == FP or not lesson.complete:
            targets[frames_of(event.span), 1] = float(event.label == ELO)
    return targets


def _pieces(lesson: Lesson, source: EncoderEvidence) -> Iterator[Piece]:
    def logits_and_encoded(waveform: Tensor) -> Tensor:
        encoded = source.encode([waveform])[0]
        return torch.cat([source.logits(encoded[None])[0], encoded.float()], 1)

    if not len(lesson.waveform):
        return
    table = torch.cat([values for _, values in on_grid([lesson.waveform], logits_and_encoded)])
    frames = Frames(framed(lesson.waveform), table[:, :LOGITS].clone())
    targets, start = _targets(lesson, len(table)), 0
    while start < len(table):
        end = min(start + _PIECE, len(table))
        while end < len(table) and targets[end - 5 : end + 5].max() > 0:  # not through an event
            end += 1
        inside = [
            event.shifted(-start / FRAME_RATE)
            for event in lesson.labels
            if start <= sum(event.span) / 2 * FRAME_RATE < end
        ]
        if lesson.complete or inside:
            encoded = table[start:end, LOGITS:].half()
            yield Piece(frames[start:end], encoded, targets[start:end], inside, lesson.complete, lesson.speaker)
        start = end


def _learn(pieces: Sequence[Piece], start_from: EvidenceNetwork) -> EvidenceNetwork:
    network = copy.deepcopy(start_from).requires_grad_(True).train()
    for parameter in network.output.parameters():
        torch.nn.init.zeros_(parameter)
    optimizer = torch.optim.AdamW(network.parameters(), _LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.1, STEPS)
    # Most frames are already right. Crops are drawn toward fillers, and toward what the tagger gets wrong.
    targets = torch.cat([piece.targets[:, 0] for piece in pieces])
    chances = torch.cat([piece.frames.evidence.filler.sigmoid() for piece in pieces])
    weights = torch.where(targets == _UNKNOWN, 0.002 + 0.3 * chances, 0.02 + (targets - chances).abs() + 0.3 * targets)
    places = [(piece, frame) for piece in pieces for frame in range(len(piece.frames))]
    device = network.output.weight.device
    for _ in range(STEPS):
        drawn = [places[index] for index in torch.multinomial(weights, _BATCH, True).tolist()]
        crops = [(piece, slice(max(0, frame - _CROP // 2), frame + _CROP // 2)) for piece, frame in drawn]
        encoded = pad_sequence([piece.encoded[crop] for piece, crop in crops], True).to(device)
        wanted = pad_sequence([piece.targets[crop] for piece, crop in crops], True, 2 * _UNKNOWN).to(device)
        heard = Frames.join([piece.frames[crop] for piece, crop in crops])
        real = wanted[..., 0] >= _UNKNOWN
        change = network(encoded.float(), real)[real]
        logits, wanted = heard.logits.to(device) + change, wanted[real]
        said = torch.stack([Evidence.of(logits).filler, Evidence.of(logits).held[:, -1]], 1)
        # Where nothing was said, a filler that was found should still be found, and a clear word stay a word.
        before = heard.evidence.filler.sigmoid().to(device)
        unchallenged = (wanted[:, 0] < 0) & ((before > 0.5) | (heard.word_probability.to(device) > 0.95))
        weight = (wanted >= 0).float()
        wanted[unchallenged, 0], weight[unchallenged, 0] = before[unchallenged], _UNCHALLENGED
        loss = binary_cross_entropy_with_logits(said, wanted.clamp(min=0), weight)
        optimizer.zero_grad()
        (loss + _STAY_CLOSE * change.square().mean()).backward()
        optimizer.step()
        schedule.step()
    return network.eval()


@torch.no_grad()
def _score(piece: Piece, tagger: Tagger, network: EvidenceNetwork | None) -> Score:
    frames = piece.frames
    if network:
        change = network(piece.encoded[None].to(network.output.weight))[0].cpu()
        frames = Frames(frames.samples, frames.logits + change)
    events = tagger.decision.events(list(find_candidates([frames], tagger.decision.features)))
    found = sum(event.label == FP for event in events)
    if not piece.complete:  # nothing is known of the rest
        events = [event for event in events if any(overlap(event.span, label.span) for label in piece.labels)]
    score = score_events(events, piece.labels)
    return Score(score.fillers, score.words, found - score.fillers.found)


def _folds(pieces: Sequence[Piece]) -> list[int]:
    """By speaker if enough have labels, and else by piece, dealt out so that each fold gets its share of fillers."""

    def fillers(piece: Piece) -> int:
        return sum(label.label == FP for label in piece.labels)

    by_speaker = len({piece.speaker for piece in pieces if fillers(piece)}) >= FOLDS
    groups: list[object] = [piece.speaker if by_speaker else index for index, piece in enumerate(pieces)]
    counts = dict.fromkeys(groups, 0)
    for group, piece in zip(groups, pieces, strict=True):
        counts[group] += fillers(piece)
    fold_of = {group: rank % FOLDS for rank, group in enumerate(sorted(counts, key=lambda group: -counts[group]))}
    return [fold_of[group] for group in groups]


def adapt(tagger: Tagger, lessons: Sequence[Lesson]) -> Adaptation:
    source = tagger.source
    if not isinstance(source, EncoderEvidence):
        raise DisflError("only the default and large models, or one made from them, can be adapted")
    with torch.no_grad():
        pieces = [piece for lesson in lessons for piece in _pieces(lesson, source)]
    if len(pieces) < 2:
        raise DisflError("too little to learn from and to test on: label more than 10 s of speech")
    lead, folds, after = source.networks[0], _folds(pieces), []
    assert isinstance(lead, EvidenceNetwork)
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        adapted = Tagger(source.plus(_learn(pieces, lead)), tagger.decision)
        for fold in sorted(set(folds)):
            network = _learn([piece for piece, own in zip(pieces, folds, strict=True) if own != fold], lead)
            after += [_score(piece, tagger, network) for piece, own in zip(pieces, folds, strict=True) if own == fold]
    before = [_score(piece, tagger, None) for piece in pieces]
    return Adaptation(
        adapted,
        *(
            Score(total([s.fillers for s in run]), total([s.words for s in run]), sum(s.unjudged for s in run))
            for run in (before, after)
        ),
    )


def fit(
    audio: Sequence[str | Path],
    output: str | Path,
    labels: Sequence[str | Path] = (),
    tagger: Tagger | str | Path = "default",
    language: str = "en",
    partial: bool = False,
    device: str = "cpu",
    channel: int | None = None,
    data_root: str | Path | None = None,
    overwrite: bool = False,
) -> Adaptation:
    """Adapt a tagger to your speakers or language, and save it.

    Args:
        audio: Recordings, folders or manifests.
        output: The model folder to write.
        labels: Corrections, label files or verbatim transcripts. By default, the file beside each recording.
        tagger: The one to start from: a `Tagger`, its name or its folder.
        language: Says which written words are fillers.
        partial: Not every filler is labelled, so only the labelled spans are learnt from.
        device: Such as ``cpu`` or ``cuda``.
        channel: From 0, for the recordings that name none.
        data_root: Where a manifest's relative paths start.
        overwrite: Replace a model that is in ``output`` already.

    Returns:
        The new tagger, with the scores before and after.

    Example:
        ``fit(["talk.flac"], "my-model", ["talk.corrections.json"]).after``
    """
    check_model_output(output, None if isinstance(tagger, Tagger) else tagger, overwrite)
    lessons = read_lessons(find_inputs(audio, channel, data_root), labels, load_inventory(language), partial)
    if not any(label.label == FP or not lesson.complete for lesson in lessons for label in lesson.labels):
        raise DisflError("no label is a filler: write FP, or a filler's spelling in the language that you give")
    result = adapt(as_tagger(tagger, device), lessons)
    result.tagger.save(output)
    return result

"""The evidence of the `default` model: small networks on a pretrained encoder."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from disfl_plugin.encoders.whisper import WhisperEncoder
from disfl_plugin.events import SAMPLE_RATE
from disfl_plugin.functional.batching import in_batches
from disfl_plugin.functional.grid import frames_in
from disfl_plugin.tagging.network import LOGITS, QUIET, EvidenceNetwork
from disfl_plugin.tagging.source import Source

_LONGEST_SOUND = 5 * SAMPLE_RATE
_STEADY_DB = 3
_SURE = 8.0


def is_silent(waveform: Tensor) -> bool:
    """Longer than any held sound, and no 100 ms of it rises above the rest: silence, or a steady noise."""
    if len(waveform) <= _LONGEST_SOUND:
        return False
    # Differences, so that a rumble or a hum does not hide a quiet word.
    power = waveform.diff().unfold(0, SAMPLE_RATE // 10, SAMPLE_RATE // 20).var(1)
    return bool(power.max() <= power.min() * 10 ** (_STEADY_DB / 10))


class EncoderEvidence(Source):
    """A frozen pretrained encoder under an ensemble of small networks, whose logits count by their ``shares``."""

    def __init__(self, encoder: WhisperEncoder, networks: Sequence[nn.Module], shares: Sequence[float]) -> None:
        super().__init__()
        self.encoder, self.networks, self.shares = encoder, nn.ModuleList(networks), list(shares)

    def batch(self, waveforms: Sequence[Tensor]) -> list[Tensor]:
        heard = {index: self.encoder.spectrum(item) for index, item in enumerate(waveforms) if not is_silent(item)}
        logits = dict(zip(heard, in_batches(self._run, list(heard.values())), strict=True))
        quiet = torch.full((LOGITS,), -_SURE).index_fill(0, torch.tensor(QUIET), _SURE)
        return [logits.get(index, quiet.expand(frames_in(len(item)), -1)) for index, item in enumerate(waveforms)]

    def _run(self, spectra: Tensor, mask: Tensor) -> Tensor:
        return self.logits(self.encoder.encode(spectra, mask), mask)

    def plus(self, network: EvidenceNetwork) -> "EncoderEvidence":
        """This evidence with the network's logits added."""
        return EncoderEvidence(self.encoder, [*self.networks, network], [*self.shares, 1.0])

    def logits(self, frames: Tensor, mask: Tensor | None = None) -> Tensor:
        """``(batch, frames, width)`` to the ensemble's logits, computed in the encoder's precision."""
        with torch.autocast(frames.device.type, torch.bfloat16, self.encoder.dtype == torch.bfloat16):
            each = [network(frames, mask).float() for network in self.networks]
        return torch.stack([share * logits for share, logits in zip(self.shares, each, strict=True)]).sum(0)

    def stored(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        settings = {
            "type": "encoder",
            "encoder": self.encoder.source,
            "fingerprint": self.encoder.fingerprint,
            "layers": self.encoder.layers,
            "shares": self.shares,
            "channels": self.networks[0].channels,
        }
        return settings, {name: tensor.half() for name, tensor in self.networks.state_dict().items()}

    @classmethod
    def restore(
        cls, settings: Mapping[str, Any], tensors: Mapping[str, Tensor], folder: str | None, dtype: torch.dtype
    ) -> "EncoderEvidence":
        encoder = WhisperEncoder.matching(settings["encoder"], settings["layers"], settings["fingerprint"], folder)
        networks = [EvidenceNetwork(encoder.width, settings["channels"]) for _ in settings["shares"]]
        source = cls(encoder.compute_in(dtype), networks, settings["shares"])
        source.networks.load_state_dict(tensors)
        return source

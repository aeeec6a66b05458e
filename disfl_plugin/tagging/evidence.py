"""The evidence of the `default` and `large` models: a small network on pretrained encoders."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from disfl_plugin.encoders.base import Encoder
from disfl_plugin.encoders.loading import describe, load_encoders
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
    """Frozen pretrained encoders under small networks, whose logits are added, each times its share.

    A trained model has one network. `disfl fit` adds another.
    """

    def __init__(
        self, encoders: Sequence[Encoder], networks: Sequence[EvidenceNetwork], shares: Sequence[float] = (1.0,)
    ) -> None:
        super().__init__()
        self.encoders = list(encoders)
        self.networks = list(networks)
        self.shares = list(shares)
        self._parts = nn.ModuleList([*encoders, *networks])  # so that they move to a device together

    def batch(self, waveforms: Sequence[Tensor]) -> list[Tensor]:
        heard = {index: waveform for index, waveform in enumerate(waveforms) if not is_silent(waveform)}
        logits = dict(zip(heard, in_batches(self.logits, self.encode(list(heard.values()))), strict=True))
        quiet = torch.full((LOGITS,), -_SURE).index_fill(0, torch.tensor(QUIET), _SURE)
        return [logits.get(index, quiet.expand(frames_in(len(item)), -1)) for index, item in enumerate(waveforms)]

    def encode(self, waveforms: Sequence[Tensor]) -> list[Tensor]:
        """Each waveform to ``(frames, width)``: the outputs of all the encoders, side by side."""
        outputs = [encoder.batch(waveforms) for encoder in self.encoders]
        strides = [encoder.stride for encoder in self.encoders]
        return [
            side_by_side(own, strides, torch.arange(frames_in(len(waveform))))
            for waveform, *own in zip(waveforms, *outputs, strict=True)
        ]

    def plus(self, network: EvidenceNetwork) -> "EncoderEvidence":
        """This evidence with the network's logits added."""
        return EncoderEvidence(self.encoders, [*self.networks, network], [*self.shares, 1.0])

    def logits(self, encoded: Tensor, mask: Tensor | None = None) -> Tensor:
        """``(batch, frames, width)`` to the logits of `Evidence`, computed in the encoders' precision."""
        with torch.autocast(encoded.device.type, torch.bfloat16, self.encoders[0].dtype == torch.bfloat16):
            each = [network(encoded, mask).float() for network in self.networks]
        return torch.stack([share * logits for share, logits in zip(self.shares, each, strict=True)]).sum(0)

    def stored(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        settings = {
            "type": "encoder",
            "encoders": list(map(describe, self.encoders)),
            "shares": self.shares,
            "channels": self.networks[0].channels,
        }
        return settings, {name: tensor.half() for name, tensor in nn.ModuleList(self.networks).state_dict().items()}

    @classmethod
    def restore(
        cls,
        settings: Mapping[str, Any],
        tensors: Mapping[str, Tensor],
        folders: Sequence[str | Path],
        dtype: torch.dtype,
    ) -> "EncoderEvidence":
        """``folders`` are local copies of the encoders, and ``dtype`` is what they are to compute in."""
        encoders = [encoder.compute_in(dtype) for encoder in load_encoders(settings["encoders"], folders)]
        width = sum(encoder.width for encoder in encoders)
        networks = [EvidenceNetwork(width, settings["channels"]) for _ in settings["shares"]]
        nn.ModuleList(networks).load_state_dict(tensors)
        return cls(encoders, networks, settings["shares"])


def side_by_side(outputs: Sequence[Tensor], strides: Sequence[int], frames: Tensor) -> Tensor:
    """What each encoder says during each of these 20 ms frames. A step of ``stride`` frames is repeated."""
    picked = [
        output.index_select(0, (frames // stride).to(output.device))
        for output, stride in zip(outputs, strides, strict=True)
    ]
    return torch.cat(picked, 1) if len(picked) > 1 else picked[0]

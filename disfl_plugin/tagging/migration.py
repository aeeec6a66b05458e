"""Bringing a stored tagger up to the current format, so that it gives the events that it always gave."""

from typing import Any

import torch
from torch import Tensor

from disfl_plugin.tagging.network import OTHER

_NEVER = -1e4  # a logit whose probability is exactly 0, and that half precision can hold


def migrate(settings: dict[str, Any], tensors: dict[str, Tensor]) -> None:
    """Rewrite the contents of a tagger's model folder in place. The folder itself is left as it is."""
    if settings["format_version"] == 1:
        _from_format_1(settings, tensors)


def _from_format_1(settings: dict[str, Any], tensors: dict[str, Tensor]) -> None:
    """Format 1 has one Whisper encoder, no class for other sounds, no convolutions and untrimmed edges."""
    evidence = settings["evidence"]
    if evidence["type"] == "encoder":
        whisper = {"kind": "whisper", "source": evidence["encoder"]}
        evidence["encoders"] = [whisper | {name: evidence[name] for name in ("layers", "fingerprint")}]
    if evidence["type"] == "lite":
        evidence["convolutions"] = []
        for name in [name for name in tensors if name.startswith("evidence.")]:
            tensors[name.replace("evidence.", "evidence.network.")] = tensors.pop(name)
    settings["decision"]["edges"] = {"lead_frames": 0, "tail_frames": 0}
    for name, tensor in tensors.items():
        if name.endswith(("output.weight", "output.bias")):
            row = torch.full_like(tensor[:1], _NEVER if name.endswith("bias") else 0)
            tensors[name] = torch.cat([tensor[:OTHER], row, tensor[OTHER:]])

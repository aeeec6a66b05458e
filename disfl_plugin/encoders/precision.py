"""Which number format an encoder computes in."""

import torch

from disfl_plugin.errors import DisflError

_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16}


def dtype_of(precision: str, device: str | torch.device) -> torch.dtype:
    """``auto`` is bf16 on a processor that has it, where it is three times as fast. Elsewhere it would be slower."""
    if precision == "auto":
        has_bf16 = torch.device(device).type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
        precision = "bf16" if has_bf16 else "fp32"
    if precision not in _DTYPES:
        raise DisflError(f"the precision is auto, fp32 or bf16, not {precision!r}")
    return _DTYPES[precision]

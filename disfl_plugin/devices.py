"""Which device a process computes on."""

import os


def own_device(device: str) -> str:
    """Plain ``cuda`` is the GPU of this process's local rank. SpeechBrain would take it for GPU 0."""
    return f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if device == "cuda" else device

"""Whisper's audio encoder without its 30 s padding, and without importing transformers."""

import json
from collections.abc import Sequence

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from torch.nn.functional import gelu, layer_norm
from torchaudio.transforms import MelSpectrogram

from disfl_plugin.encoders.base import Encoder, fingerprint_of, levelled
from disfl_plugin.encoders.hub import model_folder
from disfl_plugin.errors import DisflError
from disfl_plugin.events import SAMPLE_RATE
from disfl_plugin.functional.batching import in_batches
from disfl_plugin.functional.framing import at_least
from disfl_plugin.functional.grid import FRAME_SAMPLES, frames_in
from disfl_plugin.storage.model_file import under_prefix


class _Block(nn.Module):
    """A transformer layer. PyTorch's own takes half as long again on a CPU once there is a padding mask."""

    def __init__(self, size: int, heads: int, inner: int) -> None:
        super().__init__()
        self.heads = heads
        self.self_attn_layer_norm, self.final_layer_norm = nn.LayerNorm(size), nn.LayerNorm(size)
        self.qkv_proj, self.out_proj = nn.Linear(size, 3 * size), nn.Linear(size, size)
        self.fc1, self.fc2 = nn.Linear(size, inner), nn.Linear(inner, size)

    def load(self, weights: dict[str, Tensor]) -> None:
        """``weights`` are one layer's, with the names that the checkpoint has for them."""
        state = {name.removeprefix("self_attn."): tensor for name, tensor in weights.items()}
        state["k_proj.bias"] = torch.zeros_like(state["q_proj.bias"])
        for kind in ("weight", "bias"):
            state[f"qkv_proj.{kind}"] = torch.cat([state.pop(f"{part}_proj.{kind}") for part in "qkv"])
        self.load_state_dict(state, assign=True)

    def forward(self, hidden: Tensor, ignored: Tensor) -> Tensor:
        """``ignored`` is ``(batch * heads, 1, frames)``: -inf on padding, and else 0."""
        projected = self.qkv_proj(self.self_attn_layer_norm(hidden)).unflatten(-1, (3, self.heads, -1))
        queries, keys, values = projected.permute(2, 0, 3, 1, 4).contiguous().flatten(1, 2)
        scores = torch.bmm(queries * queries.shape[-1] ** -0.5, keys.mT).add_(ignored)
        attended = torch.bmm(scores.softmax(-1), values).unflatten(0, (-1, self.heads))
        hidden = hidden + self.out_proj(attended.transpose(1, 2).flatten(2))
        return hidden + self.fc2(gelu(self.fc1(self.final_layer_norm(hidden))))


class WhisperEncoder(Encoder):
    """Up to 30 s of 16 kHz audio to 50 frames a second: ``(time,)`` to ``(frames, width)``.

    The outputs of ``layers`` (counted from 1) are normalised and set side by side. The input is scaled
    to one level first, so gain and DC offset change nothing.
    """

    kind = "whisper"
    positions: Tensor

    def __init__(self, source: str = "openai/whisper-base", layers: Sequence[int] = (6,)) -> None:
        super().__init__(source, layers)
        folder = model_folder(source, ["config.json", "model.safetensors"], option="--encoder")
        try:
            config = json.loads((folder / "config.json").read_bytes())
            with safe_open(folder / "model.safetensors", "pt") as file:
                names = [name for name in file.keys() if "encoder." in name]  # noqa: SIM118
                weights = {name.split("encoder.", 1)[1]: file.get_tensor(name).float() for name in names}
            self._build(config, weights)
        except (KeyError, ValueError, RuntimeError, SafetensorError) as error:
            raise DisflError(f"{source}: not a Whisper model with {max(layers)} layers or more") from error
        self.fingerprint = fingerprint_of(weights["conv1.weight"])
        self.requires_grad_(False).eval()

    def _build(self, config: dict[str, int], weights: dict[str, Tensor]) -> None:
        size, mels = config["d_model"], config["num_mel_bins"]
        self.width, self._heads = size * len(self.layers), config["encoder_attention_heads"]
        self.mel = MelSpectrogram(SAMPLE_RATE, 400, hop_length=160, n_mels=mels, norm="slaney", mel_scale="slaney")
        self.register_buffer("positions", weights["embed_positions.weight"])
        with torch.device("meta"):
            self.conv1 = nn.Conv1d(mels, size, 3, padding=1)
            self.conv2 = nn.Conv1d(size, size, 3, stride=2, padding=1)
            shape = size, self._heads, config["encoder_ffn_dim"]
            self.blocks = nn.ModuleList(_Block(*shape) for _ in range(max(self.layers)))
        for name, conv in (("conv1", self.conv1), ("conv2", self.conv2)):
            conv.load_state_dict({kind: weights[f"{name}.{kind}"] for kind in ("weight", "bias")}, assign=True)
        for index, block in enumerate(self.blocks):
            assert isinstance(block, _Block)
            block.load(under_prefix(f"layers.{index}", weights))

    def compute_in(self, dtype: torch.dtype) -> "WhisperEncoder":
        """The spectrum stays in fp32, whose range it needs."""
        for part in (self.conv1, self.conv2, self.blocks):
            part.to(dtype)
        return self

    def spectrum(self, waveform: Tensor) -> Tensor:
        """``(frames, 2, mels)``: Whisper's input, which has two steps to each frame."""
        frames = frames_in(len(waveform))
        samples = levelled(waveform).to(self.positions)
        with torch.autocast(samples.device.type, enabled=False):
            mel = self.mel(at_least(samples, frames * FRAME_SAMPLES))[:, :-1].clamp(min=1e-10).log10()
        return ((torch.maximum(mel, mel.max() - 8) + 4) / 4).T.unflatten(0, (frames, 2))

    def encode(self, spectra: Tensor, mask: Tensor) -> Tensor:
        """A zero-padded batch of `spectrum` to ``(batch, frames, width)``."""
        hidden = gelu(self.conv2(gelu(self.conv1(spectra.flatten(1, 2).mT.to(self.dtype))))).mT
        hidden = (hidden + self.positions[: mask.shape[1]]).to(self.dtype).contiguous()
        ignored = mask.to(self.dtype).log().repeat_interleave(self._heads, 0)[:, None]
        outputs = []
        for number, block in enumerate(self.blocks, 1):
            hidden = block(hidden, ignored)
            if number in self.layers:
                outputs.append(layer_norm(hidden, hidden.shape[-1:]))
        return torch.cat(outputs, -1)

    def batch(self, waveforms: Sequence[Tensor]) -> list[Tensor]:
        return in_batches(self.encode, list(map(self.spectrum, waveforms)))

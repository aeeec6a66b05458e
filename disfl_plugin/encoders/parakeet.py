"""The layers of NVIDIA's Parakeet, a FastConformer with 80 ms steps."""

from collections.abc import Sequence

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor
from torch.nn.functional import layer_norm

from disfl_plugin.encoders.base import Encoder, fingerprint_of, levelled
from disfl_plugin.encoders.hub import model_folder
from disfl_plugin.errors import DisflError
from disfl_plugin.events import SAMPLE_RATE
from disfl_plugin.functional.framing import at_least
from disfl_plugin.functional.grid import FRAME_SAMPLES

_FILES = ["config.json", "preprocessor_config.json", "model.safetensors"]


class ParakeetEncoder(Encoder):
    """16 kHz audio to 12.5 steps a second: ``(time,)`` to ``(steps, width)``.

    Args:
        source: A Parakeet CTC model's name on the Hugging Face hub, or its folder.
        layers: The layers whose outputs are given, counted from 1. Those above the highest are not loaded.
    """

    kind = "parakeet_ctc"
    stride = 4

    def __init__(self, source: str = "nvidia/parakeet-ctc-0.6b", layers: Sequence[int] = (12, 20)) -> None:
        import transformers  # it takes seconds, which the other taggers need not wait for

        super().__init__(source, layers)
        folder = model_folder(source, _FILES, option="--encoder")
        try:
            config = transformers.ParakeetCTCConfig.from_pretrained(folder).encoder_config
            config.num_hidden_layers = max(layers)
            with torch.device("meta"):
                self.model = transformers.ParakeetEncoder(config)
            with safe_open(folder / "model.safetensors", "pt") as file:
                weights = {name: file.get_tensor(f"encoder.{name}") for name in self.model.state_dict()}
            self.model.load_state_dict(weights, assign=True)
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            raise DisflError(f"{source}: not a Parakeet CTC model with {max(layers)} layers or more") from error
        # Its frequencies are not among the weights, so they are built again off the meta device.
        self.model.encode_positions = type(self.model.encode_positions)(config)
        self.spectrogram = transformers.ParakeetFeatureExtractor.from_pretrained(folder)
        self.width = config.hidden_size * len(layers)
        self.fingerprint = fingerprint_of(weights["subsampling.linear.weight"])
        self.requires_grad_(False).eval()

    def compute_in(self, dtype: torch.dtype) -> "ParakeetEncoder":
        """The frequencies of the positions stay in fp32, whose accuracy they need."""
        self.model.subsampling.to(dtype)
        self.model.layers.to(dtype)
        return self

    def batch(self, waveforms: Sequence[Tensor]) -> list[Tensor]:
        """One at a time: a single window already keeps a processor busy."""
        return list(map(self._encode, waveforms))

    def _encode(self, waveform: Tensor) -> Tensor:
        step_samples = self.stride * FRAME_SAMPLES
        steps = max(2, -(-len(waveform) // step_samples))
        padded = at_least(levelled(waveform), steps * step_samples)
        features = self.spectrogram(padded.numpy(), sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features
        # The last spectrum lies past the end of the audio.
        features = features[:, :-1].to(self.model.device, self.dtype)
        states = self.model(features, output_hidden_states=True).hidden_states
        return torch.cat([layer_norm(states[layer][0], states[layer].shape[-1:]) for layer in self.layers], -1)

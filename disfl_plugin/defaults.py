"""Names that `disfl --help` shows without importing the code that uses them."""

DEFAULT_ASR = "facebook/wav2vec2-base-960h"
MULTILINGUAL_ASR = "openai/whisper-small"
PCM_ENCODINGS = {"s16le": "<i2", "s32le": "<i4", "f32le": "<f4"}

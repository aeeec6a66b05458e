"""How large an input may be. docs/audio.md and docs/manifests.md state these to users."""

LONGEST_HOURS = 100
MOST_CHANNELS = 64
SAMPLE_RATES = range(1_000, 768_001)
LABEL_BYTES = 256 << 20  # also transcripts and settings
MANIFEST_BYTES = 4 << 30  # also results
MANIFEST_ROWS = 20_000_000

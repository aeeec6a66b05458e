"""File name endings, for searching folders and telling a manifest from audio."""

AUDIO_SUFFIXES = frozenset(
    ".3gp .aac .aif .aiff .amr .au .avi .caf .flac .m4a .m4b .m4v .mka .mkv .mov .mp3 .mp4 .mpeg .mpg .nist "
    ".oga .ogg .opus .sph .w64 .wav .webm .wma .wmv".split()
)
MANIFEST_SUFFIXES = frozenset({".csv", ".tsv", ".json", ".jsonl", ".gz"})

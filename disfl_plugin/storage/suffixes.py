"""File name endings, for searching folders and telling a manifest from audio."""

AUDIO_SUFFIXES = frozenset(
    ".3gp .aac .ac3 .aif .aiff .amr .au .avi .caf .flac .flv .m4a .m4b .m4v .mka .mkv .mov .mp3 .mp4 .mpeg .mpg .mts "
    ".nist .oga .ogg .ogv .opus .sph .ts .w64 .wav .webm .wma .wmv".split()
)
MANIFEST_SUFFIXES = frozenset({".csv", ".tsv", ".json", ".jsonl", ".manifest", ".gz"})

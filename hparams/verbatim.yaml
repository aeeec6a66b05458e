# The figures of verbatim transcripts (docs/verbatim.md).
data_folder: !PLACEHOLDER
output_folder: results/verbatim
cache_folder: !ref <output_folder>/cache
parts: [transcripts, whisper, keywords, repetitions]

tagger: default
aligner: facebook/wav2vec2-base-960h
whisper: openai/whisper-base
repetitions_asr: nvidia/parakeet-ctc-0.6b

interviews: !ref <data_folder>/osce
monologues: !ref <data_folder>/mfa
calls: !ref <data_folder>/wuw2/utterances.csv
stuttered: !ref <data_folder>/uclass/clips.csv
read_speech: !ref <data_folder>/librispeech/utterances.csv

# The aligner's settings were chosen on these, so no figure uses them.
tuned_on: [CAR, GAS]
tuned_on_fold: 0

# Whisper is slow, so it hears a part of each corpus.
whisper_interviews: [MSK0001, MSK0046, MSK0050, RES0216]
every_nth_call: 14

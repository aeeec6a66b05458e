# Rebuilds the shipped taggers, and scores them on speakers that they never saw. See docs/training.md.
#   python recipes/tagger/align.py DATA/osce results/tagger/osce-words.csv
#   python recipes/tagger/train.py hparams/tagger.yaml --data_folder DATA
#   python recipes/tagger/evaluate.py hparams/tagger.yaml --data_folder DATA
seed: 0
data_folder: !PLACEHOLDER
output_folder: results/tagger
cache_folder: !ref <output_folder>/cache

models: [large, default, lite, thesis]
# A finished tagger that labels the speech, or null to train `large` for that from the manifests.
teacher: null

# Manifests with `wav`, `spk_id` and an English transcript in `wrd` that has every filler.
manifests:
  - !ref <data_folder>/wuw2/utterances.csv
  - !ref <data_folder>/librispeech/utterances.csv
# Speech in any language, which the teacher labels: files, folders or manifests.
unlabelled:
  - !ref <data_folder>/osce
  - !ref <data_folder>/croatian/clips.csv
  - !ref <data_folder>/malay
# Recordings without speech.
sounds:
  - !ref <data_folder>/sounds
# Label files for `unlabelled`, matched by ID. `labels` have a person's times, and their fillers and words outrank the
# teacher. Of `words`, which an aligner timed, only the words count. For `manifests`, only spans labelled `unsure` are
# used: the teacher decides those.
labels: []
words:
  - !ref <data_folder>/wuw2/words-revised.csv
  - !ref <output_folder>/osce-words.csv
# Isolated sounds to splice in (`wav`, `label`), or null. Labels not named here are words.
clips: !ref <data_folder>/korean/clips.csv
clip_fillers: {eo: a, eum: m}
voices: [en_US-ljspeech-medium, en_US-john-medium, en_GB-cori-high]

# Without a `fold` column, speakers are dealt into `folds`. Each test fold costs one more network of each kind.
folds: 5
test_folds: [0, 1, 2, 3, 4]

edited_utterances: 400
corpora: !new:disfl_plugin.tagging.training.material.Corpora
  manifests: !ref <manifests>
  unlabelled: !ref <unlabelled>
  sounds: !ref <sounds>
  labels: !ref <labels>
  words: !ref <words>
  clips: !ref <clips>
  clip_fillers: !ref <clip_fillers>
  voices: !ref <voices>
  folds: !ref <folds>
  edited_utterances: !ref <edited_utterances>
  edit_rates: {long_filler: 0.4, elongation: 0.8, meaningful: 0.5, sound: 0.5}
  seed: !ref <seed>

encoders:
  whisper: !name:disfl_plugin.encoders.whisper.WhisperEncoder
    source: openai/whisper-base
    layers: [2, 4, 6]
  parakeet: !name:disfl_plugin.encoders.parakeet.ParakeetEncoder
    source: nvidia/parakeet-ctc-0.6b
    layers: [12, 20]

# In 20 ms frames: how far an FP stops short of a word that adjoins it.
edges: !new:disfl_plugin.tagging.decision.Edges
  lead_frames: 2
  tail_frames: 3

# What KDE-Bayes decides on.
features: [filler, held]

# Each kind of example's share of the training crops.
mix: {transcribed: 0.33, edited: 0.14, sounds: 0.03, taught: 0.5}
steps_per_epoch: 200

# A network that knows only telephone English is erratic on other speech. So three that err in different ways label
# it together, and a fourth learns to give their labels to augmented copies. `large` then learns from that one.
rounds:
  - [plain, with_held_vowels, with_clips]
  - [second]

trainers:
  # The first round goes without `edited` and `sounds`: it would take other languages' fillers for one of those.
  plain: !new:disfl_plugin.tagging.training.head.HeadTrainer
    encoders: [whisper]
    mix: {transcribed: 1}
    copies: 2
    epochs: 4
    steps_per_epoch: !ref <steps_per_epoch>
    seed: !ref <seed> + 1
  with_held_vowels: !new:disfl_plugin.tagging.training.head.HeadTrainer
    encoders: [whisper]
    mix: {transcribed: 0.58, held: 0.42}
    copies: 2
    epochs: 4
    steps_per_epoch: !ref <steps_per_epoch>
    seed: !ref <seed> + 2
  with_clips: !new:disfl_plugin.tagging.training.head.HeadTrainer
    encoders: [whisper]
    mix: {transcribed: 0.58, clips: 0.42}
    copies: 2
    epochs: 4
    steps_per_epoch: !ref <steps_per_epoch>
    seed: !ref <seed> + 3
  second: !new:disfl_plugin.tagging.training.head.HeadTrainer
    encoders: [whisper]
    mix: !ref <mix>
    copies: 1
    epochs: 5
    steps_per_epoch: !ref <steps_per_epoch>
    seed: !ref <seed>
  large: !new:disfl_plugin.tagging.training.head.HeadTrainer
    encoders: [whisper, parakeet]
    mix: !ref <mix>
    epochs: 5
    steps_per_epoch: !ref <steps_per_epoch>
    seed: !ref <seed>
  default: !new:disfl_plugin.tagging.training.head.HeadTrainer
    encoders: [whisper]
    mix: !ref <mix>
    copies: 1
    epochs: 10
    steps_per_epoch: !ref <steps_per_epoch>
    channels: 128
    seed: !ref <seed>
  lite: !new:disfl_plugin.tagging.training.distillation.LiteTrainer
    encoders: [whisper]
    mix: !ref <mix>
    epochs: 22
    steps_per_epoch: !ref <steps_per_epoch>
    crop_frames: 140
    channels: 88
    convolutions: [8, 16, 16]
    dropout: 0.05
    component_weight: 6
    warp: 0.1
    lr: 0.004
    seed: !ref <seed>

# A short last stage adds lone fillers and synthetic voices, which a network that knows only running, real speech
# takes for words. The teacher goes without it. `share` is how much its weights count against those before it.
finishing_mix: {transcribed: 0.28, edited: 0.12, sounds: 0.03, taught: 0.41, alone: 0.06, voices: 0.1}
finishing:
  large: {share: 0.4, mix: !ref <finishing_mix>, epochs: 1, lr: 0.0007}
  default: {share: 0.75, mix: !ref <finishing_mix>, epochs: 2, lr: 0.0007}
  lite: {share: 0.75, mix: !ref <finishing_mix>, epochs: 2, lr: 0.0007, component_weight: 0}

# For evaluate.py. The human Croatian labels appear only here.
# The models in `worse_channels` also hear the calls through noise, reverberation and MP3.
worse_channels: []
evaluation_sets:
  croatian: !name:disfl_plugin.tagging.training.evaluation.EvaluationSet
    audio: !ref <data_folder>/croatian/clips.csv
    reference: labels
    labels: !ref <data_folder>/croatian/fillers.csv
    matches: [overlap, collar100]
  wuw2: !name:disfl_plugin.tagging.training.evaluation.EvaluationSet
    audio: !ref <data_folder>/wuw2/utterances.csv
    reference: labels
    labels: !ref <data_folder>/wuw2/words-revised.csv
    worse_channels: !ref <worse_channels>
  osce: !name:disfl_plugin.tagging.training.evaluation.EvaluationSet
    audio: !ref <data_folder>/osce
    reference: some labels
    labels: !ref <output_folder>/osce-words.csv
  librispeech: !name:disfl_plugin.tagging.training.evaluation.EvaluationSet
    audio: !ref <data_folder>/librispeech/utterances.csv
    reference: fluent
  sounds: !name:disfl_plugin.tagging.training.evaluation.EvaluationSet
    audio: !ref <data_folder>/sounds
    reference: sounds
  ami: !name:disfl_plugin.tagging.training.evaluation.EvaluationSet
    audio: !ref <data_folder>/ami
    reference: labels
    labels: !ref <data_folder>/ami/words.csv
    in_training: false
  mfa: !name:disfl_plugin.tagging.training.evaluation.EvaluationSet
    audio: !ref <data_folder>/mfa
    reference: transcripts
    in_training: false

# Trains taggers on a folder of speech in any language, with no transcripts and no labels. See docs/training.md.
#   python recipes/tagger/train.py hparams/tagger_unlabelled.yaml --data_folder FOLDER
seed: 0
data_folder: !PLACEHOLDER  # a folder of recordings, or a manifest
output_folder: results/own_tagger
cache_folder: !ref <output_folder>/cache

models: [default, lite]
teacher: large
rounds: []
finishing: {}

# Label files, if there are any. See tagger.yaml.
labels: []
words: []

# Each fold is held out once, to fit the decision.
folds: 3
test_folds: [0, 1, 2]
corpora: !new:disfl_plugin.tagging.training.material.Corpora
  unlabelled: [!ref <data_folder>]
  labels: !ref <labels>
  words: !ref <words>
  folds: !ref <folds>

encoders:
  whisper: !name:disfl_plugin.encoders.whisper.WhisperEncoder
    source: openai/whisper-base
    layers: [2, 4, 6]
edges: !new:disfl_plugin.tagging.decision.Edges
  lead_frames: 2
  tail_frames: 3
features: [filler, held]

# Both networks start from the shipped weights, so a short run at a low rate is enough.
epochs: 2
steps_per_epoch: 200
trainers:
  default: !new:disfl_plugin.tagging.training.head.HeadTrainer
    start_from: default
    encoders: [whisper]
    mix: {taught: 1}
    copies: 1
    epochs: !ref <epochs>
    steps_per_epoch: !ref <steps_per_epoch>
    channels: 128
    lr: 0.0003
    seed: !ref <seed>
  lite: !new:disfl_plugin.tagging.training.distillation.LiteTrainer
    start_from: lite
    encoders: [whisper]
    mix: {taught: 1}
    epochs: !ref <epochs>
    steps_per_epoch: !ref <steps_per_epoch>
    channels: 88
    convolutions: [8, 16, 16]
    dropout: 0.05
    component_weight: 0
    warp: 0.1
    lr: 0.0005
    seed: !ref <seed>

# Rebuilds the shipped `default`, `lite` and `thesis` taggers:
#   python recipes/tagger/train.py hparams/tagger.yaml --data_folder DATA
#   python recipes/tagger/distil.py hparams/tagger.yaml --data_folder DATA
seed: 0
data_folder: !PLACEHOLDER
output_folder: results/tagger
cache_folder: !ref <output_folder>/cache

# SpeechBrain manifests with `wav`, a verbatim English transcript in `wrd`, and `spk_id`.
# Without a `fold` column, speakers are dealt into `folds`.
manifests:
  - !ref <data_folder>/wuw2/utterances.csv
  - !ref <data_folder>/librispeech/utterances.csv
folds: 5
# Also build one tagger without each fold, for evaluate.py. It takes three times the networks.
cross_validate: true

# Isolated sounds to splice in (`wav`, `label`), or null. Labels not named here are words.
clips: !ref <data_folder>/korean/clips.csv
clip_fillers: {eo: a, eum: m}
voices: [en_US-ljspeech-medium, en_US-john-medium, en_GB-cori-high]

# Augmented copies of each utterance, and the mean number of each edit in a spliced copy.
copies: {spliced: 2, hesitant: 5}
splice_rates:
  elongation: 1.3
  real_filler: 0.5
  clip_filler: 0.3
  held_filler: 0.3
  real_word: 0.6
  clip_word: 0.3
  meaningful: 0.25

# bf16 is three times as fast on a processor that has it, and far slower on one that does not.
precision: bf16

encoder: !new:disfl_plugin.encoders.whisper.WhisperEncoder
  source: openai/whisper-base
  layers: [2, 4, 6]

epochs: 3
steps_per_epoch: 400
trainer: !new:disfl_plugin.tagging.training.brain.NetworkTrainer
  make_network: !name:disfl_plugin.tagging.network.EvidenceNetwork
    channels: 96
    dropout: 0.25
  # Each kind of example's share of the training crops.
  mix: {plain: 0.33, hesitant: 0.32, spliced: 0.3, alone: 0.05}
  epochs: !ref <epochs>
  steps_per_epoch: !ref <steps_per_epoch>
  batch_size: 16
  crop_frames: 150
  lr: 0.003
  weight_decay: 0.05
  seed: !ref <seed>

# The rest is for distil.py.
# Speech without transcripts, in any language, on which `default` teaches `lite`: files, folders or manifests.
unlabelled:
  - !ref <data_folder>/malay
unlabelled_copies: 4

lite_epochs: 16
distiller: !new:disfl_plugin.tagging.training.distillation.Distiller
  channels: 112
  mix: {plain: 0.17, hesitant: 0.17, filler: 0.2, spliced: 0.24, alone: 0.02, unlabelled: 0.2}
  epochs: !ref <lite_epochs>
  steps_per_epoch: !ref <steps_per_epoch>
  batch_size: 24
  crop_frames: 150
  lr: 0.004
  weight_decay: 0.05
  seed: !ref <seed>

# A CTC recogniser with pseudo-words, against the same one without them:
#   python recipes/asr/train.py hparams/asr.yaml --data_folder DATA
seed: 0
data_folder: !PLACEHOLDER
output_folder: results/asr
cache_folder: !ref <output_folder>/cache

# A manifest with `wav`, `wrd` and `spk_id`. Without a `fold` column, speakers are dealt into `folds`.
manifest: !ref <data_folder>/utterances.csv
folds: 5
# The folds that the tables are from. Each costs two trainings; with [], only the final model is trained.
test_folds: [0, 1, 2, 3, 4]
language: en
# A column with noise marks such as {breath}, if `wrd` has none.
marks_column: transcript
# Set to false if the transcripts omit fillers: the tagger then supplies them.
verbatim: true
# The output of `disfl tag` for the manifest, or null to tag it with `tagger`.
events: null
tagger: default

# A Hugging Face CTC model with letters for units.
asr: facebook/wav2vec2-base-960h
# Transformer layers that train with the output layer: 0 for none, null for the whole model.
top_layers: 2
# bf16 is three times as fast on a processor that has it, and far slower on one that does not.
precision: bf16
epochs: 1
trainer: !new:disfl_plugin.recognisers.training.brain.CTCTrainer
  epochs: !ref <epochs>
  batch_size: 2
  body_lr: 0.0003
  head_lr: 0.003
  added_lr: 0.03

orders: [2, 3, 4]
# For torchaudio's ctc_decoder. With a word_score of 0, it drops short words and most pseudo-words.
search: {beam_size: 30, beam_threshold: 20, lm_weight: 1.5, word_score: 2.5}
# Divide by the insertions too, as Rodríguez et al. do.
paper_denominator: false

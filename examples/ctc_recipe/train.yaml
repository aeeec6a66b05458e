# A small CTC recogniser on letters. The manifests have Switchboard's columns:
# ID, duration, start, stop, channel, wav, words, spk_id.
seed: 1234
__set_seed: !apply:speechbrain.utils.seed_everything [!ref <seed>]

data_folder: !PLACEHOLDER
output_folder: !ref results/ctc/<seed>
save_folder: !ref <output_folder>/save
train_csv: !ref <data_folder>/train.csv
valid_csv: !ref <data_folder>/dev.csv

train_tags: !ref <output_folder>/tags/train
valid_tags: !ref <output_folder>/tags/dev
tagger: default
filler_matcher: !new:disfl_plugin.FillerMatcher
filter_item: !name:disfl_plugin.FilterItem
    mode: cut
    takes: [wav, channel, start, stop, words]
    provides: [sig, filtered_words]
    events: [!ref <train_tags>, !ref <valid_tags>]
error_rate_computer: !name:disfl_plugin.DisfluencyStats

number_of_epochs: 20
blank_index: 0
output_neurons: 48
n_mels: 40
dataloader_options:
    batch_size: 8
    num_workers: 0

compute_features: !new:speechbrain.lobes.features.Fbank
    n_mels: !ref <n_mels>
    hop_length: 20
normalize: !new:speechbrain.processing.features.InputNormalization
    norm_type: sentence
enc: !new:speechbrain.nnet.RNN.GRU
    input_size: !ref <n_mels>
    hidden_size: 128
    bidirectional: True
ctc_lin: !new:speechbrain.nnet.linear.Linear
    input_size: 256
    n_neurons: !ref <output_neurons>
modules:
    normalize: !ref <normalize>
    enc: !ref <enc>
    ctc_lin: !ref <ctc_lin>

ctc_cost: !name:speechbrain.nnet.losses.ctc_loss
    blank_index: !ref <blank_index>
opt_class: !name:torch.optim.Adam
    lr: 0.003
epoch_counter: !new:speechbrain.utils.epoch_loop.EpochCounter
    limit: !ref <number_of_epochs>
checkpointer: !new:speechbrain.utils.checkpoints.Checkpointer
    checkpoints_dir: !ref <save_folder>
    recoverables:
        enc: !ref <enc>
        ctc_lin: !ref <ctc_lin>
        counter: !ref <epoch_counter>
train_logger: !new:speechbrain.utils.train_logger.FileTrainLogger
    save_file: !ref <output_folder>/train_log.txt

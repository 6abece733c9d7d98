dataset: demo      # a key of `datasets`; demo is synthetic, own is your recordings
data: data/own     # the folder for `dataset: own`
model: cnn2        # a key of `models`; for your own recordings, use modern
seq_len: 3         # seconds in a classified sequence
seeds: [0]         # one full training each
folds: all         # or a list, such as [1, 2] or [1, final]
full_epochs: null  # null: the converged epoch, or the model's fixed number
max_epochs: null   # a cap on every training phase, for quick runs

# docs/settings.md explains every key below, and docs/choices.md why it has its value.
datasets:
  demo:
    validation_share: 0.2
    synthesis: {seed: 0, locations: 12, evaluation_locations: 6, clips: 2, seconds: 6}
    validation: {every: 2, patience: 12, most_epochs: 20}
  own: {validation_share: 0.2, frame_rate: 50}
  tut2016: {validation_share: 0.2}
  tut2017: {validation_share: 0.2}
  dcase2013: {validation_share: 0.25}
  tau2019: {validation_share: 0.2}
  tau2020: {validation_share: 0.2}
  tau2022: {validation_share: 0.2}
  esc10: {validation_share: 0.2}
  esc50: {validation_share: 0.2}

features:
  valenti: {rate: 44100, window: 1764, hop: 882, fft: 1764, bands: 60}
  vij: {rate: 44100, window: 1024, hop: 1024, fft: 1024, bands: 40, power: 1, centred: false,
        symmetric: true, unit_area: false, floor: 1.0e-8}
  dcase2013: {rate: 44100, window: 1024, hop: 1024, fft: 1024, bands: 40, power: 1, centred: false,
              symmetric: true, floor: 1.0e-8, mfcc: {first: 1, last: 13}}
  dcase2016: {rate: 44100, window: 2048, hop: 882, fft: 2048, bands: 40,
              mfcc: {first: 0, last: 19, delta_width: 9, range_db: 80}}
  dcase2017: {rate: 44100, window: 1764, hop: 882, fft: 2048, bands: 40, power: 1, floor: 1.0e-8}
  modern: {rate: 44100, window: 1764, hop: 882, fft: 1764, bands: 60, htk: true, unit_area: false,
           floor: 1.0e-10}
  clap:
    {rate: 48000, window: 1024, hop: 480, fft: 1024, bands: 64, taper: hann, lowest: 50,
     highest: 14000, htk: true, unit_area: false,
     encoder: {name: laion/clap-htsat-fused, terms: "614 MB, under the licence Apache-2.0",
               revision: 365dea6ef167def6676140ed93bbc43f84dabb28,
               sha256: 3f648de6d030e17494be455d323b8d191233fbae0c7ce0ba745fd21a926a63a6}}

models:
  # Our own recipe: docs/modern.md
  modern:
    fuse: {modern_cnn: 1, modern_texture: 1}
  modern_cnn:
    features: modern
    network: {kind: adaptive_cnn, kernels: [32, 48, 64], dropout: 0.2}
    seconds: 2.56
    decision: product
    training: {optimizer: adamw, rate: 0.004, weight_decay: 0.05, batch: 32, one_cycle: true,
               balanced: true, time_shift: true, mixup: 0.4, recolour: 0.7,
               budget: {steps: 3000, least_epochs: 5, most_epochs: 100}}
  modern_texture:
    features: modern
    network: {kind: adaptive_texture, patterns: 48, patch_frames: 8, patch_bands: 8,
              regions: 9, slow_patterns: 32, location_weight: 4, shrinkage: 0.1,
              most_sequences: 40000}
    seconds: 5
    common_scale: true
    decision: product

  # On a pretrained encoder: docs/pretrained.md
  clap:
    features: clap
    network: {kind: embedding_head, shrinkage: 0.6, location_weight: 2}
    frames: 1
    common_scale: true
    decision: product
  modern_clap:
    fuse: {modern: 0.2, clap: 1}
    learn: true

  # Valenti et al.
  cnn2:
    features: valenti
    network: {kind: cnn2, kernels: [128, 256], kernel_size: 5, pool: 5, band_pool: 4}
    training: {optimizer: adam, rate: 0.001, batch: 32, time_shift: true,
               validation: {every: 5, patience: 100, most_epochs: 2500}}
  cnn2_mfcc:
    features: dcase2016
    network: {kind: cnn2, kernels: [128, 256], kernel_size: 5, pool: 5, band_pool: 4}
    training: {optimizer: adam, rate: 0.001, batch: 32, time_shift: true,
               validation: {every: 5, patience: 100, most_epochs: 2500}}
  cnn1:
    features: valenti
    network: {kind: cnn1, kernels: 2048, context: 15}
    training: {optimizer: adam, rate: 0.001, batch: 32, time_shift: true,
               validation: {every: 5, patience: 100, most_epochs: 2500}}
  mlp:
    features: valenti
    network: {kind: mlp, hidden: [512, 512], batch_norm: true}
    frames: 15
    hop: 1
    training: {optimizer: adam, rate: 0.001, batch: 512,
               validation: {every: 5, patience: 100, most_epochs: 2500}}
  gmm2016:
    features: dcase2016
    network: {kind: gmm, components: 16, iterations: 40, variance_floor: 0.001}
    frames: 1
    decision: product

  # Vij and Aggarwal
  vij_dnn:
    features: vij
    network: {kind: mlp, hidden: [400, 400], slope: 0.2, dropout: 0.5}
    frames: 10
    decision: vote
    training: {optimizer: rmsprop, rate: 0.001, batch: 256, epochs: 20}
  vij_rnn:
    features: vij
    network: {kind: rnn, units: 100, dense: 500, dropout: 0.1}
    frames: 10
    decision: vote
    training: {optimizer: rmsprop, rate: 0.001, batch: 256, epochs: 20}
  vij_lstm:
    features: vij
    network: {kind: lstm, units: 100, dense: 500, dropout: 0.1}
    frames: 10
    decision: vote
    training: {optimizer: rmsprop, rate: 0.001, batch: 256, epochs: 20}
  vij_gru:
    features: vij
    network: {kind: gru, units: 100, dense: 500, dropout: 0.1}
    frames: 10
    decision: vote
    training: {optimizer: rmsprop, rate: 0.001, batch: 256, epochs: 20}
  vij_cnn:
    features: vij
    network: {kind: flat_cnn, kernels: [32, 32], kernel_size: 3, slope: 0.2, dropout: 0.5}
    frames: 10
    decision: vote
    training: {optimizer: rmsprop, rate: 0.001, batch: 256, epochs: 20}
  svm:
    features: dcase2016
    network: {kind: svm, c: 10, most_sequences: 6000}
    seconds: 10
    decision: product
  mlp2017:
    features: dcase2017
    network: {kind: mlp, hidden: [50, 50], dropout: 0.2, uniform: 0.05}
    frames: 5
    hop: 1
    decision: vote
    training: {optimizer: adam, rate: 0.001, batch: 256,
               validation: {every: 1, patience: 10, least_epochs: 100, most_epochs: 200}}

  # The DCASE 2013 baseline
  gmm2013:
    features: dcase2013
    network: {kind: gmm, components: 10, iterations: 100, variance_floor: 0.001}
    frames: 1
    decision: product

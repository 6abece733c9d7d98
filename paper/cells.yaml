# A cell is one run: the package's default settings, then `defaults`, then its own changes.
# `short` gives each phase's epochs on the short schedule, which has one seed unless it says more.
defaults: {dataset: tut2016, model: cnn2, seq_len: 3, seeds: [0], folds: [1, 2, 3, 4],
           full_epochs: null, max_epochs: null, data: unused}

stand_in:
  dataset: demo
  max_epochs: 1
  datasets.demo.synthesis: {seed: 0, locations: 4, evaluation_locations: 1, clips: 1, seconds: 3}

# In order of worth, which is the order that paper/on_gpu.py takes.
cells:
  challenge: {folds: [final], full_epochs: 400}
  gmm2016-final: {model: gmm2016, folds: [final]}
  cnn2-3s: {seq_len: 3, seeds: [0, 1, 2, 3], full_epochs: 200, short: &twenty {nonfull: 20, full: 20}}
  mlp: {model: mlp, full_epochs: 100, short: *twenty}
  cnn1: {model: cnn1, full_epochs: 100, short: *twenty}
  cnn2-mfcc: {model: cnn2_mfcc, seq_len: 5, full_epochs: 100, short: *twenty}
  gmm2016: {model: gmm2016}
  cnn2-0.5s: {seq_len: 0.5, seeds: [0, 1, 2, 3], full_epochs: 200, short: *twenty}
  cnn2-1.5s: {seq_len: 1.5, seeds: [0, 1, 2, 3], full_epochs: 200, short: *twenty}
  cnn2-5s: {seq_len: 5, seeds: [0, 1, 2, 3], full_epochs: 200, short: *twenty}
  cnn2-10s: {seq_len: 10, seeds: [0, 1, 2, 3], full_epochs: 200, short: *twenty}
  cnn2-30s: {seq_len: 30, seeds: [0, 1, 2, 3], full_epochs: 200, short: *twenty}
  vij-cnn: {dataset: tut2017, folds: [1], model: vij_cnn}
  vij-lstm: {dataset: tut2017, folds: [1], model: vij_lstm}
  vij-gru: {dataset: tut2017, folds: [1], model: vij_gru}
  vij-rnn: {dataset: tut2017, folds: [1], model: vij_rnn}
  vij-dnn: {dataset: tut2017, folds: [1], model: vij_dnn}
  svm: {dataset: tut2017, folds: [1], model: svm}
  mlp2017: {dataset: tut2017, folds: [1], model: mlp2017, datasets.tut2017.validation_share: 0.1,
            short: {nonfull: 20}}
  modern: {model: modern, folds: [final], seeds: [0, 1, 2], short: {seeds: [0, 1, 2]}}
  cnn2-2013: {dataset: dcase2013, folds: [1, 2, 3, 4, 5], full_epochs: 500}
  gmm2013: {dataset: dcase2013, folds: [1, 2, 3, 4, 5], model: gmm2013}
  vij-cnn-final: {dataset: tut2017, folds: [final], model: vij_cnn}
  vij-lstm-final: {dataset: tut2017, folds: [final], model: vij_lstm}
  vij-gru-final: {dataset: tut2017, folds: [final], model: vij_gru}
  vij-rnn-final: {dataset: tut2017, folds: [final], model: vij_rnn}
  mlp2017-final: {dataset: tut2017, folds: [final], model: mlp2017,
                  datasets.tut2017.validation_share: 0.1, short: {nonfull: 20}}

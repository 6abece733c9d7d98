# A cell is one whole run: the package's default settings, then `defaults`, then its own changes.
defaults: {dataset: tut2016, model: cnn2, seq_len: 3, seeds: [0], folds: [1, 2, 3, 4],
           full_epochs: null, max_epochs: null, data: unused}

stand_in:
  dataset: demo
  max_epochs: 1
  datasets.demo.synthesis: {seed: 0, locations: 4, evaluation_locations: 1, clips: 1, seconds: 3}

cells:
  cnn2-0.5s: {seq_len: 0.5, seeds: [0, 1, 2, 3], full_epochs: 200}
  cnn2-1.5s: {seq_len: 1.5, seeds: [0, 1, 2, 3], full_epochs: 200}
  cnn2-3s: {seq_len: 3, seeds: [0, 1, 2, 3], full_epochs: 200}
  cnn2-5s: {seq_len: 5, seeds: [0, 1, 2, 3], full_epochs: 200}
  cnn2-10s: {seq_len: 10, seeds: [0, 1, 2, 3], full_epochs: 200}
  cnn2-30s: {seq_len: 30, seeds: [0, 1, 2, 3], full_epochs: 200}
  mlp: {model: mlp, full_epochs: 100}
  cnn1: {model: cnn1, full_epochs: 100}
  cnn2-mfcc: {model: cnn2_mfcc, seq_len: 5, full_epochs: 100}
  gmm2016: {model: gmm2016}
  challenge: {folds: [final], full_epochs: 400}
  cnn2-2013: {dataset: dcase2013, folds: [1, 2, 3, 4, 5], full_epochs: 500}
  gmm2013: {dataset: dcase2013, folds: [1, 2, 3, 4, 5], model: gmm2013}
  mlp2017: {dataset: tut2017, folds: [1, final], model: mlp2017,
            datasets.tut2017.validation_share: 0.1}
  svm: {dataset: tut2017, folds: [1], model: svm}
  vij-dnn: {dataset: tut2017, folds: [1], model: vij_dnn}
  vij-rnn: {dataset: tut2017, folds: [1, final], model: vij_rnn}
  vij-lstm: {dataset: tut2017, folds: [1, final], model: vij_lstm}
  vij-gru: {dataset: tut2017, folds: [1, final], model: vij_gru}
  vij-cnn: {dataset: tut2017, folds: [1, final], model: vij_cnn}

# The published figures, and how ours are measured. An entry takes the keys of its column and its
# row: `cell` (none for another team's system), `phase` (default: full), `spread` (an s.d. over seed
# or fold), `label` (one class), `predicted`. A figure is null if none is published, and false if
# the entry has no meaning.
table2:
  title: "Valenti et al., Table II: sequence length, on the TUT 2016 folds"
  download: TUT 2016, 10.7 GB
  heading: Seconds
  columns: [{name: non-full, phase: nonfull}, {name: full}, {name: s.d., spread: seed}]
  rows:
    - {name: "0.5", cell: cnn2-0.5s, published: [68.2, 75.4, 0.75]}
    - {name: "1.5", cell: cnn2-1.5s, published: [74.0, 78.4, 1.19]}
    - {name: "3", cell: cnn2-3s, published: [75.9, 79.0, 0.68]}
    - {name: "5", cell: cnn2-5s, published: [74.1, 78.3, 0.86]}
    - {name: "10", cell: cnn2-10s, published: [71.5, 77.3, 0.88]}
    - {name: "30", cell: cnn2-30s, published: [74.0, 75.6, 0.44]}

table3:
  title: "Valenti et al., Table III: systems, on the TUT 2016 folds"
  download: TUT 2016, 10.7 GB
  heading: System
  columns: [{name: non-full, phase: nonfull}, {name: full}]
  rows:
    - {name: two-layer MLP, cell: mlp, published: [66.6, 69.3]}
    - {name: one-layer CNN, cell: cnn1, published: [70.3, 74.8]}
    - {name: two-layer CNN, cell: cnn2-3s, published: [75.9, 79.0]}
    - {name: two-layer CNN on MFCCs, cell: cnn2-mfcc, published: [67.7, 72.6]}
    - {name: baseline GMM, cell: gmm2016, published: [false, 72.6]}

table4:
  title: "Valenti et al., Table IV: the TUT 2016 evaluation set"
  download: TUT 2016, 10.7 GB
  note: >-
    Other teams' entries are quoted as published. The last row is our own recipe, and no entry of
    the challenge. It is set against the winner.
  heading: System
  columns: [{name: accuracy}]
  rows:
    - {name: "fusion (Eghbal-Zadeh et al.)", published: [89.7]}
    - {name: "i-vector (Eghbal-Zadeh et al.)", published: [88.7]}
    - {name: "NMF (Bisot et al.)", published: [87.7]}
    - {name: "fusion (Park et al.)", published: [87.2]}
    - {name: "second i-vector (Eghbal-Zadeh et al.)", published: [86.4]}
    - {name: "fusion (Marchi et al.)", published: [86.4]}
    - {name: two-layer CNN, cell: challenge, published: [86.2]}
    - {name: baseline GMM, cell: gmm2016-final, published: [77.2]}
    - {name: "*our own:* `modern`", cell: modern, published: [89.7]}

table5:
  title: "Valenti et al., Table V: the DCASE 2013 private set"
  download: DCASE 2013, 0.4 GB
  note: Other teams' entries are quoted as published. The s.d. is over the five folds.
  heading: System
  columns: [{name: accuracy}, {name: s.d., spread: fold}]
  rows:
    - {name: two-layer CNN, cell: cnn2-2013, published: [77.0, 2.7]}
    - {name: "majority vote (Stowell et al.)", published: [77.0, null]}
    - {name: "CNN (Han and Lee)", published: [69.0, null]}
    - {name: "SVM (Roma et al.)", published: [76.0, 7.2]}
    - {name: "tree bagger (Li et al.)", published: [72.0, 8.4]}
    - {name: "SVM (Geiger et al.)", published: [69.0, 12.0]}
    - {name: "HMM and GMM (Chum et al.)", published: [65.0, 6.9]}
    - {name: baseline GMM, cell: gmm2013, published: [55.0, 10.0]}

figure3:
  title: "Valenti et al., Fig. 3: confusion at three seconds, the four folds pooled"
  download: TUT 2016, 10.7 GB
  note: The paper's text names these pairs as often confused, and gives no figures for them.
  picture: cnn2-3s
  heading: Mistake
  columns: [{name: share of the class, cell: cnn2-3s}]
  rows:
    - {name: park as residential area, label: park, predicted: residential_area, published: [null]}
    - {name: residential area as park, label: residential_area, predicted: park, published: [null]}
    - {name: bus as train, label: bus, predicted: train, published: [null]}
    - {name: train as bus, label: train, predicted: bus, published: [null]}

vij1:
  title: "Vij and Aggarwal, Table 1: classes, on fold 1 of TUT 2017"
  download: TUT 2017, 14.3 GB
  note: >-
    The DNN's figure is from the paper's text. The published baseline column appears to be a mean
    over four folds, not fold 1: its 73.3 is the official four-fold figure of March 2017, when
    fold 1 scored 74.1. The SVM column appears to be one too.
  note_on_log_mels: >-
    Cut into 10 s, they are this fold: by the official lists, it trains on TUT 2016's development
    clips and tests on its evaluation clips. The paper has 40 bands, and 43 frames a second for 50.
  heading: Class
  columns:
    - {name: baseline, cell: mlp2017, phase: nonfull}
    - {name: SVM, cell: svm}
    - {name: DNN, cell: vij-dnn}
    - {name: RNN, cell: vij-rnn}
    - {name: LSTM, cell: vij-lstm}
    - {name: GRU, cell: vij-gru}
    - {name: CNN, cell: vij-cnn}
  rows:
    - {label: beach, published: [76.6, 81.73, null, 94.87, 93.59, 94.87, 93.59]}
    - {label: bus, published: [74.7, 73.72, null, 47.44, 43.59, 41.03, 61.54]}
    - {label: cafe/restaurant, published: [64.1, 67.95, null, 78.21, 97.44, 93.59, 98.72]}
    - {label: car, published: [94.9, 90.71, null, 88.46, 78.21, 83.33, 91.03]}
    - {label: city_center, published: [90.4, 80.77, null, 79.49, 93.59, 91.03, 97.44]}
    - {label: forest_path, published: [84.0, 74.68, null, 82.05, 83.33, 88.46, 87.18]}
    - {label: grocery_store, published: [68.9, 84.62, null, 78.21, 79.49, 76.92, 84.62]}
    - {label: home, published: [66.4, 64.94, null, 75.64, 80.77, 74.36, 74.36]}
    - {label: library, published: [51.9, 63.14, null, 51.28, 46.15, 46.15, 46.15]}
    - {label: metro_station, published: [92.6, 93.91, null, 83.33, 84.62, 85.90, 98.72]}
    - {label: office, published: [99.4, 90.07, null, 100, 97.44, 100, 100]}
    - {label: park, published: [60.3, 56.73, null, 69.23, 73.08, 73.08, 76.92]}
    - {label: residential_area, published: [63.5, 63.78, null, 44.87, 46.15, 48.72, 44.87]}
    - {label: train, published: [34.0, 59.30, null, 100, 97.44, 96.15, 96.15]}
    - {label: tram, published: [78.5, 73.08, null, 85.90, 89.74, 76.92, 89.74]}
    - {name: overall, published: [73.3, 74.61, 72.56, 77.26, 78.97, 78.03, 82.74]}

vij2:
  title: "Vij and Aggarwal, Table 2: the TUT 2017 evaluation set"
  download: TUT 2017, 14.3 GB
  heading: System
  columns: [{name: accuracy}]
  rows:
    - {name: baseline, cell: mlp2017-final, phase: nonfull, published: [61.0]}
    - {name: RNN, cell: vij-rnn-final, published: [61.2]}
    - {name: LSTM, cell: vij-lstm-final, published: [57.5]}
    - {name: GRU, cell: vij-gru-final, published: [59.6]}
    - {name: CNN, cell: vij-cnn-final, published: [65.0]}

# Written by generate.py from ../dvc.yaml, cells.yaml and tables.yaml.
stages:
  config:
    foreach: &id001 [cnn2-0.5s, cnn2-1.5s, cnn2-3s, cnn2-5s, cnn2-10s, cnn2-30s, mlp, cnn1, cnn2-mfcc,
      gmm2016, challenge, cnn2-2013, gmm2013, mlp2017, svm, vij-dnn, vij-rnn, vij-lstm, vij-gru, vij-cnn]
    do:
      wdir: ..
      cmd: python stages/config.py data/${edition}-${item}/config ${edition} ${item}
      always_changed: true
      outs: ['data/${edition}-${item}/config']
  download:
    foreach: *id001
    do:
      wdir: ../data/${edition}-${item}
      cmd: python ../../stages/download.py
      deps: [config/download.json]
      outs:
      - clips.csv: {push: false}
  features:
    foreach: *id001
    do:
      wdir: ../data/${edition}-${item}
      cmd: python ../../stages/features.py
      deps: [config/features.json, clips.csv]
      outs:
      - features: {push: false}
      - survey.csv
  split:
    foreach: *id001
    do:
      wdir: ../data/${edition}-${item}
      cmd: python ../../stages/split.py
      deps: [config/split.json, clips.csv, survey.csv]
      outs: [splits.json]
  normalize:
    foreach: *id001
    do:
      wdir: ../data/${edition}-${item}
      cmd: python ../../stages/normalize.py
      deps: [config/normalize.json, features, splits.json]
      outs: [normalization.json]
  train_nonfull:
    foreach: *id001
    do:
      wdir: ../data/${edition}-${item}
      cmd: python ../../stages/train_nonfull.py
      deps: [config/train_nonfull.json, clips.csv, features, splits.json, normalization.json]
      outs: [nonfull]
  converged_epoch:
    foreach: *id001
    do:
      wdir: ../data/${edition}-${item}
      cmd: python ../../stages/converged_epoch.py
      deps: [config/converged_epoch.json, nonfull]
      outs: [epochs.json]
  train_full:
    foreach: *id001
    do:
      wdir: ../data/${edition}-${item}
      cmd: python ../../stages/train_full.py
      deps: [config/train_full.json, clips.csv, features, splits.json, normalization.json, epochs.json]
      outs: [full]
  table2:
    wdir: ..
    cmd: python stages/table.py ${edition} table2
    always_changed: true
    deps: ['data/${edition}-cnn2-0.5s/full', 'data/${edition}-cnn2-1.5s/full', 'data/${edition}-cnn2-3s/full',
      'data/${edition}-cnn2-5s/full', 'data/${edition}-cnn2-10s/full', 'data/${edition}-cnn2-30s/full']
    outs:
    - paper/${edition}/table2.md: {cache: false}
    - paper/${edition}/table2.tex: {cache: false}
    metrics:
    - paper/${edition}/table2.json: {cache: false}
  table3:
    wdir: ..
    cmd: python stages/table.py ${edition} table3
    always_changed: true
    deps: ['data/${edition}-mlp/full', 'data/${edition}-cnn1/full', 'data/${edition}-cnn2-3s/full', 'data/${edition}-cnn2-mfcc/full',
      'data/${edition}-gmm2016/full']
    outs:
    - paper/${edition}/table3.md: {cache: false}
    - paper/${edition}/table3.tex: {cache: false}
    metrics:
    - paper/${edition}/table3.json: {cache: false}
  table4:
    wdir: ..
    cmd: python stages/table.py ${edition} table4
    always_changed: true
    deps: ['data/${edition}-challenge/full']
    outs:
    - paper/${edition}/table4.md: {cache: false}
    - paper/${edition}/table4.tex: {cache: false}
    metrics:
    - paper/${edition}/table4.json: {cache: false}
  table5:
    wdir: ..
    cmd: python stages/table.py ${edition} table5
    always_changed: true
    deps: ['data/${edition}-cnn2-2013/full', 'data/${edition}-gmm2013/full']
    outs:
    - paper/${edition}/table5.md: {cache: false}
    - paper/${edition}/table5.tex: {cache: false}
    metrics:
    - paper/${edition}/table5.json: {cache: false}
  figure3:
    wdir: ..
    cmd: python stages/table.py ${edition} figure3
    always_changed: true
    deps: ['data/${edition}-cnn2-3s/full']
    outs:
    - paper/${edition}/figure3.md: {cache: false}
    - paper/${edition}/figure3.tex: {cache: false}
    - paper/${edition}/figure3.png: {cache: false}
    metrics:
    - paper/${edition}/figure3.json: {cache: false}
  vij1:
    wdir: ..
    cmd: python stages/table.py ${edition} vij1
    always_changed: true
    deps: ['data/${edition}-mlp2017/full', 'data/${edition}-svm/full', 'data/${edition}-vij-dnn/full',
      'data/${edition}-vij-rnn/full', 'data/${edition}-vij-lstm/full', 'data/${edition}-vij-gru/full',
      'data/${edition}-vij-cnn/full']
    outs:
    - paper/${edition}/vij1.md: {cache: false}
    - paper/${edition}/vij1.tex: {cache: false}
    metrics:
    - paper/${edition}/vij1.json: {cache: false}
  vij2:
    wdir: ..
    cmd: python stages/table.py ${edition} vij2
    always_changed: true
    deps: ['data/${edition}-mlp2017/full', 'data/${edition}-vij-rnn/full', 'data/${edition}-vij-lstm/full',
      'data/${edition}-vij-gru/full', 'data/${edition}-vij-cnn/full']
    outs:
    - paper/${edition}/vij2.md: {cache: false}
    - paper/${edition}/vij2.tex: {cache: false}
    metrics:
    - paper/${edition}/vij2.json: {cache: false}

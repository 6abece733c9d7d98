# `config` alone reads params.yaml. It writes one file for each later stage, with that stage's
# settings and a fingerprint of its code (and of your recordings, which DVC must never track).
# Paths are relative to data/run, so the cells of paper/dvc.yaml share this pipeline's cache.
# Outputs that hold a dataset's sound, names or labels have `push: false`: they stay here.
stages:
  config:
    cmd: python stages/config.py data/run/config
    always_changed: true
    params: [{params.yaml: null}]
    outs: [data/run/config]

  download:
    wdir: data/run
    cmd: python ../../stages/download.py
    deps: [config/download.json]
    outs: [{clips.csv: {push: false}}]

  features:
    wdir: data/run
    cmd: python ../../stages/features.py
    deps: [config/features.json, clips.csv]
    outs: [{features: {push: false}}, survey.csv]

  split:
    wdir: data/run
    cmd: python ../../stages/split.py
    deps: [config/split.json, clips.csv, survey.csv]
    outs: [splits.json]

  normalize:
    wdir: data/run
    cmd: python ../../stages/normalize.py
    deps: [config/normalize.json, features, splits.json]
    outs: [normalization.json]

  train_nonfull:
    wdir: data/run
    cmd: python ../../stages/train_nonfull.py
    deps: [config/train_nonfull.json, clips.csv, features, splits.json, normalization.json]
    outs: [nonfull]

  converged_epoch:
    wdir: data/run
    cmd: python ../../stages/converged_epoch.py
    deps: [config/converged_epoch.json, nonfull]
    outs: [epochs.json]

  train_full:
    wdir: data/run
    cmd: python ../../stages/train_full.py
    deps: [config/train_full.json, clips.csv, features, splits.json, normalization.json, epochs.json]
    outs: [full]

  evaluate:
    wdir: data/run
    cmd: python ../../stages/evaluate.py
    deps: [config/evaluate.json, clips.csv, features, splits.json, nonfull, epochs.json, full]
    outs: [{../predictions.csv: {push: false}}]
    metrics:
      - ../../metrics/scores.json: {cache: false}
      - ../../metrics/cost.json: {cache: false}
    plots:
      - ../../metrics/per_class.csv: {cache: false, template: bar_horizontal, x: accuracy, y: label}

  plot:
    wdir: data/run
    cmd: python ../../stages/plot.py
    deps: [config/plot.json, ../predictions.csv, nonfull, epochs.json, full]
    plots:
      - ../../metrics/confusion.png: {cache: false}
      - ../../metrics/curves.png: {cache: false}
      - ../../metrics/confusion.csv:
          {cache: false, template: confusion_normalized, x: predicted, y: actual}
      - ../../metrics/validation.csv: {cache: false, x: epoch, y: accuracy}
      - ../../metrics/loss.csv: {cache: false, x: epoch, y: loss}

  package:
    wdir: data/run
    cmd: python ../../stages/package.py
    deps: [config/package.json, clips.csv, features, splits.json, full]
    outs: [../model]

  report:
    wdir: data/run
    cmd: python ../../stages/report.py
    deps: [config/report.json, clips.csv, features, ../predictions.csv, ../../metrics/scores.json,
           ../../metrics/cost.json, ../../metrics/confusion.png, ../../metrics/curves.png]
    outs: [{../report.html: {push: false}}]

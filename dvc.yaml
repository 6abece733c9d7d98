# `config` alone reads params.yaml. It writes one file for each later stage, with that stage's
# settings and a fingerprint of its code (and of your recordings, which DVC must never track).
# Outputs that hold a dataset's path, sound, names or labels have `push: false`: they stay here.
stages:
  config:
    cmd: python -Pm soundscene.pipeline config
    always_changed: true
    params: [{params.yaml: null}]
    outs: [{data/run/config: {push: false}}]

  download:
    cmd: python -Pm soundscene.pipeline download
    deps: [data/run/config/download.json]
    outs: [{data/run/clips.csv: {push: false}}]

  features:
    cmd: python -Pm soundscene.pipeline features
    deps: [data/run/config/features.json, data/run/clips.csv]
    outs: [{data/run/features: {push: false}}, data/run/survey.csv]

  split:
    cmd: python -Pm soundscene.pipeline split
    deps: [data/run/config/split.json, data/run/clips.csv, data/run/survey.csv]
    outs: [data/run/splits.json]

  normalize:
    cmd: python -Pm soundscene.pipeline normalize
    deps: [data/run/config/normalize.json, data/run/features, data/run/splits.json]
    outs: [data/run/normalization.json]

  train_nonfull:
    cmd: python -Pm soundscene.pipeline train_nonfull
    deps: [data/run/config/train_nonfull.json, data/run/clips.csv, data/run/features,
           data/run/splits.json, data/run/normalization.json]
    outs: [data/run/nonfull]

  converged_epoch:
    cmd: python -Pm soundscene.pipeline converged_epoch
    deps: [data/run/config/converged_epoch.json, data/run/nonfull]
    outs: [data/run/epochs.json]

  train_full:
    cmd: python -Pm soundscene.pipeline train_full
    deps: [data/run/config/train_full.json, data/run/clips.csv, data/run/features,
           data/run/splits.json, data/run/normalization.json, data/run/epochs.json]
    outs: [data/run/full]

  evaluate:
    cmd: python -Pm soundscene.pipeline evaluate
    deps: [data/run/config/evaluate.json, data/run/clips.csv, data/run/features,
           data/run/splits.json, data/run/nonfull, data/run/epochs.json, data/run/full]
    outs: [{data/predictions.csv: {push: false}}]
    metrics:
      - metrics/scores.json: {cache: false}
      - metrics/cost.json: {cache: false}
    plots:
      - metrics/per_class.csv: {cache: false, template: bar_horizontal, x: accuracy, y: label}

  plot:
    cmd: python -Pm soundscene.pipeline plot
    deps: [data/run/config/plot.json, data/predictions.csv, data/run/nonfull,
           data/run/epochs.json, data/run/full]
    plots:
      - metrics/confusion.png: {cache: false}
      - metrics/curves.png: {cache: false}
      - metrics/confusion.csv: {cache: false, template: confusion_normalized, x: predicted, y: actual}
      - metrics/validation.csv: {cache: false, x: epoch, y: accuracy}
      - metrics/loss.csv: {cache: false, x: epoch, y: loss}

  # It also copies the model to data/model. That is no output, so DVC never deletes anything there.
  package:
    cmd: python -Pm soundscene.pipeline package
    deps: [data/run/config/package.json, data/run/clips.csv, data/run/features,
           data/run/splits.json, data/run/full]
    outs: [{data/run/model: {persist: true}}]

  report:
    cmd: python -Pm soundscene.pipeline report
    deps: [data/run/config/report.json, data/run/clips.csv, data/run/features,
           data/run/survey.csv, data/predictions.csv, metrics/scores.json, metrics/cost.json,
           metrics/confusion.png, metrics/curves.png]
    outs: [{data/report.html: {push: false}}]

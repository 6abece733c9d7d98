"""Where a project keeps what the stages write, as dvc.yaml declares it."""

from pathlib import Path

RUN = Path("data/run")
CONFIG = RUN / "config"
#: The ``data`` of params.yaml. No stage depends on it, so moving the recordings reruns nothing.
DATA = CONFIG / "data.json"
CLIPS = RUN / "clips.csv"
FEATURES = RUN / "features"
SURVEY = RUN / "survey.csv"
SPLITS = RUN / "splits.json"
NORMALIZATION = RUN / "normalization.json"
EPOCHS = RUN / "epochs.json"
TRACKED_MODEL = RUN / "model"
MODEL = Path("data/model")
PREDICTIONS = Path("data/predictions.csv")
REPORT = Path("data/report.html")
METRICS = Path("metrics")

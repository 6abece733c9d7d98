"""Train on part of each split's training set, and validate on the rest. Only its plan differs."""

from soundscene.pipeline.stages.train_full import run

__all__ = ["run"]

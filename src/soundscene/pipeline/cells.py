"""The cells of the papers' tables: each is one phase of a run, with a few choices of its own."""

import platform
import tempfile
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pandas as pd
import pydantic

from soundscene.audio import ranges
from soundscene.common import environment, files
from soundscene.common.errors import SoundsceneError, listing
from soundscene.common.schema import Settings, explain
from soundscene.data.dataset import Dataset
from soundscene.data.public import tut
from soundscene.evaluation import aggregates, predictions, uncertainty
from soundscene.pipeline import (
    keys,
    params,
    recordings,
    selection,
    stored_datasets,
    stored_features,
    stored_trainings,
)
from soundscene.training import phases
from soundscene.training.plan import Plan

#: What is kept of a finished cell: how it was made, and `aggregates.of` its predictions.
Record = dict[str, Any]


class Choices(Settings):
    """paper/params.yaml, which explains them."""

    edition: Literal["real", "stand-in"] = "real"
    schedule: Literal["paper", "short"] = "paper"
    log_mels: str | None = None
    earlier_code: Literal["redo", "keep"] = "redo"


def choices(paper: Path) -> Choices:
    try:
        return Choices.model_validate(params.read_yaml(paper / "params.yaml"))
    except pydantic.ValidationError as error:
        raise SoundsceneError(
            f"paper/params.yaml cannot be used:{listing(explain(error))}"
        ) from None


def overrides(paper: Path, chosen: Choices, name: str, phase: str) -> dict[str, Any]:
    """A cell's changes to the package's default settings."""
    plan = params.read_yaml(paper / "cells.yaml")
    changes = plan["defaults"] | plan["cells"][name]
    short = changes.pop("short", {})
    if chosen.schedule == "short":
        changes["seeds"] = short.get("seeds", [0])
        if phase in short:
            changes["full_epochs" if phase == "full" else "max_epochs"] = short[phase]
    if chosen.edition == "stand-in":
        few = {"folds": changes["folds"][:2], "seeds": changes["seeds"][:2]}
        changes |= few | plan["stand_in"]
    return changes


class Cell(NamedTuple):
    name: str
    phase: str
    #: They never come from params.yaml, which keeps every ``-S`` of earlier experiments.
    settings: params.Params
    papers_settings: params.Params
    log_mels: str | None  # the folder that stands in for its dataset

    @classmethod
    def of(cls, paper: Path, chosen: Choices, name: str, phase: str) -> "Cell":
        ours, papers = (
            params.read(params.DEFAULTS, overrides(paper, one, name, phase))
            for one in (chosen, chosen.model_copy(update={"schedule": "paper"}))
        )
        return cls(name, phase, ours, papers, chosen.log_mels if chosen.edition == "real" else None)

    @property
    def has_data(self) -> bool:
        """TUT 2016's log-mels also give the first fold of TUT 2017, and nothing else."""
        dataset, folds = self.settings.dataset, self.settings.folds
        return not self.log_mels or dataset == "tut2016" or (dataset, folds) == ("tut2017", [1])

    @property
    def needs_evaluation(self) -> bool:
        """Whether it is tested on TUT 2016's evaluation clips."""
        return "final" in self.settings.folds or self.settings.dataset == "tut2017"

    def _plan(self, settings: params.Params) -> Plan:
        return getattr(selection.select(settings, Path.cwd()), self.phase)

    def _shortened_to(self) -> int | None:
        ours, papers = self._plan(self.settings), self._plan(self.papers_settings)
        is_as_long = (ours.epochs, ours.max_epochs) == (papers.epochs, papers.max_epochs)
        return None if is_as_long else ours.epochs or ours.max_epochs

    def making(self) -> Record:
        """All that is known of its result before any data are read."""
        system, features, *_ = selection.select(self.settings, Path.cwd())
        plan, dataset = self._plan(self.settings), self.settings.dataset
        kinds = [recipe.network["kind"] for recipe in plan.models.values()]
        blocks = [system, plan, self.settings.datasets[dataset], *features.values()]
        return {
            "cell": self.name,
            "phase": self.phase,
            "input": "log-mels" if self.log_mels else "audio",
            "shortened_to": self._shortened_to(),
            "seeds": plan.seeds,
            "settings": files.digest([self.settings.folds, *(b.model_dump() for b in blocks)])[:12],
            "code": files.digest([keys.of_training(k, Path.cwd())["code"] for k in kinds])[:12],
        }

    def clips(self) -> tuple[pd.DataFrame, Path]:
        """The dataset's clips, and its folder."""
        chosen = self.settings
        if self.log_mels:
            chosen = chosen.model_copy(update={"dataset": "own", "data": self.log_mels})
        source = recordings.source(chosen)
        clips = stored_datasets.list_clips(source, chosen.data)
        if self.log_mels:
            clips = _as_tut(clips, self)
        return clips, stored_datasets.provide(source, chosen.data)

    def run(self) -> Record:
        """Train whatever the store lacks. It is shared with the root pipeline."""
        chosen, project, making = self.settings, Path.cwd(), self.making()
        system, features, *_ = selection.select(chosen, project)
        block, (clips, folder) = chosen.datasets[chosen.dataset], self.clips()
        environment.store().mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(
            dir=environment.store(), ignore_cleanup_errors=True
        ) as out:
            _, banks, survey = stored_features.extract(
                clips, folder, features, block.frame_rate, Path(out), is_public=True
            )
            dataset = Dataset.split(clips, survey, chosen.folds, block.validation_share)
            plans = [self._plan(chosen)]
            results = phases.train(plans, dataset, banks, project, stored_trainings.run)
        table, jobs = predictions.table(results, system, dataset), results[self.phase]
        return making | {
            "data": data_digest(clips),
            "epochs": max(len(job.record["curve"]) for job in jobs),
            "hardware": ", ".join(sorted({_in_words(job.record["hardware"]) for job in jobs})),
            "interval": [round(end, 1) for end in uncertainty.interval(table)],
            **aggregates.of(table),
        }


def data_digest(clips: pd.DataFrame) -> str:
    return files.digest(clips.drop(columns="file").to_csv(index=False, lineterminator="\n"))[:12]


def _in_words(hardware: str) -> str:
    """A job names a CPU only by its kind, so that its record is the same on every machine."""
    import torch

    is_a_cpu = hardware == platform.machine()
    return (
        f"CPU: {torch.cpu.get_capabilities().get('cpu_name', hardware)}" if is_a_cpu else hardware
    )


def _in_thirds(clips: pd.DataFrame) -> pd.DataFrame:
    """TUT 2017's first fold trains on TUT 2016's development clips, and tests on the others."""
    thirds = [ranges.Range(start, start + 10) for start in (0, 10, 20)]
    cut = clips.loc[clips.index.repeat(len(thirds))].reset_index(drop=True)
    for column in ("file", "content"):
        cut[column] = list(map(ranges.name, cut[column], thirds * len(clips)))
    return cut.drop(columns=[name for name in cut if name.startswith("fold")]).assign(
        fold1=cut.final
    )


def _as_tut(clips: pd.DataFrame, cell: Cell) -> pd.DataFrame:
    """Refuse a folder that is not TUT 2016, as its figures would stand beside the papers'."""
    development, evaluation = (int((clips.final == role).sum()) for role in ("train", "test"))
    has_folds = "fold4" in clips and clips.location.all() and clips.file.str.endswith(".npy").all()
    if not has_folds or development != tut.DEVELOPMENT_CLIPS:
        raise SoundsceneError(
            f"log_mels must hold TUT 2016's {tut.DEVELOPMENT_CLIPS:,} development clips as .npy "
            "files, with a manifest of their labels, locations and four folds."
        )
    if not cell.needs_evaluation:
        return clips[clips.final == "train"].reset_index(drop=True)
    if evaluation != tut.EVALUATION_CLIPS:
        raise SoundsceneError(
            f"This cell also needs TUT 2016's {tut.EVALUATION_CLIPS} evaluation clips in log_mels, "
            "with the fold evaluation."
        )
    return _in_thirds(clips) if cell.settings.dataset == "tut2017" else clips

"""Reading and checking params.yaml."""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic
from ruamel.yaml import YAML, YAMLError

from soundscene.common.errors import SoundsceneError, listing, suggest
from soundscene.common.schema import Count, Name, Positive, Settings, Share, Whole, explain
from soundscene.data.sources import FOLDS, Synthesis
from soundscene.frontends.features import Features
from soundscene.models.recipe import Fusion, Recipe, Validation

#: params.yaml as this release ships it. A project's own copy keeps every ``-S`` of past runs.
DEFAULTS = Path(__file__).with_name("defaults.yaml")


def _kind_of_model(block: Any) -> str:
    """The tags are blank, so that they do not show in the path to a fault."""
    return " " if isinstance(block, dict) and "fuse" in block else ""


_Model = Annotated[
    Annotated[Recipe, pydantic.Tag("")] | Annotated[Fusion, pydantic.Tag(" ")],
    pydantic.Discriminator(_kind_of_model),
]


class DatasetSettings(Settings):
    validation_share: Annotated[Share, pydantic.Field(gt=0)]
    frame_rate: Positive = 50.0  # of ready-made log-mels
    synthesis: Synthesis | None = None
    validation: Validation | None = None  # replaces each model's own


class Params(Settings):
    dataset: str
    data: Annotated[str, pydantic.Field(min_length=1, coerce_numbers_to_str=True)]
    model: str
    seq_len: Annotated[Positive, pydantic.Field(le=120)]
    seeds: Annotated[list[Whole], pydantic.Field(min_length=1)]
    folds: Literal["all"] | list[int | str]
    full_epochs: Count | None
    max_epochs: Count | None
    datasets: dict[Name, DatasetSettings]
    features: dict[Name, Features]
    models: dict[Name, _Model]

    @pydantic.field_validator("seeds", mode="before")
    @classmethod
    def _one_or_several(cls, seeds: Any) -> Any:
        return seeds if isinstance(seeds, list) else [seeds]

    @pydantic.field_validator("seeds")
    @classmethod
    def _in_order(cls, seeds: list[int]) -> list[int]:
        if len(set(seeds)) < len(seeds):
            raise ValueError("a seed is given twice, which would understate the spread.")
        return sorted(seeds)

    @pydantic.field_validator("folds", mode="before")
    @classmethod
    def _known_folds(cls, folds: Any) -> Any:
        if folds == "all":
            return folds
        chosen = folds if isinstance(folds, list) else [folds]
        if not chosen or not all(f == "final" or (type(f) is int and f >= 0) for f in chosen):
            raise ValueError(f"give all, or a list such as [1, 2] or [1, final], not {folds!r}.")
        return sorted(set(chosen), key=lambda fold: (fold == "final", fold))

    @pydantic.model_validator(mode="after")
    def _check_references(self) -> Self:
        def require(where: str, name: str, choices: Any) -> None:
            if name not in choices:
                raise ValueError(f"{where}: there is no {name}. {suggest(name, choices)}")

        require("dataset", self.dataset, FOLDS)
        require("datasets", self.dataset, self.datasets)
        require("model", self.model, self.models)
        recipes = [name for name, block in self.models.items() if isinstance(block, Recipe)]
        plain_fusions = [
            name
            for name, block in self.models.items()
            if isinstance(block, Fusion) and not block.learn and set(block.fuse) <= set(recipes)
        ]
        for name, block in self.models.items():
            if isinstance(block, Recipe):
                require(f"models.{name}.features", block.features, self.features)
            else:
                for member in block.fuse:
                    require(f"models.{name}.fuse", member, recipes + plain_fusions)
        for name, dataset in self.datasets.items():
            require("datasets", name, FOLDS)
            if (name == "demo") != (dataset.synthesis is not None):
                raise ValueError(f"datasets.{name}: only demo has a synthesis block, and needs it.")
        return self

    @pydantic.model_validator(mode="after")
    def _refuse_empty_filters(self) -> Self:
        # This is not a rule of `Features`, as a saved model with such filters must still open.
        for name, features in self.features.items():
            if features.narrowest_filter <= features.sample_rate / features.fft:
                raise ValueError(
                    f"features.{name}: the lowest of {features.bands} mel filters would be empty, "
                    "as they are narrower than an FFT bin. Use fewer bands, or a longer fft."
                )
        return self

    @pydantic.model_validator(mode="after")
    def _check_folds(self) -> Self:
        count = FOLDS[self.dataset]
        for fold in [] if self.folds == "all" else self.folds:
            if count and fold not in (*range(1, count + 1), "final"):
                raise ValueError(
                    f"folds: {self.dataset} has no fold {fold}. Use 1 to {count}, or final."
                )
        return self


def read_yaml(path: Path) -> Any:
    """YAML 1.2, as DVC reads it. PyYAML would take 1e-05 for text."""
    try:
        return YAML(typ="safe", pure=True).load(path)
    except YAMLError as error:
        raise SoundsceneError(f"{path} is not valid YAML: {error}") from None


def read(path: Path, overrides: Mapping[str, Any] | None = None) -> Params:
    """``overrides`` has dotted keys, like ``dvc exp run -S``."""
    values = read_yaml(path)
    for dotted, value in (overrides or {}).items():
        *parents, key = dotted.split(".")
        block = values
        for parent in parents:
            if not isinstance(block.get(parent), dict):
                raise SoundsceneError(f"{dotted}: there is no {parent}. {suggest(parent, block)}")
            block = block[parent]
        block[key] = copy.deepcopy(value)
    try:
        return Params.model_validate(values)
    except pydantic.ValidationError as error:
        name = "The settings" if path == DEFAULTS else path
        raise SoundsceneError(f"{name} cannot be used:{listing(explain(error))}") from None

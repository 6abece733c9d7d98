"""A saved model: a folder with a description in JSON and all its arrays in one safetensors file."""

from pathlib import Path
from typing import Annotated

import numpy as np
import pydantic
import safetensors.numpy

from soundscene import files
from soundscene.errors import SoundsceneError, listing
from soundscene.features.settings import Features
from soundscene.models.settings import Blueprint
from soundscene.settings import Count, Positive, Settings, explain

VERSION = 1
DESCRIPTION, ARRAYS = "model.json", "weights.safetensors"


class FrontEnd(Settings):
    features: Features  # its mel filters are the array "filterbank/<name of the front end>"
    bands: Count
    frame_rate: Positive


class Part(Settings):
    """One classifier. Its weights and normalization are the arrays "<name>/..."."""

    name: str
    front_end: str
    weight: Positive  # of its log-probabilities
    blueprint: Blueprint


class Member(Settings):
    """One of the trainings whose probabilities are averaged."""

    parts: list[Part]
    sharpness: Positive  # the calibrating factor on the sum over its parts


class Description(Settings):
    name: str
    trained_on: str
    labels: list[str]
    calibrated: bool  # on out-of-fold predictions
    ready_made: bool  # it takes log-mels, not audio
    front_ends: dict[str, FrontEnd]
    ensemble: Annotated[list[Member], pydantic.Field(min_length=1)]

    @pydantic.model_validator(mode="after")
    def _check(self) -> "Description":
        for part in (part for member in self.ensemble for part in member.parts):
            if part.blueprint.classes != len(self.labels) or part.front_end not in self.front_ends:
                raise ValueError(f"{part.name} does not fit the labels or the front ends.")
        return self


def write(folder: Path, description: Description, arrays: dict[str, np.ndarray]) -> None:
    files.write_bytes(folder / ARRAYS, safetensors.numpy.save(arrays))
    header = {"format": VERSION, "checksum": files.file_digest(folder / ARRAYS)}
    files.write_json(folder / DESCRIPTION, header | description.model_dump())


def read(folder: Path) -> tuple[Description, dict[str, np.ndarray]]:
    if not (folder / DESCRIPTION).is_file():
        raise SoundsceneError(
            f"{folder} is not a model: it has no {DESCRIPTION}. Training writes data/model."
        )
    try:
        content = files.read_json(folder / DESCRIPTION)
        if (version := content.pop("format")) > VERSION:
            raise SoundsceneError(
                f"{folder} has format {version}, and this release reads up to {VERSION}. "
                "Upgrade soundscene."
            )
        if files.file_digest(folder / ARRAYS) != content.pop("checksum"):
            raise SoundsceneError(f"{folder} is damaged: {ARRAYS} fails its checksum.")
        return Description(**content), safetensors.numpy.load_file(folder / ARRAYS)
    except pydantic.ValidationError as error:
        raise SoundsceneError(f"{folder} is damaged:{listing(explain(error))}") from None
    except FileNotFoundError:
        raise SoundsceneError(f"{folder} is damaged: {ARRAYS} is missing.") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise SoundsceneError(f"{folder} is damaged: {DESCRIPTION} cannot be read.") from None

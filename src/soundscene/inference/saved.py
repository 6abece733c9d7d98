"""A saved model: a folder with a description in JSON and all its arrays in one safetensors file."""

from pathlib import Path
from typing import Annotated

import numpy as np
import pydantic
import safetensors.numpy
import xxhash
from safetensors import SafetensorError

from soundscene.common import files
from soundscene.common.errors import SoundsceneError, listing
from soundscene.common.schema import Positive, Settings, explain
from soundscene.frontends.base import FrontEndSettings
from soundscene.inference.migration import MIGRATIONS
from soundscene.models.recipe import Architecture

VERSION = 2
DESCRIPTION, ARRAYS = "model.json", "weights.safetensors"
Arrays = dict[str, np.ndarray]


class Part(Settings):
    """One classifier. Its weights and normalization are the arrays "<name>/..."."""

    name: str
    front_end: str
    weight: Positive  # of its log-probabilities
    architecture: Architecture


class Member(Settings):
    """One of the trainings whose probabilities are averaged."""

    parts: list[Part]
    temperature: Positive  # divides the sum over its parts


class Description(Settings):
    name: str
    trained_on: str
    labels: list[str]
    calibrated: bool  # on out-of-fold predictions
    front_ends: dict[str, FrontEndSettings]  # their arrays are "front_end/<name>/..."
    ensemble: Annotated[list[Member], pydantic.Field(min_length=1)]

    @property
    def parts(self) -> list[Part]:
        return [part for member in self.ensemble for part in member.parts]

    @pydantic.model_validator(mode="after")
    def _check(self) -> "Description":
        for part in self.parts:
            fits_labels = part.architecture.classes == len(self.labels)
            if not fits_labels or part.front_end not in self.front_ends:
                raise ValueError(f"{part.name} does not fit the labels or the front ends.")
        return self


def prefixed(prefix: str, arrays: Arrays) -> Arrays:
    """The inverse of `under`."""
    return {f"{prefix}/{key}": array for key, array in arrays.items()}


def under(prefix: str, arrays: Arrays) -> Arrays:
    """The arrays "<prefix>/...", by the rest of their names."""
    start = f"{prefix}/"
    return {
        key.removeprefix(start): array for key, array in arrays.items() if key.startswith(start)
    }


def digest(description: Description, arrays: Arrays) -> str:
    content = xxhash.xxh3_128_hexdigest(safetensors.numpy.save(arrays))
    return files.digest([description.model_dump(mode="json"), content])


def write(folder: Path, description: Description, arrays: Arrays) -> None:
    """A model that is there already stays until both new files are whole."""
    with (
        files.replacing(folder / DESCRIPTION) as new_description,
        files.replacing(folder / ARRAYS) as new_arrays,
    ):
        new_arrays.write_bytes(safetensors.numpy.save(arrays))
        header = {"format": VERSION, "checksum": files.file_digest(new_arrays)}
        files.write_json(new_description, header | description.model_dump(mode="json"))


def read(folder: Path) -> tuple[Description, Arrays]:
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
        arrays = safetensors.numpy.load_file(folder / ARRAYS)
        for older in range(version, VERSION):
            MIGRATIONS[older](content, arrays)
        return Description(**content), arrays
    except pydantic.ValidationError as error:
        raise SoundsceneError(f"{folder} is damaged:{listing(explain(error))}") from None
    except FileNotFoundError:
        raise SoundsceneError(f"{folder} is damaged: {ARRAYS} is missing.") from None
    except (ValueError, KeyError, TypeError, AttributeError, ZeroDivisionError, SafetensorError):
        raise SoundsceneError(f"{folder} is damaged: {DESCRIPTION} cannot be read.") from None

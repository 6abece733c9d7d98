"""A model that is made from class names alone, by a pretrained encoder."""

import collections
from collections.abc import Sequence

import numpy as np

from soundscene.common import memo
from soundscene.common.errors import SoundsceneError, listing
from soundscene.data.own import MOST_CLASSES
from soundscene.frontends import choosing
from soundscene.frontends.base import FrontEnd
from soundscene.frontends.features import Features
from soundscene.frontends.pretrained import weights
from soundscene.inference import saved
from soundscene.inference.model import Model
from soundscene.inference.timeline import UNKNOWN
from soundscene.models.classifier import Classifier
from soundscene.models.modern.embedding_head import EmbeddingHead
from soundscene.models.recipe import Architecture, Recipe

BROAD_KINDS = (
    *("people talking", "music", "birds", "dogs", "rain", "wind", "waves"),
    *("traffic", "aircraft", "power tools"),
)
#: Test signals lie fairly near to every name, but much nearer to these.
_RIVALS = ("a sine wave", "white noise")
_LEAST_COSINE = 0.14


def _tidied(labels: Sequence[str]) -> list[str]:
    if isinstance(labels, str) or not all(isinstance(label, str) for label in labels):
        raise SoundsceneError('labels must be a list of texts, such as ["traffic", "rain"].')
    names = [" ".join(label.split()) for label in labels if label.strip()]
    counts = collections.Counter(name.casefold() for name in names)
    if twice := [name for name, count in counts.items() if count > 1]:
        raise SoundsceneError(f"These labels are given twice:{listing(twice)}")
    if UNKNOWN in counts:
        raise SoundsceneError(f"{UNKNOWN} is an answer already, and cannot be a label.")
    if not 2 <= len(names) <= MOST_CLASSES:
        raise SoundsceneError(f"Give 2 to {MOST_CLASSES} labels to choose from, not {len(names)}.")
    return names


def _front_end(features: Features) -> FrontEnd:
    """Its mel filters are remembered, as librosa takes seconds to load."""
    fresh = choosing.for_audio(features)
    question = ["mel filters", features.model_dump()]
    filters = memo.remembered(question, lambda: fresh.arrays["filterbank"].tolist())
    return choosing.build(fresh.settings, filterbank=np.array(filters, np.float32))


def build(labels: Sequence[str], features: Features, recipe: Recipe) -> Model:
    """``features`` and ``recipe`` are those of a trained head, such as ``clap``."""
    labels = _tidied(labels)
    weights.require_the_extra()
    front_end = _front_end(weights.as_named(features))
    front_end.get_ready()
    vectors = front_end.name_vectors([*labels, *_RIVALS])
    assert vectors is not None
    # One frame of nothing shows how many values the encoder gives.
    values = front_end.finish(np.zeros((1, features.bands), np.float32)).shape[1]

    architecture = Architecture(
        network=recipe.network, bands=values, frames=1, hop=1, classes=len(labels), decision="mean"
    )
    classifier = Classifier(architecture)
    assert isinstance(classifier.network, EmbeddingHead)
    names, rivals = np.split(vectors, [len(labels)])
    classifier.network.from_names(names, rivals, values, _LEAST_COSINE)

    part = saved.Part(name="names", front_end="clap", weight=1.0, architecture=architecture)
    description = saved.Description(
        name="pretrained",
        trained_on="class names alone",
        labels=labels,
        calibrated=False,
        front_ends={"clap": front_end.settings},
        ensemble=[saved.Member(parts=[part], temperature=1.0)],
    )
    arrays = saved.prefixed("front_end/clap", front_end.arrays)
    return Model(description, arrays | saved.prefixed("names", classifier.weights()))

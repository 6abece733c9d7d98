"""Which code and libraries each kind of cached result depends on."""

from pathlib import Path
from typing import Any

from soundscene.frontends.features import Features
from soundscene.models import registry
from soundscene.pipeline import fingerprints
from soundscene.pipeline.fingerprints import PACKAGE

#: Libraries that only some networks use, by the name that they are imported under.
_OF_SOME_NETWORKS = {"numba": "numba", "sklearn": "scikit-learn"}


def of_features(features: Features) -> dict[str, Any]:
    libraries = ["numpy", "scipy", "soundfile", "soxr", "av", "librosa"]
    libraries += ["transformers", "onnxruntime"] if features.encoder else []
    return {
        "code": fingerprints.fingerprint([PACKAGE / "frontends/choosing.py"]),
        "libraries": fingerprints.versions(*libraries),
    }


def training_files(kind: str, project: Path) -> list[Path]:
    """Where the code starts that trains one kind of network."""
    return [PACKAGE / "training/learning.py", *registry.source_files(kind, project)]


def of_training(
    kind: str, project: Path, read: fingerprints.Reader = Path.read_bytes
) -> dict[str, Any]:
    entries = training_files(kind, project)
    libraries = ["torch", "numpy", "scipy"]
    imported = fingerprints.imported_packages(entries[1:], project, read)
    libraries += [library for name, library in _OF_SOME_NETWORKS.items() if name in imported]
    return {
        "class": registry.NETWORKS.get(kind, kind),
        "code": fingerprints.fingerprint(entries, project, read),
        "libraries": fingerprints.versions(*libraries),
    }

"""Checking a block of network settings, and building the network that it describes.

A network's settings are the parameters of its constructor. Those named in `SHAPE` are not set by
the user: they follow from the data, and are passed to a constructor that asks for them.
"""

import functools
import importlib
import inspect
from pathlib import Path
from typing import Any

import pydantic

from soundscene.common.errors import SoundsceneError
from soundscene.common.schema import Settings
from soundscene.models import registry
from soundscene.models.network import Fitted, Network
from soundscene.models.recipe import Architecture, NetworkBlock

SHAPE = ("frames", "bands", "classes")


def _own_networks() -> Any:
    # A plain import would make this module part of every network's fingerprint.
    return importlib.import_module("soundscene.models.own")


def _class(kind: str, project: Path | None) -> type:
    """Only a project's params.yaml can name a user's file. A saved model never can."""
    if project and registry.is_own(kind):
        return _own_networks().find_class(kind, project)
    if kind not in registry.NETWORKS:
        raise SoundsceneError(f"there is no kind of network named {kind!r}")
    module, _, name = registry.NETWORKS[kind].partition(":")
    return getattr(importlib.import_module(f"soundscene.models.{module}"), name)


@functools.cache
def _schema(network_class: type) -> type[Settings]:
    fields: dict[str, Any] = {}
    for name, parameter in inspect.signature(network_class).parameters.items():
        is_named = parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if is_named and name not in SHAPE:
            # Only our own annotations are rules. A user's may name any class.
            annotation = parameter.annotation if issubclass(network_class, Network) else Any
            default = ... if parameter.default is parameter.empty else parameter.default
            fields[name] = (annotation, default)
    return pydantic.create_model(network_class.__name__, __base__=Settings, **fields)


def _settings(network_class: type, block: NetworkBlock) -> dict[str, Any]:
    given = {key: value for key, value in block.items() if key != "kind"}
    return dict(_schema(network_class).model_validate(given))


def inspect_block(block: NetworkBlock, project: Path) -> dict[str, Any]:
    """What planning needs to know of a network. Raises pydantic's error for a bad setting."""
    network_class = _class(block["kind"], project)
    settings = _settings(network_class, block)
    is_ours = issubclass(network_class, Network)
    return {
        # With our defaults filled in, equal settings are one cache key however they were typed.
        "block": {"kind": block["kind"], **settings} if is_ours else block,
        "is_fitted": issubclass(network_class, Fitted),
        "fewest_frames": network_class.fewest_frames(settings) if is_ours else 1,  # type: ignore[attr-defined]
    }


def build(architecture: Architecture, project: Path | None = None) -> Network:
    kind = architecture.network["kind"]
    network_class = _class(kind, project)
    asked_for = inspect.signature(network_class).parameters
    arguments = {name: getattr(architecture, name) for name in SHAPE if name in asked_for}
    arguments |= _settings(network_class, architecture.network)
    if registry.is_own(kind):
        return _own_networks().OwnNetwork(network_class, arguments, architecture)
    return network_class(**arguments)

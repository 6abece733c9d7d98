"""Reading each clip's class, and any split, from the folders that it lies in."""

import collections
from collections.abc import Iterable

import pandas as pd

from soundscene.common.errors import SoundsceneError, listing
from soundscene.common.progress import say
from soundscene.data import folders, manifest


def are_splits(names: Iterable[str]) -> bool:
    """Whether folders of these names divide a dataset. ``train`` alone is a scene like ``bus``."""
    names = set(names)
    return len(names) > 1 and all(manifest.names_a_split(name) for name in names)


def _levels(paths: list[list[str]]) -> tuple[int, int | None]:
    """The depth of the folders that name classes, and of those that name splits, if any do."""
    tops = {parts[0] for parts in paths}
    nested = all(len(parts) > 2 for parts in paths)
    if nested and are_splits(parts[1] for parts in paths):
        return 0, 1
    if are_splits(tops):
        return 1, 0
    splits = sorted(top for top in tops if manifest.names_a_split(top))
    if len(splits) > 1:
        raise SoundsceneError(
            f"The folders {' and '.join(splits)} look like a split, but other folders lie beside "
            f"them. Move those away, or list each clip's label in a manifest.csv:"
            f"{listing(sorted(tops - set(splits)))}"
        )
    inner = {"/".join(parts[:2]) for parts in paths if len(parts) > 2}
    if tests := sorted(n for n in inner if n.split("/")[1].lower() in ("test", "evaluation")):
        raise SoundsceneError(
            "These look like test clips, but not every clip is in a folder such as train or test "
            f"at that depth. Move the rest into one, or rename these:{listing(tests)}"
        )
    return 0, None


def _check_lists_of_labels(labels: set[str]) -> None:
    """In BirdNET's layout, the folder ``bus,park`` holds clips with both labels."""
    classes = {label.casefold() for label in labels}
    for label in sorted(label for label in labels if "," in label):
        if any(part.strip().casefold() in classes for part in label.split(",")):
            raise SoundsceneError(
                f"The folder {label!r} seems to give several labels, and a clip can have only "
                "one. Move its clips to one class each, or name it without the comma to make it "
                "a class of its own."
            )
        say(f"warning: The folder {label!r} is one class. A clip cannot have several labels.")


def _check_links(contents: folders.Contents, class_level: int) -> None:
    """Of two links to one folder, neither is its real name."""
    for link, first in contents.aliases.items():
        if first in contents.linked and link.count("/") == class_level:
            raise SoundsceneError(
                f"{first} and {link} are links to the same folder, so its class has two names. "
                "Remove one."
            )


def _mention_other_readings(paths: list[list[str]], class_level: int) -> None:
    below = collections.defaultdict(set)
    for parts in paths:
        if len(parts) > class_level + 2:
            below[parts[class_level + 1]].add(parts[class_level])
    if repeated := sorted(name for name, classes in below.items() if len(classes) > 1):
        say(
            "The upper folders are the classes. These names recur below them; if they are "
            f"classes or locations, say so in a manifest.csv:{listing(repeated, 5)}"
        )


def read(contents: folders.Contents, recordings: list[str]) -> pd.DataFrame:
    """``file``, ``label`` and ``fold`` of the recordings, and ``origin`` to name in a message."""
    paths = [name.split("/") for name in recordings]
    class_level, split_level = _levels([parts for parts in paths if len(parts) > 1] or [[""]])
    loose = [name for name in recordings if name.count("/") <= class_level]
    if loose:
        raise SoundsceneError(
            "These recordings have no class. Move each into a subfolder named after its class, "
            f"or list all in a manifest.csv:{listing(loose)}"
        )
    _check_links(contents, class_level)
    clips = pd.DataFrame(
        {
            "file": recordings,
            "label": [manifest.tidy(parts[class_level]) for parts in paths],
            "fold": "",
            "origin": [f"folder {'/'.join(parts[: class_level + 1])}" for parts in paths],
        }
    )
    _check_lists_of_labels(set(clips.label))
    if split_level is None:
        _mention_other_readings(paths, class_level)
    else:
        clips["fold"] = [manifest.parse_fold(parts[split_level]) for parts in paths]
    return clips

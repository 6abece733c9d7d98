"""A dataset's folder and its clips. The demo and the public datasets live in the store."""

from pathlib import Path

import pandas as pd
from filelock import FileLock

from soundscene.audio import ranges
from soundscene.common import environment, files
from soundscene.common.errors import SoundsceneError
from soundscene.data import catalog, demo
from soundscene.data.public import archives
from soundscene.data.sources import Source
from soundscene.pipeline import fingerprints, recordings


def provide(source: Source, data: str, *, fetch: bool = True) -> Path:
    """The dataset's folder, made or downloaded first if need be. ``data`` is as in params.yaml."""
    store = environment.store()
    if source.name == "own":
        return recordings.resolve(data)
    if source.synthesis is None:
        terms, name, _ = catalog.PUBLIC[source.name]
        return archives.provide(name, terms, store) if fetch else archives.home(name, store)
    code = fingerprints.fingerprint([Path(demo.__file__)])
    folder = store / "datasets" / f"demo-{files.digest([source.synthesis.model_dump(), code])[:8]}"
    with FileLock(store / "locks" / folder.name):
        if not (folder / "manifest.csv").exists():
            demo.write(source.synthesis, folder)
    return folder


def list_clips(source: Source, data: str) -> pd.DataFrame:
    """The catalog's table, with each file's digest, and any range, as its ``content``."""
    folder = provide(source, data)
    clips = catalog.read(source.name, folder)
    groups = ranges.by_file(clips.file)
    digests = recordings.digests(folder, [group.file for group in groups])
    pairs = zip(digests, groups, strict=True)
    clips.insert(4, "content", [ranges.name(d, one) for d, group in pairs for one in group.ranges])
    if source.content and recordings.fingerprint(folder) != source.content:
        raise SoundsceneError(f"{folder} changed after this run began. Run again.")
    return clips

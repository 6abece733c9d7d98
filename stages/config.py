"""Check params.yaml and write each stage's settings. With arguments: those of one paper cell."""

import sys
from pathlib import Path

import checkout  # noqa: F401

from soundscene.errors import told_plainly
from soundscene.pipeline import cells, config, params

with told_plainly():
    out, *cell = sys.argv[1:]
    if cell:
        chosen = cells.params(Path("paper"), *cell)
    else:
        config.refuse_ignored_recordings(chosen := params.read(Path("params.yaml")))
    config.write(chosen, Path("stages"), Path(out))

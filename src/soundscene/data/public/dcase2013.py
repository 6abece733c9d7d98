"""The private scene set of DCASE 2013 (Stowell, Giannoulis, Benetos, Lagrange and Plumbley)."""

from pathlib import Path

import pandas as pd

from soundscene.common.errors import SoundsceneError, listing
from soundscene.data import folders
from soundscene.data.public import lists

TERMS = "CC BY 2.0 UK"


def read(folder: Path) -> pd.DataFrame:
    key = pd.read_csv(folder / "dcase2013_task1_filenamekey.csv", dtype=str)
    names = key.decodedname.map(lambda name: Path(name).stem)
    found = {Path(name).stem: name for name in folders.scan(folder).recordings}
    if missing := sorted(set(names) - set(found)):
        raise SoundsceneError(f"{folder} lacks these clips:{listing(missing)}")
    return pd.DataFrame(
        {
            "file": names.map(found),
            "label": names.str[:-2],  # "busystreet07"
            "location": names,  # each clip is a recording of its own
            **lists.partition(key.fold.str[4]),  # "fold1_testgt_..."
            "final": "train",
        }
    )

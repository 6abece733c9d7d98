"""ESC-50 and its subset ESC-10 (Karol Piczak): sound events, in five official folds."""

from pathlib import Path

import pandas as pd

from soundscene.data.public import lists

TERMS = "CC BY-NC 3.0; the ESC-10 clips are CC BY 3.0"


def read(folder: Path, ten: bool) -> pd.DataFrame:
    (top,) = folder.glob("ESC-50-*")
    meta = pd.read_csv(top / "meta/esc50.csv")
    meta = meta[meta.esc10].reset_index() if ten else meta
    return pd.DataFrame(
        {
            "file": f"{top.name}/audio/" + meta.filename,
            "label": meta.category,
            # Four sources are in two folds, under different labels.
            "location": meta.src_file.astype(str) + "-" + meta.category,
            **lists.partition(meta.fold),
            "final": "train",
        }
    )

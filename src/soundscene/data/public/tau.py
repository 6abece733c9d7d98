"""TAU Urban Acoustic Scenes 2019, 2020 Mobile and 2022 Mobile (Heittola, Mesaros and Virtanen).

There is one official split. Its unused clips stay out of it, as many come from test locations.
"""

from pathlib import Path

import pandas as pd

from soundscene.data.public import lists

TERMS = "Tampere University licence: experimental, non-commercial use, with the source credited"


def read(folder: Path) -> pd.DataFrame:
    (top,) = folder.glob("TAU-*-development")
    meta, train, test = (
        pd.read_csv(top / f"{name}.csv", sep="\t", dtype=str)
        for name in ("meta", "evaluation_setup/fold1_train", "evaluation_setup/fold1_evaluate")
    )
    return pd.DataFrame(
        {
            "file": f"{top.name}/" + meta.filename,
            "label": meta.scene_label,
            "location": meta.identifier,
            "device": meta.source_label,
            "fold1": lists.roles(meta.filename, train.filename, test.filename),
            "final": "train",
        }
    )

"""Write paper/dvc.yaml: the root pipeline's training chain for each cell, then the tables."""

from pathlib import Path
from typing import Any

import yaml

from soundscene import files
from soundscene.pipeline.params import read_yaml
from soundscene.report import tables

PAPER = Path(__file__).parent
RUN = "data/${edition}-${item}"


def pipeline() -> str:
    cells = list(read_yaml(PAPER / "cells.yaml")["cells"])
    chain: dict[str, Any] = {
        "config": {
            "wdir": "..",
            "cmd": f"python stages/config.py {RUN}/config ${{edition}} ${{item}}",
            "always_changed": True,
            "outs": [f"{RUN}/config"],
        }
    }
    for name, stage in read_yaml(PAPER.parent / "dvc.yaml")["stages"].items():
        if name == "evaluate":
            break
        chain.setdefault(name, stage | {"wdir": f"../{RUN}"})
    stages = {name: {"foreach": cells, "do": stage} for name, stage in chain.items()}

    for name, table in read_yaml(PAPER / "tables.yaml").items():
        runs = [RUN.replace("${item}", cell) for cell in tables.cells(table)]
        out, kinds = f"paper/${{edition}}/{name}", ["md", "tex", *["png"] * ("picture" in table)]
        stages[name] = {
            "wdir": "..",
            "cmd": f"python stages/table.py ${{edition}} {name}",
            "always_changed": True,
            "deps": [f"{run}/full" for run in runs],  # each follows all else in its cell
            "outs": [{f"{out}.{kind}": {"cache": False}} for kind in kinds],
            "metrics": [{f"{out}.json": {"cache": False}}],
        }
    text = yaml.safe_dump({"stages": stages}, sort_keys=False, default_flow_style=None, width=100)
    return f"# Written by generate.py from ../dvc.yaml, cells.yaml and tables.yaml.\n{text}"


if __name__ == "__main__":
    files.write_text(PAPER / "dvc.yaml", pipeline())
    for name in read_yaml(PAPER / "tables.yaml"):
        # DVC warns of a missing metrics file at every `dvc metrics diff`.
        if not (PAPER / "real" / f"{name}.json").exists():
            tables.render(PAPER, "real", name, results={})

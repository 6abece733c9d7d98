"""Write paper/dvc.yaml and paper/recipes.yaml from the root pipeline and its params.yaml."""

from pathlib import Path
from typing import Any

import yaml

from soundscene import files
from soundscene.pipeline.params import read_yaml
from soundscene.report import tables

PAPER = Path(__file__).parent
RUN = "data/${edition}-${item}"


def _as_yaml(content: dict[str, Any], sources: str) -> str:
    text = yaml.safe_dump(content, sort_keys=False, default_flow_style=None, width=100)
    return f"# Written by generate.py from {sources}.\n{text}"


def recipes() -> str:
    params = read_yaml(PAPER.parent / "params.yaml")
    return _as_yaml(
        {key: params[key] for key in ("datasets", "features", "models")}, "../params.yaml"
    )


def pipeline() -> str:
    """The root pipeline's training chain for each cell, then the tables."""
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
    return _as_yaml({"stages": stages}, "../dvc.yaml, cells.yaml and tables.yaml")


if __name__ == "__main__":
    files.write_text(PAPER / "dvc.yaml", pipeline())
    files.write_text(PAPER / "recipes.yaml", recipes())
    for name in read_yaml(PAPER / "tables.yaml"):
        # DVC warns of a missing metrics file at every `dvc metrics diff`.
        if not (PAPER / "real" / f"{name}.json").exists():
            tables.render(PAPER, "real", name, results={})

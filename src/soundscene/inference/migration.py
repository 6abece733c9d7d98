"""Reading models that earlier releases saved."""

from typing import Any

import numpy as np


def from_format_1(description: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    """Rewrite both in place, as format 2 has them."""
    takes = "log_mels" if description.pop("ready_made") else "audio"
    for name, front_end in description["front_ends"].items():
        front_end["takes"] = takes
        if takes == "audio":
            arrays[f"front_end/{name}/filterbank"] = arrays.pop(f"filterbank/{name}")
    for member in description["ensemble"]:
        member["temperature"] = 1 / member.pop("sharpness")
        for part in member["parts"]:
            architecture = part["architecture"] = part.pop("blueprint")
            architecture["bands"] = architecture.pop("values")


#: Each brings a model of its format to the next.
MIGRATIONS = {1: from_format_1}

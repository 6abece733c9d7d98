"""Gathering a run's trainings into the model to keep."""

from pathlib import Path

import numpy as np
import safetensors.numpy

from soundscene import files, numbering, spreadsheet
from soundscene.evaluation import predictions
from soundscene.features import bank
from soundscene.prediction import saved


def package(
    run: Path, weights: dict[str, float], features: dict[str, str], about: dict[str, str], out: Path
) -> None:
    """Keep the seeds of ``final`` or, if it was not run, the models of the folds.

    ``weights`` and ``features`` give each fused model's weight and the name of its front end.
    """
    clips = spreadsheet.read(run / "clips.csv")
    outcomes = predictions.outcomes(run, "full", weights, clips)
    kept = [outcome for outcome in outcomes if outcome.split == "final"] or outcomes
    arrays, front_ends, ensemble = {}, {}, []
    for name in features.values():
        made = files.read_json(run / "features" / name / bank.ABOUT)
        front_ends[name] = saved.FrontEnd(**{key: made[key] for key in saved.FrontEnd.model_fields})
        if not made["ready_made"]:
            arrays[f"filterbank/{name}"] = np.load(run / "features" / name / bank.FILTERBANK)
    for outcome in kept:
        parts = []
        for job in outcome.records:
            name, model = job["name"], job["model"]
            trained = safetensors.numpy.load_file(run / "full" / f"{name}.safetensors")
            arrays |= {f"{name}/{key}": value for key, value in trained.items()}
            parts.append(
                saved.Part(
                    name=name,
                    front_end=features[model],
                    weight=weights[model],
                    blueprint=job["blueprint"],
                )
            )
        ensemble.append(saved.Member(parts=parts, sharpness=outcome.sharpness or 1.0))
    description = saved.Description(
        **about,
        labels=numbering.number(clips).classes,
        calibrated=all(outcome.sharpness for outcome in kept),
        ready_made=made["ready_made"],
        front_ends=front_ends,
        ensemble=ensemble,
    )
    saved.write(out, description, arrays)

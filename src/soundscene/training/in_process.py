"""Running jobs one after another in this process, with nothing written to disk."""

from collections.abc import Sequence

import torch

from soundscene.common import environment, progress
from soundscene.training import devices, learning
from soundscene.training.jobs import Job, Result


def run(jobs: Sequence[Job]) -> list[Result]:
    # Within a parallel search, joblib has already given torch its share of the cores.
    threads = min(environment.workers(), torch.get_num_threads())
    results: list[Result] = []
    with progress.share_bar("Training", len(jobs)) as meter, learning.computing(threads):

        def report(done: float, expected: int) -> None:
            progress.advance(meter, len(results) + done / expected)

        for job in jobs:
            with devices.reserved(job, environment.device(), tell=not results) as device:
                classifier, record, held_out = learning.train(job, device, None, report)
                scores = learning.score(job, classifier)
            results.append(Result(job.name, record, classifier.weights(), scores, held_out))
    return results

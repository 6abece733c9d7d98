"""Valenti's whole procedure: non-full training, its converged epoch, then full training."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from soundscene.data.dataset import Dataset
from soundscene.frontends.bank import Bank
from soundscene.training import convergence, normalization, planning
from soundscene.training.jobs import Job, Result
from soundscene.training.plan import Plan


def train(
    plans: Sequence[Plan],
    dataset: Dataset,
    banks: Mapping[str, Bank],
    project: Path,
    run: Callable[[Sequence[Job]], list[Result]],
) -> dict[str, list[Result]]:
    """The results of each plan's phase. The pipeline takes the same steps, one stage each."""
    statistics = {
        name: normalization.statistics(bank, dataset.splits) for name, bank in banks.items()
    }
    results: dict[str, list[Result]] = {}
    for plan in plans:
        epochs = convergence.converged_epochs(results.get("nonfull", []))
        results[plan.phase] = run(planning.jobs(plan, dataset, banks, statistics, epochs, project))
    return results

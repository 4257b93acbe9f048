"""Proper scores and their CORP decomposition (Dimitriadis, Gneiting and Jordan 2021)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from calib_core._data.table import ScoreTable
from calib_core._data.types import Bools, Floats
from calib_core._stats.inference import Z95
from calib_core._stats.steps import Steps

Loss = Callable[[Floats, bool], Floats]  # each score's loss if the outcome is, or is not, an event


def squared_loss(p: Floats, event: bool) -> Floats:
    return np.square(1 - p if event else p)


def log_loss(p: Floats, event: bool) -> Floats:
    with np.errstate(divide="ignore"):
        logs = np.log(p) if event else np.log1p(-p)
    return np.negative(logs, out=logs)


def row_losses(loss: Loss, p: Floats, labels: Bools) -> Floats:
    return np.where(labels, loss(p, True), loss(p, False))


def _total(values: Floats, mass: Floats) -> float:
    """Σ value × mass, where an infinite value counts only if it has any mass."""
    infinite = np.isinf(values)
    if infinite.any():
        if mass[infinite].any():
            return np.inf
        values = np.where(infinite, 0.0, values)
    return float(np.einsum("i,i", values, mass))


def mean_loss(loss: Loss, p: Floats, event_mass: Floats, other_mass: Floats) -> float:
    total = _total(loss(p, True), event_mass) + _total(loss(p, False), other_mass)
    return total / float(event_mass.sum() + other_mass.sum())


def table_loss(loss: Loss, table: ScoreTable) -> float:
    return mean_loss(loss, table.scores, table.event_mass, table.other_mass)


def loss_interval(loss: Loss, table: ScoreTable, mean: float) -> tuple[float, float]:
    """A 95% interval from the sandwich variance, on the log scale because losses are skewed."""
    sums = table.weights
    squares = (
        (sums.event_squared, sums.other_squared) if sums else (table.event_mass, table.other_mass)
    )
    variance = 0.0
    for event, mass in zip((True, False), squares, strict=True):
        deviations = loss(table.scores, event)
        deviations -= mean
        variance += _total(np.square(deviations, out=deviations), mass)
    spread = float(np.exp(Z95 * np.sqrt(variance) / table.total_mass / mean))
    return mean / spread, mean * spread


@dataclass(frozen=True)
class Corp:
    """score = mcb − dsc + unc."""

    score: float
    mcb: float
    dsc: float
    unc: float


def corp(loss: Loss, isotonic: Steps) -> Corp:
    table, steps, total = isotonic.table, isotonic.tally, isotonic.sample.total
    score = table_loss(loss, table)
    fitted = mean_loss(loss, isotonic.values, steps.event_mass, steps.other_mass)
    unc = mean_loss(loss, total.rate, total.event_mass, total.other_mass)
    # Both differences are non-negative by construction; only rounding can say otherwise.
    return Corp(score, max(score - fitted, 0.0), max(unc - fitted, 0.0), unc)


def summed_squares(probabilities: Floats, true_probability: Floats) -> Floats:
    """Each row's squared error summed over the classes, from 0 to 2."""
    return np.asarray(
        np.einsum("ij,ij->i", probabilities, probabilities) - 2 * true_probability + 1
    )

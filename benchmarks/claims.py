"""A measured figure and the range that it must fall in."""

import math
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Claim:
    name: str
    value: float
    low: float = -math.inf
    high: float = math.inf
    error: float = 0.0  # the simulation's own standard error
    detail: str = ""

    def holds(self, errors=0.0):
        return self.low - errors * self.error <= self.value <= self.high + errors * self.error

    def __str__(self):
        limits = [f"≥ {self.low:g}"] * math.isfinite(self.low) + [
            f"≤ {self.high:g}"
        ] * math.isfinite(self.high)
        verdict = "ok  " if self.holds() else "MISS"
        return (
            f"{verdict} {self.name:<72} {self.value:>9.4g}  {', '.join(limits):<16} {self.detail}"
        )


def rate(name, outcomes, low=-math.inf, high=math.inf):
    """The share of trials that came out true. Its error is the binomial one at the limit."""
    limit = high if math.isfinite(high) else low
    error = math.sqrt(limit * (1 - limit) / len(outcomes))
    return Claim(name, float(np.mean(outcomes)), low, high, error, f"of {len(outcomes):,}")


def average(name, values, low=-math.inf, high=math.inf):
    error = float(np.std(values) / math.sqrt(len(values)))
    return Claim(name, float(np.mean(values)), low, high, error, f"over {len(values):,} files")

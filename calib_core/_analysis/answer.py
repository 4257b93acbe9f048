"""The opening sentence: how far off, which way and where, and whether chance could explain it."""

import math
from dataclasses import dataclass

import numpy as np

from calib_core._analysis import metrics
from calib_core._analysis.study import RAW_SCORES, Study
from calib_core._analysis.wording import p_value, percent, points
from calib_core._data.errors import counted
from calib_core._data.types import Floats
from calib_core._stats.bins import Bins
from calib_core._stats.evidence import difference_that_matters
from calib_core._stats.inference import ALPHA
from calib_core._stats.ranking import auc

# An average over a wide range of scores is held to a quarter of one plateau's tolerance.
_MODEL_SHARE = 0.25


@dataclass(frozen=True)
class Answer:
    code: str | None  # of the finding that it amounts to
    sentence: str


@dataclass(frozen=True)
class _Stretch:
    low: float
    high: float
    share: float
    predicted: float
    observed: float

    @classmethod
    def of(cls, bins: Bins, which: int) -> "_Stretch":
        table = bins.sample.table
        first, last = [*bins.starts.tolist(), len(table)][which : which + 2]
        share = bins.tally.mass[which] / table.total_mass
        return cls(
            table.scores[first],
            table.scores[last - 1],
            share,
            bins.mean_score[which],
            bins.tally.rate[which],
        )


def _drift(study: Study) -> _Stretch:
    """The range of scores that Kuiper's test rests on."""
    starts = np.array([0, study.kuiper.first, study.kuiper.last])
    return _Stretch.of(Bins(study.judged, np.empty(0), starts), 1)


def _fixed_bins(study: Study) -> list[Bins]:
    """Bins of their own, so that the answer does not move with the sliders."""
    return [Bins.cut(study.judged, 10, strategy) for strategy in ("uniform", "quantile")]


def _clearly_off(study: Study, tolerance: float) -> _Stretch | None:
    """The bin furthest beyond the tolerance, for an error too local to lead the drift."""
    worst, largest = None, 0.0
    for bins in study.once(_fixed_bins):
        lower, upper = bins.tally.interval(ALPHA / 40)
        least = np.maximum(lower - bins.mean_score, bins.mean_score - upper)
        excess = np.nan_to_num(least - _margin(study, bins.mean_score, tolerance))
        if excess.max() > largest:
            worst, largest = _Stretch.of(bins, int(excess.argmax())), float(excess.max())
    return worst


def _margin(study: Study, value: Floats | float, tolerance: float) -> Floats:
    return difference_that_matters(
        np.asarray(value), study.judged.table.base_rate, tolerance * _MODEL_SHARE
    )


def answer(study: Study, tolerance: float) -> Answer:
    if study.withheld == RAW_SCORES:
        area = auc(study.judged.table)
        ranks = "" if math.isnan(area) else f"they rank cases with an AUC of {area:.4f}, but "
        return Answer(
            None,
            f"These are raw scores: {ranks}calibration error is not defined until they are "
            "recalibrated into probabilities.",
        )
    if study.reused:
        return Answer(
            None,
            "These probabilities appear to have been fitted on these same rows, so they match by "
            "construction: judge them on new rows.",
        )
    (p,) = study.once(metrics.calibration_p)
    if p <= ALPHA:
        return _detected(study, tolerance, p)
    local = _clearly_off(study, tolerance)
    if local:
        though = "" if math.isnan(p) else ", though the test over all scores does not detect it"
        return Answer(
            "miscalibrated",
            f"{_describe(study, local)}, which is beyond chance and large enough to "
            f"matter{though}.",
        )
    bound = max(bins.ece_interval[1] for bins in study.once(_fixed_bins))
    rows = counted(study.judged.table.n_rows, "row")
    if math.isnan(p):
        return Answer(
            None,
            f"Calibration cannot be tested here; on {rows} the average error could be as large as "
            f"{points(bound)}.",
        )
    if bound <= _margin(study, study.judged.table.base_rate, tolerance):
        return Answer(
            None,
            f"The probabilities match the outcomes: chance explains the gaps ({p_value(p)}), and "
            f"{rows} show the average error to be under {points(bound)}.",
        )
    return Answer(
        None,
        f"No evidence of miscalibration ({p_value(p)}), but {rows} cannot rule it out: the average "
        f"error could be as large as {points(bound)}.",
    )


def _detected(study: Study, tolerance: float, p: float) -> Answer:
    stretch: _Stretch | None = study.once(_drift)
    assert stretch is not None
    margin = float(_margin(study, stretch.predicted, tolerance))
    if abs(stretch.observed - stretch.predicted) <= margin:
        small = (
            f"{_describe(study, stretch)}, which is detectable ({p_value(p)}) but under the "
            f"{points(margin)} that would matter."
        )
        if (stretch := _clearly_off(study, tolerance)) is None:
            return Answer("slightly_miscalibrated", small)
    return Answer(
        "miscalibrated",
        f"{_describe(study, stretch)}, which is beyond chance ({p_value(p)}) and large enough to "
        "matter.",
    )


def _describe(study: Study, stretch: _Stretch) -> str:
    gap = stretch.observed - stretch.predicted
    if stretch.share > 0.98:
        where = "overall"
    elif stretch.low == stretch.high:
        where = f"at {percent(stretch.low)}"
    else:
        where = f"from {percent(stretch.low)} to {percent(stretch.high)}"
    subject = "Confidence is" if study.top_label else "The probabilities are"
    outcome = "correct" if study.top_label else "observed"
    if study.own_calibrator:
        subject = "The calibrated probabilities are"
    return (
        f"{subject} {points(gap)} too {'low' if gap > 0 else 'high'} {where} "
        f"({percent(stretch.predicted)} predicted, {percent(stretch.observed)} {outcome})"
    )

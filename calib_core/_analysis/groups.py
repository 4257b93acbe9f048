"""Calibration within each subgroup."""

import numpy as np
import pandas as pd

from calib_core._analysis.settings import Binning
from calib_core._analysis.study import Study
from calib_core._analysis.wording import significant
from calib_core._data.errors import counted, listed, quote
from calib_core._data.table import Outcomes, ScoreTable
from calib_core._data.types import Floats, Ints
from calib_core._stats import clinical
from calib_core._stats.bins import Bins
from calib_core._stats.inference import ALPHA, holm_where_known, ratio
from calib_core._stats.kuiper import kuiper
from calib_core._stats.losses import row_losses, squared_loss
from calib_core._stats.progress import tracked
from calib_core._stats.tally import Sample

MIN_ROWS = 30
MIN_EVENTS = 5
MAX_TESTED = 200
FLAGS = ("miscalibrated", "no_evidence", "not_tested", "limited_data")
_TESTED = ("ratio_lower", "ratio_upper", "slope", "slope_lower", "slope_upper", "p_value")


def _counts(codes: Ints, scores: Floats, outcomes: Outcomes, n_groups: int) -> pd.DataFrame:
    def total(values: Floats | Ints) -> Floats:
        return np.bincount(codes, values, n_groups).astype(float)

    mass = total(outcomes.mass)
    observed, expected = total(outcomes.mass * outcomes.labels), total(outcomes.mass * scores)
    return pd.DataFrame(
        {
            "count": total(outcomes.cases).astype(np.int64),
            "n_events": total(outcomes.cases * outcomes.labels).astype(np.int64),
            "mean_score": ratio(expected, mass),
            "event_rate": ratio(observed, mass),
            "observed_expected": ratio(observed, expected),
            "brier": ratio(
                total(outcomes.mass * row_losses(squared_loss, scores, outcomes.labels)), mass
            ),
        }
    )


def _unbinned(study: Study) -> tuple[pd.DataFrame, dict[int, Sample]]:
    rows = study.rows
    assert rows.groups is not None
    codes = rows.groups.codes
    scores = rows.judged_scores
    table = _counts(codes, scores, rows.outcomes, len(rows.groups.names))
    table.insert(0, "group", rows.groups.names)
    table = table[table["count"] > 0]
    size, expected = table["count"], table["count"] * table["mean_score"]
    events, others = (
        np.maximum(table["n_events"], expected),
        size - np.minimum(table["n_events"], expected),
    )
    enough = (size >= MIN_ROWS) & (events >= MIN_EVENTS) & (others >= MIN_EVENTS)
    tested = (
        table[enough].sort_values(["count", "group"], ascending=[False, True]).index[:MAX_TESTED]
    )
    order = np.argsort(codes, kind="stable")
    bounds = np.searchsorted(codes[order], np.arange(len(rows.groups.names) + 1))
    samples, results = {}, []
    for i in tracked(len(tested), "Judging each subgroup"):
        members = order[bounds[tested[i]] : bounds[tested[i] + 1]]
        sample = samples[tested[i]] = Sample(
            ScoreTable.from_rows(scores[members], rows.outcomes.take(members))
        )
        overall = clinical.observed_over_expected(sample)
        _, slope = clinical.LogitFits(sample.table).intercept_and_slope()
        p = kuiper(sample, study.resamples, study.seed).p_value
        results.append((overall.lower, overall.upper, slope.estimate, slope.lower, slope.upper, p))
    found = pd.DataFrame(results, index=tested, columns=list(_TESTED), dtype=float)
    found["p_value"] = holm_where_known(found["p_value"].to_numpy())
    table = table.join(found)
    rules = [table["p_value"] <= ALPHA, table["p_value"] > ALPHA, enough]
    return table.assign(flag=np.select(rules, FLAGS[:3], FLAGS[3])), samples


def group_table(study: Study, binning: Binning) -> pd.DataFrame | None:
    """One row for each subgroup, worst first."""
    if study.rows.groups is None or study.withheld:
        return None
    table, samples = study.once(_unbinned)
    cuts = {i: Bins.cut(s, *binning) for i, s in samples.items()}
    table = table.assign(
        ece=pd.Series({i: bins.ece for i, bins in cuts.items()}, dtype=float),
        ece_noise_floor=pd.Series({i: bins.noise_floor for i, bins in cuts.items()}, dtype=float),
    )
    rank = pd.DataFrame(
        {
            "flag": table["flag"].map(FLAGS.index),
            "excess": table["ece_noise_floor"] - table["ece"],
            "size": -table["count"],
            "name": table["group"],
        }
    )
    return table.loc[rank.sort_values(list(rank.columns)).index].reset_index(drop=True)


def group_answer(table: pd.DataFrame) -> str:
    flags = table["flag"].value_counts()
    flagged, total = table[table["flag"] == "miscalibrated"], counted(len(table), "subgroup")
    if len(flagged):
        names = [
            f"{quote(name)} ({significant(size, 3)} times the promised events)"
            for name, size in zip(flagged["group"], flagged["observed_expected"], strict=True)
        ]
        start = f"Miscalibrated beyond chance in {len(flagged):,} of {total}: {listed(names, 3)}"
    elif tested := flags.get("no_evidence", 0):
        start = f"No evidence of miscalibration in the {counted(tested, 'subgroup')} tested"
    else:
        return (
            f"None of {total} could be tested: each needs {MIN_ROWS} rows, with {MIN_EVENTS} "
            "events and as many non-events. Choose a column with fewer values."
        )
    if limited := flags.get("limited_data", 0):
        start += f"; {limited:,} had too little data to test"
    if skipped := flags.get("not_tested", 0):
        start += f"; {skipped:,} more were not tested (only the {MAX_TESTED} largest are)"
    return f"{start}."

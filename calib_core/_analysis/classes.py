"""Each class of a multiclass model against the rest."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from calib_core._analysis.settings import Binning
from calib_core._analysis.study import Study
from calib_core._analysis.wording import points
from calib_core._data.errors import quote
from calib_core._data.predictions import one_score
from calib_core._data.table import ScoreTable
from calib_core._data.types import Floats
from calib_core._stats.bins import Bins
from calib_core._stats.inference import ALPHA, holm_where_known
from calib_core._stats.kuiper import kuiper
from calib_core._stats.losses import mean_loss, squared_loss
from calib_core._stats.progress import tracked
from calib_core._stats.tally import Sample

_KEPT_SCORES = 10_000_000  # beyond this, sorted copies of every class would crowd the memory


def _samples(study: Study) -> Iterator[Sample]:
    rows = study.rows
    assert rows.classes is not None
    probabilities = rows.probabilities
    for i in tracked(len(rows.classes.names), "Judging each class"):
        outcomes = replace(rows.outcomes, labels=rows.classes.codes == i)
        yield Sample(ScoreTable.from_rows(one_score(probabilities, i), outcomes))


def _kept_samples(study: Study) -> list[Sample]:
    return list(_samples(study))


def _each_class(study: Study) -> Iterable[Sample]:
    return study.once(_kept_samples) if study.rows.scores.size <= _KEPT_SCORES else _samples(study)


def _p_values(study: Study) -> Floats:
    # Simulating a thousand rare classes would take minutes, so those go untested.
    found = [kuiper(sample, 0, study.seed).p_value for sample in _each_class(study)]
    return holm_where_known(np.array(found))


def miscalibrated_classes(study: Study) -> list[str]:
    """Those that fail Kuiper's test, corrected for their number; the clearest first."""
    if (classes := study.rows.classes) is None:
        return []
    p_values = study.once(_p_values)
    return [classes.names[i] for i in np.argsort(p_values, kind="stable") if p_values[i] <= ALPHA]


def class_table(study: Study, binning: Binning) -> pd.DataFrame | None:
    if (classes := study.rows.classes) is None:
        return None
    records = []
    for name, sample, p in zip(
        classes.names, _each_class(study), study.once(_p_values), strict=True
    ):
        table, bins = sample.table, Bins.cut(sample, *binning)
        records.append(
            {
                "class": name,
                "n_events": table.n_events,
                "mean_score": float(np.sum(sample.expected.values)) / table.total_mass,
                "event_rate": table.base_rate,
                "ece": bins.ece,
                "ece_noise_floor": bins.noise_floor,
                "brier": mean_loss(squared_loss, table).value,
                "p_value": p,
            }
        )
    return pd.DataFrame(records).sort_values(
        "ece", ascending=False, kind="stable", ignore_index=True
    )


def class_answer(table: pd.DataFrame) -> str:
    worst = table.iloc[0]
    return (
        f"Of {len(table):,} classes, {quote(worst['class'])} is calibrated worst: it is off by "
        f"{points(worst['ece'])} on average, where chance alone would give "
        f"{points(worst['ece_noise_floor'])}."
    )

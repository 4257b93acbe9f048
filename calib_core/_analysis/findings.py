"""Findings: what a reader should know, each with a stable code."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from calib_core._analysis.answer import Answer
from calib_core._analysis.groups import group_answer
from calib_core._analysis.plateaus import SPARSE
from calib_core._analysis.study import Study
from calib_core._analysis.wording import percent, range_ends, sparse_warning
from calib_core._data.errors import counted, listed
from calib_core._stats.bins import Bins
from calib_core._stats.tally import SPARSE_ROWS

SEVERITIES = ("critical", "warning", "info")
MODEL_CODES = {
    "inverted_scores": "critical",
    "certain_and_wrong": "critical",
    "miscalibrated": "critical",
    "subgroup_miscalibrated": "critical",
    "one_class": "warning",
    "one_score": "warning",
    "rows_left_out": "warning",
    "reused_rows": "warning",
    "slightly_miscalibrated": "info",
    "sparse_mce": "info",
    "sparse_bins": "info",
    "crowded_bin": "info",
}
PLATEAU_CODES = {
    "hides_ranking": "critical",
    "off_target": "critical",
    "not_monotone": "warning",
    "two_outputs": "warning",
    "certain_output": "warning",
    "very_sparse_plateau": "warning",
    "sparse_plateau": "warning",
    "reversed_ranking": "warning",
    "few_events": "info",
    "limited_data": "info",
    "tied_input": "info",
}
CODES = MODEL_CODES | PLATEAU_CODES

_FEW_EVENTS = 5
_LISTED_SPARSE = 25
_CROWDED = 0.8
_INVERTED_AUC = 0.45

Found = Iterator[tuple[str, str]]


@dataclass(frozen=True)
class Finding:
    """`code` never changes; `severity` is "critical", "warning" or "info"."""

    code: str
    severity: str
    message: str


def in_order(found: Found) -> list[Finding]:
    findings = [Finding(code, CODES[code], message) for code, message in found]
    return sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))


def model_findings(
    study: Study, answer: Answer | None, auc: tuple[float, float], bins: Bins | None
) -> Found:
    table, source = study.judged.table, study.predictions.input
    if n_left := source["rows_missing"] + source["rows_invalid"]:
        yield (
            "rows_left_out",
            (
                f"Left out: {n_left:,} of {counted(source['rows_read'], 'row')} "
                f"({source['rows_missing']:,} with a missing value, {source['rows_invalid']:,} "
                "invalid)."
            ),
        )
    if not study.rows.labelled:
        return
    if auc[0] < _INVERTED_AUC and (auc[1] < 0.5 or auc[0] < 0.3):
        yield (
            "inverted_scores",
            (
                f"AUC is {auc[0]:.3f}, well under 0.5, so higher scores go with fewer events: "
                "is the positive class the right one?"
            ),
        )
    if answer and answer.code:
        yield answer.code, answer.sentence
    if not table.has_both_classes:
        kind = "an event" if table.n_events else "a non-event"
        yield "one_class", f"Every row is {kind}, so AUC and the calibration slope are undefined."
    if len(table) == 1:
        yield "one_score", "Every row has the same score, so only the overall rate can be checked."
    if study.reused:
        yield (
            "reused_rows",
            (
                "The calibrated values follow these rows' outcomes too closely for new data: they "
                "appear to have been fitted here. Judge the calibrator on rows that it has not "
                "seen."
            ),
        )
    if bins is not None:
        wrong = table.events[0] * (table.scores[0] == 0) + (table.rows[-1] - table.events[-1]) * (
            table.scores[-1] == 1
        )
        if wrong:
            yield (
                "certain_and_wrong",
                (
                    f"A probability of exactly 0 or 1 was wrong on {counted(wrong, 'row')}, so log "
                    "loss is infinite. Keep probabilities off 0 and 1."
                ),
            )
        yield from _bin_findings(bins)


def _bin_findings(bins: Bins) -> Found:
    rows = bins.tally.rows
    if rows[bins.worst] < SPARSE_ROWS:
        yield (
            "sparse_mce",
            f"The largest gap (MCE) rests on only {counted(rows[bins.worst], 'row')}.",
        )
    if sparse := int((rows[bins.filled] < SPARSE_ROWS).sum()):
        yield (
            "sparse_bins",
            (
                f"Bins with fewer than {SPARSE_ROWS} rows: {sparse} of {len(bins.filled)} in use. "
                "Fewer bins, or quantile bins, give steadier rates."
            ),
        )
    fullest = int(bins.tally.mass.argmax())
    share = bins.tally.mass[fullest] / bins.sample.table.total_mass
    cells = np.diff(bins.starts, append=len(bins.sample.table))[fullest]
    if share > _CROWDED and cells > 2:
        yield (
            "crowded_bin",
            (
                f"One bin holds {percent(share)} of the cases, and errors inside it cancel out. "
                "Quantile bins show more."
            ),
        )


def group_findings(groups: pd.DataFrame | None) -> Found:
    if groups is not None and (groups["flag"] == "miscalibrated").any():
        yield "subgroup_miscalibrated", group_answer(groups)


def naming(ids: "pd.Series[int]") -> str:
    numbers = [str(i + 1) for i in ids.tolist()]
    return f"plateau {numbers[0]}" if len(numbers) == 1 else f"plateaus {listed(numbers, 10)}"


def plateau_findings(study: Study, table: pd.DataFrame) -> Found:
    ids, steps = table["plateau_id"], study.steps
    yield from _shape_findings(study)
    for support in SPARSE:
        thin = table[table["support"] == support]
        for row in thin.head(_LISTED_SPARSE).to_dict("records"):
            yield (
                f"{support}_plateau",
                sparse_warning(
                    row["plateau_id"], row["input_score_range"], row["n_observations"], support
                ),
            )
        if len(thin) > _LISTED_SPARSE:
            more = len(thin) - _LISTED_SPARSE
            yield (
                f"{support}_plateau",
                f"The plateau table marks {more:,} more as {support.replace('_', ' ')}.",
            )
    tied = (steps.lowest_score == steps.highest_score)[steps.plateaus]
    rules = {"tied_input": (tied, "A single tied input score, not the calibrator, makes {}.")}
    if study.rows.labelled:
        rarer = np.minimum(table["n_events"], table["n_observations"] - table["n_events"])
        rules |= {
            "hides_ranking": (
                table["verdict"] == "hides_ranking",
                "The raw score still separates cases within {}. A smooth calibrator would keep "
                "that ranking.",
            ),
            "off_target": (
                table["verdict"] == "off_target",
                "The promised rate did not happen on {}. Refit the calibrator on recent rows.",
            ),
            "reversed_ranking": (
                table["reversed"],
                "Higher scores had clearly fewer events within {}.",
            ),
            "few_events": (
                rarer < _FEW_EVENTS,
                f"Fewer than {_FEW_EVENTS} events or non-events lie behind {{}}.",
            ),
        }
        yield from _limited_data(table)
    for code, (which, sentence) in rules.items():
        if which.any():
            yield code, sentence.format(naming(ids[which]))


def _limited_data(table: pd.DataFrame) -> Found:
    limited = table[(table["verdict"] == "limited_data") & table["rows_needed"].notna()]
    if len(limited):
        yield (
            "limited_data",
            (
                f"Too few rows to confirm or refute {len(limited):,} of "
                f"{counted(len(table), 'plateau')}: "
                f"the typical one has {limited['n_observations'].median():,.0f} and would need "
                "about "
                f"{limited['rows_needed'].median():,.0f}. Use fewer, wider steps or a smooth "
                "calibrator, "
                "or collect more rows."
            ),
        )


def _shape_findings(study: Study) -> Found:
    steps, scores = study.steps, study.scored.table.scores
    for value, absent in ((0, "event"), (1, "non-event")):
        certain = steps.values == value
        if rows := int(steps.tally.rows[certain].sum()):
            misses = (
                steps.tally.events[certain].sum()
                if value == 0
                else rows - steps.tally.events[certain].sum()
            )
            seen = (
                f", with {counted(misses, absent) if misses else 'no ' + absent}"
                if study.rows.labelled
                else ""
            )
            yield (
                "certain_output",
                (
                    f"The steps give exactly {value} to {counted(rows, 'row')}{seen}. That claims "
                    "certainty, which no sample can show; recalibrate with outputs kept off 0 "
                    "and 1."
                ),
            )
    if not study.own_calibrator:
        return
    if len(falls := steps.falls):
        at = range_ends(steps.highest_score[falls[0] - 1], steps.lowest_score[falls[0]])[1]
        yield (
            "not_monotone",
            (
                f"The calibrated column is not monotone: it falls {counted(len(falls), 'time')} "
                "as the "
                f"score rises, first at {at}. It may come from several calibrators or another "
                "score."
            ),
        )
    if len(repeated := np.unique(scores[1:][scores[1:] == scores[:-1]])):
        yield (
            "two_outputs",
            (
                f"One input has two outputs at {counted(len(repeated), 'score')}, first "
                f"{repeated[0]:.6g}, "
                "so the calibrated column is not a function of the score as saved."
            ),
        )

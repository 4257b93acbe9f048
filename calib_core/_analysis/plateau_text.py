"""Sentences about plateaus, written to be quoted."""

import math
from collections.abc import Mapping
from typing import Any

from calib_core._analysis.wording import percent, points, score_range
from calib_core._data.errors import counted


def plateau_answer(summary: Mapping[str, Any]) -> str:
    total, sparse, verdicts = summary["n_plateaus"], summary["n_sparse"], summary["verdicts"]
    whose = (
        "Your calibrator"
        if summary["source"] == "calibrated column"
        else "An isotonic fit to these rows"
    )
    if not total:
        return f"{whose} has no plateaus: no two neighbouring rows share a calibrated value."
    clauses = [_some(sparse, "rests", "rest") + " on fewer than 10 rows"]
    if alarms := verdicts["hides_ranking"] + verdicts["off_target"]:
        clauses.append(_some(alarms, "fails", "fail") + " a test")
    if supported := verdicts["supported"]:
        share = percent(summary["share_supported"])
        clauses.append(
            _some(supported, "is", "are") + f" supported by the evidence ({share} of rows)"
        )
    elif summary["mode"] != "no labels":
        clauses.append("none has enough evidence yet to be called supported")
    return f"{whose} has {counted(total, 'plateau')}: {'; '.join(clauses)}."


def _some(number: int, singular: str, plural: str) -> str:
    return f"{number:,} {singular if number == 1 else plural}" if number else f"none {singular}"


def mode_sentence(summary: Mapping[str, Any]) -> str:
    if summary["mode"] == "no labels":
        return "The file has no labels, so plateaus are judged by their rows alone."
    if summary["source"] == "isotonic fit":
        return (
            "These steps were fitted on the rows that judge them, so the bar for “supported” is "
            "higher. To test a calibrator of your own, add its column on new rows."
        )
    if summary["mode"] == "in-sample":
        return (
            "Your calibrator appears to have been fitted on these rows, so it cannot fail a test "
            "here."
        )
    return "Your calibrator is judged as frozen, on new rows: there is no sign of reuse."


def resolution_sentence(summary: Mapping[str, Any]) -> str:
    start = (
        f"The steps turn {counted(summary['distinct_scores'], 'distinct score')} into "
        f"{summary['distinct_outputs']:,}"
    )
    before, after = summary["auc_of_scores"], summary["auc_of_steps"]
    if math.isnan(before) or f"{before:.3f}" == f"{after:.3f}":
        return f"{start}."
    cause = ", through ties alone" if summary["mode"] == "in-sample" and after > before else ""
    return f"{start}; AUC moves from {before:.3f} to {after:.3f}{cause}."


def tolerance_sentence(summary: Mapping[str, Any]) -> str:
    if math.isnan(margin := summary["margin_at_base_rate"]):
        return ""
    return (
        f"The tolerance allows a step to be {points(margin)} off at this file's base rate, and "
        "more for steps nearer 50%."
    )


def explain(plateau: Mapping[Any, Any], weighted: bool) -> str:
    rows, verdict = plateau["n_observations"], plateau["verdict"]
    opening = (
        f"Plateau {plateau['plateau_id'] + 1} gives {percent(plateau['calibrated_value'])} to "
        f"{rows:,} rows scored {score_range(*plateau['input_score_range'])}"
    )
    if not isinstance(verdict, str):
        enough = "enough rows" if plateau["support"] == "adequate" else "too few rows"
        return f"{opening}. That is {enough} to set a value; testing it needs labels."
    interval = f"{percent(plateau['rate_lower'])} to {percent(plateau['rate_upper'])}"
    rate = f"a {'weighted ' if weighted else ''}rate of {percent(plateau['event_rate'])}"
    observed = f"they had {counted(plateau['n_events'], 'event')}, {rate} (95% interval {interval})"
    trend = " Within it, higher scores had clearly fewer events." if plateau["reversed"] else ""
    certain = " Even so, no sample can justify certainty." if is_close_but_certain(plateau) else ""
    return f"{opening}; {observed}. {_judgement(plateau)}{certain}{trend}"


def is_close_but_certain(plateau: Mapping[Any, Any]) -> bool:
    return bool(plateau["verdict"] == "supported" and plateau["calibrated_value"] in (0, 1))


def _judgement(plateau: Mapping[Any, Any]) -> str:
    margin, verdict = points(plateau["margin"]), plateau["verdict"]
    if verdict == "hides_ranking":
        return (
            f"Its upper half is {points(plateau['hidden_gap'])} riskier than its lower half, so "
            "the raw score still separates cases that this step ties."
        )
    if verdict == "off_target":
        miss = plateau["event_rate"] - plateau["calibrated_value"]
        return (
            f"The step is {points(miss)} too {'low' if miss > 0 else 'high'}, beyond chance and "
            f"beyond the tolerance of {margin}."
        )
    if verdict == "supported":
        return f"Its value is right, and it hides no ranking, to within the tolerance of {margin}."
    if verdict == "inconclusive":
        return f"It has enough rows, but they neither confirm nor refute it to within {margin}."
    if math.isnan(plateau["rows_needed"]):
        return "With only one class in the file, no number of such rows could test it."
    smallest = plateau["min_detectable"]
    power = f"only an error of {points(smallest)} or more" if smallest < 1 else "almost no error"
    return (
        f"So few rows could reveal {power}; checking the step to within {margin} takes about "
        f"{plateau['rows_needed']:,.0f} new rows in this range."
    )

"""Reliability diagrams: binned, bin-free and smooth."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from calib_core._analysis import curves
from calib_core._analysis.analysis import Analysis
from calib_core._analysis.bin_table import ece_by_bin_count
from calib_core._analysis.curves import Axis
from calib_core._analysis.wording import percent, score_range
from calib_core._data.errors import InputError, counted
from calib_core._figures import style
from calib_core._figures.style import Trace

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


def bin_points(axis: Axis, bins: pd.DataFrame, name: str, colour: str, symbol: str) -> Trace:
    hover = [
        f"Scores {score_range(row['lower'], row['upper'])}<br>{row['count']:,} rows, "
        f"{row['n_events']:,} events"
        f"<br>Predicted {percent(row['mean_score'])}<br>Observed {percent(row['event_rate'])} "
        f"({percent(row['rate_lower'])} to {percent(row['rate_upper'])})"
        for row in bins.to_dict("records")
    ]
    x, y, low, high = (
        style.on(axis, bins[c]) for c in ("mean_score", "event_rate", "rate_lower", "rate_upper")
    )
    marker = {"color": colour, "symbol": symbol, "size": 9 if len(bins) <= 30 else 6}
    return style.markers(x, y, name, hover, marker, error_y=style.error_bars(y, low, high, colour))


def joining_line(axis: Axis, bins: pd.DataFrame, colour: str) -> Trace:
    """Broken at each empty bin."""
    x, y = style.on(axis, bins["mean_score"]), style.on(axis, bins["event_rate"])
    return style.line(
        x, y, "", style.tint(colour, 0.6), width=1.5, showlegend=False, hoverinfo="skip"
    )


def _square(analysis: Analysis, traces: list[Trace], title: str) -> "Figure":
    study = analysis.study
    return style.square(
        traces,
        title,
        study.view,
        study.once(curves.judged_axis),
        study.once(curves.judged_histogram),
    )


def binned(analysis: Analysis) -> "Figure":
    axis, bins = analysis.study.once(curves.judged_axis), analysis.bins
    traces = [joining_line(axis, bins, style.OBSERVED)]
    for support, (name, colour, symbol) in style.SUPPORT_STYLES.items():
        if len(own := bins[bins["support"] == support]):
            label = "Bin, with 95% interval" if support == "adequate" else name
            traces.append(bin_points(axis, own, label, colour, symbol))
    title = f"Reliability in {counted(len(bins), f'{analysis.settings.strategy} bin')}"
    fewer = len(bins) < analysis.settings.n_bins
    return _square(analysis, traces, title + " (ties allow no more)" * fewer)


def corp(analysis: Analysis, *, confidence: bool = False) -> "Figure":
    study = analysis.study
    axis, traces = study.once(curves.judged_axis), []
    if chance := study.once(curves.consistency_band):
        traces.append(style.band(axis, chance, "Chance (90%)", style.REFERENCE))
    if confidence:
        traces.append(
            style.band(
                axis, study.once(curves.confidence_band), "True curve (95% band)", style.UNCERTAINTY
            )
        )
    x, y = study.once(curves.corp_line)
    mode = "lines+markers" if np.ptp(x) == 0 else "lines"
    traces.append(style.curve(axis, x, y, "Observed", style.OBSERVED, mode=mode))
    return _square(analysis, traces, "Reliability without bins (CORP)")


def smooth(analysis: Analysis) -> "Figure":
    study = analysis.study
    if (fitted := study.once(curves.smooth_curve)) is None:
        raise InputError(f"There is no smooth curve. {analysis.evidence['note']['ici']}")
    axis, (centre, limits) = study.once(curves.judged_axis), fitted
    traces = [
        style.band(axis, limits, "95% interval", style.UNCERTAINTY),
        style.curve(axis, limits.scores, centre, "Smooth curve", style.OBSERVED),
    ]
    return _square(analysis, traces, "Smooth calibration curve").add_annotation(
        text="<br>".join(_vital_figures(analysis)),
        **{"xref": "x domain", "x": 0.03, "yref": "y domain", "y": 0.98, "font": {"size": 12}},
        **{"xanchor": "left", "yanchor": "top", "align": "left", "showarrow": False},
    )


def _vital_figures(analysis: Analysis) -> list[str]:
    """What a paper prints beside its calibration curve."""
    table, fits = analysis.study.judged.table, analysis.evidence[["estimate", "lower", "upper"]]
    estimates = {
        "Slope": fits.T["slope"].tolist(),
        "In-the-large": fits.T["calibration_in_the_large"].tolist(),
        "AUC": [analysis.metrics[name] for name in ("auc", "auc_lower", "auc_upper")],
    }
    return [f"{table.n_rows:,} rows, {table.n_events:,} events"] + [
        f"{name} {estimate:.2f} ({lower:.2f} to {upper:.2f})"
        for name, (estimate, lower, upper) in estimates.items()
        if np.isfinite([estimate, lower, upper]).all()
    ]


def ece_by_bins(analysis: Analysis) -> "Figure":
    sweep = ece_by_bin_count(analysis.study, analysis.settings.binning)
    x = sweep["n_bins"].to_numpy()
    traces = [
        style.line(x, sweep["ece"].to_numpy(), "ECE", style.OBSERVED, mode="lines+markers"),
        style.line(x, sweep["noise_floor"].to_numpy(), "Noise floor", style.REFERENCE, dash="dash"),
    ]
    return style.figure(
        traces,
        "ECE and the number of bins",
        analysis.study.view,
        xaxis={
            "title": {"text": f"Number of {analysis.settings.strategy} bins"},
            "type": "log",
            "tickvals": [2, 5, 10, 20, 50, 100],
        },
        yaxis={"title": {"text": "ECE"}, "rangemode": "tozero"},
    )

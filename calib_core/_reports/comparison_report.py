"""What a comparison's report holds."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from calib_core._analysis.comparison import Rivalry
from calib_core._data.errors import quote, quote_all
from calib_core._reports import display, provenance
from calib_core._reports.document import MOST_ROWS, Document


def overview(rivalry: Rivalry) -> Document:
    report = Document("Comparison report", f"{quote_all(rivalry.models)} · {rivalry.view}")
    section = report.section()
    section.lead(rivalry.answer)
    section.text(*rivalry.notes)
    section.table(display.models(rivalry.table))
    return report


def document(rivalry: Rivalry) -> Document:
    report = overview(rivalry)
    if len(rivalry.models) > 1:
        report.sections[0].charts("reliability", "mcb_dsc")
        caption, table = display.differences(rivalry.differences.head(MOST_ROWS), rivalry.paired)
        section = report.section("Differences")
        section.text(caption)
        section.table(table, len(rivalry.differences))
    if (groups := rivalry.groups) is not None:
        section = report.section("Subgroups")
        section.charts("groups")
        section.table(display.groups(groups.head(MOST_ROWS)), len(groups))
    for name, analysis in rivalry.models.items():
        section = report.section("Input")
        section.facts({"Model": quote(name)} | provenance.record(analysis.study.predictions.input))
    report.section("Settings").facts(provenance.of_settings(rivalry.settings))
    return report


def data(rivalry: Rivalry) -> dict[str, Any]:
    return {
        "kind": "comparison",
        "inputs": [
            {"model": name, **a.study.predictions.input} for name, a in rivalry.models.items()
        ],
        "settings": asdict(rivalry.settings),
        "answer": rivalry.answer,
        "paired": rivalry.paired,
        "notes": rivalry.notes,
        "models": rivalry.table,
        "differences": rivalry.differences,
        "groups": rivalry.groups,
    }


def tables(rivalry: Rivalry) -> dict[str, pd.DataFrame]:
    found = {"models": rivalry.table, "differences": rivalry.differences, "groups": rivalry.groups}
    if len(rivalry.models) == 1:
        found = {"groups": rivalry.groups, "models": rivalry.table}
    facts = {"Answer": rivalry.answer, "Notes": " ".join(rivalry.notes)} | provenance.of_settings(
        rivalry.settings
    )
    return {n: t for n, t in found.items() if t is not None} | {"about": provenance.as_table(facts)}

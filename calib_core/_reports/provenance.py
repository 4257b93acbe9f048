"""How a file was read and analysed, in words."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from calib_core._analysis.settings import Settings
from calib_core._analysis.study import Study
from calib_core._analysis.wording import percent
from calib_core._data.errors import counted, quote, quote_all
from calib_core._data.version import __version__

ROLE_NAMES = {
    "label": "Label",
    "score": "Score",
    "class_scores": "Class scores",
    "calibrated": "Calibrated",
    "predicted": "Predicted class",
    "count": "Count",
    "events": "Event count",
    "weight": "Weight",
    "group": "Group",
}


def reading(source: Mapping[str, Any]) -> dict[str, str]:
    def marked(key: str, text: str) -> str:
        return f"{text} (guessed)" if key in source["guessed"] else text

    facts = {
        name: marked(
            role, quote_all(source[role]) if role == "class_scores" else quote(source[role])
        )
        for role, name in ROLE_NAMES.items()
        if source[role]
    }
    return facts | {
        "Scale": marked("scale", source["scale"]),
        "View": marked("positive", source["view"]),
    }


def rows_sentence(source: Mapping[str, Any]) -> str:
    left = [
        f"{source[key]:,} {why}"
        for key, why in (("rows_missing", "with a missing value"), ("rows_invalid", "invalid"))
        if source[key]
    ]
    used = counted(source["rows_used"], "weighted row" if source["weighted"] else "row")
    return f"{used} used; {'left out: ' + ' and '.join(left) if left else 'none left out'}"


def one_line(source: Mapping[str, Any]) -> str:
    name = f"{quote(source['file'])} · " if source["file"] else ""
    return f"{name}{source['view']} · {rows_sentence(source)}"


def record(source: Mapping[str, Any]) -> dict[str, str]:
    about = {
        "File": source["file"] and quote(source["file"]),
        "Sheet": source["sheet"] and quote(source["sheet"]),
        "SHA-256": source["sha256"],
        "Rows": rows_sentence(source),
    }
    notes = {"Notes": " ".join(source["notes"])}
    return {name: text for name, text in (about | reading(source) | notes).items() if text}


def of_settings(settings: Settings) -> dict[str, str]:
    return {
        "Bins": f"{settings.n_bins} {settings.strategy}, closed on the {settings.closed}",
        "Tolerance": f"{settings.tolerance:g}",
        **({"Cutoff": percent(settings.threshold)} if settings.threshold else {}),
        "Resampling": f"{settings.resamples:,} draws, seed {settings.seed}",
        "Version": f"Calib {__version__}",
    }


def of_study(study: Study, settings: Settings) -> dict[str, str]:
    return record(study.predictions.input) | of_settings(settings)


def as_table(facts: Mapping[str, str]) -> pd.DataFrame:
    return pd.DataFrame({"item": list(facts), "value": list(facts.values())})


def reading_sentence(source: Mapping[str, Any]) -> str:
    return "; ".join(f"{name}: {text}" for name, text in reading(source).items())

"""A fitted map together with what it must be given: the content of a saved calibrator."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from calib_core._data.errors import InputError, quote
from calib_core._data.predictions import SCALES, one_score, to_probabilities
from calib_core._data.stored import check_version, stamp
from calib_core._data.types import Floats
from calib_core._stats.recalibrators import COEFFICIENTS, METHODS, Map

_FORMAT = "calib-calibrator"
_TABLE_ROWS = 201


@dataclass(frozen=True, eq=False)
class Recipe:
    map: Map
    columns: tuple[str, ...]  # one score column, or one for each class
    scale: str  # of those columns
    classes: tuple[str, ...]
    positive: int | None  # with a column for each class: the one calibrated, or None for all
    fitted_range: tuple[float, float]
    fitted_on: dict[str, Any]

    @property
    def multiclass(self) -> bool:
        return len(self.columns) > 1 and self.positive is None

    def inputs(self, scores: Floats) -> Floats:
        """What the map takes, from validated scores as the file has them."""
        if scores.ndim == 1 or self.multiclass:
            return scores
        return one_score(to_probabilities(scores, self.scale), self.positive)

    def out_of_range(self, scores: Floats) -> int:
        x = self.inputs(scores)
        if self.multiclass:
            x = one_score(to_probabilities(x, self.scale), None)
        return int(((x < self.fitted_range[0]) | (x > self.fitted_range[1])).sum())

    def step_table(self) -> pd.DataFrame:
        """Knots to interpolate between. A smooth map is tabulated over the fitted range."""
        if self.multiclass:
            raise InputError("A temperature for all classes has no step table. Use JSON or SQL.")
        x = self.map.knots[0] if self.map.knots else self._smooth_knots()
        return pd.DataFrame({"score": x, "calibrated": self.map(x)})

    def _smooth_knots(self) -> Floats:
        low, high = self.fitted_range
        x = np.linspace(low, high, _TABLE_ROWS)
        if self.map.scale == "probability":
            # Rare events lie between the first two even knots, where the map bends most.
            ends = special.logit(np.clip(self.fitted_range, 1e-15, 1 - 1e-15))
            x = np.append(x, special.expit(np.linspace(ends[0], ends[1], _TABLE_ROWS))[1:-1])
        return np.unique(x.clip(low, high))

    def to_dict(self) -> dict[str, Any]:
        fitted = self.map
        parameters: dict[str, Any]
        if fitted.knots:
            parameters = {"scores": fitted.knots[0].tolist(), "values": fitted.knots[1].tolist()}
        else:
            names = COEFFICIENTS[fitted.method]
            parameters = dict(zip(names, fitted.coefficients, strict=True)) | {
                "floor": fitted.floor
            }
        source = {
            "columns": list(self.columns),
            "scale": self.scale,
            "classes": list(self.classes),
            "positive": self.positive,
        }
        return stamp(_FORMAT) | {
            "method": fitted.method,
            "input": source,
            "parameters": parameters,
            "fitted_range": list(self.fitted_range),
            "fitted_on": self.fitted_on,
        }

    @classmethod
    def from_json(cls, text: bytes) -> "Recipe":
        document = check_version(text, _FORMAT, "calibrator")
        try:
            return _parse(document)
        except KeyError as error:
            raise InputError(
                f"The calibrator is damaged: it lacks {quote(error.args[0])}. Fit it again."
            ) from error
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"The calibrator is damaged: {quote(error)}. Fit it again.") from error


def map_scale(scale: str, n_columns: int, positive: int | None) -> str:
    """The scale that the map itself sees."""
    return (
        "probability" if scale == "percent" or (n_columns > 1 and positive is not None) else scale
    )


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def _numbers(values: Any) -> list[float]:
    _require(
        all(type(v) in (int, float) and math.isfinite(v) for v in values),
        "a parameter is not a finite number",
    )
    return [float(value) for value in values]


def _parse(document: dict[str, Any]) -> Recipe:
    method, source, parameters = document["method"], document["input"], document["parameters"]
    columns, scale, classes, positive = (
        source[key] for key in ("columns", "scale", "classes", "positive")
    )
    _require(method in METHODS, "its method is unknown")
    _require(scale in SCALES, "its scale is unknown")
    _require(
        type(columns) is list and columns and all(type(c) is str for c in columns + classes),
        "its columns are not names",
    )
    _require(
        len(classes) == (len(columns) if len(columns) > 1 else 0),
        "its classes do not match its columns",
    )
    _require(
        positive is None or (type(positive) is int and 0 <= positive < len(classes)),
        "its class is unknown",
    )
    _require(
        scale != "raw" or method not in ("none", "temperature", "beta"),
        "its method needs probabilities",
    )
    seen = map_scale(scale, len(columns), positive)
    if method in COEFFICIENTS:
        *coefficients, floor = _numbers(
            [parameters[name] for name in (*COEFFICIENTS[method], "floor")]
        )
        needs_floor = seen == "probability" and method != "none"
        _require(0 < floor < 0.5 if needs_floor else floor == 0, "its floor is out of range")
        _require(method != "temperature" or coefficients[0] > 0, "its temperature is not positive")
        _require(method != "beta" or min(coefficients[1:]) >= 0, "its shape is negative")
        fitted = Map(method, seen, tuple(coefficients), floor)
    else:
        x, y = (np.array(_numbers(parameters[name])) for name in ("scores", "values"))
        _require(len(x) == len(y) > 0, "its scores and values differ in number")
        _require((np.diff(x) > 0).all() and (np.diff(y) >= 0).all(), "its steps are out of order")
        _require(y[0] >= 0 and y[-1] <= 1, "its values leave [0, 1]")
        fitted = Map(method, seen, knots=(x, y))
    low, high = _numbers(document["fitted_range"])
    _require(low <= high, "its range is out of order")
    recipe = Recipe(
        fitted,
        tuple(columns),
        scale,
        tuple(classes),
        positive,
        (low, high),
        dict(document["fitted_on"]),
    )
    _require(
        not recipe.multiclass or method in ("none", "temperature"), "its method takes one score"
    )
    return recipe

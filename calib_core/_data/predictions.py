"""Validated predictions. Code that holds one of these trusts it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import special

from calib_core._data.errors import NothingToRead, quote
from calib_core._data.table import Outcomes
from calib_core._data.types import Floats, Ints, lazy

SCALES = ("probability", "percent", "logit", "raw")
TOP_LABEL = "top-label"


@dataclass(frozen=True, eq=False)
class Categories:
    names: tuple[str, ...]
    codes: Ints  # for each row, an index into names

    @lazy
    def sizes(self) -> list[int]:
        if len(self.names) == 2:  # the usual label column, for which this is much quicker
            second = int(np.count_nonzero(self.codes))
            return [len(self.codes) - second, second]
        return [int(n) for n in np.bincount(self.codes, minlength=len(self.names))]


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows in use. Percentages are already fractions; logits are still logits."""

    scores: Floats  # one column, or one for each class
    scale: str
    outcomes: Outcomes
    labelled: bool = True
    calibrated: Floats | None = None
    classes: Categories | None = None  # the true class, when scores has a column for each
    positive: int | None = None  # the class set against the rest; None is the top-label view
    groups: Categories | None = None
    positions: Ints | None = None  # each row's place in the file; None if that is 0, 1, 2, ...

    @property
    def probabilities(self) -> Floats:
        return to_probabilities(self.scores, self.scale)

    @property
    def view_scores(self) -> Floats:
        """The model's one score for each row, in the chosen view."""
        return one_score(self.probabilities, self.positive)

    @property
    def judged_scores(self) -> Floats:
        return self.view_scores if self.calibrated is None else self.calibrated

    def take(self, which: Ints) -> "Rows":
        return replace(
            self,
            scores=self.scores[which],
            outcomes=self.outcomes.take(which),
            calibrated=None if self.calibrated is None else self.calibrated[which],
            classes=self.classes and Categories(self.classes.names, self.classes.codes[which]),
            groups=self.groups and Categories(self.groups.names, self.groups.codes[which]),
            positions=which if self.positions is None else self.positions[which],
        )


@dataclass(frozen=True, eq=False, repr=False)
class Predictions:
    """A prediction file after reading. Pass it to `audit` or `compare`.

    Attributes:
        columns: Every column name in the file.
        input: How the file was read, as in a JSON report's `input`.
    """

    _rows: Rows
    input: Mapping[str, Any]
    columns: tuple[str, ...] = ()
    _path: Path | None = None  # so that no export overwrites the input
    _origin: str | None = None  # equal for predictions read from the same rows

    def __repr__(self) -> str:
        return f"<Predictions: {self.input['rows_used']:,} rows, {self.input['view']}>"


def to_probabilities(scores: Floats, scale: str) -> Floats:
    """Logits become probabilities; other scales pass through."""
    if scale != "logit":
        return scores
    return special.expit(scores) if scores.ndim == 1 else special.softmax(scores, axis=1)


def one_score(probabilities: Floats, positive: int | None) -> Floats:
    if probabilities.ndim == 1:
        return probabilities
    if positive is None:
        return np.asarray(probabilities.max(axis=1))
    return np.ascontiguousarray(probabilities[:, positive])


def one_logit(logits: Floats, positive: int | None) -> Floats:
    """The log-odds of the score that `one_score` gives."""
    if logits.ndim == 1:
        return logits
    chosen = np.arange(len(logits)), logits.argmax(axis=1) if positive is None else positive
    others = logits.copy()
    others[chosen] = -np.inf
    return np.asarray(logits[chosen] - special.logsumexp(others, axis=1))


def class_outcomes(scores: Floats, classes: Categories, positive: int | None) -> Any:
    """Whether the top class was right or, given a class, whether it was the true one."""
    return classes.codes == (scores.argmax(axis=1) if positive is None else positive)


def describe_input(rows: Rows, **known: Any) -> dict[str, Any]:
    """The `input` section of a report, with a default for whatever the caller does not know."""
    if not len(rows.scores):
        raise NothingToRead("No rows are left to analyse. Check the label and score columns.")
    notes = list(known.pop("notes", ()))
    if rows.scale == "logit" and np.isin(rows.view_scores, (0.0, 1.0)).any():
        notes.append("Some logits are so extreme that their probability rounds to 0 or 1.")
    positive = known.get("positive")
    if known.get("predicted") or (rows.classes and rows.positive is None):
        view = TOP_LABEL
    elif rows.classes and len(rows.classes.names) > 2:
        view = f"class {quote(positive)} against the rest"
    else:
        view = "positive class" + (f" {quote(positive)}" if positive is not None else "")
    defaults: dict[str, Any] = {
        **dict.fromkeys(("file", "sha256", "sheet", "label", "score", "calibrated", "predicted")),
        **dict.fromkeys(("count", "events", "weight", "group", "positive", "grid")),
        "class_scores": [],
        "classes": list(rows.classes.names) if rows.classes else [],
        "scale": rows.scale,
        "view": view if rows.labelled else "no labels",
        "weighted": rows.outcomes.weights is not None,
        "guessed": [],
        "unused": {},
        "rows_read": len(rows.scores),
        "rows_used": rows.outcomes.n_cases,
        "rows_missing": 0,
        "rows_invalid": 0,
        "notes": notes,
    }
    return defaults | known

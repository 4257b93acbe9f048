"""A fitted calibrator: saved as JSON, a step table or SQL, and applied to new scores."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from calib_core._analysis.calibrator import Recipe
from calib_core._api.result import format_of
from calib_core._data import arrays
from calib_core._data.errors import InputError, counted, quote_all, require_choice
from calib_core._data.faults import Faults
from calib_core._data.source import Source, open_source, read_bytes
from calib_core._data.stored import check_output, write_atomically
from calib_core._data.types import Floats
from calib_core._reports import rewritten, serialise, sql

CALIBRATOR_FORMATS = ("json", "csv", "sql")


@dataclass(frozen=True)
class Applied:
    data: bytes
    facts: dict[str, Any]


class Calibrator:
    """Get one from `Audit.recalibrate(...).calibrator` or `Calibrator.load`.

    Beyond the range it was fitted on, an isotonic calibrator gives its end values and the others
    follow their formula.
    """

    def __init__(self, _recipe: Recipe, _source: Path | None = None) -> None:
        self._recipe, self._source = _recipe, _source

    @classmethod
    def load(cls, source: str | os.PathLike[str] | bytes) -> "Calibrator":
        """Open a JSON calibrator saved by this or any earlier release."""
        if isinstance(source, bytes):
            return cls(Recipe.from_json(source))
        return cls(Recipe.from_json(read_bytes(Path(source))), Path(source))

    @property
    def method(self) -> str:
        return self._recipe.map.method

    def __repr__(self) -> str:
        return f"<Calibrator: {self.method} of {quote_all(self._recipe.columns)}>"

    def predict(self, scores: ArrayLike) -> Floats:
        """Calibrated probabilities, for scores on the scale and in the shape it was fitted on."""
        recipe = self._recipe
        values = arrays.numbers(scores, "scores", matrix=True)
        if (values.shape[1] if values.ndim == 2 else 1) != len(recipe.columns):
            raise InputError(f"scores must have {counted(len(recipe.columns), 'column')}.")
        return recipe.map(recipe.inputs(arrays.on_scale(values, recipe.scale))).copy()

    def to_dict(self) -> dict[str, Any]:
        return self._recipe.to_dict()

    def to_bytes(self, format: str) -> bytes:
        """As "json" (which `load` opens), a "csv" step table, or a "sql" expression."""
        require_choice("format", format, CALIBRATOR_FORMATS)
        if format == "json":
            return serialise.to_json(self.to_dict())
        if format == "csv":
            return serialise.to_csv(self._recipe.step_table())
        return (sql.expression(self._recipe) + "\n").encode()

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write the format of the path's suffix: whole or not at all."""
        path = Path(path)
        write_atomically(path, self.to_bytes(format_of(path, CALIBRATOR_FORMATS)), [self._source])

    def apply(
        self,
        source: Source,
        output: str | os.PathLike[str],
        *,
        score: str | Sequence[str] | None = None,
        scale: str | None = None,
        sheet: str | None = None,
        drop_invalid: bool = False,
    ) -> dict[str, Any]:
        """Copy a file to `output` with a `calibrated` column added. It needs no labels.

        Args:
            score: The score column, or one for each class, if named otherwise than at the fit.
            scale: "probability" or "percent", if the fit saw the other.
            drop_invalid: Leave an invalid score's result blank rather than raise. No row is lost.

        Returns:
            `rows`, `rows_missing`, `rows_invalid`, `rows_out_of_range` and the new `columns`.
        """
        path = Path(output)
        kind = format_of(path, rewritten.FORMATS)
        check_output(
            path, [self._source, Path(source) if isinstance(source, str | os.PathLike) else None]
        )
        applied = apply_to_file(
            self, source, kind, score=score, scale=scale, sheet=sheet, drop_invalid=drop_invalid
        )
        write_atomically(path, applied.data)
        return applied.facts


def apply_to_file(
    calibrator: Calibrator,
    source: Source,
    kind: str,
    *,
    score: str | Sequence[str] | None = None,
    scale: str | None = None,
    sheet: str | None = None,
    drop_invalid: bool = False,
) -> Applied:
    recipe = calibrator._recipe
    if scale not in (None, recipe.scale):
        if {scale, recipe.scale} != {"probability", "percent"}:
            raise InputError(
                f"The calibrator was fitted on the {recipe.scale} scale and needs scores on it."
            )
        recipe = replace(recipe, scale=str(scale))
    names = [score] if isinstance(score, str) else list(score or recipe.columns)
    if len(names) != len(recipe.columns):
        raise InputError(
            f"The calibrator takes {counted(len(recipe.columns), 'score column')}, like "
            f"{quote_all(recipe.columns)}."
        )
    table = open_source(source, sheet, verbatim=True).sheet
    faults = Faults(table)
    faults.settle(drop_invalid=False, droppable=False)  # stray cells could not be copied
    scores = faults.scores([table.find(name, "score").name for name in names], recipe.scale)
    faults.settle(drop_invalid)
    usable, blank = ~(faults.missing | faults.invalid), table.blank_among(faults.missing)
    if not usable.any():
        raise InputError(f"Column {quote_all(names)} has no scores in it.", option="score")
    column = table.columns[table.find(names[0], "score").name]
    if (
        scale is None
        and recipe.scale == "percent"
        and column.numbers.percent is None
        and scores[usable].max() <= 0.01
    ):
        problem = (
            "The calibrator was fitted on percentages, but no score here is over 1. Which are "
            "these?"
        )
        raise InputError(problem, option="scale", candidates=("probability", "percent"))
    values = np.full(
        (table.n_rows, *scores.shape[1:]) if recipe.multiclass else table.n_rows, np.nan
    )
    values[usable] = recipe.map(recipe.inputs(scores[usable]))
    new = {"": values}
    if recipe.multiclass:
        new = {"": values.max(axis=1)} | {
            f"_{name}": values[:, i] for i, name in enumerate(recipe.classes)
        }
    stems = (f"calibrated_{n}" if n > 1 else "calibrated" for n in count(1))
    stem = next(s for s in stems if all(s + end not in table.columns for end in new))
    added = {stem + end: column for end, column in new.items()}
    facts = {
        "rows": int((~blank).sum()),
        "rows_missing": int((faults.missing & ~faults.invalid & ~blank).sum()),
        "rows_invalid": int(faults.invalid.sum()),
        "rows_out_of_range": recipe.out_of_range(scores[usable]),
        "columns": list(added),
    }
    return Applied(rewritten.rewritten(table, ~blank, added, kind), facts)

"""Reduces one large file to a ScoreTable in bounded memory, and merges such reductions."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial, reduce
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv as arrow_csv

from calib_core._data import grid, summary, vocabulary
from calib_core._data.delimited import SAMPLE_BYTES, find_layout
from calib_core._data.errors import InputError, NothingToRead, quote, quote_all
from calib_core._data.predictions import Rows, describe_input
from calib_core._data.reader import read_rows
from calib_core._data.roles import Request, Roles, assign_roles
from calib_core._data.sheet import Sheet, numbered_row
from calib_core._data.source import PARQUET_MAGIC, open_source
from calib_core._data.table import ScoreTable

_BATCH_CELLS = 2_000_000
_WHOLE_FILE_BYTES = 2**23
_COUNTS = ("rows_read", "rows_missing", "rows_invalid")


@dataclass(frozen=True)
class Plan:
    """How the first partition was read, which every other must follow."""

    roles: Roles | None  # None for partitions that are summary tables already
    request: Request
    facts: dict[str, Any]
    spelling: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Partial:
    table: ScoreTable | None = None
    on_grid: bool = False
    counts: tuple[int, ...] = (0, 0, 0)
    classes: frozenset[str] = frozenset()

    def gridded(self) -> "Partial":
        if self.on_grid or self.table is None:
            return self
        return replace(
            self, table=self.table.rescored(grid.snapped(self.table.scores)), on_grid=True
        )


def merge(plan: Plan, *parts: Partial) -> Partial:
    if any(part.on_grid for part in parts):
        parts = tuple(part.gridded() for part in parts)
    tables = [part.table for part in parts if part.table is not None]
    if len({table.weights is None for table in tables}) > 1:
        raise InputError("Some partitions are weighted and others are not.")
    merged = Partial(
        reduce(ScoreTable.__add__, tables) if tables else None,
        any(part.on_grid for part in parts),
        tuple(map(sum, zip(*(part.counts for part in parts), strict=True))),
        frozenset().union(*(part.classes for part in parts)),
    )
    if len(merged.classes) > max(len(plan.facts["classes"]), 2):
        raise InputError(
            f"The labels differ between partitions: {quote_all(sorted(merged.classes))}."
        )
    if merged.table is None or len(merged.table) <= grid.MAX_EXACT_SCORES:
        return merged
    if plan.facts["scale"] == "raw":
        raise InputError(
            f"Raw scores have no grid, and these take over {grid.MAX_EXACT_SCORES:,} values. Round "
            "them first."
        )
    return merged.gridded()


def _sizes_rows(name: str) -> bool:
    return vocabulary.is_named(name, vocabulary.WEIGHT_NAMES | vocabulary.SURE_COUNT_NAMES)


def _spelling(
    sheet: Sheet, roles: Roles | None, rows: Rows, known: dict[str, Any]
) -> dict[str, Any]:
    """What must not change between partitions, or their numbers would not mean the same."""
    if roles is None:
        return {"scale": rows.scale, "view": known.get("view")}
    scores = sheet.columns[roles.score_columns[0]]
    return {
        "weight and count columns": sorted(filter(_sizes_rows, sheet.columns)),
        "percent signs": roles.scale == "percent" and scores.numbers.percent is not None,
    }


def _parquet_sheets(path: Path, columns: list[str] | None) -> Iterator[Sheet]:
    with pq.ParquetFile(path, pre_buffer=False, buffer_size=2**20) as file:
        names, done = file.schema_arrow.names, 0
        wanted = names
        if columns and set(columns) <= set(names):
            wanted = [name for name in names if name in columns or _sizes_rows(name)]
        for batch in file.iter_batches(
            max(_BATCH_CELLS // len(wanted), 1), columns=wanted, use_threads=False
        ):
            table = pa.table(batch)
            yield Sheet(
                table.column_names,
                table.columns,
                partial(numbered_row, first=done + 1),
                metadata=file.schema_arrow.metadata or {},
            )
            done += len(batch)


def _text_sheets(path: Path) -> Iterator[Sheet]:
    with pa.input_stream(path) as stream:  # expands .gz as it goes
        layout = find_layout(stream.read(SAMPLE_BYTES + 1).removeprefix(b"\xef\xbb\xbf"))
    options = layout.arrow_options(typed=False, block_bytes=2**24, skip_lines=layout.skipped_lines)
    done = 0
    with pa.input_stream(path) as stream, arrow_csv.open_csv(stream, **options) as batches:
        for batch in batches:
            yield layout.sheet(pa.table(batch), done)
            done += len(batch)


def _sheets(path: Path, columns: list[str] | None) -> Iterator[Sheet]:
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == PARQUET_MAGIC:
        yield from _parquet_sheets(path, columns)
    elif path.suffix == ".parquet":
        raise InputError("It is not a Parquet file.")
    elif path.stat().st_size <= _WHOLE_FILE_BYTES:
        with suppress(NothingToRead):
            yield open_source(path).sheet.without_totals()
    else:
        yield from _text_sheets(path)


def _named(path: Path, error: Exception) -> InputError:
    name = f"Partition {quote(Path(path.parent.name, path.name))}"
    if isinstance(error, InputError):
        return InputError(
            f"{name}: {error.problem}",
            option=error.option,
            candidates=error.candidates,
            invalid_rows=error.invalid_rows,
        )
    return InputError(f"{name} cannot be read: {quote(error)}. Repair or remove it.")


def _read(sheet: Sheet, roles: Roles | None, request: Request) -> tuple[Rows, dict[str, Any]]:
    return read_rows(sheet, roles, request) if roles else summary.read_summary(sheet, request)


def make_plan(paths: list[Path], request: Request) -> Plan:
    for path in paths:
        try:
            for sheet in _sheets(path, None):
                roles = None if summary.is_summary(sheet) else assign_roles(sheet, request)
                with suppress(NothingToRead):
                    rows, known = _read(sheet, roles, request)
                    facts = describe_input(rows, **known)
                    followed = replace(request, positive=facts["positive"] if roles else None)
                    return Plan(roles, followed, facts, _spelling(sheet, roles, rows, known))
        except (InputError, pa.ArrowException, OSError) as error:
            raise _named(path, error) from error
    raise InputError("Every partition is empty.")


def reduce_file(plan: Plan, path: Path) -> Partial:
    roles, total = plan.roles, Partial()
    columns = [*roles.columns.values(), *roles.class_scores] if roles else None
    try:
        for i, sheet in enumerate(_sheets(path, columns)):
            if absent := [name for name in columns or () if name not in sheet.columns]:
                raise InputError(f"It has no column {quote_all(absent)}.")
            if roles is None and not summary.is_summary(sheet):
                raise InputError("It is not a summary table, as the first partition is.")
            try:
                rows, known = _read(sheet, roles, plan.request)
            except NothingToRead:
                total = merge(plan, total, Partial(counts=(sheet.n_rows, sheet.n_rows, 0)))
                continue
            for what, found in _spelling(sheet, roles, rows, known).items():
                if found != plan.spelling[what]:
                    raise InputError(f"It differs from the first partition in its {what}.")
            table = (
                ScoreTable.from_rows(rows.view_scores, rows.outcomes) if len(rows.scores) else None
            )
            # A summary table's counts are the whole file's, so they are taken once.
            counts = tuple(known.get(key, 0) if roles or not i else 0 for key in _COUNTS)
            classes = frozenset(name.casefold() for name in known.get("classes", ()))
            total = merge(plan, total, Partial(table, bool(known.get("grid")), counts, classes))
    except (InputError, pa.ArrowException, OSError) as error:
        raise _named(path, error) from None
    return total


def as_summary(plan: Plan, total: Partial, n_files: int) -> tuple[bytes, dict[str, Any]]:
    assert total.table is not None  # the plan was made from usable rows
    notes = [f"A summary of {n_files:,} {'file' if n_files == 1 else 'files'}."]
    facts = (
        plan.facts
        | dict(zip(_COUNTS, total.counts, strict=True))
        | {
            "rows_used": total.table.n_rows,
            "grid": grid.GRID if total.on_grid else None,
            "notes": [*notes, grid.GRID_NOTE if total.on_grid else "The scores are exact."],
        }
    )
    scale = "raw" if plan.facts["scale"] == "raw" else "probability"
    return summary.summary_bytes(total.table, scale, facts), facts

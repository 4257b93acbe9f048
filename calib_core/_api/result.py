"""What audits, recalibrations and comparisons have in common: they export the same way."""

import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from calib_core._data.errors import InputError, quote, quote_all, require_choice
from calib_core._data.source import read_bytes
from calib_core._data.stored import check_output, check_version, stamp, write_atomically
from calib_core._reports import serialise
from calib_core._reports.document import Document
from calib_core._reports.terminal import as_text

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

REPORT_FORMATS = ("html", "json", "xlsx", "csv")
_FORMAT = "calib-report"


def format_of(path: Path, formats: tuple[str, ...]) -> str:
    for kind in formats:
        if path.name.lower().endswith(f".{kind}"):
            return kind
    endings = quote_all(f".{kind}" for kind in formats)
    raise InputError(
        f"Cannot tell what to write as {quote(path.name)}. End the name with one of {endings}."
    )


class Result(ABC):
    @abstractmethod
    def figure(self, name: str = "reliability") -> "Figure": ...

    @abstractmethod
    def _overview(self) -> Document: ...

    @abstractmethod
    def _document(self, *, brief: bool) -> Document: ...

    @abstractmethod
    def _data(self) -> dict[str, Any]: ...

    @abstractmethod
    def _tables(self) -> dict[str, pd.DataFrame]: ...

    @abstractmethod
    def _inputs(self) -> list[Path | None]: ...

    def to_dict(self) -> dict[str, Any]:
        """Everything, ready for strict JSON: what is undefined or infinite is None."""
        return stamp(_FORMAT) | dict(serialise.plain_data(self._data()))

    def summary(self) -> str:
        """The report as plain text."""
        return as_text(self._document(brief=True))

    def to_bytes(self, format: str, *, table: str | None = None) -> bytes:
        """The report as "html", "json" or "xlsx", or one of its tables as "csv"."""
        require_choice("format", format, REPORT_FORMATS)
        if format == "html":
            return self._document(brief=False).html(self.figure).encode()
        if format == "json":
            return serialise.to_json(self.to_dict())
        tables = self._tables()
        if format == "xlsx":
            return serialise.to_xlsx(tables)
        table = table or next(iter(tables))
        require_choice("table", table, tables)
        return serialise.to_csv(tables[table])

    def export(self, path: str | os.PathLike[str], *, table: str | None = None) -> None:
        """Write the report in the format of the path's suffix: whole or not at all.

        A CSV holds `table`, else the table that its name ends in (`q3-bins.csv`), else the first.
        """
        path = Path(path)
        kind = format_of(path, REPORT_FORMATS)
        check_output(path, self._inputs())
        if kind == "csv" and table is None:
            table = next(
                (name for name in self._tables() if path.stem.lower().endswith(name)), None
            )
        write_atomically(path, self.to_bytes(kind, table=table))

    def __repr__(self) -> str:
        return as_text(self._overview())

    def _repr_html_(self) -> str:
        return self._overview().fragment()


def read_report(source: str | os.PathLike[str] | bytes) -> dict[str, Any]:
    """Open a JSON report saved by this or any earlier release, in today's layout."""
    text = source if isinstance(source, bytes) else read_bytes(Path(source))
    return check_version(text, _FORMAT, "report")

"""A user's own file written out again with new columns, every original cell kept."""

import gzip
import io
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from calib_core._data.cells import as_text
from calib_core._data.sheet import Sheet
from calib_core._data.types import Bools, Floats
from calib_core._reports.serialise import plain_data, to_csv, to_json_lines, to_xlsx

FORMATS = ("csv", "tsv", "csv.gz", "parquet", "xlsx", "jsonl")
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?(e[+-]?\d\d?)?")


def rewritten(sheet: Sheet, keep: Bools, added: Mapping[str, Floats], kind: str) -> bytes:
    cells = [
        *sheet.cells,
        *(pa.chunked_array([pa.array(v, from_pandas=True)]) for v in added.values()),
    ]
    if not keep.all():
        cells = [column.filter(pa.array(keep)) for column in cells]
    unique = [*sheet.columns, *added]
    if kind == "parquet":
        buffer = io.BytesIO()
        pq.write_table(pa.table(cells, names=unique), buffer)
        return buffer.getvalue()
    if kind == "jsonl":
        return to_json_lines(plain_data(pa.table(cells, names=unique).to_pylist()))
    header = [*sheet.header, *added] if any(sheet.header) else unique
    if kind == "xlsx":
        frame = pd.DataFrame(
            {
                i: pd.Series(map(_spreadsheet_value, as_text(c).to_pylist()), dtype=object)
                for i, c in enumerate(cells)
            }
        )
        return to_xlsx({"calibrated": frame.set_axis(header, axis=1)})
    frame = pd.DataFrame({i: as_text(column).to_pandas() for i, column in enumerate(cells)})
    if sheet.decimal == ",":
        for i in range(len(sheet.cells), len(cells)):
            frame[i] = frame[i].str.replace(".", ",")
    delimiter = "\t" if kind == "tsv" else "," if sheet.delimiter == " " else sheet.delimiter
    text = to_csv(frame.set_axis(header, axis=1), delimiter)
    return gzip.compress(text, 6) if kind == "csv.gz" else text


def _spreadsheet_value(cell: str) -> Any:
    """Numbers as numbers, but an identifier such as 007 or a 16-digit one stays text."""
    return float(cell) if _PLAIN_NUMBER.fullmatch(cell) else cell or None

"""A report's outline as plain text."""

import textwrap
from collections.abc import Iterator
from typing import Any

import pandas as pd

from calib_core._reports.document import Document

_WIDTH = 100


def as_text(document: Document) -> str:
    lines = [f"{document.title}: {document.subtitle}"]
    for section in document.sections:
        if section.title:
            lines += ["", section.title, "-" * len(section.title)]
        blocks = [
            list(_block(kind, content)) for kind, content in section.blocks if kind != "charts"
        ]
        for i, block in enumerate(blocks):
            lines += [""] * (i > 0 or not section.title) + block
    return "\n".join(lines)


def _wrapped(text: str, indent: int = 0) -> list[str]:
    return textwrap.wrap(
        text, _WIDTH, subsequent_indent=" " * indent, break_on_hyphens=False, break_long_words=False
    )


def _block(kind: str, content: Any) -> Iterator[str]:
    if kind == "table":
        yield from _table(content)
    elif kind == "tiles":
        yield from (f"{tile.label:<26}{tile.value:<10} {tile.detail}".rstrip() for tile in content)
    elif kind == "facts":
        for name, text in content.items():
            yield from _wrapped(f"{name:<16} {text}", 17)
    elif kind == "findings":
        yield from (f"{f.severity} [{f.code}] {f.message}" for f in content)  # whole, for grep
    else:
        yield from _wrapped(content)


def _table(table: pd.DataFrame) -> Iterator[str]:
    # Names from a file could hold a terminal's control codes.
    rows = [
        ["".join(c if c.isprintable() else " " for c in cell) for cell in row]
        for row in [table.columns.tolist(), *table.to_numpy().tolist()]
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()

"""A report's outline, and the self-contained HTML file that it becomes."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from typing import TYPE_CHECKING, Any

import pandas as pd

from calib_core._analysis.findings import Finding
from calib_core._figures.style import CHART_CONFIG
from calib_core._reports.display import Tile
from calib_core._reports.terms import HELP, HIGHLIGHTS

if TYPE_CHECKING:
    from jinja2 import Environment
    from plotly.graph_objects import Figure

MOST_ROWS = 200


@dataclass
class Section:
    title: str = ""
    blocks: list[tuple[str, Any]] = field(default_factory=list)

    def lead(self, sentence: str) -> None:
        self.blocks.append(("lead", sentence))

    def text(self, *sentences: str) -> None:
        self.blocks += [("text", sentence) for sentence in sentences]

    def tiles(self, tiles: Sequence[Tile]) -> None:
        self.blocks.append(("tiles", tiles))

    def findings(self, findings: Sequence[Finding]) -> None:
        self.blocks.append(("findings", findings))

    def facts(self, facts: Mapping[str, str]) -> None:
        self.blocks.append(("facts", facts))

    def charts(self, *names: str) -> None:
        self.blocks.append(("charts", names))

    def table(self, table: pd.DataFrame, total: int = 0) -> None:
        """`total` is the number of rows before any were cut."""
        if len(table):
            self.blocks.append(("table", table))
        if total > len(table):
            self.text(
                f"Shown: {len(table):,} of {total:,}, flagged ones first. The CSV, xlsx and JSON "
                "exports hold them all."
            )


@dataclass
class Document:
    title: str
    subtitle: str
    sections: list[Section] = field(default_factory=list)

    def section(self, title: str = "") -> Section:
        self.sections.append(Section(title))
        return self.sections[-1]

    def html(self, draw: Callable[[str], "Figure"]) -> str:
        from plotly.offline import get_plotlyjs

        template = _environment().get_template("report.html.jinja")
        return template.render(
            document=self,
            today=date.today(),
            draw=lambda name: json.loads(draw(name).to_json()),
            plotly=get_plotlyjs(),
            config=CHART_CONFIG,
        )

    def fragment(self) -> str:
        """Without scripts or styles, for a notebook cell."""
        return _environment().get_template("notebook.html.jinja").render(document=self)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined
    from markupsafe import Markup, escape

    def quoted(text: str) -> Markup:
        return Markup(re.sub(r"`([^`]*)`", r"<code>\1</code>", str(escape(text))))

    environment = Environment(
        loader=PackageLoader("calib_core._reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["quoted"] = quoted
    environment.globals |= {"help": HELP, "highlights": HIGHLIGHTS}
    return environment

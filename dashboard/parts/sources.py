"""The file on show, and its audit. Both live in this browser session alone."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, cast

import streamlit as st

import calib_core
from calib_core import Audit, InputError

T = TypeVar("T")

ASSETS = Path(__file__).resolve().parents[2] / "assets"
DEFAULTS: dict[str, Any] = {"n_bins": 10, "strategy": "uniform", "closed": "left", "tolerance": 0.4}


@dataclass(frozen=True)
class Example:
    file: str
    about: str
    choices: dict[str, Any] = field(default_factory=dict)


EXAMPLES = {
    "Doctor visits": Example(
        "doctor_visits.csv",
        "a Poisson model's held-out chance of three or more doctor visits a year (RAND Health "
        "Insurance Experiment)",
    ),
    "Credit (simulated)": Example(
        "simulated_credit.csv",
        "a simulated loan portfolio with a production calibrator; one in ten good loans is kept",
        {"group": "segment"},
    ),
    "Election, two models": Example(
        "election.csv",
        "held-out predictions of a vote for Dole (American National Election Studies, 1996)",
        {"score": "naive_bayes", "group": "age"},
    ),
    "Party, three classes": Example(
        "party.csv",
        "a small network's held-out logits for party (American National Election Studies, 1996)",
    ),
}


@dataclass
class Source:
    key: str
    name: str
    content: Path | bytes
    about: str = ""
    choices: dict[str, Any] = field(default_factory=dict)
    columns: tuple[str, ...] = ()
    questions: dict[str, tuple[str, ...]] = field(default_factory=dict)
    cutoff: float | None = None
    _kept: dict[str, tuple[object, Any]] = field(default_factory=dict)

    @property
    def stem(self) -> str:
        """What downloads are named after. A chosen class is part of it."""
        parts = Path(self.name).stem, self.choices.get("positive")
        return re.sub(r"[^\w.-]+", "_", "-".join(filter(None, parts)))

    def keep(self, slot: str, key: object, compute: Callable[[], T]) -> T:
        """`compute()`, remembered until the key or the reading of the file changes."""
        if slot not in self._kept or self._kept[slot][0] != key:
            self._kept.pop(slot, None)
            self._kept[slot] = (key, compute())
        return cast(T, self._kept[slot][1])

    def choose(self, **changes: Any) -> None:
        """Change how the file is read. None goes back to guessing."""
        self.choices = {k: v for k, v in (self.choices | changes).items() if v is not None}
        self._kept.clear()

    def read(self, **changes: Any) -> calib_core.Predictions:
        return calib_core.read_predictions(self.content, name=self.name, **(self.choices | changes))

    def predictions(self) -> calib_core.Predictions:
        return self.keep("predictions", None, self.read)

    def outcome(self) -> Audit | InputError:
        return self.keep("audit", None, self._audit)

    def _audit(self) -> Audit | InputError:
        try:
            with st.spinner("Reading the file"):
                data = self.predictions()
        except InputError as error:
            self.columns = error.columns
            if error.option and error.candidates:
                self.questions[error.option] = error.candidates
            error.__cause__ = error.__context__ = None  # their frames hold the whole parsed file
            return error.with_traceback(None)
        self.columns = data.columns
        return calib_core.audit(data)


def choose() -> Source:
    upload = st.file_uploader(
        "Your predictions",
        key="upload",
        help=(
            "CSV, TSV, Parquet, xlsx or JSON Lines, with the true label and the model's score. The "
            "file stays on the machine that runs Calib."
        ),
    )
    if upload:
        wanted = Source(upload.file_id, upload.name, upload.getvalue())
    else:
        opened = os.environ.get("CALIB_OPEN")
        names = ["The file you opened"] * bool(opened) + list(EXAMPLES)
        name = st.selectbox("Or an example", names, key="example", persist_state="session")
        if example := EXAMPLES.get(name):
            wanted = Source(
                name,
                example.file,
                ASSETS / "examples" / example.file,
                example.about,
                dict(example.choices),
            )
        else:
            wanted = Source(name, Path(str(opened)).name, Path(str(opened)))
    if "source" not in st.session_state or current().key != wanted.key:
        st.session_state["source"] = wanted
    return current()


def current() -> Source:
    return cast(Source, st.session_state["source"])


def setting(name: str) -> Any:
    return st.session_state.get(name, DEFAULTS[name])


def binning() -> dict[str, Any]:
    return {name: setting(name) for name in ("n_bins", "strategy", "closed")}


def audit() -> Audit:
    """The file's audit at the settings as they stand. Nothing is sorted or resampled again."""
    base = current().outcome()
    assert isinstance(base, Audit)  # pages run only once the file is read
    cutoff = None if base.input["view"] == "no labels" else current().cutoff
    return base.rebin(**binning()).revise(tolerance=setting("tolerance"), threshold=cutoff)


def has_probabilities(result: Audit) -> bool:
    return bool(result.input["scale"] != "raw" or result.input["calibrated"])

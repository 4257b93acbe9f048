"""Shows how the file was read, lets each guess be changed, and asks where it is unclear."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from calib_core import InputError
from calib_core._api.for_dashboard import (
    SCALES,
    TOP_LABEL,
    counted,
    provenance,
    quote,
    unused_sentence,
)
from parts.sources import Source

_HELP = {
    "label": "What really happened or, for aggregated rows, the event rate.",
    "score": "The model's probability or score.",
    "calibrated": "The output of your own calibrator, if the file has one.",
    "positive": "The class whose probability the score gives.",
    "scale": "Raw scores, such as SVM margins, rank cases but are not probabilities.",
    "group": "Judge each value of this column on its own.",
    "weight": "Sampling weights: 20 on each non-event if one in 20 was kept.",
    "count": "How many cases each row stands for.",
    "events": "How many of a row's cases were events, in place of a label.",
    "predicted": "For files whose score is the confidence in a predicted class.",
    "class_scores": "A probability or logit column for each class.",
    "sheet": "The sheet of the workbook.",
}
_TITLES = provenance.ROLE_NAMES | {"positive": "Positive class", "scale": "Scale", "sheet": "Sheet"}
# What no longer holds once a role is given another column.
_OUTDATES = {
    "label": ("positive", "events", "drop_invalid"),
    "events": ("label", "positive"),
    "score": ("class_scores", "scale", "drop_invalid"),
    "class_scores": ("score", "predicted", "positive"),
    "predicted": ("class_scores", "positive"),
    "scale": ("drop_invalid",),
    "sheet": (*provenance.ROLE_NAMES, "positive", "scale", "drop_invalid"),
}


def _facts(source: Source) -> Mapping[str, Any]:
    outcome = source.outcome()
    return {} if isinstance(outcome, InputError) else outcome.input


def _record(source: Source, role: str, key: str) -> None:
    value = st.session_state[key]
    outdated = list(_OUTDATES.get(role, ())) if value else []
    if value and role in provenance.ROLE_NAMES and role != "group":
        outdated += [other for other in provenance.ROLE_NAMES if source.choices.get(other) == value]
    source.choose(**dict.fromkeys(outdated) | {role: value})


def picker(
    source: Source, role: str, options: Sequence[str], *, place: str = "sidebar", title: str = ""
) -> None:
    facts = _facts(source)
    value = facts[role] or "" if facts else source.choices.get(role)
    title = (title or _TITLES[role]) + " (guessed)" * (role in facts.get("guessed", ()))
    key = f"{place} {role} {source.key} {value}"  # a new key, so that a new guess shows
    common: dict[str, Any] = {
        "key": key,
        "help": _HELP[role],
        "on_change": _record,
        "args": (source, role, key),
    }
    if role == "class_scores":
        st.multiselect(title, options, [name for name in value or () if name in options], **common)
    else:
        index = (
            list(options).index(str(value)) if value in options and place != "question" else None
        )
        st.selectbox(
            title,
            options,
            index,
            format_func=lambda name: name or "(none)",
            placeholder="Choose",
            **common,
        )


def controls(source: Source) -> None:
    facts, columns = _facts(source), source.columns
    optional = ("", *columns)
    if "sheet" in source.questions:
        picker(source, "sheet", source.questions["sheet"])
    if not columns:
        return
    by_class = bool(facts.get("class_scores"))
    picker(source, "label", optional)
    picker(source, "class_scores" if by_class else "score", columns)
    if by_class:
        picker(source, "positive", [TOP_LABEL, *facts["classes"]], title="View")
    elif classes := facts.get("classes") or source.questions.get("positive"):
        picker(source, "positive", classes)
    picker(source, "scale", SCALES)
    in_use = [
        role
        for role in ("calibrated", "weight", "count", "events", "predicted", "group")
        if facts.get(role)
    ]
    for role in in_use:
        picker(source, role, optional)
    more = st.expander("More columns", key=f"more {source.key}", on_change="rerun")
    if more.open:  # hidden pickers cost the browser as much to draw as visible ones
        with more:
            for role in ("calibrated", "group", "weight", "count", "events", "predicted"):
                if role not in in_use:
                    picker(source, role, optional)
            picker(source, "score" if by_class else "class_scores", columns)
    for note in facts.get("notes", ()):
        st.caption(note)


def offer_to_drop(source: Source, error: InputError) -> None:
    if error.invalid_rows:
        st.button(
            f"Leave out the {counted(error.invalid_rows, 'invalid row')}",
            key=f"drop {source.key}",
            on_click=lambda: source.choose(drop_invalid=True),
            help="The report will say so.",
        )


def ask(source: Source, error: InputError) -> None:
    """In place of a page, while the file cannot be read."""
    st.caption(quote(source.name))
    if "?" in error.problem and error.candidates:
        st.info(error.problem, icon=":material/help:")
    else:
        st.error(error.problem, icon=":material/error:")
    if error.option and error.candidates:
        with st.container(width=420):
            picker(source, error.option, error.candidates, place="question")
    offer_to_drop(source, error)
    st.caption(
        "You can also change the columns in the sidebar, or upload another file."
        if source.columns
        else "Upload another file, or remove this one to see the examples."
    )


def caption(source: Source, facts: Mapping[str, Any]) -> None:
    if source.about:
        st.caption(
            f":blue-badge[Example] {source.about[0].upper()}{source.about[1:]}.  "
            f"\n{provenance.one_line(facts)}"
        )
    else:
        st.caption(provenance.one_line(facts))


def notices(source: Source, facts: Mapping[str, Any]) -> None:
    """What changes every figure on the page, and is easily missed in the sidebar."""
    for role, column in facts["unused"].items():
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(unused_sentence(role, column), width="stretch")
            for label, value in (("Use it", column), ("No", "")):
                st.button(
                    label, key=f"{label} {role}", on_click=source.choose, kwargs={role: value}
                )
    if facts["class_scores"] and len(facts["classes"]) > 2 and facts["view"] != TOP_LABEL:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(f"Every page now shows {facts['view']}.", width="stretch")
            st.button("Back to all classes", on_click=source.choose, kwargs={"positive": None})

"""Which model is better, and does calibration hold in every subgroup?"""

from functools import partial

import streamlit as st

import calib_core
from calib_core import Comparison, InputError, Predictions
from calib_core._api.for_dashboard import display, group_answer, provenance, quote
from parts import exports, reading, sources, widgets
from parts.sources import Source


def show(result: Comparison) -> None:
    widgets.answer(result.answer)
    if result.notes:
        st.info(widgets.bullets(result.notes), icon=":material/info:")
    exports.report(result, "comparison", ["models", "differences"])
    left, right = st.columns(2)
    with left:
        widgets.chart(result.figure, "reliability", "chart models")
    with right:
        widgets.chart(result.figure, "mcb_dsc")
    widgets.table(display.models(result.models))
    caption, differences = display.differences(result.differences, result.paired)
    st.caption(caption)
    widgets.table(differences)


def models(source: Source) -> None:
    facts = sources.audit().input
    own = [facts[role] for role in ("score", "calibrated") if facts[role]]
    taken = [facts[role] for role in ("label", "events", "count", "weight", "group", "predicted")]
    names = st.multiselect(
        "Score columns",
        [name for name in source.columns if name not in taken],
        own,
        key=f"models {source.key} {own} {taken}",
        persist_state="session",
        help="Each column is one model. They are compared on the rows that all of them scored.",
    )
    if len(names) < 2:
        st.caption("Choose two columns or more.")
        return
    same = {"label": facts["label"], "calibrated": "", "class_scores": None, "group": None}
    if not facts["class_scores"]:
        same["positive"] = facts["positive"]

    def compare() -> Comparison:
        return calib_core.compare(
            {name: source.read(score=name, **same) for name in names}, **sources.binning()
        )

    try:
        result = source.keep("models", (names, sources.binning()), compare)
    except InputError as error:
        st.error(error.problem, icon=":material/error:")
        reading.offer_to_drop(source, error)
    else:
        show(result)


def subgroups() -> None:
    result = sources.audit()
    with widgets.working():
        groups = result.groups
    if groups is None:
        st.caption("Choose the column that names each row's subgroup.")
        return
    widgets.answer(group_answer(groups))
    exports.report(result, "report", ["groups"])
    if groups["p_value"].notna().any():
        widgets.chart(result.figure, "groups")
    widgets.table(display.groups(groups.head(widgets.MOST_ROWS)), len(groups))


def other_file(other: Source) -> Predictions | None:
    outcome = other.outcome()
    if isinstance(outcome, InputError):
        reading.ask(other, outcome)
        return None
    st.caption(
        f"{provenance.one_line(outcome.input)}. {provenance.reading_sentence(outcome.input)}"
    )
    with st.popover(f"Columns of {quote(other.name)}"):
        reading.controls(other)
    return other.predictions()


def kept_files() -> dict[str, Source]:
    """An uploader forgets its files on another page, so each is moved out of it at once."""
    state = st.session_state
    others: dict[str, Source] = state.setdefault("others", {})
    key = f"other files {state.setdefault('uploads', 0)}"

    def take() -> None:
        others.update({u.file_id: Source(u.file_id, u.name, u.getvalue()) for u in state[key]})
        state["uploads"] += 1

    st.file_uploader(
        "Other files",
        accept_multiple_files=True,
        key=key,
        on_change=take,
        help="Each is compared with the file on show. The rows may differ, so it is unpaired.",
    )
    return others


def files(source: Source) -> None:
    others = kept_files()
    read = {source.name: source.predictions()}
    for other in others.values():
        with st.container(border=True):
            data = other_file(other)
            st.button(
                "Remove", key=f"remove {other.key}", on_click=partial(others.__delitem__, other.key)
            )
        if data:
            read[f"{other.name} ({len(read) + 1})" if other.name in read else other.name] = data
    if len(read) > 1:
        with widgets.working():
            show(
                source.keep(
                    "files",
                    (read, sources.binning()),
                    lambda: calib_core.compare(read, **sources.binning()),
                )
            )


source = sources.current()
by_model, by_group, by_file = st.tabs(
    ["Models", "Subgroups", "Files"],
    key="compare",
    on_change="rerun",
    default="Subgroups" if sources.audit().input["group"] else "Models",
)
if by_model.open:
    with by_model:
        models(source)
if by_group.open:
    with by_group:
        if sources.has_probabilities(sources.audit()):
            with st.container(width=320):
                reading.picker(source, "group", ("", *source.columns), place="page")
            subgroups()
        else:
            st.info(sources.audit().undefined["ece"])
if by_file.open:
    with by_file:
        files(source)

"""Which steps of the calibration rest on too little data, and which can be believed?"""

import pandas as pd
import streamlit as st

from calib_core import Audit
from calib_core._api import for_dashboard as shared
from calib_core._api.for_dashboard import display
from parts import exports, sources, widgets

_WARNINGS_IN_VIEW = 6


def selected(shown: pd.DataFrame, key: str) -> int | None:
    rows = st.session_state.get(key, {}).get("selection", {}).get("rows", [])
    return int(shown.index[rows[0]]) if rows and rows[0] < len(shown) else None


def controls(result: Audit, labelled: bool) -> None:
    with st.container(
        horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"
    ):
        if labelled:
            st.slider(
                "Tolerance",
                0.05,
                1.0,
                sources.DEFAULTS["tolerance"],
                0.05,
                key="tolerance",
                persist_state="session",
                width=220,
                help=(
                    "How far off a step may be before it matters: this × v(1 − v), for a step of "
                    "value v."
                ),
            )
            st.caption(shared.tolerance_sentence(result.plateau_summary), width=340)
        exports.report(
            result, "report", ["plateaus", "bins", "metrics"] if labelled else ["plateaus"]
        )


def warnings(result: Audit, labelled: bool) -> None:
    codes = shared.PLATEAU_CODES.keys() | ({"reused_rows"} if labelled else {"rows_left_out"})
    found = [finding for finding in result.findings if finding.code in codes]
    serious = [finding for finding in found if finding.severity != "info"][:_WARNINGS_IN_VIEW]
    widgets.findings(serious, codes, ("critical", "warning"))
    widgets.findings(found, {"limited_data"}, ("info",))
    if rest := [f.message for f in found if f not in serious and f.code != "limited_data"]:
        with st.expander(shared.counted(len(rest), "more note")):
            st.markdown(widgets.bullets(rest))


def deeper(result: Audit, shown: pd.DataFrame) -> None:
    evidence = st.expander(
        "The evidence behind each verdict", key="plateau evidence", on_change="rerun"
    )
    if evidence.open:
        with evidence, widgets.working():
            widgets.table(display.plateau_evidence(shown, result.tie_stability))
    curve = st.expander("Would more rows give more steps?", key="diversity", on_change="rerun")
    if curve.open:
        with curve:
            widgets.chart(result.figure, "diversity")


@st.fragment
def page() -> None:
    result = sources.audit()
    summary = result.plateau_summary
    labelled = summary["mode"] != "no labels"
    widgets.answer(summary["answer"])
    widgets.tiles(display.plateau_tiles(summary))
    controls(result, labelled)
    shown = display.most_telling(result.plateaus, widgets.MOST_ROWS)
    key = f"plateau table {sources.current().key} {sorted(sources.current().choices.items())}"
    chosen = selected(shown, key)
    widgets.chart(result.figure, "plateaus", plateau_id=chosen)
    if chosen is None:
        st.caption("Tick a row of the table to mark its step and have it explained.")
    else:
        st.info(result.explain(chosen), icon=":material/format_quote:")
    if len(shown):
        widgets.table(
            display.plateaus(shown),
            summary["n_plateaus"],
            key=key,
            on_select="rerun",
            selection_mode="single-row",
        )
    st.caption(f"{shared.mode_sentence(summary)} {shared.resolution_sentence(summary)}")
    with widgets.working():
        warnings(result, labelled)
    if labelled:
        deeper(result, shown)


page()

"""What does a cutoff mean, given the steps?"""

import streamlit as st

from calib_core._api.for_dashboard import display
from parts import exports, sources, widgets


@st.fragment
def page() -> None:
    usual = min(max(float(f"{100 * sources.audit().metrics['base_rate']:.1g}"), 0.01), 90.0)
    with st.container(
        horizontal=True, vertical_alignment="bottom", horizontal_alignment="distribute"
    ):
        percent = st.number_input(
            "Act on cases at or above (%)",
            0.0001,
            99.9999,
            usual,
            1.0 if usual >= 5 else 0.1,
            format="%g",
            width=240,
            key=f"cutoff {sources.current().key}",
            persist_state="session",
            help=(
                "The probability at which you would decline, treat or investigate. It goes into "
                "the report."
            ),
        )
        sources.current().cutoff = round(percent / 100, 10)
        result = sources.audit()
        exports.report(result, "report", ["threshold"])
    with widgets.working():
        threshold = result.threshold
    assert threshold is not None
    first, *rest = threshold["sentences"]
    widgets.answer(first)
    st.markdown(widgets.bullets(rest))
    widgets.table(display.operating_points(threshold, bool(result.input["calibrated"])))
    left, right = st.columns(2)
    with left:
        widgets.chart(result.figure, "plateaus", plateau_id=threshold["plateau_id"])
    with right:
        widgets.chart(result.figure, "net_benefit")
        st.caption(
            "Net benefit counts the events caught, less the false alarms weighted by the cutoff's "
            "odds."
        )


page()

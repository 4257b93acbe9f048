"""Settings that few people change."""

import streamlit as st


def controls() -> None:
    st.segmented_control(
        "Save charts as",
        ["PNG", "SVG"],
        default="PNG",
        required=True,
        key="image_format",
        help="What the camera button in each chart's toolbar saves.",
    )
    with st.expander("Bin edges"):
        st.segmented_control(
            "Bins are closed on the",
            ["left", "right"],
            default="left",
            required=True,
            key="closed",
            help="On the left, a score of 0.3 falls in 0.3 to 0.4. scikit-learn closes the right.",
        )

"""Calib's dashboard: the navigation and the sidebar. Each page is a file in views/."""

import streamlit as st

from calib_core import InputError
from parts import preferences, reading, sources

st.set_page_config(page_title="Calib", page_icon=":material/stairs_2:", layout="wide")
st.logo(str(sources.ASSETS / "logo.svg"), size="large")

with st.sidebar:
    source = sources.choose()
    outcome = source.outcome()
    reading.controls(source)
    preferences.controls()

facts = {} if isinstance(outcome, InputError) else outcome.input
pages = [
    st.Page("views/calibration.py", title="Calibration", icon=":material/target:", default=True),
    st.Page("views/plateaus.py", title="Plateaus", icon=":material/stairs_2:"),
    st.Page(
        "views/classes.py",
        title="Classes",
        icon=":material/category:",
        visibility="visible" if facts.get("class_scores") else "hidden",
    ),
    st.Page("views/recalibrate.py", title="Recalibrate", icon=":material/build:"),
    st.Page("views/threshold.py", title="Threshold", icon=":material/content_cut:"),
    st.Page("views/compare.py", title="Compare", icon=":material/compare_arrows:"),
]
page = st.navigation(pages, position="top")

if isinstance(outcome, InputError):
    reading.ask(source, outcome)
elif facts["view"] == "no labels" and page.title != "Plateaus":
    st.switch_page(pages[1])
else:
    reading.caption(source, facts)
    page.run()

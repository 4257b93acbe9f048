"""Calib's dashboard: the navigation and the sidebar. Each page is a file in views/."""

import streamlit as st

from calib_core import InputError
from parts import preferences, reading, sources

# No Material icon here or on a page: the browser would fetch it from Google as the tab's icon.
st.set_page_config(page_title="Calib", page_icon=str(sources.ASSETS / "icon.svg"), layout="wide")
st.logo(str(sources.ASSETS / "logo.svg"), size="large")

with st.sidebar:
    source = sources.choose()
    outcome = source.outcome()
    reading.controls(source)
    preferences.controls()

facts = {} if isinstance(outcome, InputError) else outcome.input
pages = ("calibration", "plateaus", "classes", "recalibrate", "threshold", "compare")
unlabelled = facts.get("view") == "no labels"  # then every address leads to the plateaus
hidden = set(pages) if unlabelled else {"classes"} if not facts.get("class_scores") else set()
page = st.navigation(
    [
        st.Page(
            f"views/{'plateaus' if unlabelled else name}.py",
            title=name.capitalize(),
            url_path=name,
            default=name == "calibration",
            visibility="hidden" if name in hidden else "visible",
        )
        for name in pages
    ],
    position="top",
)

if isinstance(outcome, InputError):
    reading.ask(source, outcome)
else:
    reading.caption(source, facts)
    reading.notices(source, facts)
    page.run()

"""The least that a Streamlit page can do with an upload: read it and draw one chart."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

upload = st.sidebar.file_uploader("File")
frame = pd.read_csv(upload) if upload else pd.DataFrame({"y": [0, 1], "p": [0.2, 0.8]})
means = frame.groupby(np.minimum(frame["p"] * 10, 9).astype(int))[["p", "y"]].mean()
hover = [f"{len(frame) // 10:,} rows"] * len(means)
st.plotly_chart(go.Figure(go.Scatter(x=means["p"], y=means["y"], hovertext=hover)))

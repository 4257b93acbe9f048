"""Results as Plotly figures. Nothing is computed here."""

"""The public faces of the analysis."""

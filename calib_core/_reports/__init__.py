"""Results as HTML, JSON, CSV, xlsx and terminal text."""

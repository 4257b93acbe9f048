"""Statistics over ScoreTables, in NumPy and SciPy alone."""

"""The loops that turn a table's cells and texts into features, in NumPy and Python."""

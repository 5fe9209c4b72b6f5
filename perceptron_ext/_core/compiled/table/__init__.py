"""The compiled loops that turn a table's cells and texts into features."""

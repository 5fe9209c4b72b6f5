"""Stored models, as docs/model-file.md specifies them. Nothing here knows an estimator.

`archive` and `values` are imported on first use, since the standard modules that they need are slow to import.
"""

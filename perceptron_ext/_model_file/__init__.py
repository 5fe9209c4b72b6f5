"""The model file, which docs/model-file.md specifies. It knows no estimator.

Its parts are imported on first use, as zipfile is slow to.
"""

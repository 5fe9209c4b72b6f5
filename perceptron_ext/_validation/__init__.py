"""Checks on what callers pass: features, labels, settings and sizes. Each error message about input is here."""

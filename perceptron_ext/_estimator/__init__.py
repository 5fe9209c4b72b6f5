"""What every estimator has: parameters, stored forms, and scikit-learn's protocol."""

from .base import Classifier, Estimator

__all__ = ["Classifier", "Estimator"]

"""A fast, exactly reproducible perceptron."""

__version__ = "0.1.0"

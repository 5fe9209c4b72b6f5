"""`partial_fit`: one pass over a batch. Everything happens at fixed places in the stream, so batches leave no trace."""

from .batch import learn_batch
from .learner import Stream

__all__ = ["Stream", "learn_batch"]

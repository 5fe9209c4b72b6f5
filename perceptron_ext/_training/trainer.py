"""What the loop over epochs needs from a form of the perceptron: the linear one, the dual one, or blocks on Dask."""

from typing import Protocol, TypeVar

from .._core.types import Examples

Weights = TypeVar("Weights")


class Trainer(Protocol[Weights]):
    """One form of the perceptron, set up on its training rows."""

    examples: Examples
    penalised: bool  # a penalty changes the weights even in an epoch with no update

    def train(self, first_epoch: int, most: int) -> list[tuple[int, int]]:
        """Run from one to `most` epochs, and give each one's numbers of mistakes and of updates."""

    def weights(self, average: bool) -> Weights:
        """A snapshot of the mean weights, if those are kept and asked for, else of the last."""

    def errors(self, weights: Weights, examples: Examples) -> float:
        """The number of rows that the weights get wrong or, if the rows have weights, their total weight."""

    def separates(self, weights: Weights, examples: Examples) -> bool:
        """Whether the weights get every row right."""

"""Work shared among threads, with its results in order."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from .._threads import for_each

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def in_threads(work: Callable[[_Item], _Result], items: Sequence[_Item], n_threads: int) -> list[_Result]:
    if n_threads == 1:
        return [work(item) for item in items]
    results: list[Any] = [None] * len(items)
    for_each(lambda place: results.__setitem__(place, work(items[place])), range(len(items)), n_threads)
    return results

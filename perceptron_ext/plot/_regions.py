"""Finding a classifier's regions on a grid, and outlining them."""

import numbers
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from contourpy import contour_generator
from matplotlib.path import Path
from numpy.typing import NDArray

from .._core.types import Floats
from ..exceptions import InputError

Predict = Callable[[Floats], NDArray[Any]]  # points of the plane to class numbers

COARSE, HALVINGS = 96, 3  # 768 steps a side: finer than the pixels of a usual figure
FINE = 500  # on a grid with fewer steps a side, straightening the borders would open visible gaps between regions
MAX_GRID_POINTS = 25_000_000


class Grid(NamedTuple):
    """The class number at each node; `classes[i, j]` lies at `origin + (j, i) * step`."""

    classes: NDArray[Any]
    origin: Floats
    step: Floats


def even_grid(predict: Predict, limits: Floats, resolution: float) -> Grid:
    """Ask at every node of a grid with the step `resolution`."""
    if not isinstance(resolution, numbers.Real) or not 0 < resolution < np.inf:
        raise InputError(f"resolution must be a positive grid step, or None, not {resolution!r}.")
    with np.errstate(over="ignore"):
        counts = np.ceil(np.diff(limits).ravel() / resolution) + 1
        if counts.prod() > MAX_GRID_POINTS:
            raise InputError(
                f"resolution={resolution} makes a grid of {counts[0]:,.10g} × {counts[1]:,.10g} points, and the limit "
                f"is {MAX_GRID_POINTS:,}. It is a step in the data's units; leave it out to fit the grid to the data."
            )
    grid = Grid(np.empty(counts[::-1].astype(np.intp), dtype=np.int16), limits[:, 0], np.full(2, float(resolution)))
    _ask(predict, grid, np.ones(grid.classes.shape, dtype=bool))
    return grid


def fitted_grid(predict: Predict, limits: Floats, points: Floats) -> Grid:
    """Ask on a coarse grid, then halve the step only at borders and at `points`, where a class may have an island.

    A fine grid then costs a small share of its predictions.
    """
    grid = Grid(np.empty((COARSE + 1, COARSE + 1), dtype=np.int16), limits[:, 0], np.diff(limits).ravel() / COARSE)
    _ask(predict, grid, np.ones(grid.classes.shape, dtype=bool))
    for _ in range(HALVINGS):
        known = grid.classes
        corner = known[:-1, :-1]
        doubtful = (corner != known[1:, :-1]) | (corner != known[:-1, 1:]) | (corner != known[1:, 1:])
        column, row = ((points - grid.origin) / grid.step).astype(np.intp).clip(0, len(corner) - 1).T
        doubtful[row, column] = True
        wanted = np.zeros((2 * len(known) - 1,) * 2, dtype=bool)
        for i, j in np.ndindex(3, 3):  # the nine nodes of each doubtful cell
            wanted[i : i + 2 * len(corner) : 2, j : j + 2 * len(corner) : 2] |= doubtful
        wanted[::2, ::2] = False
        grid = Grid(known.repeat(2, axis=0).repeat(2, axis=1)[:-1, :-1].copy(), grid.origin, grid.step / 2)
        _ask(predict, grid, wanted)
    return grid


def _ask(predict: Predict, grid: Grid, wanted: NDArray[np.bool_]) -> None:
    nodes = np.flatnonzero(wanted)
    for start in range(0, len(nodes), 2**18):
        some = nodes[start : start + 2**18]
        row, column = np.divmod(some, wanted.shape[1])
        grid.classes.flat[some] = predict(grid.origin + np.column_stack([column, row]) * grid.step)


def outlines(grid: Grid) -> Iterator[tuple[int, Path]]:
    """Each class that has a region, with its outline in the data's units."""
    # Two more nodes on each side keep the outlines' own edges out of sight.
    classes = np.pad(grid.classes, 2, mode="edge")
    for k in range(classes.max() + 1):
        inside = classes == k
        rows, columns = np.flatnonzero(inside.any(axis=1)), np.flatnonzero(inside.any(axis=0))
        if len(rows):
            box = np.pad(inside[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], 1)
            lines: Any = contour_generator(z=box, line_type="ChunkCombinedCode").lines(0.5)
            (vertices,), (codes,) = lines
            keep = _corners(vertices, codes) if min(classes.shape) > FINE else slice(None)
            nodes = vertices[keep] + (columns[0] - 3, rows[0] - 3)
            yield k, Path(grid.origin + nodes * grid.step, codes[keep])


def _corners(vertices: Floats, codes: NDArray[Any]) -> NDArray[np.bool_]:
    """The vertices that keep closed outlines within a grid step, so that a straight border is drawn straight.

    This is Douglas and Peucker's method, on all the chords at once.
    """
    z = vertices[:, 0] + 1j * vertices[:, 1]
    ring = np.cumsum(codes == Path.MOVETO, dtype=np.intp)
    keep = (codes != Path.LINETO) | (np.bincount(ring)[ring] < 24)  # a small island has no vertex to spare
    while True:
        kept, piece = np.flatnonzero(keep), np.cumsum(keep, dtype=np.intp) - 1
        start = z[kept][piece]
        chord = z[np.roll(kept, -1)][piece] - start
        along = ((z - start) * chord.conj()).real / np.maximum(abs(chord) ** 2, 1e-9)
        distance = abs(z - start - along.clip(0, 1) * chord)
        far = np.flatnonzero((distance > 1) & (distance == np.maximum.reduceat(distance, kept)[piece]))
        if not len(far):
            return keep
        keep[far[np.unique(piece[far], return_index=True)[1]]] = True


def name_places(grid: Grid, avoided: Floats) -> dict[int, Floats]:
    """For each region that has room for a name, the place furthest from its border and from the `avoided` points."""
    stride = np.maximum(np.array(grid.classes.shape, np.intp) // COARSE, 1)
    classes = grid.classes[:: stride[0], :: stride[1]].copy()
    column, row = ((avoided - grid.origin) / grid.step / stride[::-1]).round().astype(np.intp).T
    classes[row.clip(0, classes.shape[0] - 1), column.clip(0, classes.shape[1] - 1)] = -1
    depth, found = 0, {}
    while (classes >= 0).any():
        if depth >= 2:
            for k in np.unique(classes[classes >= 0]):
                nodes = np.argwhere(classes == k)
                found[int(k)] = grid.origin + (nodes[len(nodes) // 2] * stride)[::-1] * grid.step
        around = np.pad(classes, 1, constant_values=-1)
        same = [classes == side for side in (around[:-2, 1:-1], around[2:, 1:-1], around[1:-1, :-2], around[1:-1, 2:])]
        classes, depth = np.where(np.all(same, axis=0), classes, -1), depth + 1
    return found

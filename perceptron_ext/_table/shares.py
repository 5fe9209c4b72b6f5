"""Reading a linear table model: each column's share of a score, its importance, and its effect.

A column's share is what its features add to the score, less what they add on average in the training rows. Those
rows are not kept. The average comes from their quantiles and from the frequencies of categories and terms.
"""

from typing import Any, NamedTuple

import numpy as np

from .._core.arithmetic import running_total
from .._core.table import table_loops
from .._core.types import Array, Csr, Floats, Matrix
from .calendar import MONTH, TREND, DateColumn
from .categories import CategoryColumn
from .curves import N_QUANTILES, QUANTILE_WEIGHTS
from .model import TableModel


class Effect(NamedTuple):
    """How a column, or one part of a date, moves the score.

    Attributes
    ----------
    part : "", or for a date "trend", "month", "weekday" or "hour"
    kind : "curve" (straight between the points), "bars" or "terms"
    points : rising numbers or dates; categories, commonest first; months from 1; weekdays from Monday = 0; or terms
    shares : the share at each point, as in `explain`, with a second axis if there are more than two classes
    missing : the share of a missing cell, or None if training saw none
    """

    part: str
    kind: str
    points: Array
    shares: Floats
    missing: Any = None


class Shares:
    """The shares under a model's present weights, with one column for each classifier."""

    def __init__(self, model: TableModel) -> None:
        self.encoding, self.design, self.classifier = model.encoding, model.encoding.design, model.classifier
        self.weights = np.ascontiguousarray(self.classifier.coef_.T)
        self.loops = table_loops(self.classifier.backend, "features")
        self.frequencies = np.concatenate([self.design.frequencies, self.encoding.term_frequencies])
        self.usual_values = self._usual_values()
        #: What each part, and then each text column, adds to the score on average.
        self.part_means = self._totals(self._feature_means(), self._part_numbers(), len(self.encoding.spans))
        #: The same for each of the user's columns.
        self.means = np.zeros((len(self.encoding.columns), self.weights.shape[1]))
        np.add.at(self.means, self.encoding.span_owners, self.part_means)

    def _part_numbers(self) -> Array:
        spans = self.encoding.spans
        return np.arange(len(spans), dtype=np.int32).repeat([span.stop - span.start for span in spans])

    def _features_at(self, cells: Floats) -> Csr:
        return self.encoding.sparse_rows(np.ascontiguousarray(cells), self.classifier.backend)

    def _add(self, rows: Csr, owners: Array, n_owners: int) -> Floats:
        shares = np.zeros((rows.shape[0], n_owners, self.weights.shape[1]))
        self.loops.add_shares(rows.values, rows.columns, rows.starts, owners, self.weights, shares)
        return shares

    def _totals(self, features: Floats, owners: Array, n_owners: int) -> Floats:
        row = Csr(features, np.arange(len(features)), np.array([0, len(features)]), (1, len(features)))
        return self._add(row, owners, n_owners)[0]

    def _number_cases(self) -> tuple[Floats, Floats]:
        """For each part, its quantiles and then a missing number; and the chance of each. Categories have no cases."""
        parts, frequencies = self.design.layout.parts, self.design.frequencies
        cells = np.column_stack([self.design.quantiles, np.full(len(parts), np.nan)])
        cells[parts[:, 1] < 0] = -1
        missing = np.where(parts[:, 2] < 0, 0, frequencies[parts[:, 2]])
        return cells, np.column_stack([np.outer(1 - missing, QUANTILE_WEIGHTS), missing])

    def _usual_values(self) -> Floats:
        """The value of a category's feature when it is present, and that of a term in a text of the usual length."""
        encoding, values = self.encoding, [self.design.layout.heights]
        for text, span in zip(encoding.texts.values(), encoding.spans[len(encoding.parts) :], strict=True):
            usual_length = np.sqrt(running_total(self.frequencies[span] * text.idf * text.idf))
            values.append(text.idf * (text.length / usual_length))
        return np.concatenate(values)

    def _feature_means(self) -> Floats:
        layout, encoding, means = self.design.layout, self.encoding, self.usual_values * self.frequencies
        if encoding.parts:
            cells, chances = self._number_cases()
            rows, parts = self._features_at(cells), self._part_numbers()
            cases = np.arange(N_QUANTILES + 1).repeat(np.diff(rows.starts))
            found = np.bincount(rows.columns, rows.values * chances[parts[rows.columns], cases], rows.shape[1])
            is_number = layout.parts[parts[: len(found)], 1] >= 0
            means[: len(found)][is_number] = found[is_number]
        return means

    def explain(self, rows: Matrix) -> Floats:
        """The shares of these rows' columns, and then the baseline."""
        assert isinstance(rows, Csr)
        shares = self._add(rows, self.encoding.owners, len(self.means) + 1)
        shares[:, :-1] -= self.means
        shares[:, -1] = self.classifier.intercept_ + running_total(self.means)
        return shares[..., 0] if shares.shape[2] == 1 else shares

    def importances(self) -> Floats:
        """The standard deviation of each column's share, as a fraction of their sum.

        The terms of a text, and the parts of a date, are taken to be independent.
        """
        encoding, n_parts = self.encoding, len(self.encoding.parts)
        squares = np.zeros(len(encoding.spans))
        if n_parts:
            cells, chances = self._number_cases()
            shares = self._add(self._features_at(cells), self._part_numbers(), len(squares)) - self.part_means
            squares[:n_parts] = running_total(_squared_size(shares)[:, :n_parts] * chances.T)
        for part, span in enumerate(encoding.spans):
            if part >= n_parts:
                chance = self.frequencies[span]
                squares[part] = running_total(_squared_size(self._when_present(span)) * chance * (1 - chance))
            elif self.design.layout.parts[part, 1] < 0:
                mean, chance = self.part_means[part], self.frequencies[span]
                known = running_total(_squared_size(self._when_present(span) - mean) * chance)
                squares[part] = known + _squared_size(mean) * np.maximum(0, 1 - running_total(chance))
        deviations = np.sqrt(np.bincount(encoding.span_owners, squares, len(encoding.columns)))
        return deviations / (running_total(deviations) or 1)

    def _when_present(self, span: slice) -> Floats:
        return self.usual_values[span, None] * self.weights[span]

    def effects(self, column: int, n_terms: int) -> list[Effect]:
        encoding = self.encoding
        if column in encoding.texts:
            effects = [self._terms(column, n_terms)]
        else:
            parts = [part for part, (owner, _) in enumerate(encoding.parts) if owner == column]
            effects = [self._bars(p) if self.design.layout.parts[p, 1] < 0 else self._curve(p) for p in parts]
        if self.weights.shape[1] > 1:
            return effects
        return [
            e._replace(shares=e.shares[:, 0], missing=None if e.missing is None else e.missing.item()) for e in effects
        ]

    def _curve(self, part: int) -> Effect:
        (column, name), layout = self.encoding.parts[part], self.design.layout
        _, n_knots, flag = layout.parts[part]
        points = layout.knots[part, :n_knots].copy() if n_knots else np.unique(self.design.quantiles[part, [0, -1]])
        cells = np.full((len(layout.parts), len(points) + 1), np.nan)
        cells[part, :-1] = points
        cells[layout.parts[:, 1] < 0] = -1
        shares = self._add(self._features_at(cells), self._part_numbers(), len(self.part_means))[:, part]
        shares -= self.part_means[part]
        if name == TREND and isinstance(reader := self.encoding.columns[column].reader, DateColumn):
            points = points / 3600 if reader.is_time_of_day else points.astype(np.int64).astype("M8[s]")
        return Effect(name, "curve", points, shares[:-1], None if flag < 0 else shares[-1])

    def _bars(self, part: int) -> Effect:
        (column, name), span = self.encoding.parts[part], self.encoding.spans[part]
        shares, frequencies = self._when_present(span) - self.part_means[part], self.design.frequencies[span]
        reader = self.encoding.columns[column].reader
        if not isinstance(reader, CategoryColumn):
            seen = np.flatnonzero(frequencies)
            return Effect(name, "bars", seen + (name == MONTH), shares[seen])
        values, order = np.array(reader.values, object), np.argsort(-frequencies, kind="stable")
        order = order[values[order] != ""]
        missing = shares[reader.values.index("")] if len(order) < len(values) else None
        return Effect(name, "bars", values[order], shares[order], missing)

    def _terms(self, column: int, n_terms: int) -> Effect:
        """A term's share is what it adds to a text of the usual length.

        Its strength is that times the fourth root of its frequency, or terms that few rows support would come first.
        """
        encoding = self.encoding
        span = encoding.spans[len(encoding.parts) + list(encoding.texts).index(column)]
        shares = self._when_present(span)
        by_class = shares.T if shares.shape[1] > 1 else np.array([-shares[:, 0], shares[:, 0]])
        strengths = by_class * np.sqrt(np.sqrt(self.frequencies[span]))
        chosen = np.unique([np.argsort(-strength, kind="stable")[:n_terms] for strength in strengths])
        chosen = chosen[np.argsort(-strengths[:, chosen].max(axis=0), kind="stable")]
        return Effect("", "terms", np.array(encoding.texts[column].terms(chosen), object), shares[chosen])


def _squared_size(shares: Floats) -> Floats:
    """The squared size of shares along their last axis. What all the classes have in common decides nothing."""
    by_class = np.moveaxis(shares, -1, 0)
    if len(by_class) > 1:
        by_class = by_class - running_total(by_class) / len(by_class)
    return running_total(by_class * by_class)

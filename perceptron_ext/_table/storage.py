"""A table model as plain values and arrays. The inner loops trust the layout, so it is checked when it is read."""

from typing import Any

import numpy as np

from .._core.table_types import Layout
from .._dual import KernelPerceptron
from .._linear.estimator import Perceptron
from .._model_file.contents import Contents, Fault, Parts, expect
from .calendar import N_CODES, PARTS, TREND, DateColumn
from .categories import CategoryColumn
from .columns import Column, Reader
from .curves import MAX_KNOTS, N_QUANTILES
from .encoding import Encoding
from .layout import Design, arrange
from .model import TableModel
from .numbers import NumberColumn
from .roles import CATEGORY, DATE, DROP, NUMBER, ROLES, Role
from .texts import TextColumn

_NONE = type(None)


def describe(model: TableModel) -> Parts:
    encoding = model.encoding
    layout, quantiles, frequencies = encoding.design
    arrays = layout._asdict() | {
        "quantiles": quantiles,
        "frequencies": frequencies,
        "term_frequencies": encoding.term_frequencies,
    }
    for j, text in encoding.texts.items():
        arrays |= {f"words_{j}": np.frombuffer(text.words, np.uint8), f"pairs_{j}": text.pairs, f"idf_{j}": text.idf}
    columns = [{"name": c.key, **c.role._asdict(), **_settings(c.reader)} for c in encoding.columns]
    return {"classifier": model.classifier, "columns": columns, "scaled": encoding.scaled}, arrays


def _settings(reader: Reader | None) -> dict[str, Any]:
    if isinstance(reader, CategoryColumn):
        return {"values": reader.values}
    if isinstance(reader, TextColumn):
        return {"length": reader.length}
    return {} if reader is None else reader._asdict()


def restore(contents: Contents) -> TableModel:
    classifier = contents.estimator("classifier", Perceptron, KernelPerceptron)
    entries = contents.field("columns", list)
    expect(all(type(entry) is dict for entry in entries), "a column is not described by an object")
    columns = [_column(contents.with_metadata(entry), j) for j, entry in enumerate(entries)]
    keys = [column.key for column in columns]
    expect(len(set(map(type, keys))) == 1 and len(set(keys)) == len(keys), "its columns do not have distinct names")
    texts = [column.reader for column in columns if isinstance(column.reader, TextColumn)]
    term_frequencies = contents.array("term_frequencies", np.float64, sum(len(text.idf) for text in texts), least=0)
    encoding = Encoding(columns, _design(contents, columns), term_frequencies, contents.field("scaled", bool))
    expect(encoding.n_features == classifier.n_features_in_, "its columns do not give the classifier's features")
    for text in texts:
        try:
            text.words.decode()
            text.vocabulary(classifier.backend)
        except ValueError:
            raise Fault("the terms of a text column are not distinct words with one weight each") from None
    return TableModel(encoding, classifier)


def _column(entry: Contents, position: int) -> Column:
    role = Role(entry.field("role", str), entry.field("reason", str))
    expect(role.role in ROLES, f"column {position} has an unknown role")
    return Column(entry.field("name", str, int), role, None if role.role == DROP else _reader(entry, role, position))


def _reader(entry: Contents, role: Role, position: int) -> Reader:
    if role.role == NUMBER:
        expect(entry.field("decimal", str, _NONE) in (".", ",", None), f"column {position} has an unknown decimal mark")
        return NumberColumn(entry.field("decimal", str, _NONE))
    if role.role == CATEGORY:
        values = entry.field("values", list)
        expect(values and all(type(value) is str for value in values), f"column {position} has no list of categories")
        return CategoryColumn(values)
    if role.role == DATE:
        parts = entry.field("parts", list)
        expect(parts == [part for part in PARTS if part in parts or part == TREND], "a date has unknown parts")
        options = entry.field("is_time_of_day", bool), entry.field("day_first", bool, _NONE)
        return DateColumn(parts, *options, entry.field("zone", str, _NONE))
    words = entry.array(f"words_{position}", np.uint8, None).tobytes()
    pairs, n_words = entry.array(f"pairs_{position}", np.int32, None, 2, least=0), words.count(b" ")
    expect(n_words and pairs.max(initial=0) < n_words, f"column {position} has a pair of unknown words")
    idf = entry.array(f"idf_{position}", np.float64, n_words + len(pairs), least=0.5)
    return TextColumn(words, pairs, idf, entry.number("length"))


def _n_codes(reader: Reader | None) -> list[int]:
    """For each part of a column, its number of categories, or 0 for a number."""
    if isinstance(reader, DateColumn):
        return [N_CODES.get(part, 0) for part in reader.parts]
    if isinstance(reader, CategoryColumn):
        return [len(reader.values)]
    return [0] if isinstance(reader, NumberColumn) else []


def _design(contents: Contents, columns: list[Column]) -> Design:
    n_codes = np.array([n for column in columns for n in _n_codes(column.reader)], np.int64)
    n_parts = len(n_codes)
    parts = contents.array("parts", np.int32, n_parts, 3, least=-1)
    n_knots, is_category = parts[:, 1], n_codes > 0
    expected, widths = arrange(n_knots, n_codes, (parts[:, 2] >= 0) & ~is_category)
    sound = ((n_knots < 0) == is_category) & (n_knots != 1) & (n_knots <= MAX_KNOTS)
    expect(sound.all() and np.array_equal(parts, expected), "the array 'parts' does not agree with its columns")
    bounds = contents.array("bounds", np.float64, n_parts, 4)
    knots = contents.array("knots", np.float64, n_parts, MAX_KNOTS)
    rising = (knots[:, 1:] > knots[:, :-1]) | (np.arange(1, MAX_KNOTS) >= n_knots[:, None])
    expect(rising.all() and (bounds[:, 0] <= bounds[:, 1]).all(), "the knots or the bounds of a number do not rise")
    n_features = int(widths.sum())
    return Design(
        Layout(parts, bounds, knots, contents.array("heights", np.float64, n_features)),
        contents.array("quantiles", np.float64, n_parts, N_QUANTILES),
        contents.array("frequencies", np.float64, n_features, least=0),
    )

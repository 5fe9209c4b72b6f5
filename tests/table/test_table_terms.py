"""Texts become lower-cased words and word pairs, the same on both backends and every Python."""

import hashlib
import itertools
import math
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from table_support import reviews

from perceptron_ext import InputError, TablePerceptron
from perceptron_ext._core.table_types import STANDS_ALONE, alphabet
from perceptron_ext._table.cells import as_cells
from perceptron_ext._table.texts import learn_text, texts_of


def learn(texts, backend="auto"):
    """The terms, the rows that hold each, and the texts' sparse rows."""
    packed = texts_of(as_cells(texts))
    column, counts = learn_text(packed, backend)
    return column.terms(np.arange(len(counts))), counts, column.encode(packed, backend)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Don't PANIC, it's 4.5%!", "don t panic it s 4 5 % !"),
        ("ÉCOLE\u00a0Straße—İzmir ΟΔΟΣ οδος ПРИВЕТ", "école straße izmir οδοσ привет"),
        ("ｉＰｈｏｎｅ１２很好吃，ok。", "iphone12 很 好 吃 ok"),
        ("good👍👍 €5 snake_case\0x", "good 👍 € 5 snake case x"),
        ("नमस्ते दुनिया। 안녕 하세요", "नमस्ते दुनिया 안녕 하세요"),
        ("𠮷野家 a\udc80b", "𠮷 野 家 a ? b"),
    ],
)
def test_the_words_of_a_text(backend, text, words):
    assert learn([text])[0] == words.split(" ")


def test_pairs_need_two_rows_and_are_joined_as_their_script_is(backend):
    assert learn(["very good 好吃", "Very good. 好吃", "good very"])[0][4:] == ["very good", "good 好", "好吃"]


def test_the_alphabet_is_the_same_on_every_python():
    assert hashlib.sha256(alphabet().astype("<u4").tobytes()).hexdigest()[:16] == "3e6f041bdce1e290"


def test_a_lower_cased_letter_stays_as_it_is():
    letters = alphabet()[alphabet() != 0]
    assert_array_equal(alphabet()[letters & (STANDS_ALONE - 1)], letters)


def test_rows_are_presence_times_idf_at_one_length(backend):
    texts = reviews(np.arange(2100) % 2)
    rows = [re.findall(r"\w+", text) for text in texts]
    rows = [{*words, *map(" ".join, itertools.pairwise(words))} for words in rows]
    expected = {term: n for term, n in Counter(itertools.chain(*rows)).items() if n >= 2}
    terms, counts, (values, columns, starts, _) = learn(texts)
    assert dict(zip(terms, counts.tolist(), strict=True)) == expected
    for row, (start, end) in zip(rows[:50], itertools.pairwise(starts), strict=False):
        found = [terms[column] for column in columns[start:end]]
        assert set(found) == row & expected.keys() and (np.diff(columns[start:end]) > 0).all()
        idf = np.array([1 + math.log(2101 / (1 + expected[term])) for term in found])
        assert_allclose(values[start:end], 2 * idf / np.linalg.norm(idf), rtol=0.005)


@given(st.lists(st.text(st.sampled_from("aAb !.é好👍") | st.characters(), max_size=30), min_size=1, max_size=8))
def test_the_backends_agree_on_any_text(texts):
    (terms, counts, rows), (other_terms, other_counts, other_rows) = (learn(texts * 2, b) for b in ("cython", "numpy"))
    assert terms == other_terms
    for ours, theirs in zip([counts, *rows], [other_counts, *other_rows], strict=True):
        assert_array_equal(ours, theirs)


def test_a_vocabulary_may_outgrow_every_table_and_bitmap():
    text = " ".join(map(str, range(150_000)))
    terms, counts, rows = learn([text, "7 8", text], "cython")
    assert len(terms) == 299_999 and counts.sum() == 2 * 299_999 + 3
    assert_array_equal(rows.columns, [*range(299_999), 7, 8, 150_007, *range(299_999)])


def test_only_the_commonest_terms_are_kept(backend, monkeypatch):
    monkeypatch.setattr("perceptron_ext._table.texts.MAX_TERMS", 4)
    assert learn(["e a b c", "a b c d", "a b d", "a b"])[0] == ["a", "b", "a b"]


def test_a_text_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("perceptron_ext._table.texts.MAX_TEXT_BYTES", 10)
    with pytest.raises(InputError, match=r"row 1.*11 bytes is past the limit"):
        TablePerceptron().fit(["short", "far too big"], [0, 1])


def test_unseen_words_and_missing_texts_count_as_nothing(backend):
    model = TablePerceptron().fit(["great kettle", "none of it works", None, "N/A"], [1, 0, 1, 0])
    assert_array_equal(model.decision_function(["zebra", "", None, "None"]), model.classifier_.intercept_.repeat(4))
    assert model.decision_function(["great zebra"]) == model.decision_function(["GREAT"]) > 0

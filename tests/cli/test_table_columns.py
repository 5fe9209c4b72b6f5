"""Which cells reach the model, in which role, and with which label."""

import numpy as np
import pytest

import perceptron_ext
from perceptron_ext.exceptions import InputError

pytest.importorskip("pyarrow")


def table(cells, name="c"):
    return f"x,{name},y\n" + "".join(f"{i % 5}.5,{cell},{i % 2}\n" for i, cell in enumerate(cells))


def labelled(labels):
    return "x,y\n" + "".join(f"{i}.5,{label}\n" for i, label in enumerate(labels))


@pytest.fixture
def roles(run, put):
    def train(content, flags=""):
        run(f"train {put(content)} --model m.npz {flags}")
        return [role.role for role in perceptron_ext.load("m.npz").roles_.values()]

    return train


@pytest.mark.parametrize("gap", ["", "NA", "?", " ? ", "nan", "N/A", "null", "-", "None", "—"])
def test_a_gap_among_numbers_is_missing(read, blocks, gap):
    assert read(table([1, 100, gap, 4, 2] * 6)).columns[1] == [1, 100, None, 4, 2] * 6


@pytest.mark.parametrize("word", ["abc", "1O", "inf", "1e999", "#DIV/0!", "1.2.3"])
def test_a_stray_word_names_its_cell(read, blocks, word):
    with pytest.raises(InputError, match=r"data\.csv, line 42, column 2 \('c'\): .*--categories"):
        read(table([3, 1] * 20 + [word, 2]))


@pytest.mark.parametrize(
    ("name", "cells", "flags", "role"),
    [
        ("hours", range(1, 31), "", "number"),
        ("id", range(1, 31), "", "drop"),
        ("id", range(1, 31), "--numbers id", "number"),
        ("c", ["60601", "94110"] * 20 + ["02139"] * 2, "", "category"),
        ("c", ["007", "12"] * 15, "--numbers c", "number"),
        ("c", [1, 2, 3] * 10, "--categories c", "category"),
        ("c", ["2"] * 25 + ["5more"] * 30, "", "category"),
        ("c", [f"a note on row {i}" for i in range(30)], "", "text"),
        ("c", ["red wine", "red"] * 15, "--text c", "text"),
        ("c", [""] * 30, "", "drop"),
        ("c", [""] * 40 + ["1.5", "2.5"], "", "number"),
        ("c", [f"{day}.01.2024" for day in range(1, 31)], "", "date"),
    ],
)
def test_a_columns_role_comes_from_all_its_rows(roles, blocks, name, cells, flags, role):
    assert roles(table(cells, name), flags) == ["number", role]


def test_a_first_column_with_no_heading_that_counts_the_rows_is_left_out(roles):
    rows = [(i, i * 7 % 5, "ab"[i > 5]) for i in range(1, 11)]
    content = "".join(f"{i},{x},{y}\n" for i, x, y in rows)
    assert roles(content) == ["drop", "number"]
    assert roles(content, "--numbers 1") == ["number", "number"]
    assert roles("".join(f"{i},{y}\n" for i, _, y in rows)) == ["number"]
    assert roles("".join(f"{2000 + i},{x},{y}\n" for i, x, y in rows)) == ["number", "number"]


def test_the_order_of_day_and_month_is_asked_for_and_remembered(run, put):
    rows = [f"{day:02}/{month:02}/2024,{'ab'[month > 6]}\n" for day in (1, 12) for month in range(1, 13)]
    assert "--date-order" in run("train", put("day,y\n" + "".join(rows)), status=1).err
    run("train data.csv --date-order dmy --model m.npz")
    for new in ["day\n12/02/2024\n01/11/2024\n", "day\n2024-02-12\n2024-11-01\n"]:
        assert run("predict m.npz", put(new, "new.csv")).out == "result\na\nb\n"


def test_a_table_with_nothing_to_learn_from_names_the_options(run, put):
    assert "--numbers" in run("train", put("id,y\n1,a\n2,b\n3,a\n"), status=1).err


def test_a_name_wins_over_a_number(read):
    content = "kind,1,2\na,5,0\nb,7,0\na,5,1\n"
    assert read(content, "--target 1").labels == ["5", "7", "5"]
    assert read(content, "--target 3").labels == ["0", "0", "1"]
    assert read(content, "--target KIND --drop 2").columns == [[5, 7, 5]]
    with pytest.raises(InputError, match=r"no column 'sort'.*'kind', '1', '2'"):
        read(content, "--target sort")


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["1", "1.0", "1", "10", "2"], [1, 2, 10]),
        (["+1", "-1", "+1", "1.000000e+00"], [-1, 1]),
        (["yes", "Yes", "yes", "NO", "no", "no"], ["no", "yes"]),
        (["Aa", "AA", "aa"], ["AA", "Aa", "aa"]),
        (["hid", "hId", "Hid", "hid"], ["hId", "hid"]),
        (["1.1", "1.10", "2.1"], ["1.1", "1.10", "2.1"]),
        (["01", "1", "001"], ["001", "01", "1"]),
        (["EU", "NA", "AS"], ["AS", "EU", "NA"]),
        (["+", "-"], ["+", "-"]),
        ([2**60, 2**60 + 1], [2**60, 2**60 + 1]),
    ],
)
def test_only_spellings_of_one_class_are_merged(run, put, labels, classes):
    run("train --model m.npz", put(labelled(labels)))
    assert perceptron_ext.load("m.npz").classes_.tolist() == classes


def test_classes_keep_their_commonest_spelling(read):
    assert read(labelled(["+1", "1", "+1", "No", "no", "No"])).labels == ["+1"] * 3 + ["No"] * 3
    assert read(labelled(["yes", "Yes"]), "--match-case").labels == ["yes", "Yes"]


def test_rows_without_a_label_are_not_trained_on(run, put):
    report = run("train", put(labelled(["a", "", "b", "NA", "a"]))).err
    assert "Left out 2 rows with no label, from line 3" in report and "Trained on 3 rows" in report


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["a"] * 3, "at least two classes"),
        (np.arange(40) / 3, "a quantity"),
        ([0, 1] * 10 + ["l"], "line 22, column 2 .*'l' is not a number"),
        (["low", "high", "low."], "line 4, .*full stop"),
    ],
)
def test_a_target_that_is_not_classes_is_refused(read, labels, message):
    with pytest.raises(InputError, match=message):
        read(labelled(labels))


def test_an_unlikely_target_can_be_insisted_on(read):
    assert len(set(read(labelled(range(40)), "--categories y").labels)) == 40

"""What each column becomes."""

import numpy as np
import pytest

from perceptron_ext.exceptions import InputError

pytest.importorskip("pyarrow")


def table(cells, name="c"):
    return f"x,{name},y\n" + "".join(f"{i % 5}.5,{cell},{i % 2}\n" for i, cell in enumerate(cells))


def labelled(labels):
    return "x,y\n" + "".join(f"{i}.5,{label}\n" for i, label in enumerate(labels))


@pytest.mark.parametrize("gap", ["", "NA", "?", " ? ", "nan", "N/A", "null", "-", "None"])
def test_a_missing_number_takes_the_median(read, blocks, gap):
    assert read(table([1, 100, gap, 4, 2] * 6)).X[:, 1].tolist() == [1, 100, 3, 4, 2] * 6


@pytest.mark.parametrize("word", ["abc", "1O", "inf", "1e999", "#DIV/0!", "1.2.3"])
def test_a_stray_word_names_its_cell(read, blocks, word):
    with pytest.raises(InputError, match=rf"data\.csv, line 42, column 2 \('c'\): '{word}' is not a number"):
        read(table([3, 1] * 20 + [word, 2]))


def test_categories_are_one_hot_and_a_missing_one_is_none(read):
    data = read(table(["red", "None", "?", "Red", "A", "a"]))
    assert data.schema.columns[1].categories == ("A", "a", "None", "red")
    assert data.X[:, 1:].tolist() == [[0, 0, 0, 1], [0, 0, 1, 0], [0] * 4, [0, 0, 0, 1], [1, 0, 0, 0], [0, 1, 0, 0]]
    assert read(table(["red", "Red"] * 2), match_case=True).schema.columns[1].categories == ("Red", "red")


def test_numbers_can_be_categories_wherever_the_blocks_are_cut(read, blocks):
    data = read(table(["2"] * 25 + ["2.0", "5more"]), categories=["c"])
    assert data.schema.columns[1].categories == (2, "5more")
    assert data.X[:, 1:].tolist() == [[1, 0]] * 26 + [[0, 1]]


@pytest.mark.parametrize(
    ("cells", "role"),
    [
        (range(101, 131), "row number"),
        ([i for i in range(31) if i != 7], "row number"),
        ([*range(15), "", *range(16, 30)], "row number"),
        (range(0, 60, 2), "number"),
        ([f"a note on row {i}" for i in range(30)], "free text"),
        ([f"PC {i}" if i % 3 == 0 else 7 * i for i in range(90)], "free text"),
        ([""] * 30, "empty"),
        *[([day] * 30, "date") for day in ["2024-01-05", "05.01.2024", "1/5/24 10:30", "5 Jan 2024", "2024年1月5日"]],
    ],
)
def test_a_column_that_says_nothing_of_new_rows_is_left_out(read, blocks, cells, role):
    data = read(table(cells))
    assert (data.schema.columns[1].role, data.X.shape[1]) == (role, 1 + (role == "number"))


def test_a_count_can_be_kept(read):
    assert read(table(range(5)), numbers=["c"]).X[:, 1].tolist() == [0, 1, 2, 3, 4]


def test_numbers_with_a_unit_are_not_taken_for_text(read):
    with pytest.raises(InputError, match=r"line 2, column 2 .*'0 mm'.*unit"):
        read(table(f"{3 * i} mm" for i in range(30)))


def test_wide_one_hot_data_is_sparse_with_the_same_values(read, monkeypatch):
    content = table(f"k{i % 13}" if i % 7 else "" for i in range(60))
    dense = read(content).X
    monkeypatch.setattr("perceptron_ext.cli.readers.encode._SMALL", 0)
    assert np.array_equal(read(content).X.toarray(), dense)


def test_a_name_wins_over_a_number(read):
    content = "kind,1,2\na,5,0\nb,7,0\na,5,1\n"
    assert read(content, target="1").schema.labels == ["5", "7"]
    assert read(content, target="3").schema.labels == ["0", "1"]
    assert read(content, target="KIND", drop=["2"]).X.tolist() == [[5], [7], [5]]
    with pytest.raises(InputError, match=r"no column 'sort'.*'kind', '1', '2'"):
        read(content, target="sort")


@pytest.mark.parametrize(
    ("labels", "spellings", "values"),
    [
        (["1", "1.0", "1", "10", "2"], ["1", "2", "10"], [1, 2, 10]),
        (["+1", "-1", "+1", "1"], ["-1", "+1"], [-1, 1]),
        (["yes", "Yes", "yes", "NO", "no", "no"], ["no", "yes"], ["no", "yes"]),
        (["Aa", "AA", "aa"], ["AA", "Aa", "aa"], ["AA", "Aa", "aa"]),
        (["EU", "NA", "AS"], ["AS", "EU", "NA"], ["AS", "EU", "NA"]),
        (["+", "-"], ["+", "-"], ["+", "-"]),
        ([2**60, 2**60 + 1], [str(2**60), str(2**60 + 1)], [2**60, 2**60 + 1]),
    ],
)
def test_classes_keep_their_commonest_spelling(read, labels, spellings, values):
    classes = read(labelled(labels)).classes
    assert (classes.spellings, classes.values.tolist()) == (spellings, values)


def test_rows_without_a_label_are_not_trained_on(read):
    X, codes = read(labelled(["a", "", "b", "NA", "a"])).rows()
    assert (X.tolist(), codes.tolist()) == ([[0.5], [2.5], [4.5]], [0, 1, 0])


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
    assert len(read(labelled(range(40)), categories=["y"]).schema.labels) == 40


def test_held_out_rows_are_stratified_and_shape_no_median(read):
    data = read(table([i * i for i in range(40)]), holdout=0.25, random_state=1)
    (X, codes), (held, held_codes) = data.rows(), data.rows(held_out=True)
    assert (np.bincount(codes).tolist(), np.bincount(held_codes).tolist()) == ([15, 15], [5, 5])
    assert not set(X[:, 1]) & set(held[:, 1])
    assert data.schema.columns[1].median == np.median(X[:, 1]) != np.median(data.X[:, 1])


@pytest.mark.parametrize(
    "labels",
    [
        "target\n1\n0\n0\n1\n",
        "1\n0\n0\n1\n",
        "0\n1\n0\n0\n1\n",
        ",target\n0,1\n1,0\n2,0\n3,1\n",
        ",0\n0,1\n1,0\n2,0\n3,1\n",
        "0,1\n1,0\n2,0\n3,1\n",
        "id;Target;note\n7;1;a\n8;0;b\n9;0;c\n10;1;d\n",
        "kind\nclass 1\nclass 0\nclass 0\nclass 1\n",
    ],
)
def test_labels_come_from_a_file_of_their_own(read, put, labels):
    data = read(",a\n0,.5\n1,.7\n2,.1\n3,.2\n", labels=put(labels, "labels.csv"))
    assert (data.classes.codes.tolist(), data.X.shape) == ([1, 0, 0, 1], (4, 1))


def test_labels_that_do_not_line_up_are_refused(read, put):
    content = ",a\n0,.5\n1,.7\n2,.1\n"
    with pytest.raises(InputError, match=r"has 2 labels .* has 3 rows"):
        read(content, labels=put("target\n1\n0\n", "labels.csv"))
    with pytest.raises(InputError, match=r"line 3, .*same order"):
        read(content, labels=put(",target\n0,1\n2,0\n1,1\n", "labels.csv"))


def test_a_copy_of_the_labels_in_the_data_is_not_a_feature(read, put):
    assert read("a,target\n.5,1\n.7,0\n", labels=put("target\n1\n0\n", "labels.csv")).X.tolist() == [[0.5], [0.7]]

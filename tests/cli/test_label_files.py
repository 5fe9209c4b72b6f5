"""Each row gets its own label from a file of labels."""

import json

import pytest

from perceptron_ext.exceptions import InputError

pytest.importorskip("pyarrow")

DATA = "id,a\n11,.5\n12,.7\n13,.1\n14,.2\n"


@pytest.fixture
def pair(read, put):
    return lambda data, labels, flags="": read(data, f"--labels {put(labels, 'y.csv')} {flags}").labels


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
def test_labels_with_no_shared_identifier_go_by_order(pair, labels):
    assert [label[-1] for label in pair(",a\n0,.5\n1,.7\n2,.1\n3,.2\n", labels)] == list("1001")


@pytest.mark.parametrize(
    ("labels", "flags", "expected"),
    [
        ("id,target\n14,d\n11,a\n13,c\n12,b\n", "", list("abcd")),
        ("kind,ID\nd,14.0\na,11.0\nc,13.0\nb,12.0\n", "", list("abcd")),
        ("id,kind\n14,d\n99,x\n11,a\n13,c\n12,b\n", "", list("abcd")),
        ("id,kind\n14,d\n11,a\n", "", ["a", None, None, "d"]),
        ("pet,kind\n14,d\n11,a\n13,c\n12,b\n", "--join id", list("abcd")),
        ("id,kind\n14,d\n11,a\n13,c\n12,b\n", "--drop id", list("abcd")),
        ("id,kind\n14,d\n11,a\n13,c\n12,b\n", "--no-join", list("dacb")),
    ],
)
def test_labels_are_joined_on_a_shared_identifier(pair, blocks, labels, flags, expected):
    assert pair(DATA, labels, flags) == expected


def test_several_columns_may_identify_a_row_together(pair):
    data = "shop,week,a\nA,1,.5\nA,2,.7\nB,1,.1\nB,2,.2\n"
    assert pair(data, "week,shop,kind\n1,A,a\n1,B,c\n2,A,b\n2,B,d\n") == list("abcd")


@pytest.mark.parametrize(
    ("data", "labels", "message"),
    [
        (DATA, "target\n1\n0\n", "has 2 labels .* has 4 rows"),
        (DATA, "pet,kind\n14,d\n11,a\n13,c\n12,b\n", "same order. Pass --join 1 .*--no-join"),
        (",a\n0,.5\n1,.7\n2,.1\n", ",target\n0,1\n2,0\n1,1\n", "same order. Pass --join 1 "),
        (DATA, "id,kind\n10,a\n11,b\n12,c\n13,d\n", "lacks the identifier on line 5"),
        (DATA, "id,kind\n11,a\n11,b\n12,c\n13,d\n", "some recur"),
    ],
)
def test_labels_that_do_not_line_up_are_refused(pair, data, labels, message):
    with pytest.raises(InputError, match=message):
        pair(data, labels)


def test_a_row_of_empty_cells_keeps_its_place_in_either_file(pair, blocks):
    assert pair("a,b\n1,2\n,\n3,4\n5,6\n7,8\n", 'y\na\nb\nc\n""\na\n') == ["a", "c", None, "a"]
    assert pair("a,b\n1,2\n3,4\n,\n,\n", "y\n1\n0\n") == ["1", "0"]


def test_a_copy_of_the_labels_in_the_data_is_not_a_feature(read, put):
    assert read("a,target\n.5,1\n.7,0\n", "--labels " + put("target\n1\n0\n", "y.csv")).columns == [[0.5, 0.7]]


def test_evaluate_joins_too(run, put):
    labels = put("id,kind\n13,low\n14,low\n12,high\n11,high\n", "y.csv")
    run("train --model m.npz", put(DATA), "--labels", labels)
    assert json.loads(run(f"evaluate m.npz data.csv --json --labels {labels}").out)["accuracy"] == 1

"""The commands, as a user runs them."""

import csv
import gzip
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import perceptron_ext
from perceptron_ext import KernelPerceptron, Perceptron, TablePerceptron
from perceptron_ext.datasets import load_iris

pytest.importorskip("pyarrow")
pd = pytest.importorskip("pandas")

X, y = load_iris()
PETS = "id,size,coat,kind\n1,1,fur,cat\n2,2,fur,cat\n3,9,hair,dog\n4,8,hair,dog\n5,2.5,hair,cat\n6,7,fur,dog\n"


def results(outcome):
    return outcome.out.splitlines()[1:]


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("columns", [None, list("abcd")])
def test_the_course_exercise_is_one_line(run, backend, index, columns):
    rows, labels = pd.DataFrame(X, columns=columns), pd.DataFrame({"target": np.where(y == y[0], -1, 1)})
    rows[::2].to_csv("train_data.csv", index=index)
    labels[::2].to_csv("train_label.csv", index=index)
    rows[1::2].to_csv("test_data.csv", index=index)
    outcome = run(
        "train train_data.csv --labels train_label.csv --predict test_data.csv -o result.csv --index "
        "--eta0 0.1 --max-iter 500"
    )
    expected = pd.DataFrame({"result": labels["target"][1::2].to_numpy()})
    assert Path("result.csv").read_text() == expected.to_csv(lineterminator="\n") and not outcome.out


@pytest.mark.parametrize(
    ("flags", "build"),
    [
        ("", lambda: TablePerceptron()),
        ("--linear --eta0 .5", lambda: TablePerceptron(Perceptron(eta0=0.5), curves=False)),
        ("--classic --max-iter 7 --eta0 .1", lambda: Perceptron.classic(max_iter=7, eta0=0.1)),
        (
            "--no-scale --keep best --tol none --max-iter 9",
            lambda: TablePerceptron(Perceptron(scale=False, keep="best", tol=None, max_iter=9)),
        ),
        ("--kernel poly --degree 2", lambda: TablePerceptron(KernelPerceptron(kernel="poly", degree=2), curves=False)),
    ],
)
@pytest.mark.filterwarnings("ignore::perceptron_ext.exceptions.ConvergenceWarning")
def test_the_model_is_the_librarys_to_the_bit(run, iris, backend, blocks, flags, build):
    run(f"train {iris} --model m.npz {flags}")
    model = build().fit(X, y)
    header, *rows = csv.reader(run(f"predict m.npz {iris} --scores --index").out.splitlines())
    assert header == ["", "result", *(f"score_{label}" for label in model.classes_)]
    assert [row[:2] for row in rows] == [[str(i), str(label)] for i, label in enumerate(model.predict(X))]
    assert [list(map(float, row[2:])) for row in rows] == model.decision_function(X).tolist()
    assert np.array_equal(perceptron_ext.load("m.npz").predict(X), model.predict(X))


def test_the_report_says_what_was_read(run, put):
    outcome = run("train", put(PETS.replace(",", ";").encode("utf-16")))
    for part in [
        "UTF-16, semicolon-separated, header",
        "6 rows, 4 columns",
        "left out (an identifier): id",
        "number: size",
    ]:
        assert part in outcome.err
    assert "category: coat" in outcome.err and "'cat' (3), 'dog' (3)" in outcome.err
    assert "Training accuracy 100.00%" in outcome.err and not outcome.out


def test_a_terminal_gets_a_progress_bar(run, iris, monkeypatch):
    assert "\r" not in run(f"train {iris}").err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "\r" in run(f"train {iris}").err


@pytest.mark.parametrize(
    "new",
    [
        "coat,extra,size\nfur,x,1\nhair,y,9\n",
        "Size , COAT,kind\n1,FUR,dog\n9,hair,\n",
        "7,1,fur,dog\n8,9,hair,cat\n",
        "7,1,fur\n8,9,hair\n",
        "1,fur,cat\n9,hair,dog\n",
        "1,fur\n9,hair\n",
    ],
)
def test_columns_are_matched_by_name_or_position(run, put, new):
    run("train --model m.npz", put(PETS))
    assert results(run("predict m.npz", put(new))) == ["cat", "dog"]


@pytest.mark.parametrize("new", ["1,2,3\n", "1,2,3\n0,1,2\n", "1,2,\n", ",,3\n4,5,6\n", "1,,\n4,5,6\n7,8,9\n"])
def test_no_row_to_predict_is_taken_for_a_header_or_a_title(run, put, new):
    run("train --model m.npz", put("a,b,c,y\n5,1,2,0\n1,7,3,1\n2,2,9,0\n"))
    assert len(results(run("predict m.npz", put(new)))) == new.count("\n")


def test_a_new_category_is_none_and_is_reported(run, put):
    run("train --model m.npz", put(PETS))
    outcome = run("predict m.npz --scores", put("size,coat\n3,scales\n3,\n3,fur\n"))
    new, none, fur = results(outcome)
    assert new == none != fur and "'scales' in column 2" in outcome.err


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ("size,colour\n1,red\n", "lacks the column 'coat'"),
        ("1,2,3,4,5,6\n", "has 6 columns, and the model needs 3"),
        ("size,coat\n" + "1,fur\n" * 30 + "big,fur\n", "line 32, column 1 ('size'): 'big' is not a number"),
        ("1 1:2\n", "LIBSVM"),
    ],
)
def test_a_failed_prediction_keeps_the_old_output(run, put, blocks, new, message):
    run("train --model m.npz", put(PETS))
    assert message in run("predict m.npz -o", put("old", "out.csv"), put(new), status=1).err
    assert Path("out.csv").read_text() == "old" and sorted(os.listdir()) == ["data.csv", "m.npz", "out.csv"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train data.csv --model ./data.csv", "also an input"),
        ("train data.csv --predict data.csv -o link.csv", "also an input"),
        ("train data.csv --predict data.csv -o same --model same", "another output"),
        ("predict m data.csv -o m", "also an input"),
        ("train data.csv --model nowhere/m.npz", "no folder"),
        ("train data.csv --predict data.csv -o out.xlsx", "written as CSV"),
        ("train data.csv -o out.csv", "--predict"),
        ("train data.csv --json", "--holdout or --folds"),
        ("train data.csv --folds 7", "more than the 6 labelled rows"),
        ("train data.csv --predict data.csv -o o.csv --keep-columns kind --result-name kind", "two columns headed"),
        ("train data.csv --predict data.csv -o o.csv --keep-columns name", "no column 'name'"),
        ("train - --predict -", "Only one file"),
        ("train absent.csv", "absent.csv: No such file"),
        ("train data.csv --eta0 -1", "eta0"),
        ("train data.csv --gamma 2", "--gamma needs --kernel"),
        ("train data.csv --holdout .01", "leaves none"),
        ("predict data.csv data.csv", "data.csv"),
    ],
)
def test_a_bad_command_gets_one_message_and_loses_nothing(run, put, line, message):
    os.link(put(PETS), "link.csv")
    put("model", "m")
    assert message in run(line, status=1).err.splitlines()[-1]
    assert Path("data.csv").read_text() == PETS and sorted(os.listdir()) == ["data.csv", "link.csv", "m"]


def test_terminal_codes_in_a_file_are_shown_and_not_obeyed(run, put):
    outcome = run("train --holdout .5", put(PETS.replace("cat", "\x1b[2Jcat").replace("size", "\x1b[2Jsize")))
    assert "\x1b" not in outcome.out + outcome.err and "\\x1b[2Jcat" in outcome.out


def test_standard_input_may_be_gzipped(run, put):
    run("train - --model m.npz", stdin=gzip.compress(PETS.encode()))
    assert run("predict m.npz -", stdin=b"size,coat\n9,hair\n").out == "result\ndog\n"


def test_a_libsvm_test_file_may_be_wider_narrower_or_unlabelled(run, put):
    run("train --model m.npz", put("+1 1:1 3:1\n-1 2:1\n"))
    for new in ["0 1:1 3:1 9:-50\n0 2:1\n", "0 1:1\n0 2:1\n", "1:1\n2:1\n"]:
        assert results(run("predict m.npz", put(new))) == ["+1", "-1"]


def test_verify_fails_if_the_backends_differ(run, iris, monkeypatch):
    from types import SimpleNamespace

    assert "identical" in run(f"verify {iris} --classic --max-iter 5").out
    monkeypatch.setattr("perceptron_ext.cli.verify.verify", lambda *_, **__: SimpleNamespace(identical=False))
    assert "identical=False" in run("verify", status=1).out


def test_a_reader_that_stops_early_causes_no_traceback(run, put):
    run("train --model m.npz", put(PETS))
    command = [sys.executable, "-m", "perceptron_ext", "predict", "m.npz", put("size,coat\n" + "1,fur\n" * 10**5)]
    env = {**os.environ, "PYTHONPATH": str(Path(perceptron_ext.__file__).parents[1])}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=env) as process:
        assert process.stdout.readline() == b"result\n"
        process.stdout.close()
        assert b"Error" not in process.stderr.read()


@pytest.mark.parametrize(
    "new", ["review\nworks great\nbroke, sadly\n", "works great\nbroke today\n", "well, great\nwell, broke\n"]
)
@pytest.mark.parametrize("header", ["review,mood\n", ""])
def test_a_file_of_texts_has_one_on_each_line(run, put, header, new):
    rows = "".join(f"{thing} is great,good\n{thing} broke,bad\n" for thing in ["the lid", "my pot", "it", "this cup"])
    run("train --model m.npz", put(header + rows))
    assert results(run("predict m.npz", put(new))) == ["good", "bad"]


def test_the_report_ranks_the_columns_and_points_out_a_leak(run, put):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(300, 3)), columns=["noise", "strong", "weak"])
    frame["left"] = 3 * frame["strong"] + 1.5 * frame["weak"] + random.normal(size=300) > 0
    report = run("train", put(frame.to_csv(index=False))).err
    assert re.search(r"importance: strong \d+%, weak \d+%, noise", report) and "away" not in report
    for leak in [np.where(frame["left"], "closed", "open"), frame["left"] * (1 + random.random(300))]:
        report = run("train --target left", put(frame.assign(status=leak).to_csv(index=False))).err
        assert "('status') alone gives the label away" in report


def test_true_and_false_are_booleans_in_python(run, put):
    table = put("size, kept\n1, False\n2, False\n8, True\n9, True\n")
    assert results(run("train --model m.npz --predict", table, table)) == ["False", "False", "True", "True"]
    assert perceptron_ext.load("m.npz").predict({"size": [1, 9]}).tolist() == [False, True]

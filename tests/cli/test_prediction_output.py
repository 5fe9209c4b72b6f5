"""The CSV of predictions."""

import codecs
import csv
import io
import sys
from pathlib import Path

import pytest
from test_commands import PETS, X, pd, results

import perceptron_ext


def test_labels_stay_text_in_a_spreadsheet(run, put):
    labels = ["=1+1", "@SUM(A1)", "-2+3", "+cmd", "-1", "+1", "a,b", "山鸢尾"]
    pd.DataFrame({"code": list("abcdefgh") * 3, "y": labels * 3}).to_csv("data.csv", index=False)
    run("train data.csv --predict data.csv -o out.csv")
    assert Path("out.csv").read_bytes().startswith(codecs.BOM_UTF8)
    assert pd.read_csv("out.csv")["result"][:8].tolist() == ["'" + label for label in labels[:4]] + labels[4:]


def test_a_submission_is_one_line(run, put):
    put("PetId,coat,size\n007,fur,1.50\n1e5,hair,9\n", "new.csv")
    outcome = run("train --predict new.csv --keep-columns petid size --result-name Kind", put(PETS))
    assert outcome.out == "PetId,size,Kind\n007,1.50,cat\n1e5,9,dog\n"


def test_copied_cells_come_back_as_typed_and_stay_text(run, put, blocks):
    cells = [" padded ", 'say "hi"', "a,b;c", "two\nlines", "NA", "", "-1.5", "-", "é", "=1+1", "\t@x", "-2+3", "＝1"]
    run("train --model m.npz", put(PETS))
    pd.DataFrame({"=note": cells, "size": 1, "coat": "fur"}).to_csv("new.csv", index=False)
    run("predict m.npz new.csv -o out.csv --keep-columns =note")
    rows = csv.reader(io.StringIO(Path("out.csv").read_bytes().decode("utf-8-sig")))
    assert [row[0] for row in rows] == ["'=note", *cells[:9], *("'" + cell for cell in cells[9:])]


@pytest.mark.parametrize("new", ["1,fur\n,\n9,hair\n", ",\n\n1,fur\n\n,\n,\n9,hair\n,\n", "1,fur\n  \n,\n9,hair\n"])
def test_the_index_is_that_of_pandas(run, put, blocks, new):
    run("train --model m.npz", put(PETS))
    index = [int(row.split(",")[0]) for row in results(run("predict m.npz --index", put("size,coat\n" + new)))]
    assert index == pd.read_csv("data.csv").dropna().index.tolist()


@pytest.mark.parametrize("flags", ["", "--classic --max-iter 5", "--kernel rbf"])
@pytest.mark.filterwarnings("ignore::perceptron_ext.exceptions.ConvergenceWarning")
def test_probabilities_are_the_models(run, iris, monkeypatch, flags):
    monkeypatch.setattr("perceptron_ext.cli.predict._MOST_SCORES", 100)
    output = run(f"train {iris} --model m.npz --predict {iris} --probabilities {flags}").out
    (header, *rows), model = csv.reader(output.splitlines()), perceptron_ext.load("m.npz")
    assert header == ["result", *(f"probability_{label}" for label in model.classes_)]
    assert [list(map(float, row[1:])) for row in rows] == model.predict_proba(X).tolist()


def test_a_model_without_probabilities_says_how_to_get_them(run, put):
    run("train --classic --model m.npz", put(PETS))
    assert "--probability" in run("predict m.npz data.csv --probabilities", status=1).err


@pytest.mark.skipif(sys.platform == "win32", reason="needs /dev/stdout")
def test_standard_output_by_name_is_appended_to(run, put, process):
    run("train --model m.npz", put(PETS.replace("dog", "狗")))
    with open(put("earlier\n", "log.txt"), "ab") as log:
        done = process("predict m.npz -o /dev/stdout " + put("size,coat\n9,hair\n"), stdout=log)
    assert (done.returncode, Path("log.txt").read_text("utf-8")) == (0, "earlier\nresult\n狗\n")

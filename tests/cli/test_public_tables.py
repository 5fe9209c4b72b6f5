"""Files as people have published them."""

import json

import numpy as np
import pytest

pytest.importorskip("pyarrow")

FILES = [
    ("iris.data", "", 150, 5),
    ("sonar.csv", "", 208, 61),
    ("banknote_authentication.csv", "", 1372, 5),
    ("ionosphere.csv", "", 351, 35),
    ("adult-train.csv", "", 32561, 15),
    ("adult-test.csv", "", 16281, 15),
    ("breast-cancer-wisconsin.data", "", 699, 11),
    ("spambase.data", "", 4601, 58),
    ("letter-recognition.data", "--target Letter", 20000, 17),
    ("penguins.csv", "--target species", 344, 7),
    ("titanic.csv", "--target 1", 891, 15),
    ("winequality-red.csv", "", 1599, 12),
    ("libsvm/heart_scale", "", 270, 13),
    ("libsvm/a1a", "", 1605, 119),
    ("libsvm/a1a.t", "", 30956, 123),
    ("libsvm/a9a", "", 48842, 123),
    ("libsvm/agaricus.txt.train", "", 6513, 126),
    ("libsvm/agaricus.txt.test", "", 1611, 126),
    ("watermelon/watermelon2_0_Ch.txt", "", 17, 8),
    ("watermelon/watermelon2_0a_Ch.txt", "", 17, 8),
]


@pytest.mark.parametrize(("name", "flags", "n_rows", "n_columns"), FILES)
def test_it_trains_with_no_flag_but_the_target(run, shared_data, name, flags, n_rows, n_columns):
    report = run(f"train {flags}", shared_data / name).err
    assert f"{n_rows:,} rows, {n_columns} columns" in report and f"Trained on {n_rows:,} rows" in report


def test_text_is_learnt_from_and_is_no_target(run, shared_data):
    assert "is free text" in run("train", shared_data / "sms.tsv", status=1).err
    assert json.loads(run("train --target 1 --holdout .2 --json", shared_data / "sms.tsv").out)["accuracy"] > 0.98


@pytest.mark.parametrize(("name", "accuracy"), [("trec", 0.87), ("waimai", 0.88)])
def test_a_set_of_texts_needs_no_flag(run, shared_data, name, accuracy):
    run("train --model m.npz", shared_data / f"text/{name}-train.csv.gz")
    assert json.loads(run("evaluate --json m.npz", shared_data / f"text/{name}-test.csv.gz").out)["accuracy"] > accuracy


@pytest.mark.parametrize(
    "names",
    [
        ["watermelon3_0_Ch.csv", "watermelon3_0_gbk_qmark.csv", "西瓜数据集3.0.csv"],
        ["watermelon3_0a_Ch.txt", "watermelon3_0a_gbk.csv", "watermelon_3a.csv", "西瓜数据.csv"],
    ],
)
def test_one_watermelon_table_gives_one_answer(run, shared_data, names):
    paths = [shared_data / "watermelon" / name for name in names]
    answers = {
        run("train --scores", path, "--predict", path).out.replace("是", "1").replace("否", "0") for path in paths
    }
    assert len(answers) == 1 and answers.pop().count("\n") == 18


def test_a1a_scores_on_its_wider_test_file(run, shared_data):
    run("train --model m.npz", shared_data / "libsvm/a1a")
    assert json.loads(run("evaluate --json m.npz", shared_data / "libsvm/a1a.t").out)["accuracy"] >= 0.82


def test_adult_predicts_its_test_file_whose_labels_differ(run, shared_data):
    test = shared_data / "adult-test.csv"
    run("train --model m.npz", shared_data / "adult-train.csv")
    truth = [line.split(", ")[-1].rstrip(".") for line in test.read_text().splitlines() if line]
    assert np.mean(np.array(run("predict m.npz", test).out.splitlines()[1:]) == truth) >= 0.84
    assert "'<=50K.', '>50K.'" in run("evaluate m.npz", test, status=1).err


def test_an_xls_workbook_is_read(read, shared_data):
    cases = shared_data.parent / "cases"
    assert read((cases / "pets.xls").read_bytes()) == read((cases / "blank_train.csv").read_bytes())

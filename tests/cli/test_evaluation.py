"""`evaluate`, `--holdout` and `--folds`."""

import json

import numpy as np
import pytest
from test_commands import PETS, X, pd, results, y

from perceptron_ext.cli import splits


def test_evaluate_agrees_with_scikit_learn(run, put, iris):
    metrics = pytest.importorskip("sklearn.metrics")
    predicted = results(run(f"train {iris} --drop pl pw --model m.npz --predict {iris}"))
    truth = [str(label) for label in y]
    result = json.loads(run(f"evaluate m.npz {iris} --json").out)
    assert result["accuracy"] == metrics.accuracy_score(truth, predicted) < 1
    assert result["confusion_matrix"] == metrics.confusion_matrix(truth, predicted).tolist()
    ours = [list(each.values()) for each in result["classes"].values()]
    assert np.allclose(ours, np.transpose(metrics.precision_recall_fscore_support(truth, predicted)))
    labels = put("\n".join(["target", *truth]), "labels.csv")
    assert f"Accuracy {result['accuracy']:.2%}" in run(f"evaluate m.npz {iris} --labels {labels}").out


def test_evaluate_names_new_labels_and_skips_missing_ones(run, put):
    run("train --model m.npz", put(PETS))
    outcome = run("evaluate m.npz --json", put("size,coat,kind\n1,fur,CAT\n9,hair,wolf\n9,hair,\n"))
    result = json.loads(outcome.out)
    assert (result["accuracy"], result["rows"], result["unseen_labels"]) == (0.5, 2, ["wolf"])
    assert "line 3" in outcome.err and "'wolf'" in outcome.err
    assert "no column 'kind'" in run("evaluate m.npz", put("size,coat\n1,fur\n"), status=1).err


def test_holdout_is_a_result(run, iris):
    outcome = run(f"train {iris} --holdout .2")
    assert "of 30)" in outcome.out and "Trained on 120 rows" in outcome.err
    assert len(results(run(f"train {iris} --holdout .2 --predict {iris}"))) == 150


def test_the_baseline_and_roc_auc_agree_with_scikit_learn(run, put):
    metrics = pytest.importorskip("sklearn.metrics")
    truth = np.where(y == y[-1], "yes", "no")
    put(pd.DataFrame({"width": X[:, 1], "y": truth}).to_csv(index=False))  # many rows tie
    outcome = run("train data.csv --model m.npz --predict data.csv --scores")
    area = metrics.roc_auc_score(truth == "yes", [float(row.split(",")[1]) for row in results(outcome)])
    result = json.loads(run("evaluate m.npz data.csv --json").out)
    assert (result["baseline"], result["roc_auc"]) == pytest.approx((2 / 3, area))
    assert "Baseline 66.67% (always answering 'no')\nROC AUC" in run("evaluate m.npz data.csv").out
    assert json.loads(run("evaluate m.npz --json", put("width,y\n3,no\n")).out)["roc_auc"] is None


def test_folds_test_each_row_once_on_a_model_that_never_saw_it(run, put):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(60, 80))).add_prefix("x").assign(y=[0, 1] * 30)
    outcome = run("train --folds 5 --json", put(frame.to_csv(index=False)))
    result = json.loads(outcome.out)
    assert "Trained on 60 rows" in outcome.err and "Training accuracy 100" in outcome.err
    assert result["rows"] == 60 and result["accuracy"] < 0.7 and result["roc_auc"] < 0.75


def test_a_class_that_a_fold_lacks_shifts_no_other(run, put):
    put("x,y\n50,a\n" + "1,b\n9,c\n" * 6)
    assert json.loads(run("train data.csv --folds 3 --json").out)["confusion_matrix"][1:] == [[0, 6, 0], [0, 0, 6]]


def test_splits_share_out_each_class_evenly():
    codes = np.array([0, 1, 1, -1] * 20)
    training, test = splits.holdout(codes, 0.25, seed=1)
    assert np.bincount(codes[test]).tolist() == [5, 10]
    assert sorted([*training, *test]) == np.flatnonzero(codes >= 0).tolist()
    tests = [test for _, test in splits.folds(codes, 5, seed=1)]
    assert all(np.bincount(codes[test]).tolist() == [4, 8] for test in tests) and len(set(np.concatenate(tests))) == 60

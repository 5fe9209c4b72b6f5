import numpy as np
import pytest

from perceptron_ext.datasets import IRIS_FEATURES, load_iris


def test_iris_has_fifty_flowers_of_each_species_in_order():
    X, y = load_iris()
    assert (X.shape, X.dtype, X.flags.c_contiguous) == ((150, 4), np.float64, True)
    assert y.tolist() == ["setosa"] * 50 + ["versicolor"] * 50 + ["virginica"] * 50


def test_iris_equals_scikit_learns_copy():
    theirs = pytest.importorskip("sklearn.datasets").load_iris()
    ours = load_iris()
    np.testing.assert_array_equal(ours.data, theirs.data)
    np.testing.assert_array_equal(ours.target, theirs.target_names[theirs.target])
    assert theirs.feature_names == IRIS_FEATURES


def test_changing_the_arrays_does_not_change_the_next_load():
    load_iris().X[:] = 0
    assert load_iris().X[0, 0] == 5.1

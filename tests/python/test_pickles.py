"""Pickles of released estimators open whole, and new ones hold no more than they must."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

RELEASED = Path(__file__).parents[1] / "fixtures/version-1/pickles"
ROWS, ESTIMATORS, OTHERS = (
    json.loads((RELEASED / f"{name}.json").read_text()) for name in ("rows", "estimators", "others")
)
X, Y = np.array(ROWS["X"]), np.array(ROWS["Y"])
needs_numpy_2 = pytest.mark.skipif(np.__version__ < "2", reason="NumPy 2 wrote the arrays in them")


def released(name):
    return pickle.loads((RELEASED / f"{name}.pickle").read_bytes())


@needs_numpy_2
@pytest.mark.filterwarnings("ignore::orkcca.OverfitWarning")
@pytest.mark.parametrize("name", ESTIMATORS)
def test_released_estimators_give_the_same_numbers(name):
    expected = ESTIMATORS[name]
    y = Y if np.ndim(expected["predict"]) == 2 else Y[:, 0]
    for model in (released(name), pickle.loads(pickle.dumps(released(name)))):
        assert_allclose(np.hstack(model.transform(X[-3:], y[-3:])), expected["transform"], 1e-9)
        assert_allclose(model.predict(X[-3:]), expected["predict"], 1e-9)
        assert list(getattr(model, "feature_names_in_", [])) == expected["names"]
        for attribute, value in expected["attributes"].items():
            assert_allclose(getattr(model, attribute), value, 1e-9)
        if "continued" in expected:
            assert_allclose(model.partial_fit(X[30:], y[30:]).eigenvalues_, expected["continued"])
        if "refitted" in expected and "landmarks" not in name:
            assert_allclose(model.fit(X, y).eigenvalues_, expected["refitted"], atol=1e-8)


@needs_numpy_2
def test_released_fusions_and_results_give_the_same_numbers():
    others = released("others")
    assert_allclose(others["fusion"].transform(np.c_[X, Y][-3:]), OTHERS["fusion"], 1e-9)
    assert others["test"].pvalues.tolist() == OTHERS["test"]
    assert others["bootstrap"].x_loadings_interval.tolist() == OTHERS["bootstrap"]
    assert str(others["report"]) == OTHERS["report"]
    assert "pvalues" in repr(others["test"])
    assert "x_loadings" in repr(others["bootstrap"])

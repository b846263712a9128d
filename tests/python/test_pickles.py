"""Pickles of released estimators open whole, and new ones hold no more than they must."""

import json
import pickle
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression
from sklearn.metrics.pairwise import rbf_kernel

from oracle import linked
from orkcca import CCA, ORCCA, ORCCACV, ORKCCA, Fusion, MultiCCA, Retriever, load
from orkcca._base import KernelModel

RELEASED = Path(__file__).parents[1] / "fixtures/version-1/pickles"
SECOND = RELEASED.parents[1] / "version-2"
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
@pytest.mark.filterwarnings("ignore::orkcca.OverfitWarning")
@pytest.mark.parametrize("name", [name for name in ESTIMATORS if "stream" not in name])
def test_released_estimators_have_an_inverse(name):
    model = released(name)
    rows = X[: model._fitted().n_samples]
    U = model.transform(rows)
    if isinstance(model, KernelModel) and model._fitted().flat_y:
        with pytest.raises(ValueError, match="fit it again"):
            model.inverse_transform(U)
    else:
        expected = LinearRegression().fit(U, rows).predict(U)
        assert_allclose(model.inverse_transform(U), expected, atol=1e-7)


@needs_numpy_2
def test_released_fusions_and_results_give_the_same_numbers():
    others = released("others")
    assert_allclose(others["fusion"].transform(np.c_[X, Y][-3:]), OTHERS["fusion"], 1e-9)
    assert others["test"].pvalues.tolist() == OTHERS["test"]
    assert others["bootstrap"].x_loadings_interval.tolist() == OTHERS["bootstrap"]
    assert str(others["report"]) == OTHERS["report"]
    assert "pvalues" in repr(others["test"])
    assert "x_loadings" in repr(others["bootstrap"])


def answers(model, rows):
    """Of a model of version 2, whose `rows` are the arguments of its methods."""
    views, given = [np.array(rows["X"]), np.array(rows["Y"])], {"confounds": rows["confounds"]}
    if isinstance(model, Retriever):
        return np.hstack(model.query(views[0], 2))
    if isinstance(model, Fusion):
        return model.transform(np.hstack(views))
    if isinstance(model, MultiCCA):
        return np.hstack([*model.transform(dict(zip("ab", views, strict=True)), **given).values()])
    variates = model.transform(*views, **given)
    estimates = model.predict(views[0], **given), *model.inverse_transform(*variates, **given)
    return np.hstack([*variates, *estimates])


@needs_numpy_2
@pytest.mark.parametrize(
    "file", sorted([*SECOND.glob("*.orkcca"), *SECOND.glob("*.pickle")]), ids=lambda file: file.name
)
def test_version_2_gives_the_same_numbers(file):
    expected = json.loads((SECOND / "expected.json").read_text())[file.stem]
    model = load(file) if file.suffix == ".orkcca" else pickle.loads(file.read_bytes())
    assert_allclose(answers(model, expected), expected["answers"], atol=1e-9)


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
@pytest.mark.parametrize("model", [CCA(), ORKCCA(), ORKCCA(kernel=rbf_kernel), ORCCACV()], ids=repr)
def test_every_protocol(model, protocol):
    A, B = linked(120, 5, 4)
    copy = pickle.loads(pickle.dumps(model.fit(A, B), protocol))
    assert_array_equal(copy.transform(A, B), model.transform(A, B))


@pytest.mark.parametrize("rows", [20, 130])
@pytest.mark.parametrize("lazy", [False, True])
def test_a_linear_fit_keeps_no_training_rows(rows, lazy):
    A, B = linked(rows, 100, 4)
    model = ORCCA(2).fit(da.from_array(A, ((1, 9, rows - 10), -1)) if lazy else A, B)
    # Every number in the pickle, at any alignment, against the rows as they are and centred.
    stored = pickle.dumps(model)
    numbers = np.concatenate(
        [np.frombuffer(stored, count=len(stored) // 8 - 1, offset=i) for i in range(8)]
    )
    forms = [A, A - A.mean(axis=0), A[10:] - A[10:].mean(axis=0)]
    with np.errstate(all="ignore"):
        assert not any(np.isin(form.round(11), numbers.round(11)).any() for form in forms)
    if rows > 104:
        twice = ORCCA(2).fit(np.r_[A, A], np.r_[B, B])
        assert_allclose(model.partial_fit(A, B).x_weights_, twice.x_weights_, atol=1e-9)
    else:
        with pytest.raises(ValueError, match="pass every chunk to partial_fit"):
            model.partial_fit(A, B)

"""Landmarks and streams."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import orkcca
from oracle import assert_exact, curve, gram, linked, solve
from orkcca import CCA, ORCCA, ORKCCA, _core
from orkcca._runtime import INSTRUCTION_SETS, forcing

X, Y = linked(3000, 8, 6)
PENALTIES = ["coefficients", "rkhs"]


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("options", [{}, {"orthogonal": True, "scale": True}, {"kernel": "poly"}])
def test_landmarks_on_every_distinct_row_are_exact(penalty, options):
    rows = np.arange(600) % 150
    parameters = {
        "n_components": 3,
        "kernel": "rbf",
        "penalty": penalty,
        "regularization": 1e-3,
    } | options
    model = ORKCCA(max_rank=150, **parameters).fit(X[rows], Y[rows])
    assert model.solver_ == "landmarks"
    assert_exact(model, solve(X[rows], Y[rows], X[-99:], Y[-99:], **parameters), X[-99:], Y[-99:])
    assert_allclose(model.kernel_left_out_, 0, atol=1e-9)


@pytest.mark.parametrize("penalty", PENALTIES)
def test_more_landmarks_come_closer_and_say_so(penalty):
    exact = ORKCCA(3, penalty=penalty, regularization=0.01).fit(X[:500], Y[:500])
    assert exact.kernel_left_out_ == (0, 0)
    fits = [clone(exact).set_params(max_rank=m).fit(X[:500], Y[:500]) for m in (10, 60, 499, 500)]
    errors = [np.abs(fit.eigenvalues_ - exact.eigenvalues_).max() for fit in fits]
    left_out = [fit.kernel_left_out_[0] for fit in fits]
    assert errors == sorted(errors, reverse=True)
    assert left_out == sorted(left_out, reverse=True)
    assert errors[2] < 1e-5 < errors[0]
    K = orkcca.center_gram(gram(X[:500], X[:500], "rbf", exact.gamma_[0]))
    least_possible = np.linalg.eigvalsh(K)[:-10].sum() / np.trace(K)
    assert least_possible < left_out[0] < 8 * least_possible


def test_landmarks_follow_the_seed_alone():
    def fit(seed, rows=slice(None)):
        return ORKCCA(max_rank=40, random_state=seed).fit(X[rows], Y[rows]).transform(X)

    assert_allclose(fit(0, slice(None, None, -1)), fit(0), atol=1e-8)
    assert np.abs(fit(1) - fit(0)).max() > 1e-4


def test_landmarks_on_a_kernel_of_low_rank():
    A, B = curve(20_000)
    exact, model = (ORKCCA(5, gamma=0.5, max_rank=m).fit(A, B) for m in (None, 1000))
    assert_allclose(model.eigenvalues_, exact.eigenvalues_, atol=1e-7)
    assert_allclose(model.x_loadings_, exact.x_loadings_, atol=1e-4)


def assert_optimal(model, A, B, atol):
    # For any direction, mu = cov^2 / ((var u + penalty)(var v + penalty)); at the optimum, and only
    # there, different pairs are uncorrelated across the views.
    U, V = model.transform(A, B)
    covariance, variances = U.T @ V / len(A), [view.var(axis=0) + 1e-5 for view in (U, V)]
    expected = np.diag(np.sqrt(model.eigenvalues_))
    assert_allclose(covariance / np.sqrt(np.outer(*variances)), expected, atol=atol, rtol=0)


def many_landmarks(count=1024):
    return ORKCCA(5, max_rank=count, penalty="rkhs", regularization=1e-5)


@pytest.mark.parametrize("kind", ["gaussian", "sparse counts", "one row over and over"])
def test_many_landmarks_lose_little_to_single_precision(kind):
    A, B = linked(4400, 60, 60, noise=1) if kind != "gaussian" else linked(4400, 40, 40, noise=1)
    if kind == "sparse counts":
        A, B = (np.floor(np.maximum(view / view.std(axis=0) - 0.5, 0)) for view in (A, B))
    if kind == "one row over and over":
        A, B = (np.r_[view, np.repeat(view[:1], 12_000, axis=0)] for view in (A, B))
    assert_optimal(many_landmarks().fit(A, B), A, B, 1e-6)


@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS[:2])
def test_many_rows_lose_little_to_16_bits(instruction_set):
    A, B = linked(40_001, 20, 20, noise=1)
    with forcing(instruction_set=instruction_set):
        model = many_landmarks().fit(np.exp(A / 3), B > 0)
    assert_optimal(model, np.exp(A / 3), B > 0, 5e-6)


def test_many_landmarks_that_nearly_repeat():
    A, B = linked(4400, 40, 40, noise=1)
    A[:600] = A[600:1200] + 1e-4 * A[1200:1800]
    assert_optimal(many_landmarks().fit(A, B), A, B, 1e-6)


@pytest.mark.filterwarnings("ignore::orkcca.OverfitWarning")
def test_few_pairs_of_very_many_features():
    A, B = linked(2100, 30, 30, noise=1)
    assert_optimal(many_landmarks(2050).fit(A, B), A, B, 1e-11)


def test_a_stream_solves_only_when_asked(monkeypatch):
    solves, solve_now = [], _core.Summary.fit
    monkeypatch.setattr(_core.Summary, "fit", lambda *given: solves.append(1) or solve_now(*given))
    model = CCA()
    for row in range(40):
        model.partial_fit(X[row : row + 1], Y[row : row + 1])
    assert not solves
    assert_allclose(model.correlations_, model.summary().correlations["training"])
    assert len(solves) == 1
    assert_allclose(model.correlations_, CCA().fit(X[:40], Y[:40]).correlations_, atol=1e-10)


def test_a_rejected_chunk_loses_nothing():
    frame = pd.DataFrame(X, columns=list("abcdefgh"))
    model = ORCCA(3).fit(frame[:1000], Y[:1000])
    for bad in (frame[:9] * np.nan, X[:9, :3], frame[:8], frame[:9].iloc[:, ::-1]):
        with pytest.raises(ValueError, match="X"):
            model.partial_fit(bad, Y[:9])
    model = pickle.loads(pickle.dumps(model.partial_fit(frame[1000:2000], Y[1000:2000])))
    model.partial_fit(frame[2000:], Y[2000:])
    assert_allclose(model.x_weights_, ORCCA(3).fit(X, Y).x_weights_, atol=1e-9)
    assert_array_equal(
        model.fit(X[:50], Y[:50]).x_weights_, ORCCA(3).fit(X[:50], Y[:50]).x_weights_
    )


def test_a_loaded_model_does_not_pretend_to_continue(tmp_path):
    CCA().fit(X, Y).save(tmp_path / "model")
    with pytest.raises(ValueError, match="no summary"):
        orkcca.load(tmp_path / "model").partial_fit(X, Y)


def test_a_stream_too_small_to_solve_can_be_looked_at():
    model = CCA().partial_fit(X[:3], Y[:3])
    assert "partial_fit" in dir(model)
    assert not hasattr(model, "correlations_")
    assert "CCA" in model._repr_mimebundle_()["text/html"]
    with pytest.raises(ValueError, match="forces correlations of 1"):
        model.transform(X)
    assert model.partial_fit(X[3:], Y[3:]).n_components_ == 6

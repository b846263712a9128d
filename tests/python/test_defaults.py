"""The choices that follow the data, against their definitions in docs/method.md."""

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.datasets import load_digits, load_linnerud

from oracle import assert_exact, gram, linked, median_gamma, solve
from orkcca import ORCCA, ORCCACV, ORKCCA, ORKCCACV

X, Y = linked(300, 12, 8)
MIXED = X * np.r_[1e4, np.ones(11)]
KINDS = {
    "normal": lambda view: view,
    "binary": lambda view: view > 1,
    "skewed": lambda view: np.exp(view / 2),
    "single": lambda view: view.astype(np.float32),
}


def shrinkage_penalty(view):
    (n, p), S = view.shape, np.cov(view.T.astype(float), bias=True)
    t, t2 = np.trace(S), np.trace(S @ S)
    delta = (t2 + t * t) / ((n + 1) * (t2 - t * t / p))
    return delta / (1 - delta) * t / p


def kernel_penalty(view, kernel, penalty):
    n, K = len(view), gram(view, view, kernel, median_gamma(view, kernel))
    c = (np.trace(K) - K.sum() / n) / (10 * np.sqrt(n))
    return (c if penalty == "rkhs" else c * c) / n


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("shape", [(200, 12, 8), (40, 120, 21)])
def test_the_linear_penalty(kind, shape):
    A, B = map(KINDS[kind], linked(*shape))
    A = A[:, A.std(axis=0) > 0]
    B = B[:, B.std(axis=0) > 0]
    model, expected = ORCCA(3, scale=False).fit(A, B), (shrinkage_penalty(A), shrinkage_penalty(B))
    assert_allclose(model.regularization_, expected, rtol=1e-9)
    A, B = A.astype(float), B.astype(float)
    assert_exact(model, solve(A, B, A, B, 3, expected), A, B)


def test_a_view_with_nothing_to_shrink():
    model = ORCCA().fit(X, Y[:, 0])
    assert model.regularization_[1] == pytest.approx(999 * Y[:, 0].var())
    assert_allclose(
        model.correlations_, ORCCA(regularization=("auto", 0)).fit(X, Y[:, 0]).correlations_
    )


@pytest.mark.parametrize("penalty", ["coefficients", "rkhs"])
@pytest.mark.parametrize("kernel", ["rbf", "poly", "linear"])
def test_the_kernel_penalty(route, kernel, penalty):
    model = ORKCCA(3, kernel=kernel, penalty=penalty).fit(X[:250], Y[:250])
    expected = tuple(kernel_penalty(view[:250], kernel, penalty) for view in (X, Y))
    assert_allclose(model.regularization_, expected, rtol=1e-8)
    truth = solve(X[:250], Y[:250], X[250:], Y[250:], 3, expected, kernel, penalty=penalty)
    assert_exact(model, truth, X[250:], Y[250:])


@pytest.mark.parametrize("penalty", ["coefficients", "rkhs"])
def test_landmarks_have_the_penalty_of_the_whole_kernel(penalty):
    model = ORKCCA(penalty=penalty, max_rank=40).fit(X, Y)
    expected = [kernel_penalty(view, "rbf", penalty) for view in (X, Y)]
    assert_allclose(model.regularization_, expected, rtol=0.01)


@pytest.mark.parametrize("model", [ORCCA(3), ORKCCA(3, max_rank=40)], ids=repr)
def test_chunks_choose_as_the_whole_does(model):
    whole = clone(model).fit(MIXED, Y)
    chunked = [clone(model).fit(da.from_array(MIXED, chunks=70), Y)]
    if isinstance(model, ORCCA):
        chunked.append(clone(model).partial_fit(MIXED[:1], Y[:1]).partial_fit(MIXED[1:], Y[1:]))
    for fitted in chunked:
        assert fitted.scale_ == whole.scale_ == (True, False)
        assert_allclose(fitted.regularization_, whole.regularization_, rtol=1e-9)
        assert_allclose(fitted.transform(MIXED), whole.transform(MIXED), atol=1e-8)


@pytest.mark.parametrize("unit", [1e-6, 1e-4, 1e6])
@pytest.mark.parametrize(
    "model",
    [ORCCA(1), ORKCCA(1), ORKCCA(1, kernel="linear"), ORKCCA(1, max_rank=12), ORCCACV(1)],
    ids=repr,
)
def test_a_common_unit_changes_nothing(model, unit):
    A, B = load_linnerud(return_X_y=True)
    model = clone(model).set_params(whiten=True)
    expected = model.fit(A, B).transform(A, B)
    assert_allclose(
        model.fit(A * unit, B * unit).transform(A * unit, B * unit), expected, atol=1e-7
    )


@pytest.mark.parametrize("kind", [ORCCA, ORKCCA])
@pytest.mark.parametrize("shape", [(40, 120, 21), (150, 200, 184), (64, 3116, 10)])
def test_wide_views_are_usable_and_raise_no_warning(kind, shape):
    n, p, q = shape
    A, B = linked(n + 300, p, q, noise=1)
    assert kind(2).fit(A[:n], B[:n]).score(A[n:], B[n:]) > 0.7


def test_raw_pixels():
    images = 16 * load_digits().images
    A, B = images[:, :, :4].reshape(-1, 32), images[:, :, 4:].reshape(-1, 32)
    model = ORCCA(5).fit(A[:70], B[:70])
    assert model.score(A[70:], B[70:]) > 0.3
    assert model.scale_ == (False, False)


@pytest.mark.parametrize(("ratio", "scaled"), [(99, False), (101, True)])
def test_where_standardising_starts(ratio, scaled):
    deviations = np.r_[0, 0, 0, 0.001, 0.001, 1, 3, 3, 3, 3, 3, ratio]
    assert ORCCA().fit(X / X.std(axis=0) * deviations, Y).scale_ == (scaled, False)


@pytest.mark.parametrize(
    ("model", "scaled"),
    [
        (ORCCA(2, regularization=("auto", 0.1)), (True, False)),
        (ORCCA(2, regularization=0.1, scale=(False, True)), (False, True)),
        (ORKCCA(regularization=0.1), (True, True)),
        (ORKCCA(gamma=(1e-9, "median")), (False, True)),
        (ORKCCA(kernel=("linear", "rbf"), regularization=1e9), (False, True)),
        (ORKCCA(kernel=(lambda A, B: gram(A, B, "rbf", 1e-9), "linear")), (False, True)),
        (ORCCACV(2), (True, True)),
        (ORCCACV(2, regularizations=[0.1, 1]), (False, False)),
        (ORKCCACV(regularizations=[0.1]), (True, True)),
        (ORKCCACV(gammas=["median", (1e-9, "median")], regularizations=[0.1]), (False, True)),
    ],
)
def test_a_number_in_the_datas_units_keeps_its_meaning(model, scaled):
    other = MIXED[:, :8] + Y
    assert model.fit(MIXED, other).scale_ == scaled
    plain = getattr(model, "best_estimator_", model)
    given = clone(plain).set_params(regularization=plain.regularization_, scale=scaled)
    assert_allclose(given.fit(MIXED, other).eigenvalues_, model.eigenvalues_, atol=1e-8)


@pytest.mark.parametrize("model", [ORKCCA(1), ORKCCA(1, max_rank=150), ORKCCACV(1)], ids=repr)
def test_an_unrelated_column_in_large_units(model):
    rng = np.random.default_rng(0)
    A = rng.normal(size=(600, 4)) * [1, 1, 1, 15_000]
    B = A[:, :3] ** 2 + 0.3 * rng.normal(size=(600, 3))
    assert model.fit(A[:400], B[:400]).score(A[400:], B[400:]) > 0.9


@pytest.mark.parametrize("unrelated", [3, 9])
def test_a_search_finds_a_column_in_small_units(unrelated):
    rng = np.random.default_rng(0)
    signal = rng.normal(size=300)
    A = np.c_[1e4 * rng.normal(size=(300, unrelated)), 0.01 * signal]
    y = signal + 0.5 * rng.normal(size=300)
    search = ORCCACV(1).fit(A, y)
    assert search.best_score_ > 0.85
    assert_allclose(ORCCA(1, **search.best_params_).fit(A, y).x_weights_, search.x_weights_)


def test_the_summary_says_what_was_used():
    model = ORKCCA().fit(MIXED, Y)
    used = model.summary().settings
    assert_allclose(used.values.T, [model.regularization_, [1, 0], model.gamma_])
    assert f"{model.regularization_[0]:.4g}   True" in str(used)

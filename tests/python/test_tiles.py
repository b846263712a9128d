"""Gram matrices that are rounded, or of which only some tiles are held."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_limits

import multi_oracle
from oracle import assert_exact, gram, linked, solve
from orkcca import ORKCCA, ORKCCACV, MultiCCA
from orkcca._runtime import forcing

pytestmark = pytest.mark.filterwarnings("ignore::orkcca.OverfitWarning")

ROWS = 700  # Ten tiles, and the last are narrow.
X, Y = linked(ROWS + 100, 12, 10)
PENALTIES = ["coefficients", "rkhs"]
KINDS = {
    "gaussian": lambda A: A,
    "binary": lambda A: (A > 0).astype(float),
    "skewed": lambda A: np.exp(A / 2),
    "gridded": lambda A: np.round(A / 2),
    "repeated": lambda A: A[np.r_[np.arange(ROWS) % 300, ROWS : len(A)]],
    "wide": lambda A: np.sin(A @ np.random.default_rng(0).normal(size=(A.shape[1], 900)) / 5),
}


def fit_and_check(A, B, held, route="iterative", **options):
    with forcing(route, held_share=held):
        model = ORKCCA(4, scale=False, **options).fit(A[:ROWS], B[:ROWS])
    assert model.solver_ == route
    options = {"kernel": "rbf"} | options | {"regularization": model.regularization_}
    A, B = A.astype(float), B.astype(float)
    truth = solve(A[:ROWS], B[:ROWS], A[ROWS:], B[ROWS:], 4, **options)
    assert_exact(model, truth, A[ROWS:], B[ROWS:])
    return model


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("held", [0.5, 1])
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_data(kind, held, penalty):
    fit_and_check(KINDS[kind](X), KINDS[kind](Y), held, penalty=penalty)


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("route", ["iterative", "direct"])
@pytest.mark.parametrize(("held", "regularization"), [(0, 1e-2), (0.7, 1e-2), (0.7, 1e-5)])
def test_every_solver_reads_every_storage(route, held, regularization, penalty):
    A, B = X.astype(np.float32), Y.astype(np.float32)
    fit_and_check(A, B, held, route, penalty=penalty, regularization=regularization)


@given(
    seed=st.integers(0, 999),
    held=st.floats(0, 1),
    exponent=st.floats(-3.5, 0),
    kernel=st.sampled_from(["rbf", "laplacian"]),
    penalty=st.sampled_from(PENALTIES),
)
def test_the_storage_never_matters(seed, held, exponent, kernel, penalty):
    A, B = linked(450, 9, 7, seed)
    model = ORKCCA(3, kernel=kernel, penalty=penalty, regularization=10**exponent)
    with forcing("low-rank"):
        expected = model.fit(A, B).eigenvalues_
    with forcing("iterative", held_share=held):
        assert_allclose(model.fit(A, B).eigenvalues_, expected, atol=1e-8, rtol=0)


@pytest.mark.parametrize(("regularization", "rounded"), [(1e-3, True), (1e-4, False)])
def test_only_a_large_enough_penalty_allows_rounding(regularization, rounded):
    def variates(held):
        with forcing("iterative", held_share=held):
            return ORKCCA(penalty="rkhs", regularization=regularization).fit(X, Y).transform(X)

    assert np.array_equal(variates(1), variates(None)) != rounded


def test_a_stall_on_rounded_tiles_starts_again_in_full():
    # Orthogonal pairs whose correlations lie under the rounding.
    A, B = linked(ROWS, 2, 2)
    model = ORKCCA(25, regularization=1e-3, orthogonal=True)
    with forcing("iterative"):
        expected = model.fit(A, B).transform(A)
    with forcing("iterative", held_share=1):
        assert_array_equal(model.fit(A, B).transform(A), expected)


def test_tiles_that_are_not_held_are_computed_again():
    def values_asked_for(held):
        sizes = []

        def kernel(A, B):
            sizes.append(len(A) * len(B))
            return gram(A, B, "rbf", 0.02)

        with forcing("iterative", held_share=held):
            ORKCCA(kernel=kernel).fit(X, Y)
        return sum(sizes)

    assert 5 * values_asked_for(1) < values_asked_for(0.5) < values_asked_for(0)


@pytest.mark.parametrize("penalty", PENALTIES)
def test_many_views(penalty):
    views = [X, Y, np.round(X[:, :9] + Y[:, :9]), Y[:, :3] ** 2]
    train, new = [view[:ROWS] for view in views], [view[ROWS:] for view in views]
    with forcing("iterative", held_share=0.5):
        model = MultiCCA(3, kernel=["rbf", "laplacian", "rbf", None], penalty=penalty).fit(train)
    assert model.solver_ == "iterative"
    multi_oracle.assert_exact(model, train, new)


def test_tuning():
    search = ORKCCACV(regularizations=[0.01, 1], gammas=[0.02], cv=2)
    expected = search.fit(X, Y).best_score_
    with forcing("iterative", held_share=0.5):
        assert search.fit(X, Y).best_score_ == pytest.approx(expected, abs=1e-6)


def test_the_thread_count_changes_no_bit():
    with forcing("iterative", held_share=0.5):
        expected = ORKCCA().fit(X, Y).transform(X)
        with threadpool_limits(1):
            assert_array_equal(ORKCCA().fit(X, Y).transform(X), expected)


@pytest.mark.parametrize("kernel", ["rbf", "poly", "cosine"])
def test_sparse_rows(kernel):
    """Their zeros are skipped, in groups of rows, and over more than one run of columns."""
    mixed = KINDS["wide"](X), KINDS["wide"](Y)[:, :60]
    A, B = (np.floor(4 * view) * (view > np.quantile(view, 0.93, axis=0)) for view in mixed)
    A[:20] = 0
    model = fit_and_check(A, B, 0.5, kernel=kernel, penalty="coefficients")
    alone = np.vstack([model.transform(A[i : i + 1]) for i in range(15, 40)])
    assert_array_equal(alone, model.transform(A)[15:40])
    assert_array_equal(alone[-1], model.transform(np.r_[A[:7] + 1, A[39:40]])[-1])

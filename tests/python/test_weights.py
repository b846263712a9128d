"""A whole weight is so many copies of its row."""

import pickle

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import f as f_distribution
from sklearn.base import clone
from sklearn.model_selection import KFold, LeaveOneOut

import orkcca
from oracle import assert_exact, curve, gram, linked
from orkcca import CCA, ORCCA, ORCCACV, ORKCCA, ORKCCACV, MultiCCA
from orkcca._runtime import forcing
from study_oracle import assert_same_model, partial_correlations, solve_study, study, total_weight

pytestmark = pytest.mark.filterwarnings("ignore::orkcca.OverfitWarning")
X, Y, W, _, _ = study(150, 5, 4)
KINDS = {
    "normal": lambda A: A,
    "binary": lambda A: A > 0.5,
    "skewed": lambda A: np.exp(A / 2),
    "gridded": np.round,
    "mixed units": lambda A: A * np.logspace(-2, 3, A.shape[1]) + 1000,
    "float32": np.float32,
}


def assert_as_repeated(model, X, Y, weights, **options):
    repeated = clone(model).fit(*(np.repeat(A, weights, axis=0) for A in (X, Y)))
    weighted = clone(model).fit(X, Y, sample_weight=weights)
    assert_same_model(weighted, repeated, (X[:40], Y[:40]), **options)
    return weighted, repeated


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "model",
    [
        CCA(3),
        ORCCA(2),
        ORCCA(2, scale=True, whiten=True, orthogonal=True),
        ORKCCA(),
        ORKCCA(kernel="laplacian", penalty="rkhs", scale=True),
        ORKCCA(kernel=("poly", "cosine"), scale=True),
        ORKCCA(max_rank=25),
    ],
    ids=repr,
)
def test_weights_are_copies(model, kind):
    assert_as_repeated(model, KINDS[kind](X), KINDS[kind](Y), W)


@pytest.mark.parametrize("shape", [(40, 300, 5), (40, 90, 120), (60, 50, 5)])
@pytest.mark.parametrize("scale", [False, True])
def test_wide_views(shape, scale):
    X, Y, weights, _, _ = study(*shape)
    assert_as_repeated(ORCCA(3, scale=scale), X, Y, weights)


@pytest.mark.parametrize("penalty", ["coefficients", "rkhs"])
def test_every_kernel_route(route, penalty):
    X, Y, weights, _, _ = study(500, 8, 6)
    X[100:120] = X[:20]
    weighted, _ = assert_as_repeated(ORKCCA(3, penalty=penalty), X, Y, weights)
    assert weighted.solver_ == route


@pytest.mark.parametrize("held", [0, 1])
def test_rounded_and_recomputed_tiles(held):
    with forcing("iterative", held_share=held):
        assert_as_repeated(ORKCCA(3), *study(500, 8, 6)[:3])


@pytest.mark.parametrize("max_rank", [None, 60])
def test_the_sample_for_the_median_counts_them(max_rank):
    X, Y = curve(3000)
    weights = np.random.default_rng(0).integers(0, 4, 3000)
    weights[:3] = 500
    weighted, repeated = assert_as_repeated(ORKCCA(max_rank=max_rank), X, Y, weights)
    assert_allclose(weighted.gamma_, repeated.gamma_, rtol=1e-12)


@given(
    seed=st.integers(0, 999),
    spread=st.sampled_from([0.1, 2, 8]),
    size=st.sampled_from([1e-9, 1, 50]),
    kernel=st.booleans(),
)
def test_any_weights_against_the_oracle(seed, spread, size, kernel):
    X, Y = linked(140, 4, 3, seed)
    weights = size * np.exp(spread * np.random.default_rng(seed).uniform(-1, 0, 100))
    model = (ORKCCA() if kernel else ORCCA(2)).fit(X[:100], Y[:100], sample_weight=weights)
    truth = solve_study(
        model, (X[:100], Y[:100]), np.empty((100, 0)), weights, (X, Y), np.empty((140, 0))
    )
    assert_exact(model, truth, X, Y)


def test_shares_count_as_their_effective_number():
    shares = W / W.sum()
    model = ORCCA(2).fit(X, Y, sample_weight=shares)
    assert_same_model(
        model, ORCCA(2).fit(X, Y, sample_weight=shares * total_weight(shares)), (X, Y)
    )
    assert f"count as {total_weight(shares):.6g}" in model.summary().title
    equal = ORKCCA().fit(X, Y, sample_weight=np.full(150, 1 / 150))
    assert_same_model(equal, ORKCCA().fit(X, Y), (X, Y))


@pytest.mark.parametrize("weights", [W, W / 7.5, W * 1.5])
def test_the_classical_tests(weights):
    report = CCA().fit(X, Y, sample_weight=weights).summary()
    r = partial_correlations(X, Y, np.empty((150, 0)), weights)
    assert_allclose(report.correlations["training"], r, atol=1e-12)
    pillai, df2 = (r**2).sum(), 4 * (total_weight(weights) - 1 - 5)
    p = f_distribution.sf(pillai / (4 - pillai) * df2 / 20, 20, df2)
    assert_allclose(report.tests.values[1, [0, 3, 4]], [pillai, df2, p], rtol=1e-9)


def test_a_table_of_counts_is_its_records():
    cells = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    model = CCA().fit(cells[:, :1], cells[:, 1], sample_weight=[30, 10, 15, 45])
    assert model.correlations_[0] == pytest.approx((30 * 45 - 10 * 15) / np.sqrt(40 * 60 * 45 * 55))


def test_scores_and_held_out_reports():
    model = ORKCCA().fit(X[:90], Y[:90])
    repeated = [np.repeat(A[90:], W[90:], axis=0) for A in (X, Y)]
    score = model.score(X[90:], Y[90:], sample_weight=W[90:])
    assert score == pytest.approx(model.score(*repeated), abs=1e-12)
    lazy = model.score(da.from_array(X[90:], 25), Y[90:], sample_weight=da.from_array(W[90:], 7))
    assert lazy == pytest.approx(score, abs=1e-12)
    found, expected = model.summary(X[90:], Y[90:], sample_weight=W[90:]), model.summary(*repeated)
    for name, table in expected.tables.items():
        assert_allclose(found.tables[name].values, table.values, atol=1e-12)
    weighted = ORCCA(2).fit(X, Y, sample_weight=W)
    assert "those training rows" in weighted.summary(X, Y, sample_weight=W).title


@pytest.mark.parametrize(
    "options", [{}, {"kernel": ["rbf", None, "rbf"]}, {"kernel": "rbf", "max_rank": 30}]
)
def test_many_views(options):
    views = [X[:, :3], Y, X[:, 3:] ** 2]
    weighted = MultiCCA(**options).fit(views, sample_weight=W)
    repeated = MultiCCA(**options).fit([np.repeat(A, W, axis=0) for A in views])
    assert_allclose(weighted.transform(views), repeated.transform(views), atol=1e-5)
    assert_allclose(weighted.correlations_, repeated.correlations_, atol=1e-6)


@pytest.mark.parametrize("model", [CCA(2), ORKCCA(), ORCCACV(2), ORKCCACV(cv=3)], ids=repr)
def test_a_row_of_weight_0_may_hold_anything(model):
    holed = np.where(W[:, None] == 0, np.nan, X)
    found = clone(model).fit(holed, Y, sample_weight=W > 0)
    assert_array_equal(found.transform(X), clone(model).fit(X[W > 0], Y[W > 0]).transform(X))
    row = np.flatnonzero(W)[-1]
    holed[row, 2] = np.nan
    with pytest.raises(ValueError, match=f"NaN at row {row}, column 2"):
        clone(model).fit(holed, Y, sample_weight=W)


def test_a_precomputed_kernel_keeps_all_its_columns(route):
    K = gram(X, X, "rbf", 0.1)
    found = ORKCCA(kernel=("precomputed", "rbf")).fit(K, Y, sample_weight=W)
    expected = ORKCCA(gamma=(0.1, "median")).fit(X, Y, sample_weight=W)
    assert_allclose(found.transform(K), expected.transform(X), atol=1e-5)
    search = ORKCCACV(kernel=("precomputed", "rbf"), gammas="median").fit(K, Y, sample_weight=W)
    named = ORKCCACV(
        gammas=[(0.1, "median")], regularizations=search.cv_results_["param_regularization"]
    ).fit(X, Y, sample_weight=W)
    assert search.best_score_ == pytest.approx(named.best_score_, abs=1e-5)


@pytest.mark.parametrize("weights", [W, W / 1000], ids=["counts", "shares"])
def test_streams_and_dask(weights, tmp_path):
    weights = weights * (np.arange(150) // 25 != 2)
    whole = ORCCA(2).fit(X, Y, sample_weight=weights)
    stream = ORCCA(2).fit(X[:25], Y[:25], sample_weight=weights[:25])
    for rows in np.split(np.arange(25, 150), [25, 50, 51, 56]):
        stream = pickle.loads(pickle.dumps(stream))
        stream.partial_fit(X[rows], Y[rows], sample_weight=weights[rows])
    assert_same_model(stream, whole, (X, Y), tolerance=1e-10)
    lazy = da.from_array(X, 25), da.from_array(Y, 40)
    assert_same_model(ORCCA(2).fit(*lazy, sample_weight=weights), whole, (X, Y), tolerance=1e-10)
    landmarks = ORKCCA(max_rank=30).fit(*lazy, sample_weight=da.from_array(weights, 33))
    assert_same_model(landmarks, ORKCCA(max_rank=30).fit(X, Y, sample_weight=weights), (X, Y))
    whole.save(tmp_path / "model")
    assert repr(orkcca.load(tmp_path / "model").summary()) == repr(whole.summary())


def test_tuning_is_weighted_in_training_and_in_scoring():
    grid, folds = [0.01, 3], list(KFold(4).split(X))
    search = ORCCACV(2, regularizations=grid, cv=folds).fit(X, Y, sample_weight=W)
    for i, value in enumerate(grid):
        for fold, (train, test) in enumerate(folds):
            model = ORCCA(2, regularization=value).fit(X[train], Y[train], sample_weight=W[train])
            expected = model.score(X[test], Y[test], sample_weight=W[test])
            assert search.cv_results_[f"split{fold}_test_score"][i] == pytest.approx(expected)


def test_pooled_folds_are_weighted():
    x, y, w = X[:30], Y[:30], W[:30]
    search = ORCCACV(1, regularizations=[1], cv=list(LeaveOneOut().split(x))).fit(
        x, y, sample_weight=w
    )
    pooled = [
        ORCCA(1, regularization=1)
        .fit(x, y, sample_weight=w * (np.arange(30) != i))
        .transform(x[[i]], y[[i]])
        for i in range(30)
    ]
    S = np.cov(np.squeeze(pooled).T, aweights=w)
    assert search.best_score_ == pytest.approx(S[0, 1] / np.sqrt(S[0, 0] * S[1, 1]))


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (np.r_[W[:7], -1, W[8:]], r"sample_weight is negative \(-1\) at row 7"),
        (np.r_[W[:7], np.nan, W[8:]], "sample_weight is missing .* at row 7"),
        ([*W[:7], None, *W[8:]], "sample_weight is missing .* at row 7"),
        (np.r_[np.inf, W[1:]], "infinite .* at row 0"),
        (W[1:], "one weight for each of the 150 rows"),
        (np.c_[W, W], "one weight for each"),
        (W * 0, "zero in all rows"),
        (W * 1e-200, "too small"),
        (np.eye(150)[3], "1 sample"),
        (pd.Series(W)[::-1], "index of sample_weight .* different order"),
    ],
)
@pytest.mark.parametrize("model", [CCA(), ORKCCA(), ORCCACV()], ids=repr)
def test_bad_weights(model, weights, message):
    with pytest.raises(ValueError, match=message):
        clone(model).fit(pd.DataFrame(X), Y, sample_weight=weights)

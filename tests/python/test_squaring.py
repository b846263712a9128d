"""Linear views through their cross-products or Gram matrices, where squaring could lose digits."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV, KFold
from threadpoolctl import threadpool_limits

from oracle import linked
from orkcca import CCA, ORCCA, ORCCACV, MultiCCA, bootstrap, permutation_test
from orkcca._runtime import forcing
from test_exact import check

pytestmark = pytest.mark.filterwarnings("ignore::orkcca.OverfitWarning")
rng = np.random.default_rng(0)


def with_rows(V, gap):
    V = V.copy()
    V[1:4] = V[4:7] + gap * np.random.default_rng(1).normal(size=V[1:4].shape)
    return V


def smooth(V):
    places = np.linspace(0, 6, V.shape[1])
    return V @ np.exp(-(np.subtract.outer(places, places) ** 2)) / 10


DATA = {
    "plain": lambda V: V,
    "binary": lambda V: (V > 2).astype(float),
    "skewed": lambda V: np.exp(V / 2),
    "offset": lambda V: V + 1e6,
    "units": lambda V: V * np.geomspace(1e-2, 1e4, V.shape[1]),
    "constant columns": lambda V: V * (np.arange(V.shape[1]) % 3 > 0),
    "repeated column": lambda V: np.c_[V[:, 0], V[:, :-1]],
    "nearly repeated column": lambda V: np.c_[V[:, 1] + 1e-7 * V[:, 0], V[:, 1:]],
    "repeated rows": lambda V: with_rows(V, 0),
    "nearly repeated rows": lambda V: with_rows(V, 3e-7),
    "low rank": lambda V: V[:, :7] @ np.random.default_rng(2).normal(size=(7, V.shape[1])),
    "smooth": smooth,
    "column-major": np.asfortranarray,
}


@pytest.mark.parametrize("data", DATA)
@pytest.mark.parametrize(
    ("n", "p", "q"), [(50, 700, 9), (40, 300, 1100), (45, 40, 35), (300, 30, 9)]
)
@pytest.mark.parametrize("regularization", [1e-7, 1e-3, 1])
def test_against_the_oracle(data, n, p, q, regularization):
    X, Y = linked(n + 30, p, q)
    check(ORCCA, DATA[data](X), Y, n, n_components=3, regularization=(regularization, 5))


@pytest.mark.parametrize("data", ["plain", "repeated column", "repeated rows", "units"])
@pytest.mark.parametrize("p", [12, 400])
@pytest.mark.parametrize(
    "options", [{"orthogonal": True}, {"scale": True, "whiten": True}], ids=str
)
def test_options(data, p, options):
    X, Y = linked(70, p, 35)
    check(ORCCA, DATA[data](X), Y, 40, n_components=8, regularization=(1e-2, 1), **options)


@pytest.mark.parametrize(
    ("data", "n", "p", "rank"),
    [
        ("plain", 30, 500, 29),
        ("repeated rows", 30, 500, 26),
        ("nearly repeated rows", 30, 500, 29),
        ("low rank", 30, 500, 7),
        ("repeated column", 200, 20, 19),
        ("nearly repeated column", 200, 20, 20),
        ("low rank", 200, 20, 7),
    ],
)
def test_the_number_of_pairs_is_the_true_rank(data, n, p, rank):
    X, Y = linked(n, p, 100)
    X = DATA[data](X)
    assert ORCCA().fit(X, Y).n_components_ == ORCCA(rank).fit(X, Y).n_components_ == rank
    with pytest.raises(ValueError, match=f"has rank {rank}"):
        ORCCA(rank + 1).fit(X, Y)


@pytest.mark.parametrize("large", [0, -1])
def test_a_wide_view_is_scaled_wherever_its_large_column_is(large):
    X, Y = linked(30, 600, 5)
    X[:, large] *= 1e4
    model = ORCCA(2).fit(X, Y)
    assert model.scale_ == (True, False)
    assert_allclose(model.x_weights_, ORCCA(2, scale=(True, False)).fit(X, Y).x_weights_)


@pytest.mark.parametrize("units", [1e-100, 1e100])
def test_wide_views_in_extreme_units(units):
    X, Y = linked(30, 200, 40)
    assert_allclose(ORCCA(2).fit(X * units, Y).eigenvalues_, ORCCA(2).fit(X, Y).eigenvalues_)


def test_a_hole_in_a_wide_view_is_named():
    X, Y = linked(30, 2000, 5)
    X[7, 1500] = np.nan
    with pytest.raises(ValueError, match="X contains NaN at row 7, column 1500"):
        ORCCA(2).fit(X, Y)


@pytest.mark.parametrize("scale", [False, True])
def test_resampling_wide_views_agrees_with_the_sure_route(scale):
    X, Y = linked(36, 300, 30, noise=3)
    X[0] *= 1e3  # A resample without this row lies far from the mean of all.
    model = ORCCA(2, scale=(scale, False))

    def results():
        intervals = bootstrap(model, X, Y, n_resamples=20, random_state=0)
        test = permutation_test(model, X, Y, n_permutations=19, random_state=0)
        several = MultiCCA(2).fit([X, Y, X[:, ::-7] ** 2])
        return intervals.oob_correlations, test.null_distribution, several.correlations_

    with forcing("root"):
        expected = results()
    for found, sure in zip(results(), expected, strict=True):
        assert_allclose(found, sure, atol=1e-7)
    grid, folds = [0.1, 10, (1, 1e3)], KFold(3)
    search = ORCCACV(2, regularizations=grid, cv=folds, scale=scale).fit(X, Y)
    refits = GridSearchCV(ORCCA(2, scale=scale), {"regularization": grid}, cv=folds).fit(X, Y)
    assert_allclose(search.cv_results_["mean_test_score"], refits.cv_results_["mean_test_score"])


@pytest.mark.parametrize("data", ["plain", "repeated column", "low rank"])
@pytest.mark.parametrize("later", [{}, {"regularization": 0, "n_components": None}], ids=str)
def test_a_stream_goes_on_from_squared_rows(data, later):
    X, Y = linked(400, 12, 14)
    X = DATA[data](X)
    first = ORCCA(3, regularization=0.1).fit(X[:200], Y[:200])
    whole = ORCCA(3, regularization=0.1).set_params(**later).fit(X, Y)
    for model in (pickle.loads(pickle.dumps(first)), first):
        model.set_params(**later).partial_fit(X[200:], Y[200:])
        assert_allclose(model.eigenvalues_, whole.eigenvalues_, atol=1e-10)
        assert_allclose(model.transform(X), whole.transform(X), atol=1e-7)


@pytest.mark.parametrize(("n", "p", "q"), [(450, 900, 420), (800, 450, 430)])
def test_large_fits_are_called_loose_as_by_their_true_spectra(n, p, q):
    X, Y = linked(n, p, q)
    models = [ORCCA(1, regularization=value) for value in (1e-5, 1e-3, 3, 100)]
    found = [model.fit(X, Y)._fitted().is_loose for model in models]
    with forcing("root"):
        assert found == [model.fit(X, Y)._fitted().is_loose for model in models]
    assert found[0] != found[-1]


def in_both_precisions(model, X, Y):
    X, Y = X.astype(np.float32), Y.astype(np.float32)
    single = model.fit(X, Y).eigenvalues_
    return np.abs(single - model.fit(X.astype(float), Y.astype(float)).eigenvalues_).max()


@pytest.mark.parametrize("data", [name for name in DATA if name != "offset"])
def test_single_precision_stays_within_the_inputs_rounding(data):
    X, Y = linked(4000, 70, 70, noise=2)
    assert in_both_precisions(ORCCA(3, regularization=0.1), DATA[data](X), Y) < 2e-7


def test_single_precision_is_used_only_where_it_is_safe():
    X, Y = linked(4000, 70, 70, noise=2)
    assert 1e-12 < in_both_precisions(CCA(3), X, Y) < 2e-7
    assert in_both_precisions(CCA(3), X * 1e-18, Y * 1e18) < 1e-12
    # The link lies in the difference of two columns.
    X[:, 1] = X[:, 0] + 0.01 * Y[:, 0]
    assert in_both_precisions(CCA(3), X, Y + rng.normal(size=Y.shape)) < 1e-12


@pytest.mark.parametrize(
    ("n", "p", "dtype"), [(60, 3000, "f8"), (520, 900, "f8"), (2100, 520, "f4")]
)
def test_the_threads_do_not_change_the_bits(n, p, dtype):
    X, Y = (view.astype(dtype) for view in linked(n, p, 450))
    with threadpool_limits(1):
        alone = ORCCA(4).fit(X, Y)
    assert_array_equal(ORCCA(4).fit(X, Y).x_weights_, alone.x_weights_)

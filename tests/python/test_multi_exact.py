"""MultiCCA against the dense problem over all views, and against the estimators for two."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics.pairwise import rbf_kernel
from threadpoolctl import threadpool_limits

from multi_oracle import assert_exact, blocks, errors
from oracle import linked
from orkcca import ORCCA, ORKCCA, MultiCCA, OverfitWarning

pytestmark = pytest.mark.filterwarnings("ignore::orkcca.OverfitWarning")


def split(views, n):
    return [view[:n] for view in views], [view[n:] for view in views]


def fit_and_check(model, views, n):
    train, new = split(views, n)
    assert_exact(model.fit(train), train, new)
    return model


def assert_same_directions(pair, multi, X, Y):
    assert_allclose(multi.fit([X, Y]).eigenvalues_, pair.fit(X, Y).eigenvalues_, atol=1e-12)
    for found, expected in zip(multi.transform([X, Y]), pair.transform(X, Y), strict=True):
        assert_allclose(found / found.std(axis=0), expected / expected.std(axis=0), atol=1e-9)
    assert_allclose(multi.regularization_, pair.regularization_)
    assert tuple(multi.scale_) == pair.scale_
    assert_allclose(multi.correlations_[:, 0, 1], pair.correlations_)
    assert multi.score([X[:30], Y[:30]]) == pytest.approx(pair.score(X[:30], Y[:30]))
    assert multi.solver_ == pair.solver_


@pytest.mark.parametrize("options", [{}, {"regularization": (0.3, 0)}, {"scale": True}])
@pytest.mark.parametrize("shape", [(200, 6, 4), (40, 90, 7)])
def test_two_linear_views_are_orcca(shape, options):
    X, Y = linked(*shape)
    X[:, 0] *= 1e3
    assert_same_directions(ORCCA(3, **options), MultiCCA(3, **options), X, Y)


@pytest.mark.parametrize("penalty", ["rkhs", "coefficients"])
@pytest.mark.parametrize(
    "options",
    [
        {"kernel": "rbf"},
        {"kernel": ("laplacian", "poly"), "gamma": (0.1, 0.05), "regularization": (0.01, 0.1)},
        {"kernel": "rbf", "max_rank": 40},
        {"kernel": "linear"},
    ],
)
def test_two_kernel_views_are_orkcca(options, penalty, route):
    pair, multi = (kind(3, penalty=penalty, **options) for kind in (ORKCCA, MultiCCA))
    assert_same_directions(pair, multi, *linked(220, 9, 7))


def path(m):
    return np.diag(np.arange(1.0, m), 1) + np.diag(np.arange(1.0, m), -1)


def star(m):
    return np.logical_xor.outer(np.arange(m) == 1, np.arange(m) == 1).astype(float)


LINKS = {"all": lambda m: None, "path": path, "star": star, "self": lambda m: np.ones((m, m))}
KERNELS = ["rbf", None, "laplacian", "poly", None, "cosine"]
PENALTIES = ["rkhs", "rkhs", "coefficients", "coefficients", "rkhs", "rkhs"]


@pytest.mark.parametrize("links", LINKS)
@pytest.mark.parametrize("m", [2, 3, 4, 6])
def test_mixed_views_on_every_route(m, links, route):
    model = MultiCCA(4, kernel=KERNELS[:m], penalty=PENALTIES[:m], links=LINKS[links](m))
    fit_and_check(model, blocks(200, [12, 9, 7, 5, 2, 20][:m]), 170)
    assert model.solver_ == route


DATA = {
    "binary": lambda A: A > 0.5,
    "skewed": lambda A: np.exp(A / 2),
    "gridded": lambda A: A[:, :2].round(),
    "repeated": lambda A: np.r_[np.tile(A[:50], (3, 1)), A[150:]],
    "wide": lambda A: np.tanh(A @ np.random.default_rng(0).normal(size=(A.shape[1], 300)) / 3),
    "float32": lambda A: A.astype(np.float32),
    "mixed units": lambda A: A * np.logspace(-3, 4, A.shape[1]) + 100,
    "dependent": lambda A: np.c_[A, A[:, 0] - A[:, 1]],
}


@pytest.mark.parametrize("kernel", [None, "rbf", ["rbf", None, "rbf"]], ids=str)
@pytest.mark.parametrize("kind", DATA)
def test_awkward_data(kind, kernel, route):
    train, new = split([DATA[kind](view) for view in blocks(180, [10, 8, 6])], 150)
    model = MultiCCA(2, kernel=kernel).fit(train)
    assert_exact(model, *([view.astype(float) for view in views] for views in (train, new)))


@pytest.mark.parametrize("penalty", ["rkhs", "coefficients"])
@pytest.mark.parametrize("value", [1e-6, 1e-3, 1])
def test_the_default_route_at_any_penalty(value, penalty):
    model = MultiCCA(5, kernel=["rbf", "rbf", "rbf", None], penalty=penalty, regularization=value)
    fit_and_check(model, blocks(460, [1, 25, 4, 3]), 420)


@pytest.mark.parametrize("weight", [1e-2, 1e-4])
def test_a_view_with_little_to_say_is_as_exact_as_the_rest(weight, route):
    views = blocks(230, [10, 9, 8])
    views[2] = np.random.default_rng(1).normal(size=(230, 8))
    links = [[0, 1, weight], [1, 0, weight], [weight, weight, 0]]
    model = fit_and_check(MultiCCA(3, kernel="rbf", links=links), views, 200)
    variances = np.var(model.transform(split(views, 200)[0]), axis=1, ddof=1)
    assert_allclose(variances.mean(axis=0), 1)
    assert variances[2].max() < weight**2


@pytest.mark.parametrize("seed", range(3))
def test_views_far_down_a_chain_of_weak_links_are_exact_too(seed, route):
    links = np.diag([1, 0.05, 0.05], 1)
    model = MultiCCA(1, kernel=[None, None, "rbf", "rbf"], links=links + links.T)
    fit_and_check(model, blocks(180, [3, 3, 9, 8], seed), 150)


@pytest.mark.parametrize("value", [0, 1e-9, 1])
def test_an_ill_conditioned_linear_view_beside_kernels(value, route):
    views = blocks(200, [10, 6, 8])
    mixing = np.linalg.qr(np.random.default_rng(0).normal(size=(6, 6)))[0]
    views[1] = views[1] * np.logspace(0, -7, 6) @ mixing * 1e3
    fit_and_check(
        MultiCCA(3, kernel=["rbf", None, "rbf"], regularization=[0.01, value, 0.01]), views, 170
    )


def test_many_linear_columns_through_lanczos():
    fit_and_check(MultiCCA(3), blocks(660, [250, 300, 220]), 600)


@pytest.mark.parametrize("kernel", [None, "rbf"])
def test_a_view_that_is_exactly_unrelated_gets_variates_of_zero(kernel, route):
    a, b = (grid.ravel() for grid in np.meshgrid(np.arange(9.0), np.arange(7.0)))
    model = MultiCCA(1, kernel=kernel).fit([a, a**2, b])
    variates = model.transform([a, a**2, b])
    assert np.abs(variates[2]).max() < 1e-6
    assert model.correlations_[0, 0, 1] > 0.9
    assert "nan" not in str(model.summary().variance)


def test_more_components_than_the_narrowest_view_has_columns():
    views = blocks(150, [6, 5, 1])
    fit_and_check(MultiCCA(3), views, 120)
    with pytest.raises(ValueError, match="view 1 has rank 5, and no two linked views"):
        MultiCCA(6).fit(views)
    with pytest.raises(ValueError, match="view 2 has rank 1"):
        MultiCCA(2, links=[[0, 0, 1], [0, 0, 1], [1, 1, 0]]).fit(views)


def test_landmarks_are_exact_on_few_distinct_rows():
    views = [view[:, :2].round() for view in blocks(400, [3, 3, 3], noise=0.3)]
    views[1] = blocks(400, [3, 5])[1]
    model = fit_and_check(MultiCCA(3, kernel=["rbf", None, "laplacian"], max_rank=200), views, 380)
    assert model.solver_ == "landmarks"
    assert max(model.kernel_left_out_) < 1e-9


def test_more_landmarks_come_nearer():
    train, new = split(blocks(450, [6, 5, 4]), 400)
    fits = [MultiCCA(kernel=["rbf", "rbf", None], max_rank=m).fit(train) for m in (10, 50, 300)]
    found = [errors(model, train, new)[0] for model in fits]
    assert found[0] > 5 * found[1] > 25 * found[2]
    assert (
        fits[0].kernel_left_out_[0] > fits[1].kernel_left_out_[0] > fits[1].kernel_left_out_[2] == 0
    )


def test_supplied_kernels_are_the_named_one():
    A, B, C = blocks(90, [4, 5, 3])
    named = MultiCCA(kernel=["rbf", "rbf", None], gamma=0.2).fit([A, B, C])
    views = [rbf_kernel(A, gamma=0.2), B, C]
    supplied = MultiCCA(kernel=["precomputed", lambda a, b: rbf_kernel(a, b, 0.2), None]).fit(views)
    assert_allclose(supplied.transform(views), named.transform([A, B, C]), atol=1e-7)


@given(st.integers(0, 1000), st.integers(3, 6), st.floats(1e-3, 1e3))
def test_the_order_of_views_and_rows_and_the_size_of_links_do_not_matter(seed, m, factor):
    rng = np.random.default_rng(seed)
    views, kernels = blocks(60, rng.integers(2, 9, m), seed), rng.choice([None, "rbf"], m).tolist()
    links, order, rows = path(m) + star(m), rng.permutation(m), rng.permutation(60)
    model = MultiCCA(kernel=kernels, links=links).fit(views)
    other = MultiCCA(kernel=[kernels[i] for i in order], links=factor * links[np.ix_(order, order)])
    other.fit([views[i][rows] for i in order])
    assert_allclose(
        other.transform([views[i] for i in order]),
        np.array(model.transform(views))[order],
        atol=1e-5,
    )


@pytest.mark.parametrize(
    "options", [{}, {"kernel": KERNELS[:3]}, {"kernel": "rbf", "max_rank": 150}]
)
def test_the_thread_count_changes_no_bit(options):
    views = blocks(700, [12, 9, 7])
    with threadpool_limits(1):
        alone = MultiCCA(**options).fit_transform(views)
    assert_array_equal(MultiCCA(**options).fit_transform(views), alone)


@pytest.mark.filterwarnings("error")
def test_loose_and_forced_fits_are_noticed():
    wide = dict(zip("abc", blocks(30, [3, 40, 50]), strict=True))
    with pytest.raises(ValueError, match=r"ranks of view 'a' and view 'b'.*forces"):
        MultiCCA(regularization=0).fit(wide)
    with pytest.warns(OverfitWarning):
        MultiCCA(regularization=1e-9).fit(wide)
    assert MultiCCA().fit(wide).correlations_.max() <= 1

"""Awkward numbers and statistics: right, or refused with the cause."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import ortho_group
from threadpoolctl import threadpool_limits

from oracle import assert_exact, curve, gram, linked, precise_correlations, solve
from orkcca import CCA, ORCCA, ORKCCA, OverfitWarning
from orkcca._runtime import forcing

X, Y = linked(300, 6, 5)
rng = np.random.default_rng(0)


def variates(model, X, Y):
    return np.hstack(model.fit(X, Y).transform(X, Y))


def in_chunks(model, X, Y):
    for rows in np.array_split(np.arange(len(X)), 7):
        model.partial_fit(X[rows], Y[rows])
    return model


batch_and_stream = pytest.mark.parametrize("fit", [lambda m, X, Y: m.fit(X, Y), in_chunks])


@batch_and_stream
@pytest.mark.parametrize("units", [[1e-8, 1e8, 1, 1e-8, 1e8, 1], 1e-10, 1e200, 1e-200])
def test_cca_ignores_units(fit, units):
    model = fit(CCA(), X * units, Y)
    assert_allclose(np.hstack(model.transform(X * units, Y)), variates(CCA(), X, Y), atol=1e-10)
    assert_allclose(model.correlations_, CCA().fit(X, Y).correlations_, atol=1e-10)
    assert model.score(X * units, Y) == pytest.approx(model.correlations_.mean())


@pytest.mark.parametrize("units", [[1e-8, 1e8, 1, 1e-8, 1e8, 1], 1e-10, 1e100])
def test_orcca_in_extreme_units(units):
    truth = precise_correlations(X[:60] * units, Y[:60], 1e-3)
    assert_allclose(
        np.sqrt(ORCCA(regularization=1e-3).fit(X[:60] * units, Y[:60]).eigenvalues_),
        truth,
        rtol=1e-6,
    )


@batch_and_stream
@pytest.mark.parametrize("condition", [1e3, 1e5, 1e10])
@pytest.mark.parametrize("seed", range(5))
def test_ill_conditioned_columns(fit, condition, seed):
    A, B = linked(80, 6, 4, seed)
    A = np.linalg.qr(A - A.mean(axis=0))[0] * np.geomspace(1, 1 / condition, 6)
    A = A @ ortho_group.rvs(6, random_state=seed)
    tolerance = max(1e-10, 1e-16 * condition)
    assert_allclose(fit(CCA(), A, B).correlations_, precise_correlations(A, B), atol=tolerance)


@pytest.mark.parametrize("gaps", [[1e-3], [1e-6], [1e-10], [1e-4, 1e-9], [1e-9, 1e-4, 1e-7]])
@pytest.mark.parametrize("rows", [60, 700])
def test_a_few_nearly_dependent_columns(gaps, rows):
    A, B = linked(rows, 8, 3)
    for j, gap in enumerate(gaps):  # Only the gap is linked to B[:, j].
        own = B[:, j] + np.random.default_rng(j).normal(size=rows)
        A = np.insert(A, 3 + j, A[:, 0] - 2 * A[:, 2 + j] + gap * own, axis=1)
    tolerance = max(1e-10, 1e-16 / min(gaps))
    assert_allclose(CCA().fit(A, B).correlations_, precise_correlations(A, B), atol=tolerance)


@pytest.mark.parametrize("gap", [1e-2, 1e-7])
def test_one_nearly_dependent_column_among_hundreds(gap):
    A, B = linked(2000, 300, 3, noise=3)
    own = B[:, 0] + np.random.default_rng(0).normal(size=2000)
    expected = CCA().fit(np.c_[A, own], B).correlations_
    model = CCA().fit(np.c_[A, A[:, 7] + gap * own], B)
    assert_allclose(model.correlations_, expected, atol=1e-9)


def test_dependent_columns_in_many_rows():
    A, B = linked(20_000, 12, 8)
    one_hot = np.eye(5)[np.digitize(B[:, 0], [-2, -1, 0, 1])]
    model = CCA().fit(np.c_[A, one_hot, A.sum(axis=1)] + 3, np.c_[B[:, 1], B])
    plain = CCA().fit(np.c_[A, one_hot[:, 1:]], B)
    assert model.n_components_ == 8
    assert_allclose(model.correlations_, plain.correlations_, atol=1e-12)


@batch_and_stream
def test_a_large_offset_in_a_linear_model(fit):
    truth = precise_correlations(X[:70] + 1e9, Y[:70] - 1e9)
    assert_allclose(fit(CCA(), X[:70] + 1e9, Y[:70] - 1e9).correlations_, truth, atol=1e-11)


@pytest.mark.parametrize("columns", [3, 20])
@pytest.mark.parametrize("kernel", ["rbf", "linear", "laplacian"])
def test_a_large_offset_in_a_kernel_model(route, kernel, columns):
    far = [view + 1e9 for view in linked(300, columns, columns)]
    near = variates(ORKCCA(kernel=kernel, whiten=True), *(view - 1e9 for view in far))
    assert_allclose(variates(ORKCCA(kernel=kernel, whiten=True), *far), near, atol=1e-5)


@pytest.mark.parametrize("columns", [3, 20])
def test_distant_clusters(route, columns):
    A, B = linked(350, columns, 4)
    A += rng.choice([-1e8, 1e8], size=(350, 1))
    parameters = {"n_components": 3, "kernel": "rbf", "gamma": 0.02, "regularization": 0.01}
    truth = solve(A[:300], B[:300], A[300:], B[300:], **parameters)
    assert_exact(ORKCCA(**parameters).fit(A[:300], B[:300]), truth, A[300:], B[300:])


@pytest.mark.parametrize("value", [0.1, 1e9 + 0.1, 0.0, np.resize([0.1 + 0.2, 0.3], 300)])
@pytest.mark.parametrize(
    "model", [CCA(), ORCCA(), ORCCA(scale=True), ORKCCA(3, scale=True)], ids=repr
)
def test_constant_columns(model, value):
    plain = variates(model, X, Y)
    assert_allclose(
        variates(model, np.insert(X, 2, value, 1), np.insert(Y, 0, value, 1)), plain, atol=1e-6
    )
    assert_array_equal(model.x_loadings_[2], 0)
    assert_array_equal(model.y_loadings_[0], 0)
    if not isinstance(model, ORKCCA):
        assert_array_equal(model.x_weights_[2], 0)


def test_a_tiny_column_that_is_nearly_always_zero_is_not_constant():
    rare = np.zeros(300)
    rare[[101, 203]] = 1
    expected = CCA().fit(np.c_[X, rare], Y).correlations_
    assert_allclose(CCA().fit(np.c_[X, rare * 1e-200], Y).correlations_, expected, atol=1e-12)


@batch_and_stream
def test_dependent_columns_work_at_the_true_rank(fit):
    expected = CCA().fit(X[:, :3], Y).correlations_
    model = fit(CCA(), np.c_[X[:, :3], X[:, 0], X[:, 1] - X[:, 2]], Y)
    assert_allclose(model.correlations_, expected, atol=1e-12)
    assert_allclose(model.x_weights_[0], model.x_weights_[3], atol=1e-12)
    # Dependent but for the rounding that comes with an offset.
    assert fit(CCA(), np.c_[X[:, :3], X[:, 0] + X[:, 1]] + 1e9, Y).n_components_ == 3
    one_hot = np.eye(4)[np.digitize(Y[:, 0], [-1, 0, 1])]
    expected = CCA().fit(X, one_hot[:, 1:]).correlations_
    assert_allclose(fit(CCA(), X, one_hot).correlations_, expected, atol=1e-12)


def test_repeated_rows_change_nothing():
    twice = CCA().fit(np.r_[X, X], np.r_[Y, Y])
    assert_allclose(twice.correlations_, CCA().fit(X, Y).correlations_, atol=1e-12)


@pytest.mark.parametrize("truth", [[0.8, 0.8, 0.3], [1, 1, 1], [0.5, 0, 0], [0, 0, 0]])
def test_tied_correlations(truth):
    basis = np.linalg.qr(np.c_[np.ones(50), rng.normal(size=(50, 6))])[0][:, 1:]
    A = basis[:, :3]
    B = A * truth + basis[:, 3:] * np.sqrt(1 - np.square(truth))
    A, B = A @ rng.normal(size=(3, 3)), B @ rng.normal(size=(3, 3))
    model = CCA().fit(A, B)
    assert_allclose(model.correlations_, truth, atol=1e-10)
    assert (np.diff(model.correlations_) <= 0).all()
    assert model.correlations_.max() <= 1
    expected = np.block([[np.eye(3), np.diag(truth)], [np.diag(truth), np.eye(3)]])
    assert_allclose(np.cov(np.hstack(model.transform(A, B)).T), expected, atol=1e-10)


@pytest.mark.parametrize("penalty", ["coefficients", "rkhs"])
def test_equal_views_with_a_kernel(route, penalty):
    model = ORKCCA(4, regularization=0.1, penalty=penalty).fit(X, X)
    assert_exact(model, solve(X, X, X, X, 4, 0.1, "rbf", penalty=penalty), X, X)
    assert_allclose(model.correlations_, 1, atol=1e-9)
    assert model.correlations_.max() <= 1


@pytest.mark.parametrize(
    ("model", "A", "B", "message"),
    [
        (CCA(6), X, Y, "Y has rank 5"),
        (ORCCA(4), X[:, [0, 1, 2, 0]], Y, "X has rank 3"),
        (ORKCCA(3), X, np.eye(3)[np.arange(300) % 3], "Y has rank 2"),
        (ORKCCA(7, kernel="linear"), X, X, "has rank 6"),
        (ORKCCA(20), X[:10], Y[:10], "has rank 9"),
        (ORKCCA(3, max_rank=50), X, np.eye(3)[np.arange(300) % 3], "Y has rank 2"),
        *[(kind(), np.full((300, 2), 0.1), Y, "X has rank 0") for kind in (CCA, ORCCA, ORKCCA)],
        *[(kind(), X[:1], Y[:1], "rank is 0") for kind in (CCA, ORCCA, ORKCCA)],
    ],
)
def test_too_many_pairs_give_the_rank(model, A, B, message):
    with pytest.raises(ValueError, match=message):
        model.fit(A, B)


@pytest.mark.parametrize("seed", range(12))
def test_rounding_is_not_taken_for_rank(seed):
    A, B = linked(400, 1 + seed % 2, 4, seed)
    A **= 3  # Heavy tails magnify the rounding of a polynomial kernel.
    rank = (3, 9)[seed % 2]
    assert ORKCCA(rank, kernel=("poly", "rbf"), scale=True).fit(A, B).n_components_ == rank
    with pytest.raises(ValueError, match=f"X has rank {rank};"):
        ORKCCA(rank + 1, kernel=("poly", "rbf"), scale=True).fit(A, B)


@pytest.mark.parametrize("penalty", ["coefficients", "rkhs"])
@pytest.mark.parametrize("gamma", [1e-10, 1e-18, 1e-40])
def test_a_nearly_constant_kernel_tends_to_the_linear_one(route, penalty, gamma):
    model = ORKCCA(3, gamma=gamma, regularization=0.1, penalty=penalty, whiten=True).fit(X, Y)
    # The centred kernel is then 2 gamma X X', which the penalty dwarfs.
    A, B = X - X.mean(axis=0), Y - Y.mean(axis=0)
    if penalty == "coefficients":
        A, B = A @ A.T, B @ B.T
    limit = A @ np.linalg.svd(A.T @ B)[0][:, :3]
    assert_allclose(
        np.abs(model.transform(X)), np.abs(limit / limit.std(axis=0, ddof=1)), atol=1e-5
    )


@pytest.mark.parametrize("model", [ORKCCA(gamma=1e-300), ORKCCA(7, gamma=1e-20)], ids=repr)
def test_a_kernel_too_constant_to_resolve_names_gamma(model):
    with pytest.raises(ValueError, match="gamma"):
        model.fit(X, Y)


@pytest.mark.parametrize("size", [1e200, 1e-200])
def test_extreme_values_with_a_kernel(size):
    with pytest.raises(ValueError, match="rows of Y are beyond"):
        ORKCCA().fit(X, Y * size)
    assert_allclose(
        variates(ORKCCA(scale=True), X, Y * size), variates(ORKCCA(scale=True), X, Y), atol=1e-6
    )


@pytest.mark.parametrize(
    ("model", "B"),
    [
        (ORKCCA(kernel="poly", gamma=1, degree=200), Y * 100),
        (ORKCCA(kernel=("rbf", "poly")), Y + 1e6),
        (ORKCCA(kernel=("rbf", "cosine"), regularization=1e-30), Y + 1e6),
        (ORKCCA(kernel="linear", regularization=0.1), Y * [1e9, 1, 1, 1, 1]),
        (ORKCCA(kernel="linear"), Y * 1e200),
        (ORCCA(), Y * 1e-200),
        (CCA(), Y * [1, 1, 1, 1, 1e-320]),
        (CCA(), np.sign(Y) * 1e308),
    ],
)
def test_numbers_out_of_range_name_the_view(model, B):
    with pytest.raises(ValueError, match=" of Y "):
        model.fit(X / 100, B)


def test_every_route_and_thread_count_gives_the_same_variates():
    A, B = linked(700, 15, 12)
    model = ORKCCA(4, regularization=1e-3, whiten=True)
    default = variates(model, A, B)
    with threadpool_limits(1):
        assert_array_equal(variates(model, A, B), default)
    for route in ("low-rank", "iterative", "direct"):
        with forcing(route):
            assert_allclose(variates(model, A, B), default, atol=3e-5)


def test_signs_on_symmetric_data_survive_shuffling():
    t = np.linspace(-1, 1, 101)
    A, B = np.c_[t, t**3], np.c_[np.sin(2 * t), t**2]
    plain = variates(ORKCCA(3), A, B)
    for _ in range(5):
        order = rng.permutation(101)
        assert_allclose(variates(ORKCCA(3), A[order, ::-1], B[order]), plain[order], atol=1e-6)


@pytest.mark.parametrize("model", [CCA(1), ORCCA(1, regularization=0)], ids=repr)
def test_forced_correlations_are_refused(model):
    with pytest.raises(ValueError, match=r"forces correlations of 1.*ORCCA"):
        model.fit(X[:11], Y[:11])
    assert CCA().fit(X[:12], Y[:12]).correlations_[0] < 1


@batch_and_stream
@pytest.mark.parametrize("kind", ["normal", "binary", "labels"])
@pytest.mark.parametrize("copies", [3, 30])
def test_copies_of_rows_do_not_hide_forced_correlations(fit, kind, copies):
    A, B = np.hsplit(np.random.default_rng(0).normal(size=(20, 25)), [15])
    if kind == "binary":
        A, B = A > 0, B > 0
    if kind == "labels":
        B = np.eye(10)[np.arange(20) % 10]
    with pytest.raises(ValueError, match=r"19, where n counts the distinct rows.*ORCCA"):
        fit(CCA(), np.tile(A, (copies, 1)), np.tile(B, (copies, 1))).transform(A)


def test_copies_of_rows_do_not_hide_a_loose_fit():
    A, B = np.hsplit(np.random.default_rng(0).normal(size=(20, 25)).repeat(3, axis=0), [15])
    with pytest.warns(OverfitWarning):
        ORCCA(regularization=1e-8).fit(A, B)


LEVEL = np.arange(240) % 24
BITS = np.c_[LEVEL % 2, LEVEL // 2 % 2]
FEW = np.random.default_rng(0).normal(size=(20, 15)).repeat(3, axis=0)


@batch_and_stream
@pytest.mark.parametrize(
    ("A", "B", "ones"),
    [
        (np.eye(24)[LEVEL], np.eye(6)[LEVEL // 4], 5),
        (np.eye(24)[LEVEL], np.log1p(LEVEL)[:, None], 1),
        (BITS[:12], 3.5 * BITS[:12] + 1, 2),
        (np.c_[LEVEL % 3, (LEVEL % 3) ** 2], np.exp(LEVEL % 3)[:, None], 1),
        (FEW, FEW[:, :10], 10),
    ],
)
def test_indicators_and_shared_columns_may_correlate_fully(fit, A, B, ones):
    assert_allclose(fit(CCA(), A, B).correlations_, [1] * ones, atol=1e-9)


@pytest.mark.parametrize(
    ("kind", "parameters", "shape", "named"),
    [
        (ORCCA, {"regularization": 1e-8}, (30, 100, 80), "regularization"),
        (ORCCA, {"regularization": 1e-8}, (30, 100, 2), "regularization"),
        (ORKCCA, {"regularization": 1e-12, "kernel": "rbf"}, (60, 10, 10), "regularization"),
        (ORKCCA, {"regularization": 0.1, "kernel": "rbf", "gamma": 1e6}, (100, 3, 3), "gamma"),
        (ORKCCA, {"regularization": 0.1, "kernel": "rbf", "gamma": 50.0}, (900, 10, 10), "gamma"),
    ],
)
def test_a_loose_fit_warns_and_is_right(kind, parameters, shape, named):
    n, p, q = shape
    A, B = rng.normal(size=(n, p)), rng.normal(size=(n, q))
    with pytest.warns(OverfitWarning, match=named):
        model = kind(2, **parameters).fit(A, B)
    assert model.correlations_[0] > 0.99
    assert_allclose(
        model.eigenvalues_, solve(A, B, A, B, 2, **parameters).eigenvalues[:2], atol=1e-8
    )


def test_the_warning_says_only_what_it_knows():
    with pytest.warns(OverfitWarning, match="training correlations mean little.* new rows") as seen:
        ORKCCA(regularization=1e-12).fit(*linked(60, 10, 10))
    assert "raise" not in str(seen[0].message)


def test_a_strong_link_is_no_reason_to_warn():
    assert ORKCCA(gamma=0.5, regularization=1e-3).fit(*curve(100)).correlations_[0] > 0.99
    assert ORCCA().fit(X, X).correlations_[0] > 0.99


K = gram(X, X, "rbf", 0.1)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (K[:, :200], "must be square"),
        (K + np.triu(K, 1) * 0.01, "not symmetric"),
        (K - 0.5 * np.eye(300), "indefinite"),
        (1 - K, "indefinite"),
        (np.tanh(X @ X.T), "indefinite"),
    ],
)
def test_a_precomputed_matrix_that_is_no_kernel(given, message):
    with pytest.raises(ValueError, match=message):
        ORKCCA(kernel=("precomputed", "rbf")).fit(given, Y)


@pytest.mark.parametrize("width", [0.003, 0.1])
def test_a_precomputed_kernel_in_single_precision(route, width):
    given = gram(X[:, :2], X[:, :2], "rbf", width)
    model = ORKCCA(kernel=("precomputed", "rbf"), whiten=True)
    assert_allclose(
        variates(model, given.astype(np.float32), Y), variates(model, given, Y), atol=1e-3
    )


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (lambda A, B: np.tanh(A @ B.T), "indefinite"),
        (lambda A, B: A @ (B + 1).T, "not symmetric"),
        (lambda A, B: A, "shape"),
        (lambda A, B: np.nan * (A @ B.T), "not a number"),
    ],
)
def test_a_callable_that_is_no_kernel(kernel, message):
    with pytest.raises(ValueError, match=message):
        ORKCCA(kernel=kernel).fit(X, Y)

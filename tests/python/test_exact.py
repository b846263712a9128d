"""Every model, penalty, kernel and route against the dense oracle."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_digits, load_linnerud

from oracle import assert_exact, curve, errors, gram, linked, median_gamma, solve
from orkcca import CCA, ORCCA, ORKCCA
from orkcca._runtime import INSTRUCTION_SETS, forcing

PENALTIES = ["coefficients", "rkhs"]
pytestmark = pytest.mark.filterwarnings("ignore::orkcca.OverfitWarning")


def check(kind, X, Y, n, **parameters):
    """Fits on the first n rows and compares on the rest."""
    model = kind(**parameters).fit(X[:n], Y[:n])
    defaults = {"kernel": "rbf"} if kind is ORKCCA else {}
    truth = solve(X[:n], Y[:n], X[n:], Y[n:], **defaults | parameters)
    assert_exact(model, truth, X[n:], Y[n:])
    U, V = model.transform(X[:n], Y[:n])
    pearson = [np.corrcoef(u, v)[0, 1] for u, v in zip(U.T, V.T, strict=True)]
    assert_allclose(model.correlations_, pearson, atol=1e-7)
    for view, variates, loadings in [(X, U, model.x_loadings_), (Y, V, model.y_loadings_)]:
        varying = view[:n].std(axis=0) > 0
        true = np.corrcoef(view[:n, varying].T, variates.T)[: varying.sum(), varying.sum() :]
        assert_allclose(loadings[varying], true, atol=1e-7)
    return model


def test_linnerud_has_its_published_correlations():
    model = CCA().fit(*load_linnerud(return_X_y=True))
    assert_allclose(model.correlations_, [0.795608, 0.200556, 0.072570], atol=5e-7)
    assert_allclose(model.eigenvalues_, model.correlations_**2)


@pytest.mark.parametrize(("n", "p", "q"), [(60, 5, 3), (3000, 37, 90), (900, 350, 20)])
def test_cca(n, p, q):
    X, Y = linked(n + 50, p, q)
    model = CCA().fit(X[:n], Y[:n])
    assert model.n_components_ == min(p, q)
    assert_exact(model, solve(X[:n], Y[:n], X[n:], Y[n:], min(p, q), 0, whiten=True), X[n:], Y[n:])
    U, V = model.transform(X[:n], Y[:n])
    identity, diagonal = np.eye(min(p, q)), np.diag(model.correlations_)
    assert_allclose(
        np.cov(U.T, V.T), np.block([[identity, diagonal], [diagonal, identity]]), atol=1e-10
    )
    assert_allclose((X - model.x_mean_) @ model.x_weights_, model.transform(X), atol=1e-10)
    assert_allclose((Y - model.y_mean_) @ model.y_weights_, model.transform_y(Y), atol=1e-10)


@pytest.mark.parametrize(("n", "p", "q"), [(200, 8, 6), (40, 120, 21), (30, 70, 90)])
@pytest.mark.parametrize("orthogonal", [False, True])
@pytest.mark.parametrize("options", [{}, {"scale": True}, {"whiten": True}])
def test_orcca(n, p, q, orthogonal, options):
    X, Y = linked(n + 50, p, q)
    check(
        ORCCA, X, Y, n, n_components=4, regularization=(0.5, 2.0), orthogonal=orthogonal, **options
    )


@pytest.mark.parametrize(("n", "p", "q"), [(200, 8, 6), (40, 120, 21)])
def test_orthogonal_weights_are_orthonormal(n, p, q):
    model = ORCCA(orthogonal=True).fit(*linked(n, p, q))
    for weights in (model.x_weights_, model.y_weights_):
        assert_allclose(weights.T @ weights, np.eye(q), atol=1e-10)


@pytest.mark.parametrize(
    "kernel", ["rbf", "laplacian", "poly", "cosine", "linear", ("rbf", "linear")]
)
@pytest.mark.parametrize("penalty", PENALTIES)
def test_kernels(route, kernel, penalty):
    X, Y = linked(350, 100, 90)
    model = check(
        ORKCCA, X, Y, 300, n_components=4, kernel=kernel, penalty=penalty, regularization=0.01
    )
    assert model.solver_ == ("linear" if (kernel, penalty) == ("linear", "rkhs") else route)


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize(
    "options",
    [
        {"orthogonal": True},
        {"scale": True, "whiten": True},
        {"gamma": (0.01, 0.2), "regularization": (1e-4, 0.3)},
        {"kernel": "poly", "degree": (4, 3), "coef0": (0.5, 2.0)},
        {"n_components": 20},
    ],
    ids=str,
)
def test_options(route, penalty, options):
    X, Y = linked(500, 12, 9)
    parameters = {"n_components": 3, "regularization": 1e-3, "penalty": penalty} | options
    assert check(ORKCCA, X, Y, 450, **parameters).solver_ == route


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("regularization", [1e-5, 1e-3, 0.1])
@pytest.mark.parametrize("n", [100, 900])
def test_the_curve_takes_the_low_rank_route(n, penalty, regularization):
    parameters = {"gamma": 0.5, "penalty": penalty, "regularization": regularization}
    assert check(ORKCCA, *curve(n + 200), n, n_components=10, **parameters).solver_ == "low-rank"


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("second", ["image", "labels"])
def test_images_take_a_dense_route(penalty, second):
    images, labels = load_digits(return_X_y=True)
    Y = images[:, 32:] if second == "image" else np.eye(10)[labels]
    model = check(
        ORKCCA,
        images[:1100, :32],
        Y[:1100],
        1000,
        n_components=9,
        penalty=penalty,
        regularization=1e-3,
    )
    assert model.solver_ in ("iterative", "direct")


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("pairs", [4, 130])  # By Lanczos's method, and by the smoothers.
@pytest.mark.parametrize("data", ["binary", "skewed", "narrow", "wide", "near copies"])
def test_the_direct_solvers(penalty, pairs, data):
    X, Y = linked(430, 500 if data == "wide" else 14, 11)
    X = {"binary": (X > 0) * 1.0, "skewed": np.exp(X / 2)}.get(data, X)
    if data == "near copies":
        Y[1:9] = Y[9:17] + 1e-6
    gamma = (0.5, 0.5) if data == "narrow" else "median"
    with forcing("direct"):
        model = check(
            ORKCCA,
            X,
            Y,
            400,
            n_components=pairs,
            gamma=gamma,
            penalty=penalty,
            regularization=(1e-5, 1e-2),
        )
    assert model.solver_ == "direct"


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("pairs", [150, 160])
def test_more_pairs_than_a_gram_matrix_has_are_refused(penalty, pairs):
    X, Y = linked(900, 40, 40, noise=5)
    with pytest.raises(ValueError, match="X has rank 149"):
        ORKCCA(pairs, penalty=penalty, regularization=1e-4).fit(np.tile(X[:150], (6, 1)), Y)


@pytest.mark.parametrize("pairs", [12, 30])
def test_ties_wider_than_a_block_are_all_found(route, pairs):
    X = np.indices([2] * 9).reshape(9, -1).T.astype(float)  # Its eigenvalues come 9, 36, ... times.
    parameters = {"n_components": pairs, "gamma": (0.2, 0.4), "regularization": 1e-2}
    truth = solve(X, X, X, X, kernel="rbf", **parameters)
    assert_allclose(
        ORKCCA(**parameters).fit(X, X).eigenvalues_, truth.eigenvalues[:pairs], atol=1e-9
    )


@pytest.mark.parametrize("penalty", PENALTIES)
def test_repeated_rows(route, penalty):
    X, Y = linked(450, 10, 8)
    X[200:400] = X[:200]
    assert (
        check(ORKCCA, X, Y, 400, n_components=5, penalty=penalty, regularization=1e-4).solver_
        == route
    )


@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "poly"])
def test_instruction_sets(instruction_set, kernel):
    X, Y = linked(400, 23, 7)
    with forcing("iterative", instruction_set):
        check(ORKCCA, X, Y, 333, n_components=3, kernel=kernel, regularization=0.01)
        check(ORCCA, X, Y, 333, n_components=3, regularization=0.01)


@pytest.mark.parametrize("penalty", PENALTIES)
def test_supplied_kernels_equal_the_named_one(route, penalty):
    X, Y = linked(350, 10, 8)

    def kernel(A, B):
        return gram(A, B, "rbf", 0.02)

    named = ORKCCA(3, gamma=0.02, penalty=penalty).fit(X[:300], Y[:300]).transform(X[300:], Y[300:])
    called = ORKCCA(3, kernel=kernel, penalty=penalty).fit(X[:300], Y[:300])
    assert_allclose(called.transform(X[300:], Y[300:]), named, atol=1e-6)
    Kx, Ky = kernel(X, X[:300]), kernel(Y, Y[:300])
    given = ORKCCA(3, kernel="precomputed", penalty=penalty).fit(Kx[:300], Ky[:300])
    assert_allclose(given.transform(Kx[300:], Ky[300:]), named, atol=1e-6)


@pytest.mark.parametrize("orthogonal", [False, True])
def test_a_linear_kernel_with_the_rkhs_penalty_is_orcca(orthogonal):
    X, Y = linked(80, 6, 5)
    shared = {"regularization": 0.3, "orthogonal": orthogonal}
    linear = np.hstack(ORCCA(3, **shared).fit(X, Y).transform(X, Y))
    named = ORKCCA(3, kernel="linear", penalty="rkhs", **shared).fit(X, Y)
    assert_allclose(np.hstack(named.transform(X, Y)), linear, atol=1e-10)
    # The same kernel by the kernel routes, which have their own rule for signs.
    general = ORKCCA(3, kernel="poly", degree=1, gamma=1, coef0=0, penalty="rkhs", **shared).fit(
        X, Y
    )
    assert_allclose(np.abs(np.hstack(general.transform(X, Y))), np.abs(linear), atol=1e-9)


@pytest.mark.parametrize("max_rank", [30, 80])
def test_a_linear_kernel_has_the_same_signs_on_every_route(max_rank):
    for seed in range(10):
        X, Y = np.exp(np.array(linked(80, 5, 5, seed)) / 2)
        exact, model = (
            ORKCCA(3, kernel="linear", penalty="rkhs", max_rank=m).fit(X, Y)
            for m in (None, max_rank)
        )
        assert_allclose(model.transform(X, Y), exact.transform(X, Y), atol=1e-6)


@pytest.mark.parametrize(
    ("options", "draws"),
    [
        ({"regularization": 0.1}, 100),
        ({"regularization": "auto"}, 100),
        ({"regularization": 0.1, "penalty": "rkhs"}, 60),
        ({"regularization": 1e-6, "penalty": "rkhs"}, 30),
        ({"regularization": 1e-5, "penalty": "rkhs", "orthogonal": True, "n_components": 4}, 30),
    ],
    ids=str,
)
def test_new_rows_beyond_the_training_rows(options, draws):
    for seed in range(draws):
        rng = np.random.default_rng(seed)
        n = rng.integers(10, 201)
        X, noise = rng.normal(size=(2, n + 100, 1)) * np.r_[[1] * n, [1.5] * 100][:, None]
        Y = np.sin(2 * X) + 0.3 * noise
        model = ORKCCA(**options).fit(X[:n], Y[:n])
        used = {"regularization": model.regularization_} if model.regularization == "auto" else {}
        given = {"n_components": 2, "kernel": "rbf"} | options | used
        value_error, variate_error, _ = errors(
            model, solve(X[:n], Y[:n], X[n:], Y[n:], **given), X[n:], Y[n:]
        )
        assert value_error < 1e-8
        assert variate_error < 1e-5


def test_a_penalty_too_small_to_serve_new_rows_is_refused():
    X, noise = np.random.default_rng(0).normal(size=(2, 170, 1))
    with pytest.raises(ValueError, match="raise regularization"):
        ORKCCA(penalty="rkhs", regularization=1e-9).fit(X, np.sin(2 * X) + 0.3 * noise)


def test_a_model_of_many_rows_serves_distant_ones_from_its_pivots():
    X, Y = curve(2300)
    X[2100:] *= 1.5
    model = check(ORKCCA, X, Y, 2100, n_components=12, gamma=0.5, regularization=1e-2)
    assert len(pickle.dumps(model)) < 2100 * 12 * 8


def test_the_papers_curve():
    scores = []
    for seed in range(20):
        X, Y = curve(300, seed)
        models = ORKCCA(gamma=0.5, regularization=0.1), ORCCA(2, regularization=1e-3)
        scores.append([model.fit(X[:100], Y[:100]).score(X[100:], Y[100:]) for model in models])
    kernel, linear = np.mean(scores, axis=0)
    assert kernel >= 0.97
    assert linear == pytest.approx(0.33, abs=0.03)


@pytest.mark.parametrize("kernel", ["rbf", "laplacian"])
@pytest.mark.parametrize("n", [2, 50, 51, 700])
def test_the_median_is_over_distinct_rows(n, kernel):
    X, Y = linked(n, 3, 2)
    Y[: n // 2] = Y[0]
    expected = median_gamma(X, kernel), median_gamma(Y, kernel)
    assert_allclose(ORKCCA(1, kernel=kernel).fit(X, Y).gamma_, expected, rtol=1e-12)

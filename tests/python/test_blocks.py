import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import eigh
from sklearn.preprocessing import KernelCenterer

from oracle import gram
from orkcca import center_gram, generalized_eigh, rbf_gram
from orkcca._runtime import INSTRUCTION_SETS, forcing

rng = np.random.default_rng(0)


@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
@pytest.mark.parametrize(("n", "columns"), [(1, 1), (7, 2), (901, 3), (445, 33), (230, 850)])
def test_rbf_gram(instruction_set, n, columns):
    X, Z = rng.normal(size=(n, columns)), rng.normal(size=(n + 5, columns))
    with forcing(instruction_set=instruction_set):
        own, other = rbf_gram(X, gamma=1 / columns), rbf_gram(X, Z, gamma=1 / columns)
    assert_allclose(own, gram(X, X, "rbf", 1 / columns), rtol=1e-13)
    assert_allclose(other, gram(X, Z, "rbf", 1 / columns), rtol=1e-13)
    assert_array_equal(own, own.T)
    assert_array_equal(own.diagonal(), 1)


@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
def test_the_exponential_over_its_whole_range(instruction_set):
    x = np.r_[np.geomspace(1e-9, 26.5, 5000), 30, 1e100, 1e200][:, None]
    with forcing(instruction_set=instruction_set), np.errstate(over="ignore"):
        assert_allclose(rbf_gram([[0]], x, gamma=1)[0], np.exp(-(x[:, 0] ** 2)), rtol=5e-16)


@pytest.mark.parametrize("columns", [2, 40])
def test_rbf_gram_on_distant_clusters(columns):
    X = rng.normal(size=(60, columns)) + rng.choice([-1e8, 1e8], size=(60, 1))
    assert_allclose(rbf_gram(X, gamma=0.05), gram(X, X, "rbf", 0.05), rtol=1e-13)


def test_center_gram():
    X = rng.normal(size=(330, 4))
    K, K_new = gram(X[:300], X[:300], "poly", 1), gram(X[300:], X[:300], "poly", 1)
    centerer = KernelCenterer().fit(K)
    assert_allclose(center_gram(K), centerer.transform(K), atol=1e-11)
    assert_allclose(center_gram(K_new, K), centerer.transform(K_new), atol=1e-11)


@pytest.mark.parametrize(("n", "k"), [(1, None), (2, 1), (3, None), (90, 4), (420, None), (420, 7)])
def test_generalized_eigh(n, k):
    A, root = rng.normal(size=(n, n)), rng.normal(size=(n, 2 * n))
    A, B = A + A.T, root @ root.T
    values, vectors = generalized_eigh(A, B, k)
    assert_allclose(values, eigh(A, B, eigvals_only=True)[::-1][:k], atol=1e-12)
    assert_allclose(A @ vectors, B @ vectors * values, atol=1e-10)
    assert_allclose(vectors.T @ B @ vectors, np.eye(k or n), atol=1e-11)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: generalized_eigh(np.eye(2), [[1, 2], [2, 1]]), "B is not positive definite"),
        (lambda: generalized_eigh(np.eye(2), np.full((2, 2), 0.3)), "B is not positive definite"),
        (lambda: generalized_eigh([[1, 2], [0, 1]], np.eye(2)), "A is not symmetric"),
        (lambda: generalized_eigh(np.ones((2, 3)), np.eye(2)), "A must be square"),
        (lambda: generalized_eigh(np.eye(2), np.eye(3)), "same size"),
        (lambda: generalized_eigh(np.eye(2), np.eye(2), 3), "k must be"),
        (lambda: center_gram(np.ones((2, 3))), "K must be square"),
        (lambda: center_gram(np.ones((2, 3)), np.eye(2)), "K has 3 columns"),
        (lambda: center_gram([[np.nan]]), "K contains NaN"),
        (lambda: rbf_gram(np.eye(2), gamma=-1), "gamma"),
        (lambda: rbf_gram(np.eye(2), np.eye(3), gamma=1), "X has 2 features"),
        (lambda: rbf_gram(np.eye(2), [[1, np.inf]], gamma=1), "Z contains infinity"),
    ],
)
def test_errors(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("spectrum", ["random", "outlier", "negative", "tied", "low rank", "zero"])
@pytest.mark.parametrize("condition", [10, 1e7])
def test_a_few_eigenpairs_of_a_large_problem(spectrum, condition):
    n, k, rng = 620, 7, np.random.default_rng(0)
    values = np.sort(rng.normal(size=n))[::-1]
    values = {
        "outlier": np.r_[1e6, values[1:]],
        "negative": values - 100,
        "tied": np.r_[[5] * 6, values[6:]],
        "low rank": np.r_[3, 2, 1, np.zeros(n - 3)],
        "zero": 0 * values,
    }.get(spectrum, values)
    left, right = np.linalg.qr(rng.normal(size=(2, n, n)))[0]
    root = left * np.geomspace(1, condition**-0.5, n) @ right
    A, B = root * values @ root.T, root @ root.T
    found, vectors = generalized_eigh(A, B, k)
    size = max(np.abs(values).max(), 1)
    assert_allclose(found, values[:k], rtol=0, atol=1e-14 * condition * size)
    assert_allclose(vectors.T @ B @ vectors, np.eye(k), atol=1e-13 * condition)
    assert_allclose(A @ vectors, B @ vectors * found, atol=1e-13 * condition * size)

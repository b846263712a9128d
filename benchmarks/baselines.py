"""What orkcca is timed against: the straightforward NumPy, SciPy and scikit-learn solutions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve, eigh
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import KernelCenterer

Array = NDArray[np.float64]


@dataclass
class Answer:
    eigenvalues: Array
    transform: Callable[[Array, Array], tuple[Array, Array]]


def _pairs(Bx: Array, By: Array, cross: Array, count: int) -> tuple[Array, Array, Array]:
    """cross inv(By) cross' a = mu Bx a, and b = inv(By) cross' a."""
    to_y = cho_solve(cho_factor(By), cross.T)
    values, a = eigh(cross @ to_y, Bx, subset_by_index=(len(Bx) - count, len(Bx) - 1))
    return values[::-1], a[:, ::-1], to_y @ a[:, ::-1]


def linear(X: Array, Y: Array, count: int, regularization: float = 0) -> Answer:
    """Centre, three products, Cholesky, eigh."""
    means = X.mean(axis=0), Y.mean(axis=0)
    X, Y, n = X - means[0], Y - means[1], len(X)
    Bx, By = (A.T @ A / n + regularization * np.eye(A.shape[1]) for A in (X, Y))
    values, a, b = _pairs(Bx, By, X.T @ Y / n, count)
    return Answer(values, lambda X, Y: ((X - means[0]) @ a, (Y - means[1]) @ b))


def textbook(
    X: Array,
    Y: Array,
    count: int,
    gamma: tuple[float, float],
    regularization: float,
    penalty: str = "coefficients",
) -> Answer:
    """The dense n x n problem."""
    n = len(X)
    grams = [rbf_kernel(view, gamma=width) for view, width in zip((X, Y), gamma, strict=True)]
    centerers = [KernelCenterer().fit(K) for K in grams]
    Kx, Ky = (centerer.transform(K) for centerer, K in zip(centerers, grams, strict=True))
    del grams
    Bx, By = Kx @ Kx / n, Ky @ Ky / n
    for B, K in ((Bx, Kx), (By, Ky)):
        if penalty == "rkhs":  # Singular, so it takes a little of the identity too.
            B += regularization * K
        B[np.diag_indices(n)] += 1e-11 if penalty == "rkhs" else regularization
    values, a, b = _pairs(Bx, By, Kx @ Ky / n, count)

    def transform(X_new: Array, Y_new: Array) -> tuple[Array, Array]:
        return (
            centerers[0].transform(rbf_kernel(X_new, X, gamma=gamma[0])) @ a,
            centerers[1].transform(rbf_kernel(Y_new, Y, gamma=gamma[1])) @ b,
        )

    return Answer(values, transform)


def nystroem(
    X: Array, Y: Array, count: int, gamma: tuple[float, float], regularization: float, rank: int
) -> Answer:
    """scikit-learn's Nystroem features, then a ridge CCA."""
    fx, fy = (Nystroem(gamma=width, n_components=rank, random_state=0) for width in gamma)
    ridge = linear(fx.fit_transform(X), fy.fit_transform(Y), count, regularization)
    return Answer(ridge.eigenvalues, lambda X, Y: ridge.transform(fx.transform(X), fy.transform(Y)))

"""What the landmark route is timed against. The exact routes have yardstick.py."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve, eigh
from sklearn.kernel_approximation import Nystroem

from datasets import Array


@dataclass
class Answer:
    eigenvalues: Array
    transform: Callable[[Array, Array], tuple[Array, Array]]


def linear(X: Array, Y: Array, count: int, regularization: float = 0) -> Answer:
    """Centre, three products, Cholesky, eigh."""
    means = X.mean(axis=0), Y.mean(axis=0)
    X, Y, n = X - means[0], Y - means[1], len(X)
    Bx, By = (A.T @ A / n + regularization * np.eye(A.shape[1]) for A in (X, Y))
    cross = X.T @ Y / n
    to_y = cho_solve(cho_factor(By), cross.T)
    values, a = eigh(cross @ to_y, Bx, subset_by_index=(len(Bx) - count, len(Bx) - 1))
    a, b = a[:, ::-1], to_y @ a[:, ::-1]
    return Answer(values[::-1], lambda X, Y: ((X - means[0]) @ a, (Y - means[1]) @ b))


def nystroem(
    X: Array, Y: Array, count: int, gamma: tuple[float, float], regularization: float, rank: int
) -> Answer:
    """scikit-learn's Nystroem features, then a ridge CCA."""
    fx, fy = (Nystroem(gamma=width, n_components=rank, random_state=0) for width in gamma)
    ridge = linear(fx.fit_transform(X), fy.fit_transform(Y), count, regularization)
    return Answer(ridge.eigenvalues, lambda X, Y: ridge.transform(fx.transform(X), fy.transform(Y)))

"""ORKCCA under the coefficient penalty, in plain NumPy and SciPy, to check fits by."""

import struct
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.sparse.linalg import svds
from sklearn.metrics.pairwise import rbf_kernel

from datasets import Array, Views
from orkcca import ORKCCA

_BLOCK = 1000


def _centred(A: Array) -> Array:
    return A - A.mean(axis=0)


def _gram_times(X: Array, gamma: float, A: Array) -> Array:
    """H K H A, with K a block at a time."""
    A, product = _centred(A), np.zeros_like(A)
    for i in range(0, len(X), _BLOCK):
        rows = slice(i, i + _BLOCK)
        K = rbf_kernel(X[rows], X[: rows.stop], gamma)
        product[rows] += K @ A[: rows.stop]
        product[:i] += K[:, :i].T @ A[rows]
    return _centred(product)


def _coefficients(model: ORKCCA, n: int) -> list[Array]:
    """In a model's file they are the two matrices of n rows and a column for each pair."""
    with TemporaryDirectory() as folder:
        model.save(Path(folder) / "model")
        stored = (Path(folder) / "model").read_bytes()
    count = model.n_components_
    _, *after_shapes = stored.split(struct.pack("<2Q", count, n))
    return [np.frombuffer(rest, "<f8", count * n).reshape(count, n).T for rest in after_shapes]


def residuals(model: ORKCCA, views: Views) -> tuple[float, float]:
    """The largest of |Kx v - r Bx a| / |r Bx a| and of the same for Y, where B is K^2 + n zeta I,
    and the largest distance of mu from the Rayleigh quotient of its directions."""
    sides = []
    for X, gamma, zeta, a in zip(
        views,
        model.gamma_,
        model.regularization_,
        _coefficients(model, len(views[0])),
        strict=True,
    ):
        u, penalty = _gram_times(X, gamma, a), len(X) * zeta
        lengths = np.sqrt((u**2 + penalty * a**2).sum(axis=0))
        sides.append((u / lengths, penalty * a / lengths))
    roots, worst = np.sqrt(model.eigenvalues_), 0.0
    for X, gamma, (u, penalised), (v, _) in zip(
        views, model.gamma_, sides, sides[::-1], strict=True
    ):
        left, right = np.hsplit(_gram_times(X, gamma, np.c_[v, u]), 2)
        right = roots * (right + penalised)
        worst = max(worst, *np.linalg.norm(left - right, axis=0) / np.linalg.norm(right, axis=0))
    quotients = (sides[0][0] * sides[1][0]).sum(axis=0) ** 2
    return worst, np.abs(quotients - model.eigenvalues_).max()


def _whiten(X: Array, gamma: float, zeta: float) -> tuple[Array, Callable[[Array, Array], Array]]:
    """inverse(L) K, where L L' is B, and a map of rows and whitened directions to variates."""
    K = rbf_kernel(X, gamma=gamma)
    means = K.mean(axis=0)
    K -= means
    K -= means[:, None] - means.mean()
    B = K @ K.T
    B[np.diag_indices(len(X))] += len(X) * zeta
    L = cholesky(B, lower=True, overwrite_a=True)

    def variates(rows: Array, z: Array) -> Array:
        a = _centred(solve_triangular(L, z, trans="T", lower=True))
        return (rbf_kernel(rows, X, gamma) - means) @ (a / np.linalg.norm(a, axis=0))

    return solve_triangular(L, K, lower=True), variates


def solve(model: ORKCCA, views: Views, new: Views) -> tuple[Array, Views]:
    """mu and the variates of new rows, from whole matrices, at the model's widths and penalties."""
    (Wx, to_u), (Wy, to_v) = map(_whiten, views, model.gamma_, model.regularization_)
    left, roots, right = svds(Wx @ Wy.T, model.n_components_, random_state=0)
    return roots[::-1] ** 2, (to_u(new[0], left[:, ::-1]), to_v(new[1], right[::-1].T))

"""Fits with labels, against NumPy in the manner of yardstick.py."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import scipy.linalg as sl

from datasets import Array, latent, mnist_halves
from measure import duration, race, table, times
from orkcca import MultiCCA

SHARES = 10 * 10 ** (-np.arange(37) / 4)


def _axes(A: Array, gamma: float | None) -> tuple[Array, Array]:
    """The orthonormal left singular vectors of a view's features, and their squared values."""
    F = A - A.mean(0)
    if gamma is None and A.shape[1] < len(A):
        values, V = sl.eigh(F.T @ F, driver="evd", check_finite=False)
        clear = values > 1e-12 * values[-1]
        return F @ (V[:, clear] / np.sqrt(values[clear])), values[clear]
    K = F @ F.T
    if gamma is not None:
        norms = K.diagonal().copy()
        K -= norms / 2
        K -= norms[:, None] / 2
        np.exp(np.multiply(K, 2 * gamma, out=K), out=K)
        K -= K.mean(0)
        K -= K.mean(1, keepdims=True)
    values, U = sl.eigh(K.T, driver="evd", overwrite_a=True, check_finite=False)
    return U, values.clip(0)


def careful(views: Sequence[Array], y: Array, k: int, gammas: Sequence[float | None]) -> Array:
    """One eigendecomposition of each view serves every penalty, and the fit."""
    indicators = np.float64(y[:, None] == np.unique(y)[1:])
    Q, n, total = np.linalg.qr(indicators - indicators.mean(0))[0], len(y), 0
    for view, gamma in zip(views, gammas, strict=True):
        U, values = _axes(view, gamma)
        shares = SHARES[:29] if gamma else SHARES
        cross, kept = U.T @ Q, values[:, None] / (values[:, None] + values.sum() * shares)
        fitted = U @ (kept[:, :, None] * cross[:, None]).reshape(len(values), -1)
        residuals = np.subtract(fitted.reshape(n, len(shares), -1), Q[:, None])
        errors = np.einsum("ijk,ijk->ij", residuals, residuals) / (1 - 1 / n - U**2 @ kept) ** 2
        total += cross.T * kept[:, errors.sum(0).argmin()] @ cross
    return sl.eigvalsh(total)[::-1][:k] / len(views)


def speed(mnist: Path | None) -> str:
    problems = []
    for n, p in [(150, 200), (500, 20_000), (100_000, 100)]:
        views = latent(n, p, p)
        classes = (views[0][:, :5] + views[1][:, :5]).argmax(1)
        problems.append((f"Linear, {n:,} × ({p:,} + {p:,}), 5 classes", views, classes, None))
    for n in (300, 1000, 4000) if mnist else ():
        with np.load(mnist) as arrays:
            digits = arrays["y_train"][:n]
        problems.append((f"RBF, {n:,} MNIST halves", mnist_halves(mnist, n), digits, "rbf"))
    rows = []
    for work, views, y, kernel in problems:
        k = len(set(y)) - 1
        gammas = MultiCCA(kernel=kernel).fit([A[:1000] for A in views]).gamma_
        model = MultiCCA(k, kernel=kernel, gamma=[gamma or "median" for gamma in gammas])
        ours, theirs = race(partial(model.fit, views, y), [partial(careful, views, y, k, gammas)])
        error = np.abs(model.eigenvalues_ - theirs.result).max()
        if error > 1e-8:
            raise AssertionError(f"{work}: the eigenvalues differ by {error}")
        ratio = f"**{times(theirs.seconds / ours.seconds)}**"
        rows.append([work, duration(theirs.seconds), duration(ours.seconds), ratio])
    return table(["Work", "NumPy", "orkcca", "Ratio"], rows)

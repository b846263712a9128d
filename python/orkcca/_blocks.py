"""The core's building blocks, arrays in and out."""

from math import prod

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._inputs import Array, as_data, read_stack
from ._labels import require_aligned
from ._parameters import number, optional_integer
from ._runtime import run


def rbf_gram(X: ArrayLike, Z: ArrayLike | None = None, *, gamma: float) -> Array:
    """Compute ``exp(-gamma * |x - z|**2)`` for every row x of X and z of Z.

    Parameters
    ----------
    X : array-like of shape (n, n_features)
    Z : array-like of shape (m, n_features), default=X
    gamma : float

    Returns
    -------
    ndarray of shape (n, m)
    """
    z = None if Z is None else as_data(Z, "Z")
    return _core.rbf_gram(as_data(X, "X"), z, number("gamma", gamma), run())


def center_gram(K: ArrayLike, K_train: ArrayLike | None = None) -> Array:
    """Centre a Gram matrix in feature space.

    Parameters
    ----------
    K : array-like of shape (m, n)
        The training rows against themselves or, with `K_train`, new rows against them.
    K_train : array-like of shape (n, n), optional
        The training Gram matrix, not centred, whose means are used.

    Returns
    -------
    ndarray of shape (m, n)
    """
    train = None if K_train is None else as_data(K_train, "K_train")
    return _core.center_gram(as_data(K, "K"), train, run())


def generalized_eigh(A: ArrayLike, B: ArrayLike, k: int | None = None) -> tuple[Array, Array]:
    """Solve ``A v = value * B v`` for symmetric A and symmetric positive definite B.

    Parameters
    ----------
    A, B : array-like of shape (n, n)
    k : int, optional
        How many of the largest values to find. By default, all.

    Returns
    -------
    values : ndarray of shape (k,)
        Descending.
    vectors : ndarray of shape (n, k)
        ``vectors.T @ B @ vectors`` is the identity.
    """
    return _core.generalized_eigh(as_data(A, "A"), as_data(B, "B"), optional_integer("k", k), run())


def canonical_correlations(X: ArrayLike, Y: ArrayLike) -> Array:
    """Compute the correlations of `CCA` for many small problems at once.

    The leading axes broadcast, and a view that several problems share is decomposed once. What
    `CCA` refuses is refused here, and the message gives the problem's index.

    Parameters
    ----------
    X : array-like of shape (..., n, p)
    Y : array-like of shape (..., n, q)

    Returns
    -------
    ndarray of shape (..., min(p, q))
        Descending, and 0 beyond the lesser of a problem's two ranks.
    """
    x, y = read_stack(X, "X"), read_stack(Y, "Y")
    shapes = x.values.shape[:-2], y.values.shape[:-2]
    if not any(shapes):
        require_aligned(X=X, Y=Y)
    try:
        shape = np.broadcast_shapes(*shapes)
    except ValueError:
        raise ValueError(
            f"the leading axes of X, {shapes[0]}, and of Y, {shapes[1]}, do not broadcast"
        ) from None
    width = min(x.values.shape[-1], y.values.shape[-1])
    if 0 in shape:
        return np.empty((*shape, width))
    in_x, in_y = (
        np.broadcast_to(np.arange(prod(own)).reshape(own), shape).ravel().tolist() for own in shapes
    )
    return _core.canonical_correlations(x[:3], y[:3], in_x, in_y, run()).reshape(*shape, width)

"""One fit against the yardstick, in one run and with the same threads."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
from scipy.sparse.linalg import ArpackError

import yardstick
from datasets import Array, Views
from orkcca import CCA, ORCCA, ORKCCA

Model = CCA | ORCCA | ORKCCA


def median_gammas(views: Views) -> tuple[float, float]:
    """The yardstick is given its kernel widths, so orkcca is too."""
    return ORKCCA(1, scale=False).fit(views[0][:2000], views[1][:2000]).gamma_


def _or_nothing(way: Callable[[], Array]) -> Array | None:
    with suppress(np.linalg.LinAlgError, ArpackError, ValueError):
        return way()
    return None


def ways(model: Model, X: Array, Y: Array) -> list[Callable[[], Array | None]]:
    """The yardstick's calls for a fitted model, less any that is sure to be far slower.

    One that fails on this input, as Cholesky's method does on dependent columns, gives nothing.
    """
    n, pairs = len(X), model.n_components_
    penalty = model.regularization_[0]
    if isinstance(model, ORKCCA):
        arguments = X, Y, pairs, model.gamma_, penalty, model.penalty
        fits = [yardstick.kernel_arpack] * (pairs < min(n - 1, 30 + n // 4))
        fits += [yardstick.kernel_dense] * (n <= 1000 or pairs > n // 30)
    else:
        arguments, columns = (X, Y, pairs, penalty), max(X.shape[1], Y.shape[1])
        fits = [yardstick.tall] * (columns < max(2 * n, 300))
        fits += [yardstick.wide] * (2 * columns > n or columns < 100)
    return [partial(_or_nothing, partial(fit, *arguments)) for fit in fits]

"""One fit against the yardstick, in one run and with the same threads."""

import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse.linalg import ArpackError

import yardstick
from datasets import Array, Views
from orkcca import CCA, ORCCA, ORKCCA, SparseCCA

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


def from_cpp(program: Path, model: Any, views: Views) -> float:
    """The seconds that fits.cpp takes over a fitted model's problem."""
    X, Y = views
    words = [X.dtype, *X.shape, Y.shape[1], type(model).__name__, model.n_components]
    words += model.keep if isinstance(model, SparseCCA) else model.regularization_[:1]
    if isinstance(model, ORKCCA):
        words += [model.penalty, *model.gamma_]
    with tempfile.NamedTemporaryFile() as file:
        X.tofile(file)
        Y.tofile(file)
        file.flush()
        asked = f"{file.name}\n{' '.join(map(str, words))}\n"
        answer = subprocess.run(program, input=asked, stdout=subprocess.PIPE, text=True, check=True)
    seconds, first = map(float, answer.stdout.split())
    np.testing.assert_allclose(first, model.eigenvalues_[0], rtol=1e-9)
    return seconds

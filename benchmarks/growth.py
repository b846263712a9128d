"""Time and memory as the rows grow."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from datasets import curve, latent, mnist_halves
from measure import duration, isolated, size, table, times
from orkcca import CCA, ORCCA, ORKCCA

Work = Callable[[], float | None]
HEADER = ["Work", "Rows", "Time", "Time against the row above", "Memory"]


def _fit(model: CCA | ORCCA | ORKCCA, X: np.ndarray, Y: np.ndarray) -> Work:
    return lambda: model.fit(X, Y).correlations_[0]


def _curve(n: int) -> Work:
    return _fit(ORKCCA(10, gamma=0.5, regularization=1e-3), *curve(n))


def _images(n: int, path: Path, pairs: int, regularization: float) -> Work:
    return _fit(ORKCCA(pairs, regularization=regularization), *mnist_halves(path, n))


def _linear(n: int, order: str) -> Work:
    return _fit(CCA(10), *(np.asarray(view, order=order) for view in latent(n, 100, 100)))


def _wide(n: int, columns: int) -> Work:
    return _fit(ORCCA(5), *latent(n, columns, columns))


def _transform(n: int) -> Work:
    model, X = ORKCCA(10).fit(*latent(4000, 30, 30)), latent(n, 30, 30)[0]
    return lambda: model.transform(X)[0, 0]


def _landmarks(n: int) -> Work:
    return _fit(ORKCCA(10, max_rank=256), *latent(n, 20, 20))


def _stream(n: int) -> Work:
    chunks = [latent(20_000, 50, 50, seed) for seed in range(5)]

    def work() -> float:
        model = CCA(10)
        for number in range(n // 20_000):
            model.partial_fit(*chunks[number % 5])
        return model.correlations_[0]

    return work


def _rows(
    work: str, counts: list[int], prepare: Callable[..., Work], *more: object
) -> list[list[str]]:
    rows, before = [], None
    for n in counts:
        seconds, memory, _ = isolated(prepare, n, *more)
        growth = times(seconds / before) if before else ""
        rows.append(["" if before else work, f"{n:,}", duration(seconds), growth, size(memory)])
        before = seconds
    return rows


def exact(mnist: Path | None) -> str:
    rows = _rows("Curve, 10 pairs, ζ = 0.001", [100_000, 1_000_000], _curve)
    if mnist:
        rows += _rows("MNIST, 10 pairs, ζ = 0.001", [4000], _images, mnist, 10, 1e-3)
        rows += _rows("MNIST, 50 pairs, ζ = 1e-05", [4000], _images, mnist, 50, 1e-5)
    for order in "CF":
        rows += _rows(f"CCA on 320 MB in {order} order", [200_000], _linear, order)
    for columns in (20_000, 200_000):
        work = f"ORCCA, {columns:,} columns a view, {size(16 * 500 * columns)}"
        rows += _rows(work, [500], _wide, columns)
    rows += _rows("`transform` against 4,000 training rows", [200_000], _transform)
    return table(HEADER, rows)


def beyond_memory() -> str:
    rows = _rows("256 landmarks, 20 + 20 columns", [100_000, 1_000_000], _landmarks)
    rows += _rows("`partial_fit`, 50 + 50 columns", [2_000_000, 20_000_000], _stream)
    return table(HEADER, rows)

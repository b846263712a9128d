"""The main table: orkcca beside the yardstick, from Python and from C++."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy.linalg import eigh
from sklearn.metrics.pairwise import rbf_kernel

import orkcca
import yardstick
from datasets import Views, curve, latent, mnist_halves, term_counts
from measure import duration, race, table, timed, times
from orkcca import CCA, ORCCA, ORKCCA
from races import Model, from_cpp, median_gammas, ways

KERNEL_CASES = {
    "A": (10, 1e-3, "coefficients"),
    "B": (10, 1e-3, "rkhs"),
    "C": (50, 1e-5, "coefficients"),
    "D": (50, 1e-5, "rkhs"),
    "E": (200, 1e-3, "rkhs"),
}


@dataclass
class Row:
    work: str
    yardstick: float
    ours: float
    operations: float  # Those that the route cannot avoid.
    error: float | None = None
    from_cpp: float | None = None


def peak_rate() -> float:
    """Floating-point operations a second in a large product by NumPy."""
    A, B = np.random.default_rng(0).normal(size=(2, 3000, 3000))
    return 2 * 3000**3 / timed(lambda: A @ B)[0]


def _compare(work: str, ours: Callable[[], Any], theirs: list[Any], operations: float) -> Row:
    own, other = race(ours, theirs)
    error = np.abs(own.result - other.result).max()
    return Row(work, other.seconds, own.seconds, operations, error)


def _operations(model: Model, views: Views) -> float:
    (n, p), q = views[0].shape, views[1].shape[1]
    if model.solver_ == "low-rank":
        return 1.5 * n * sum(model._fitted().ranks) ** 2
    if isinstance(model, ORKCCA):
        factors = 1 / 3 + 2 * (model.penalty == "coefficients") if model.solver_ == "direct" else 0
        return n * n * (p + q + factors * n)
    if max(p, q) >= n:
        return n * (p * min(n, p) + q * min(n, q))
    # Single precision has twice the peak.
    return n * (p + q) ** 2 * views[0].itemsize / 8


def fits(mnist: Path | None) -> Iterator[tuple[str, Model, Views]]:
    for n, p, q in [(200, 20_000, 200), (1000, 60_000, 150), (500, 20_000, 20_000)]:
        yield f"ORCCA, {n:,} × ({p:,} + {q:,})", ORCCA(5, regularization=1), latent(n, p, q)
    counts = ORCCA(300, regularization=0.01), term_counts(10_000, 2000)
    yield "ORCCA, term counts, 10,000 × (2,000 + 2,000)", *counts
    for n, p in [(200_000, 100), (20_000, 400), (10_000, 1500)]:
        yield f"CCA, {n:,} × ({p:,} + {p:,})", CCA(10), latent(n, p, p)
    single = tuple(view.astype(np.float32) for view in latent(50_000, 768, 768))
    yield "CCA, float32, 50,000 × (768 + 768)", CCA(10), single
    if mnist:
        yield "ORCCA, 60,000 images", ORCCA(10, regularization=1e-3), mnist_halves(mnist, 60_000)
    for n, cases in [(300, "ADE"), (1000, "ADE"), (4000, "ABCDE")] if mnist else []:
        views = mnist_halves(mnist, n)
        gamma = median_gammas(views)
        for case in cases:
            pairs, value, penalty = KERNEL_CASES[case]
            model = ORKCCA(pairs, gamma=gamma, regularization=value, penalty=penalty)
            yield f"ORKCCA, {n:,} images, {case}", model, views
    yield "ORKCCA, curve, 4,000 rows, A", ORKCCA(10, gamma=0.5, regularization=1e-3), curve(4000)


def _fit_rows(mnist: Path | None, program: Path | None) -> Iterator[Row]:
    for work, model, views in fits(mnist):
        model.fit(*views)
        row = _compare(
            work,
            lambda m=model, v=views: m.fit(*v).eigenvalues_,
            ways(model, *views),
            _operations(model, views),
        )
        row.from_cpp = from_cpp(program, model, views) if program else None
        yield row


def _repeated_rows() -> Iterator[Row]:
    X, Y = latent(200, 20_000, 200)
    grid = list(product(np.logspace(-2, 4, 7), repeat=2))
    gram, solve = 200**2 * 20_000, 6 * 160**3
    for work, fits, operations, ours in [
        (
            "Tuning over 7 × 7",
            49 * 5 + 1,
            6 * gram + 245 * solve,
            lambda: orkcca.ORCCACV(5, regularizations=grid).fit(X, Y),
        ),
        (
            "999 permutations",
            1000,
            gram + 1000 * 2 * 200**3,
            lambda: orkcca.permutation_test(ORCCA(5), X, Y),
        ),
        (
            "200 resamples",
            201,
            gram + 200 * 2 * 200 * 20_000 * 20,
            lambda: orkcca.bootstrap(ORCCA(5), X, Y, n_resamples=200),
        ),
    ]:
        own, other = race(ours, [lambda: yardstick.wide(X, Y, 5, 1)])
        yield Row(f"{work}, 200 × (20,000 + 200)", fits * other.seconds, own.seconds, operations)


def _block_rows() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    for p in (2, 32, 256, 1024):
        X = rng.normal(size=(8000, p))
        yield _compare(
            f"`rbf_gram`, 8,000 × {p:,}",
            lambda X=X, p=p: orkcca.rbf_gram(X, gamma=1 / p)[::500].copy(),
            [lambda X=X, p=p: rbf_kernel(X, gamma=1 / p)[::500].copy()],
            8000**2 * p,
        )
    A, B = rng.normal(size=(2000, 2000)), rng.normal(size=(2000, 4000))
    A, B = A + A.T, B @ B.T / 4000
    for work, k, cubes in [("all pairs", None, 7), ("the top 10", 10, 2 / 3)]:
        subset = k and (2000 - k, 1999)
        yield _compare(
            f"`generalized_eigh`, 2,000, {work}",
            lambda k=k: orkcca.generalized_eigh(A, B, k)[0],
            [lambda subset=subset: eigh(A, B, subset_by_index=subset)[0][::-1]],
            cubes * 2000**3,
        )
    X, Y = rng.normal(size=(200, 250, 8)), rng.normal(size=(200, 250, 10))
    yield _compare(
        "`canonical_correlations`, 200 of 250 × (8 + 10)",
        lambda: orkcca.canonical_correlations(X, Y),
        [lambda: yardstick.stacked(X, Y)],
        200 * 250 * 18**2,
    )


def _plot(rows: list[Row], path: Path) -> None:
    figure = Figure(figsize=(8, 0.25 * len(rows) + 0.8), layout="constrained")
    ax = figure.subplots()
    ratios = [row.yardstick / row.ours for row in rows]
    bars = ax.barh([row.work.replace("`", "") for row in rows], ratios, log=True)
    ax.bar_label(bars, map(times, ratios), padding=3)
    ax.axvline(1, color="black", linewidth=0.8, zorder=0)
    ax.set(
        xlim=(0.5, 3 * max(ratios)), ylim=(len(rows), -1), xlabel="times as fast as the yardstick"
    )
    figure.savefig(path, dpi=100)


def run(mnist: Path | None, program: Path | None, picture: Path | None) -> str:
    warnings.simplefilter("ignore", orkcca.OverfitWarning)
    peak = peak_rate()
    rows = [*_fit_rows(mnist, program), *_repeated_rows(), *_block_rows()]
    peak = max(peak, peak_rate())
    if picture:
        _plot(rows, picture)
    lines = [
        [
            row.work,
            duration(row.yardstick),
            duration(row.ours),
            f"**{times(row.yardstick / row.ours)}**",
            times(row.yardstick / row.from_cpp) if row.from_cpp else "",
            f"{row.operations / row.ours / peak:.0%}",
            "" if row.error is None else f"{row.error:.0e}",
        ]
        for row in rows
    ]
    header = ["Work", "Yardstick", "orkcca", "Ratio", "From C++", "Share of peak", "Difference"]
    writing, _ = timed(lambda: np.ones((8000, 8000)))
    return (
        f"{table(header, lines)}\n\nThe peak, of a large product by NumPy, is {peak / 1e9:.0f} "
        f"GFLOP/s. NumPy takes {duration(writing)} to fill an array of `rbf_gram`'s size."
    )

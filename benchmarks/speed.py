"""The default fit beside its baseline, in one run and with the same threads."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from matplotlib.figure import Figure
from scipy.linalg.blas import dgemm
from sklearn.metrics.pairwise import rbf_kernel

import baselines
from datasets import Views, curve, latent, mnist_halves
from measure import duration, errors, table, timed, times
from orkcca import CCA, ORCCA, ORKCCA, rbf_gram


@dataclass
class Race:
    work: str
    baseline: float
    ours: float
    errors: str
    operations: float  # Those that no method can avoid.


def peak_rate() -> float:
    """Floating-point operations a second in a large matrix product."""
    A = np.asfortranarray(np.random.default_rng(0).normal(size=(3000, 3000)))
    return 2 * 3000**3 / timed(lambda: dgemm(1.0, A, A))[0]


def _kernel(work: str, model: ORKCCA, train: Views, new: Views) -> Race:
    ours, _ = timed(lambda: model.fit(*train), budget=5)
    baseline, answer = timed(
        lambda: baselines.textbook(*train, model.n_components, model.gamma_, model.regularization)
    )
    (n, p), q = train[0].shape, train[1].shape[1]
    rank = sum(model._fitted().ranks)
    operations = 1.5 * n * rank**2 if model.solver_ == "low-rank" else n * n * (p + q)
    error = "{:.0e}, {:.0e}".format(*errors(model, answer, new))
    return Race(f"{work} ({model.solver_})", baseline, ours, error, operations)


def _gram(columns: int) -> Race:
    X = np.random.default_rng(0).normal(size=(8000, columns))
    ours, found = timed(lambda: rbf_gram(X, gamma=1 / columns))
    baseline, expected = timed(lambda: rbf_kernel(X, gamma=1 / columns))
    error = np.abs(found - expected).max()
    return Race(f"`rbf_gram`, 8,000 × {columns}", baseline, ours, f"{error:.0e}", 8000**2 * columns)


def _linear(work: str, model: CCA | ORCCA, train: Views, new: Views) -> Race:
    ridge = model.get_params().get("regularization", 0)
    ours, _ = timed(lambda: model.fit(*train))
    baseline, answer = timed(lambda: baselines.linear(*train, model.n_components, ridge))
    error = "{:.0e}, {:.0e}".format(*errors(model, answer, new))
    (n, p), q = train[0].shape, train[1].shape[1]
    return Race(work, baseline, ours, error, n * (p + q) ** 2)


def _cca(n: int, p: int, order: Literal["C", "F"]) -> Race:
    X, Y = (np.asarray(view, order=order) for view in latent(n, p, p))
    work = f"CCA, {n:,} × ({p:,} + {p:,}), {order} order"
    return _linear(work, CCA(10), (X, Y), latent(500, p, p, seed=1))


def _plot(races: list[Race], path: Path) -> None:
    figure = Figure(figsize=(8, 0.36 * len(races) + 0.8), layout="constrained")
    ax = figure.subplots()
    ratios = [race.baseline / race.ours for race in races]
    bars = ax.barh([race.work.replace("`", "") for race in races], ratios, log=True)
    ax.bar_label(bars, map(times, ratios), padding=3, backgroundcolor="white")
    ax.invert_yaxis()
    ax.axvline(1, color="black", linewidth=0.8, zorder=0)
    ax.set(xlim=(0.5, 3 * max(ratios)), xlabel="times as fast as the baseline")
    figure.savefig(path, dpi=110)


def run(mnist: Path | None, picture: Path | None) -> str:
    peak = peak_rate()
    model = ORKCCA(10, gamma=0.5, regularization=1e-3)
    races = [_kernel("Curve, 10 pairs, ζ = 0.001", model, curve(4000), curve(500, 1))]
    for pairs, value in [(10, 0.1), (10, 1e-3), (50, 1e-5)] if mnist else []:
        work, model = f"MNIST, {pairs} pairs, ζ = {value:g}", ORKCCA(pairs, regularization=value)
        races.append(
            _kernel(work, model, mnist_halves(mnist, 4000), mnist_halves(mnist, 500, "test"))
        )
    races += map(_gram, (2, 32, 256))
    races += [_cca(200_000, 100, "C"), _cca(200_000, 100, "F")]
    races += [_cca(20_000, 400, "C"), _cca(10_000, 1500, "C")]
    if mnist:
        images = mnist_halves(mnist, 60_000), mnist_halves(mnist, 500, "test")
        model = ORCCA(10, regularization=1e-3)
        races.append(_linear("ORCCA, MNIST, 60,000 rows", model, *images))
    if picture:
        _plot(races, picture)
    rows = [
        [
            r.work,
            duration(r.baseline),
            duration(r.ours),
            f"**{times(r.baseline / r.ours)}**",
            r.errors,
            f"{r.operations / r.ours / peak:.0%}",
        ]
        for r in races
    ]
    X = np.random.default_rng(0).normal(size=(8000, 256))
    product, writing = timed(lambda: X @ X.T)[0], timed(lambda: np.ones((8000, 8000)))[0]
    return (
        table(["Work", "Baseline", "orkcca", "Speed-up", "Error", "Share of peak"], rows)
        + f"\n\nThe matrix-multiply peak is {peak / 1e9:.0f} GFLOP/s. For `rbf_gram`, NumPy takes "
        f"{duration(writing)} to fill an array of that size, and {duration(product)} for `X @ X.T` "
        "with 256 columns."
    )

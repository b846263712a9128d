"""What weights and confounds cost, and the speed and memory of sparse fits."""

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import eigh
from scipy.sparse import csr_array
from scipy.stats import f

import yardstick
from datasets import Array, documents, mnist_halves, term_counts
from measure import duration, isolated, race, size, status, table, timed, times
from orkcca import CCA, ORCCA, ORKCCA, OverfitWarning
from speed import fits


def overhead(mnist: Path | None) -> str:
    warnings.simplefilter("ignore", OverfitWarning)
    landmarks = (
        [
            (
                "ORKCCA, 60,000 images, 1,024 landmarks",
                ORKCCA(10, max_rank=1024),
                mnist_halves(mnist, 60_000),
            )
        ]
        if mnist
        else []
    )
    rows = []
    for work, model, views in (case for cases in (fits(mnist), landmarks) for case in cases):
        rng, n = np.random.default_rng(0), len(views[0])
        ways = [
            {},
            {"sample_weight": rng.uniform(0.5, 2, n)},
            {"confounds": rng.normal(size=(n, 10))},
        ]
        # They take turns, so that a busy spell of the machine does not fall on one.
        laps = [
            [timed(partial(model.fit, *views, **given), 0.5, 0)[0] for given in ways]
            for _ in range(4)
        ]
        plain, *others = np.min(laps, axis=0)
        rows.append([work, duration(plain), *(f"{own / plain - 1:+.0%}" for own in others)])
    return table(["Work", "Plain", "With weights", "With ten confounds"], rows)


def sparse_speed() -> str:
    rows = []
    for work, views in [
        ("170 entries a row", tuple(map(csr_array, term_counts(10_000, 2000)))),
        ("20 entries a row", documents(10_000, 2000, 20)),
    ]:
        model = ORCCA(300, regularization=0.01)
        own, other = race(
            lambda m=model, v=views: m.fit(*v).eigenvalues_,
            [partial(yardstick.tall, *views, 300, 0.01)],
            6,
        )
        error = np.abs(own.result - other.result).max()
        rows.append(
            [
                work,
                duration(other.seconds),
                duration(own.seconds),
                times(other.seconds / own.seconds),
                f"{error:.0e}",
            ]
        )
    return table(
        ["10,000 × (2,000 + 2,000), 300 pairs", "Yardstick", "orkcca", "Ratio", "Difference"], rows
    )


def _residual(model: ORCCA, views: Any) -> float:
    """The largest of the pairs' equations' residuals, relative to B a, by SciPy's products."""
    weights, n = (model.x_weights_, model.y_weights_), views[0].shape[0]
    variates = [A @ W - A.mean(axis=0) @ W for A, W in zip(views, weights, strict=True)]
    worst = 0.0
    for view, (A, W, own) in enumerate(zip(views, weights, variates, strict=True)):
        variances = (A.power(2).mean(axis=0) - A.mean(axis=0) ** 2) * n / (n - 1)
        penalty = (
            n * model.regularization_[view] * (variances[:, None] if model.scale_[view] else 1)
        )
        left, right = A.T @ variates[1 - view], A.T @ own + penalty * W
        left *= (W * right).sum(axis=0) / (W * left).sum(axis=0)
        worst = max(
            worst, (np.linalg.norm(left - right, axis=0) / np.linalg.norm(right, axis=0)).max()
        )
    return worst


def _vocabulary(rows: int, terms: int, topics: int) -> Callable[[], Any]:
    views = documents(rows, terms, 50, topics)

    def work() -> tuple[float, float]:
        model = ORCCA(20).fit(*views)
        return status("VmHWM"), _residual(model, views)

    return work


def sparse_growth() -> str:
    rows = []
    for n, terms, topics in [(20_000, 5000, 30), (200_000, 50_000, 30), (200_000, 50_000, 0)]:
        seconds, added, (peak, residual) = isolated(_vocabulary, n, terms, topics)
        work = f"{n:,} × ({terms:,} + {terms:,}), " + (
            f"{topics} topics" if topics else "pure noise"
        )
        rows.append([work, duration(seconds), size(added), size(peak), f"{residual:.0e}"])
    return table(
        ["20 pairs, 50 words a row", "Time", "Above the inputs", "Whole process", "Residual"], rows
    )


def _dense_correlations(X: Array, Y: Array, Z: Array, weights: Array) -> Array:
    S = np.cov(np.c_[X, Y, Z].T, aweights=weights)
    p, own = X.shape[1], X.shape[1] + Y.shape[1]
    S = S[:own, :own] - S[:own, own:] @ np.linalg.solve(S[own:, own:], S[own:, :own])
    explained = S[:p, p:] @ np.linalg.solve(S[p:, p:], S[p:, :p])
    return np.sqrt(eigh(explained, S[:p, :p], eigvals_only=True)[::-1])


def _wilks(r: Array, n: float, p: int, q: int) -> Array:
    """Each sequential test's lambda, Rao's F and its p-value."""
    a, b = p - np.arange(len(r)), q - np.arange(len(r))
    value = np.cumprod((1 - r**2)[::-1])[::-1]
    t = np.where(a * b > 2, np.sqrt(np.abs(a**2 * b**2 - 4) / np.maximum(a**2 + b**2 - 5, 1)), 1)
    df2 = (n - 1 - (p + q + 1) / 2) * t - a * b / 2 + 1
    F = (value ** (-1 / t) - 1) * df2 / (a * b)
    return np.c_[value, F, f.sf(F, a * b, df2)]


def real_studies(data: Path) -> str:
    students, children = (pd.read_csv(data / f"{name}.csv") for name in ("psyacad", "rohwer"))
    scores = (
        students.select_dtypes("number"),
        children[["SAT", "PPVT", "Raven", "n", "s", "ns", "na", "ss"]],
    )
    rows = []
    for work, own, weights, confounds in [
        (
            "`psyacad.csv`, given sex",
            scores[0].iloc[:, :7],
            np.ones(len(students)),
            students[["Sex"]],
        ),
        ("`rohwer.csv`, weights `w01`", scores[1], children["w01"], None),
        ("`rohwer.csv`, weights `w`", scores[1], children["w"], None),
    ]:
        X, Y = own.iloc[:, :3], own.iloc[:, 3:]
        model = CCA().fit(X, Y, sample_weight=weights, confounds=confounds)
        Z = (
            np.empty((len(X), 0))
            if confounds is None
            else pd.get_dummies(confounds, drop_first=True).to_numpy(float)
        )
        r = _dense_correlations(X, Y, Z, weights)
        n = max(weights.sum(), weights.sum() ** 2 / (weights**2).sum()) - Z.shape[1]
        tests = model.summary().sequential_tests.values[:, [0, 1, 4]] / _wilks(r, n, 3, Y.shape[1])
        rows.append(
            [
                work,
                ", ".join(f"{value:.6f}" for value in model.correlations_),
                f"{np.abs(model.correlations_ - r).max():.0e}",
                f"{np.abs(tests - 1).max():.0e}",
            ]
        )
    return table(
        ["CCA of", "Correlations", "Their error", "Relative error of Wilks' λ, F and p"], rows
    )

"""Sparse fits and their tuning, against cca-zoo and against NumPy in the manner of yardstick.py."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.linalg as sl
from cca_zoo.sparse import SpanCCA
from scipy.sparse.linalg import LinearOperator, eigs
from sklearn.model_selection import KFold

from datasets import Array, Views, planted
from measure import duration, isolated, race, size, table, timed, times
from orkcca import SparseCCA, SparseCCACV
from races import from_cpp

FOLDS = KFold(5, shuffle=True, random_state=0)


def _standardized(A: Array) -> tuple[Array, Array, Array]:
    mean = A.mean(0)
    F = A - mean
    unit = np.sqrt((len(A) - 1) / np.einsum("ij,ij->j", F, F))
    F *= unit
    return F, mean, unit


def _soft(G: Array, keeps: Array) -> Array:
    """A row for each candidate."""
    sizes = np.abs(G)
    for row, keep in zip(sizes, keeps, strict=True):
        row -= np.partition(row, -keep - 1)[-keep - 1] if keep < len(row) else 0
    A = np.copysign(sizes.clip(0, out=sizes), G, out=sizes)
    return A / np.sqrt(np.einsum("ij,ij->i", A, A))[:, None]


def _times(F: Array, A: Array) -> Array:
    """From the selected columns alone, where they are few."""
    used = np.flatnonzero(A.any(0))
    return A[:, used] @ F[:, used].T if 40 * len(used) < F.shape[1] else A @ F.T


def _start(X: Array, Y: Array, grams: Sequence[Array | None], bases: Array) -> Array:
    """Y's variate in the leading singular pair of the deflated views' cross-products."""

    def square(view: int, t: Array) -> Array:
        F, K, Q = (X, Y)[view], grams[view], bases[view]
        t = t - Q.T @ (Q @ t)
        t = F @ (F.T @ t) if K is None else K @ t
        return t - Q.T @ (Q @ t)

    if Y.shape[1] < 50:
        Y = Y - bases[1].T @ (bases[1] @ Y)
        return Y @ sl.eigh(Y.T @ square(0, Y))[1][:, -1]
    operator = LinearOperator((len(X),) * 2, lambda v: square(1, square(0, v)), dtype=float)
    return eigs(operator, 1, v0=Y[:, 0], ncv=12, tol=1e-7)[1][:, 0].real


def careful(X: Array, Y: Array, pairs: int, keeps: Array, tolerance: float) -> list[Array]:
    """Each view's weights on its columns, by candidate and pair. The candidates share each product,
    the start comes from Gram matrices, and no view is ever deflated in memory."""
    views = [_standardized(A) for A in (X, Y)]
    F = [view[0] for view in views]
    grams = [A @ A.T if A.shape[1] > len(A) else None for A in F]
    bases = np.zeros((len(keeps), 2, pairs, len(X)))
    weights = [np.zeros((len(keeps), pairs, A.shape[1])) for A in F]

    def deflated(view: int, T: Array, active: Array, pair: int) -> Array:
        Q = bases[active, view, :pair]
        return T - np.einsum("kjn,kj->kn", Q, np.einsum("kjn,kn->kj", Q, T)) if pair else T

    for pair in range(pairs):
        starts = [_start(*F, grams, own[:, :pair]) for own in bases[: len(keeps) if pair else 1]]
        U = np.array([np.broadcast_to(starts, (len(keeps), len(X)))] * 2)
        active = every = np.arange(len(keeps))
        turns, last = np.zeros(len(keeps), int), np.zeros_like(U[1])
        for sweep in range(10_000):
            before = U[1, active]
            for view in (0, 1):
                products = deflated(view, U[1 - view, active], active, pair) @ F[view]
                weights[view][active, pair] = A = _soft(products, keeps[active, view])
                U[view, active] = deflated(view, _times(F[view], A), active, pair)
            moved = np.linalg.norm(U[1, active] - before, axis=1) / np.linalg.norm(before, axis=1)
            if sweep >= 100:  # Steps that turn back are shortened, which ends a cycle.
                step = U[1, active] - before
                turns[active] += np.einsum("kn,kn->k", step, last[active]) < 0
                last[active] = step
                U[1, active] = before + 0.5 ** (turns[active, None] // 8).clip(0, 4) * step
            if len(active := active[moved > tolerance]) == 0:
                break
        for view, W in enumerate(weights):
            if pair:
                along = np.einsum("kjn,kn->kj", bases[:, view], _times(F[view], W[:, pair]))
                W[:, pair] -= np.einsum("kj,kjp->kp", along, W)
            length = np.linalg.norm(U[view], axis=1, keepdims=True)
            bases[every, view, pair], W[:, pair] = U[view] / length, W[:, pair] / length
    return [W * unit for W, (_, _, unit) in zip(weights, views, strict=True)]


def _correlations(X: Array, Y: Array, weights: Sequence[Array]) -> Array:
    U, V = (W.reshape(-1, A.shape[1]) @ A.T for A, W in zip((X, Y), weights, strict=True))
    U, V = (A - A.mean(1, keepdims=True) for A in (U, V))
    return ((U * V).sum(1) / np.sqrt((U * U).sum(1) * (V * V).sum(1))).reshape(len(weights[0]), -1)


def careful_fit(X: Array, Y: Array, pairs: int, keep: Sequence[int]) -> Array:
    return _correlations(X, Y, careful(X, Y, pairs, np.array([keep]), 1e-9))[0]


def careful_tuning(X: Array, Y: Array, pairs: int, keeps: Array) -> Array:
    scores = np.array(
        [
            _correlations(X[test], Y[test], careful(X[train], Y[train], pairs, keeps, 1e-7)).mean(1)
            for train, test in FOLDS.split(X)
        ]
    )
    means = scores.mean(0)
    enough = means.max() - scores[:, means.argmax()].std(ddof=1) / np.sqrt(len(scores))
    return careful_fit(X, Y, pairs, keeps[np.argmax(means >= enough)])


def zoo(X: Array, Y: Array, pairs: int, keeps: Array, rows: Sequence[Array]) -> None:
    """Its nearest model, which thresholds hard from a random start and stops at 1e-6."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for train in rows:
            views = [_standardized(A[train])[0] for A in (X, Y)]
            for keep in keeps.tolist():
                SpanCCA(pairs, span=keep, random_state=0).fit(views)


def _row(
    program: Path | None, name: str, views: Views, pairs: int, keep: Sequence[int] | None
) -> list[str]:
    if keep:
        model, work = SparseCCA(pairs, keep=tuple(keep)), f"{pairs} of {keep[0]:,} + {keep[1]:,}"
        numpy = partial(careful_fit, *views, pairs, keep)
        theirs = partial(zoo, *views, pairs, np.array([keep]), [slice(None)])
    else:
        model, work = SparseCCACV(pairs, cv=FOLDS), f"{pairs}, tuned"
        tried = model.fit(*views).cv_results_["param_keep"]
        keeps = np.array([np.broadcast_to(own, 2) for own in tried])
        numpy = partial(careful_tuning, *views, pairs, keeps)
        theirs = partial(zoo, *views, pairs, keeps, [train for train, _ in FOLDS.split(views[0])])
    ours, careful_lap = race(partial(model.fit, *views), [numpy], budget=4)
    error = np.abs(model.correlations_ - careful_lap.result).max()
    if error > 1e-6:
        raise AssertionError(f"{name}, {work}: the correlations differ by {error}")
    seconds = careful_lap.seconds, timed(theirs)[0], ours.seconds
    best = min(seconds[:2])
    in_cpp = times(best / from_cpp(program, model, views)) if program and keep else ""
    return [name, work, *map(duration, seconds), f"**{times(best / ours.seconds)}**", in_cpp]


def speed(data: Path | None, program: Path | None) -> str:
    rows, row = [], partial(_row, program)
    if data:
        files = (data / "liver_toxicity" / f"{name}.csv" for name in ("gene", "clinic"))
        liver = tuple(np.array(pd.read_csv(file, index_col=0), order="C") for file in files)
        name = "Liver toxicity, 64 × (3,116 + 10)"
        rows += [row(name, liver, 2, keep) for keep in [(50, 5), (312, 1), None]]
    name, views = "500 × (20,000 + 20,000)", planted(500, 20_000, 20_000, 100, signals=2)
    rows += [row(name, views, 2, keep) for keep in [(100, 100), (2000, 2000), None]]
    rows.append(row("The same, unrelated", planted(500, 20_000, 20_000, 0), 1, (100, 100)))
    rows.append(row("150 × (2,000 + 2,000)", planted(150, 2000, 2000, 15), 1, None))
    rows.append(row("50,000 × (200 + 100)", planted(50_000, 200, 100, 15, signals=2), 2, (20, 20)))
    return table(["Data", "Pairs", "NumPy", "cca-zoo", "orkcca", "Speed-up", "From C++"], rows)


def _fit(n: int, p: int) -> Callable[[], list[int]]:
    views = planted(n, p, p, max(p // 200, 100))
    return lambda: SparseCCA(1, keep=100).fit(*views).n_iter_


def growth() -> str:
    rows = []
    for n, p in [(500, 20_000), (500, 200_000), (5000, 20_000), (50_000, 200), (500_000, 200)]:
        seconds, memory, (sweeps,) = isolated(_fit, n, p, budget=6)
        rows.append(
            [f"{n:,} × ({p:,} + {p:,})", size(16 * n * p), sweeps, duration(seconds), size(memory)]
        )
    return table(["Data", "Input", "Sweeps", "Time", "Memory beside it"], rows)


def tcga(data: Path) -> str:
    files = (data / "breast_tcga" / f"train_{name}.csv" for name in ("mrna", "mirna"))
    found = SparseCCA(2, keep=20).fit(*(pd.read_csv(f, index_col=0) for f in files)).correlations_
    if np.abs(found - [0.882605, 0.731084]).max() > 5e-7:
        raise AssertionError(f"TCGA gives {found}")
    return f"SparseCCA gives {found[0]:.6f} and {found[1]:.6f}."


def recovery() -> str:
    rows = []
    for strength in (0.5, 0.7, 1, 2):
        found, chosen = np.empty((2, 20, 2))
        for seed in range(20):
            model = SparseCCACV(1).fit(*planted(150, 2000, 2000, 15, strength, seed=seed))
            for view, (columns,) in enumerate([model.x_selected_, model.y_selected_]):
                found[seed, view], chosen[seed, view] = np.less(columns, 15).sum(), len(columns)
        good = ((found >= 12) & (chosen <= 45)).all(axis=1).sum()
        rows.append([strength, f"{np.median(found):g}", f"{np.median(chosen):g}", good])
    header = ["Signal over noise", "Found, of 15", "Selected", "Draws with 12 among at most 45"]
    return table(header, rows)

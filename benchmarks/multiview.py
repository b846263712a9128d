"""MultiCCA against cca-zoo, and against SciPy in the manner of yardstick.py."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.linalg as sl
from cca_zoo.linear import MCCA
from cca_zoo.nonparametric import KCCA
from scipy.sparse.linalg import LinearOperator, eigs

import yardstick
from datasets import Array, latent, mnist_thirds
from measure import duration, isolated, race, size, table, timed, times
from orkcca import MultiCCA

COMPONENTS = 10


def tall(views: Sequence[Array], k: int) -> Array:
    """Covariances, whitened by Cholesky factors, and the top of one symmetric eigenproblem."""
    n, centred = len(views[0]), [A - A.mean(0) for A in views]
    lower = [np.linalg.cholesky(A.T @ A / n) for A in centred]
    edges = np.cumsum([0, *map(len, lower)])
    parts = [slice(*edges[i : i + 2]) for i in range(len(views))]
    T = np.zeros((edges[-1], edges[-1]))
    for i, j in combinations(range(len(views)), 2):
        half = sl.solve_triangular(lower[i], centred[i].T @ centred[j] / n, lower=True)
        T[parts[j], parts[i]] = sl.solve_triangular(lower[j], half.T, lower=True)
    r, Z = sl.eigh(T, subset_by_index=[len(T) - k, len(T) - 1], check_finite=False)
    for L, part in zip(lower, parts, strict=True):
        sl.solve_triangular(L.T, Z[part])
    return (r[::-1] / (len(views) - 1)) ** 2


def kernel_arpack(views: Sequence[Array], k: int, gammas: Sequence[float], zeta: float) -> Array:
    """The variates have r u = S (the sum of the others), for each view's smoother S."""
    smoothers = [
        yardstick._smoother(*view, zeta, "rkhs") for view in zip(views, gammas, strict=True)
    ]

    def step(flat: Array) -> Array:
        U = flat.reshape(len(views), -1)
        others = zip(smoothers, U.sum(0) - U, strict=True)
        return np.concatenate([sl.blas.dsymv(1, S, u, lower=1) for S, u in others])

    total = len(views) * len(views[0])
    r = eigs(LinearOperator((total, total), step, dtype=float), k, which="LR", tol=1e-8)[0]
    return (np.sort(r.real)[::-1] / (len(views) - 1)) ** 2


def _race(
    work: str, model: MultiCCA, views: list[Array], scipy: Callable[[], Array], peers: list[MCCA]
) -> list[str]:
    ours, _ = timed(lambda: model.fit(views), budget=5)
    careful, eigenvalues = timed(scipy, budget=5)
    theirs = min(timed(lambda peer=peer: peer.fit(views))[0] for peer in peers)
    error = np.abs(model.eigenvalues_ - eigenvalues).max()
    first = np.corrcoef([variates[:, 0] for variates in peers[0].transform(views)])
    if error > 1e-8 or np.abs(first - model.correlations_[0]).max() > 1e-5:
        raise AssertionError(f"{work}: the three do not solve the same problem")
    ratio = f"**{times(min(careful, theirs) / ours)}**"
    return [
        f"{work} ({model.solver_})",
        *map(duration, (careful, theirs, ours)),
        ratio,
        f"{error:.0e}",
    ]


def _linear_views(n: int, count: int = 3) -> list[Array]:
    return [np.ascontiguousarray(part) for part in np.hsplit(latent(n, 100 * count, 1)[0], count)]


def other_shapes(mnist: Path | None) -> str:
    """Three views against SciPy alone, on fewer rows and with more components or columns."""
    rows = []
    for n, k, zeta in (
        [(300, 10, 1e-3), (1000, 10, 1e-3), (1000, 50, 1e-3), (3000, 50, 1e-5)] if mnist else []
    ):
        thirds = mnist_thirds(mnist, n)
        gammas = MultiCCA(kernel="rbf").fit([third[:1000] for third in thirds]).gamma_
        model = MultiCCA(k, kernel="rbf", gamma=gammas, regularization=zeta)
        work = f"{n:,} MNIST thirds, {k} components, ζ = {zeta:g}"
        rows.append(
            (work, partial(model.fit, thirds), partial(kernel_arpack, thirds, k, gammas, zeta))
        )
    views = np.hsplit(latent(5000, 3000, 1)[0], 3)
    model = MultiCCA(COMPONENTS, regularization=0)
    rows.append(
        ("Linear, 5,000 × 1,000", partial(model.fit, views), partial(tall, views, COMPONENTS))
    )
    laps = [(work, *race(ours, [scipy])) for work, ours, scipy in rows]
    return table(
        ["Work", "SciPy", "orkcca", "Ratio", "Error in μ"],
        [
            [
                work,
                duration(theirs.seconds),
                duration(ours.seconds),
                f"**{times(theirs.seconds / ours.seconds)}**",
                f"{np.abs(ours.result.eigenvalues_ - theirs.result).max():.0e}",
            ]
            for work, ours, theirs in laps
        ],
    )


def speed(mnist: Path | None) -> str:
    views = _linear_views(50_000)
    model, peers = (
        MultiCCA(COMPONENTS, regularization=0),
        [MCCA(COMPONENTS, pca=p) for p in (False, True)],
    )
    rows = [
        _race(
            "3 linear views of 50,000 × 100", model, views, lambda: tall(views, COMPONENTS), peers
        )
    ]
    if mnist:
        thirds, zeta = mnist_thirds(mnist, 3000), 1e-3
        gammas = MultiCCA(kernel="rbf").fit([third[:1000] for third in thirds]).gamma_
        ridge = zeta * 3000 / 2999  # Its covariances are over n - 1.
        rows.append(
            _race(
                "3 RBF views, 3,000 MNIST thirds, ζ = 0.001",
                MultiCCA(COMPONENTS, kernel="rbf", gamma=gammas, regularization=zeta),
                thirds,
                lambda: kernel_arpack(thirds, COMPONENTS, gammas, zeta),
                [KCCA(COMPONENTS, kernel="rbf", gamma=gammas, shrinkage=ridge / (1 + ridge))],
            )
        )
    return table(["Work", "SciPy", "cca-zoo", "orkcca", "Speed-up", "Error in μ"], rows)


def _fit(n: int, count: int, kernel: str | None, max_rank: int | None) -> Callable[[], str]:
    views = _linear_views(n, count)
    return lambda: MultiCCA(COMPONENTS, kernel=kernel, max_rank=max_rank).fit(views).solver_


def growth() -> str:
    rows = []
    for kernel, max_rank, shapes in [
        (None, None, [(50_000, 3), (500_000, 3)]),
        ("rbf", None, [(1000, 3), (10_000, 3), (3000, 3), (3000, 6)]),
        ("rbf", 512, [(20_000, 3), (200_000, 3)]),
    ]:
        for n, count in shapes:
            seconds, memory, route = isolated(_fit, n, count, kernel, max_rank)
            rows.append(
                [
                    f"{count} {'RBF' if kernel else 'linear'}",
                    f"{n:,}",
                    route,
                    duration(seconds),
                    size(memory),
                ]
            )
    return table(["Views of 100 columns", "Rows", "Route", "Time", "Memory"], rows)


def russett(data: Path) -> str:
    columns = pd.read_csv(data / "russett.csv")
    views = [columns.iloc[:, :3], columns.iloc[:, 3:5], columns.iloc[:, 5:10]]
    r = 2 * np.sqrt(MultiCCA(1, regularization=0).fit(views).eigenvalues_[0])
    if abs(r - 1.25993985) > 5e-9:
        raise AssertionError(f"Russett gives {r}")
    return f"MultiCCA gives r = {r:.8f}."

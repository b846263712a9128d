"""A fitted model at work: single rows from C++, and retrieval."""

import subprocess
from functools import partial
from pathlib import Path

import numpy as np

from datasets import Array, latent, mnist_halves
from measure import duration, race, table, times
from orkcca import CCA, ORCCA, ORKCCA, Retriever


def real_time(fits: Path) -> str:
    return subprocess.check_output([fits.with_name("real_time")], text=True).strip()


def _by_numpy(queries: Array, candidates: Array, k: int) -> Array:
    """Both are prepared already, and the k best stay unsorted."""
    return np.argpartition(queries @ candidates.T, -k, axis=1)[:, -k:]


def retrieval_speed() -> str:
    rows = []
    for count, pairs, batches in [
        (50_000, 64, (1, 1000)),
        (500_000, 64, (1, 100)),
        (50_000, 8, (1, 1000)),
        (50_000, 256, (1, 1000)),
        (2000, 64, (1, 1000)),
    ]:
        X, Y = latent(count, pairs, pairs)
        retriever = Retriever(CCA().fit(X[:5000], Y[:5000]), power=0.5).fit(Y)
        for batch in batches:
            vectors = retriever.query_vectors(X[:batch]), retriever.vectors_.copy()
            ways = [
                partial(_by_numpy, *(own.astype(kind) for own in vectors), 10)
                for kind in (np.float64, np.float32)
            ]
            (ours, exact), (again, single) = (
                race(partial(retriever.query, X[:batch], 10), [way]) for way in ways
            )
            if not np.array_equal(np.sort(ours.result[0]), np.sort(exact.result)):
                raise AssertionError(f"the matches among {count} differ from NumPy's")
            seconds = min(ours.seconds, again.seconds)
            rows.append(
                [
                    f"{count:,} × {pairs}",
                    f"{batch:,}",
                    duration(exact.seconds),
                    duration(seconds),
                    f"**{times(exact.seconds / seconds)}**",
                    times(single.seconds / seconds),
                ]
            )
    return table(["Candidates", "Queries", "NumPy", "orkcca", "Ratio", "Against float32"], rows)


def recall(mnist: Path) -> str:
    X, Y = mnist_halves(mnist, 15_000)
    train, test, powers = slice(10_000), slice(10_000, None), (0, 1, 2, 4)
    rows = []
    for model in [
        CCA(20),
        CCA(100),
        CCA(),
        ORCCA(100),
        ORCCA(100, whiten=True),
        ORKCCA(100),
        ORKCCA(100, whiten=True),
    ]:
        model.fit(X[train], Y[train])
        cells = []
        for power in powers:
            indices, _ = Retriever(model, power=power).fit(Y[test]).query(X[test], 10)
            hits = indices == np.arange(len(indices))[:, None]
            cells.append(f"{hits[:, 0].mean():.3f}, {hits.any(axis=1).mean():.3f}")
        rows.append([f"`{model!r}`".replace("n_components=", ""), *cells])
    return table(["Model", *(f"`power={power}`" for power in powers)], rows)

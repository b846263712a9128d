"""How often the bootstrap's 95% intervals cover the true loadings."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from datasets import Array, Views, normal, series, skewed
from orkcca import CCA, ORCCA, ORCCACV, ORKCCA, bootstrap


class Study(NamedTuple):
    """In each view, the first three columns share one signal."""

    model: Any
    rows: int
    columns: int
    draw: Callable[[np.random.Generator, tuple[int, int]], Array] = normal
    signal: float = 1
    binary: bool = False
    surveyed: bool = False
    """With two confounds, and with rows drawn less often, and weighted more, by a linked column."""

    def views(self, seed: int, rows: int) -> Views:
        rng = np.random.default_rng(seed)
        shared = self.signal * self.draw(rng, (rows, 1)) * (np.arange(self.columns) < 3)
        X, Y = (self.draw(rng, (rows, self.columns)) + shared for _ in "XY")
        return (X > 1, Y > 1) if self.binary else (X, Y)

    def sample(self, seed: int) -> tuple[Views, dict[str, Array]]:
        if not self.surveyed:
            return self.views(seed, self.rows), {}
        rng = np.random.default_rng([1, seed])
        X, Y = self.views(seed, 4 * self.rows)
        weights = np.where(X[:, 0] * Y[:, 0] > 0, 3, 1)
        rows = np.flatnonzero(rng.random(len(X)) < 1 / weights)[: self.rows]
        confounds = normal(rng, (self.rows, 2))
        X, Y = (view[rows] + confounds @ normal(rng, (2, self.columns)) for view in (X, Y))
        return (X, Y), {"sample_weight": weights[rows], "confounds": confounds}

    def coverage(self, studies: int, resamples: int) -> tuple[float, float, float]:
        """Of X's three linked columns, and of its others; and the first ones' mean width."""
        many = 5000 if isinstance(self.model, ORKCCA) else 200_000
        truth = clone(self.model).fit(*self.views(2**32, many)).x_loadings_[:, 0]
        covered, widths = [], []
        for seed in range(studies):
            views, given = self.sample(seed)
            result = bootstrap(
                self.model, *views, n_resamples=resamples, random_state=seed, **given
            )
            low, high = result.x_loadings_interval[:, :, 0]
            aligned = truth * np.sign(truth @ result.x_loadings[:, 0])
            covered.append((low <= aligned) & (aligned <= high))
            widths.append((high - low)[:3])
        shares = np.mean(covered, axis=0)
        return shares[:3].mean(), shares[3:].mean(), float(np.mean(widths))


STUDIES = {
    "Normal, 300 × (5 + 5), CCA": Study(CCA(1), 300, 5),
    "Normal, 100 × (20 + 20), CCA": Study(CCA(1), 100, 20),
    "The same, ORCCA": Study(ORCCA(1), 100, 20),
    "A weak signal, 100 × (10 + 10), CCA": Study(CCA(1), 100, 10, signal=0.6),
    "Binary, 200 × (10 + 10), CCA": Study(CCA(1), 200, 10, binary=True),
    "Skewed (lognormal), 200 × (10 + 10), CCA": Study(CCA(1), 200, 10, skewed),
    "Wide, 60 × (80 + 80), ORCCA": Study(ORCCA(1), 60, 80, signal=2),
    "Autocorrelated, AR(0.8), 200 × (5 + 5), CCA": Study(CCA(1), 200, 5, series),
    "Survey weights and confounds, 200 × (5 + 5), CCA": Study(CCA(1), 200, 5, surveyed=True),
    "Tuned anew, 100 × (10 + 10), ORCCACV": Study(
        ORCCACV(1, regularizations=[0.01, 1, 100]), 100, 10
    ),
    "Normal, 80 × (4 + 4), ORKCCA": Study(ORKCCA(1), 80, 4),
}

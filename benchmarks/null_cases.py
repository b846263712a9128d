"""Data sets in which a known pair is not real, and the test that suits each.

`strength` adds a real link to that pair, to measure power.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from orkcca import CCA, ORCCA, ORCCACV, ORKCCA, permutation_test

Case = Callable[[np.random.Generator, float], tuple[Any, Any, Any, dict[str, Any], int]]


def _views(rng: np.random.Generator, strength: float, n: int = 100, columns: int = 6) -> Any:
    X, Y = rng.normal(size=(2, n, columns))
    Y[:, 1] += strength * X[:, 1]
    return X, Y


def _plain(model: Any, columns: int = 6) -> Case:
    return lambda rng, strength: (model, *_views(rng, strength, columns=columns), {}, 0)


def _second_pair(model: Any) -> Case:
    def case(rng: np.random.Generator, strength: float) -> Any:
        X, Y = _views(rng, strength)
        Y[:, 0] += 2 * X[:, 0]
        return model, X, Y, {}, 1

    return case


def _confounded(model: Any) -> Case:
    def case(rng: np.random.Generator, strength: float) -> Any:
        confounds = rng.normal(size=(100, 20))
        X, Y = (view + confounds @ rng.normal(size=(20, 6)) for view in _views(rng, strength))
        return model, X, Y, {"confounds": confounds}, 0

    return case


def _siblings(exchange: str) -> Case:
    def case(rng: np.random.Generator, strength: float) -> Any:
        family = np.arange(100) // 2
        X, Y = np.add(_views(rng, strength), np.array(_views(rng, strength, 50))[:, family])
        return CCA(2), X, Y, {"blocks": family, "exchange": exchange}, 0

    return case


def _bent(rng: np.random.Generator, strength: float) -> Any:
    X, Y = _views(rng, 0, columns=2)
    Y[:, 0] += strength * X[:, 0] ** 2
    return ORKCCA(), X, Y, {}, 0


def tuned_on_the_same_rows(rng: np.random.Generator, strength: float) -> Any:
    """Not a valid test: it shows how far off the p-values then are."""
    X, Y = _views(rng, strength, columns=20)
    return ORCCACV(1).fit(X, Y).best_estimator_, X, Y, {}, 0


CASES: dict[str, Case] = {
    "Independent views, CCA": _plain(CCA(3)),
    "Independent views, ORCCA, 30 columns each": _plain(ORCCA(2, regularization=1), 30),
    "Second pair when only the first is real, CCA": _second_pair(CCA(3)),
    "The same, ORCCA": _second_pair(ORCCA(3, regularization=1)),
    "20 confounds, CCA": _confounded(CCA(2)),
    "20 confounds, ORKCCA": _confounded(ORKCCA()),
    "Sibling pairs, shuffled within": _siblings("within"),
    "Sibling pairs, exchanged whole": _siblings("whole"),
    "ORKCCA, a link that is not linear": _bent,
}


def rejection_rate(case: Case, strength: float, data_sets: int, permutations: int) -> float:
    """The share of data sets in which the pair in question has p <= 0.05."""
    rejected = 0
    for seed in range(data_sets):
        model, X, Y, design, pair = case(np.random.default_rng(seed), strength)
        result = permutation_test(
            model, X, Y, n_permutations=permutations, random_state=seed, **design
        )
        rejected += result.pvalues[pair] <= 0.05
    return rejected / data_sets

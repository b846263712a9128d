"""Data sets in which a known pair is not real, and the test that suits each.

`strength` adds a real link to that pair, to measure power.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.impute import SimpleImputer

from datasets import Array, normal, series, skewed
from orkcca import (
    CCA,
    ORCCA,
    ORCCACV,
    ORKCCA,
    ORKCCACV,
    MultiCCA,
    Prepared,
    SparseCCA,
    SparseCCACV,
    permutation_test,
)

Case = Callable[[np.random.Generator, float], tuple[Any, Any, Any, dict[str, Any], int]]
Draw = Callable[[np.random.Generator, tuple[int, int]], Array]


def _views(
    rng: np.random.Generator,
    strength: float,
    n: int = 100,
    columns: int = 6,
    draw: Draw = normal,
    gain: float = 1,
    factor: int = 0,
) -> Any:
    """The link is of one column or, with `factor`, a signal that so many columns share."""
    X, Y = (draw(rng, (n, columns)) for _ in "XY")
    if factor:
        signal = strength * normal(rng, (n, 1)) * (np.arange(columns) < factor)
        return X + signal, Y + signal
    Y[:, 1] += gain * strength * X[:, 1]
    return X, Y


def _plain(model: Any, **shape: Any) -> Case:
    return lambda rng, strength: (model, *_views(rng, strength, **shape), {}, 0)


def _binary(model: Any, confounds: int = 0) -> Case:
    """Three columns with 10% ones. The link copies a share of one column's rows."""

    def case(rng: np.random.Generator, strength: float) -> Any:
        X, Y = rng.random((2, 100, 3)) < 0.1
        Y[:, 1] = np.where(rng.random(100) < strength, X[:, 1], Y[:, 1])
        design = {"confounds": normal(rng, (100, confounds))} if confounds else {}
        return model, X, Y, design, 0

    return case


def _second_pair(model: Any) -> Case:
    def case(rng: np.random.Generator, strength: float) -> Any:
        X, Y = _views(rng, strength)
        Y[:, 0] += 2 * X[:, 0]
        return model, X, Y, {}, 1

    return case


def _wide(earlier: int) -> Case:
    """Factors that load on all columns: `earlier` strong ones, and the one in question."""

    def case(rng: np.random.Generator, strength: float) -> Any:
        factors = normal(rng, (50, earlier + 1)) * [*[1] * earlier, strength]
        X, Y = (factors @ normal(rng, (earlier + 1, p)) + normal(rng, (50, p)) for p in (120, 60))
        return ORCCA(3), X, Y, {}, earlier

    return case


def _confounded(
    model: Any, count: int, effect: float = 1, draw_confounds: Draw = normal, **shape: Any
) -> Case:
    def case(rng: np.random.Generator, strength: float) -> Any:
        views = _views(rng, strength, **shape)
        confounds = draw_confounds(rng, (len(views[0]), count))
        X, Y = (view + effect * confounds @ normal(rng, (count, view.shape[1])) for view in views)
        return model, X, Y, {"confounds": confounds}, 0

    return case


def _siblings(exchange: str) -> Case:
    def case(rng: np.random.Generator, strength: float) -> Any:
        family = np.arange(100) // 2
        X, Y = np.add(_views(rng, strength), np.array(_views(rng, strength, 50))[:, family])
        return CCA(2), X, Y, {"blocks": family, "exchange": exchange}, 0

    return case


def _families(model: Any, exchange: str, sites: int = 3, kinship: float = 1, **shape: Any) -> Case:
    """Forty, of one to four rows, with a confound for each row, one for each family, and a site.

    `kinship` is the size of what a family shares, over that of its members' own parts.
    """

    def case(rng: np.random.Generator, strength: float) -> Any:
        family = np.repeat(np.arange(40), np.tile([1, 2, 3, 4], 10))
        shared = np.c_[normal(rng, (40, 1)), np.eye(sites)[rng.integers(sites, size=40), 1:]]
        confounds = np.c_[normal(rng, (100, 1)), shared[family]]
        own, kin = (np.array(_views(rng, strength, n, **shape)) for n in (100, 40))
        effects = confounds @ rng.normal(size=(2, sites + 1, own.shape[2]))
        X, Y = own + kinship * kin[:, family] + effects
        return model, X, Y, {"blocks": family, "exchange": exchange, "confounds": confounds}, 0

    return case


def _with_gaps(case: Case, same_rows: bool = False) -> Case:
    """A tenth of the cells are missing, or 70% of those in a tenth of the rows, and imputed."""

    def holed(rng: np.random.Generator, strength: float) -> Any:
        model, *views, design, pair = case(rng, strength)
        share = 0.7 * (rng.random((len(views[0]), 1)) < 0.1) if same_rows else 0.1
        X, Y = (np.where(rng.random(view.shape) < share, np.nan, view) for view in views)
        return Prepared(model, SimpleImputer(), SimpleImputer()), X, Y, design, pair

    return holed


def _twins(rng: np.random.Generator, strength: float) -> Any:
    """Pairs that are exchanged whole and also swapped within, by a table of permutations."""
    model, X, Y, _, pair = _siblings("whole")(rng, strength)
    pairs = rng.permuted(np.tile(np.arange(50), (199, 1)), axis=1)
    table = 2 * pairs[..., None] + (rng.integers(2, size=(199, 50, 1)) ^ [0, 1])
    return model, X, Y, {"permutations": table.reshape(199, 100)}, pair


def _left_out(rng: np.random.Generator, strength: float) -> Any:
    """A fifth of the rows have a weight of 0, and a strong link."""
    X, Y = _views(rng, strength, 125)
    weights = 2.5 * (rng.permutation(125) < 100)
    return CCA(2), X, np.where(weights[:, None] > 0, Y, X), {"sample_weight": weights}, 0


def surveyed(rng: np.random.Generator, strength: float) -> Any:
    return CCA(2), *_views(rng, strength), {"sample_weight": rng.uniform(1, 5, 100)}, 0


def _three_views(case: Case) -> Case:
    """The last two columns of X are a view of their own, which has a part in the link alone."""

    def with_third(rng: np.random.Generator, strength: float) -> Any:
        model, X, Y, design, pair = case(rng, strength)
        return model, [X[:, :-2], Y, X[:, -2:] + strength * X[:, 1:2] * [1, 0]], None, design, pair

    return with_third


def _labelled(case: Case) -> Case:
    """Three classes of unequal size, cut from Y's second column. X falls into two views."""

    def with_labels(rng: np.random.Generator, strength: float) -> Any:
        model, X, Y, design, pair = case(rng, strength)
        classes = np.digitize(Y[:, 1], np.quantile(Y[:, 1], [0.5, 0.8]))
        return model, np.array_split(X, 2, axis=1), classes, design, pair

    return with_labels


def _second_contrast(model: Any) -> Case:
    """Three classes in order. The first stands out and, with the link, so does the last."""

    def case(rng: np.random.Generator, strength: float) -> Any:
        views, classes = _views(rng, 0, 90, 20), np.arange(90) // 30
        for view in views:
            view[:, :3] += 1.5 * (classes == 0)[:, None]
            view[:, 3:6] += strength * (classes == 2)[:, None]
        return model, views, classes, {}, 1

    return case


def _bent(rng: np.random.Generator, strength: float) -> Any:
    X, Y = _views(rng, 0, columns=2)
    Y[:, 0] += strength * X[:, 0] ** 2
    return ORKCCA(), X, Y, {}, 0


def _noisy_series(rng: np.random.Generator, shape: tuple[int, int]) -> Array:
    return series(rng, shape, 0.9) + normal(rng, shape)


def _switching(rng: np.random.Generator, shape: tuple[int, int]) -> Array:
    """Two states that last 20 rows on average, in noise."""
    return (rng.random(shape) < 0.05).cumsum(axis=0) % 2 + 0.3 * normal(rng, shape)


def _subjects(rng: np.random.Generator, strength: float) -> Any:
    """Five records of 40 rows, each about its own level."""
    subject = np.arange(200) // 40
    records = np.hstack([_views(rng, strength, 40, 3, series) for _ in range(5)])
    X, Y = records + rng.normal(0, 0.5, (2, 5, 3))[:, subject]
    return CCA(1), X, Y, {"blocks": subject}, 0


def _sorted_by_group(rng: np.random.Generator, strength: float) -> Any:
    """Four groups that differ in X and, with the link, in Y."""
    X, Y = _views(rng, 0)
    means = np.eye(6)[np.arange(100) // 25]
    return CCA(1), X + 3 * means, Y + 3 * strength * means, {}, 0


def tuned_on_the_same_rows(rng: np.random.Generator, strength: float) -> Any:
    """Not a valid test: it shows how far off the p-values then are."""
    X, Y = _views(rng, strength, columns=20)
    return ORCCACV(1).fit(X, Y).best_estimator_, X, Y, {}, 0


# One outlier holds most of such a column's variance, and drowns a link of the usual size.
_HEAVY = {"columns": 3, "draw": partial(skewed, sigma=2), "gain": 3}
_WIDE = {"columns": 150, "factor": 30}
_FEW = {"columns": 150, "factor": 10}
_SERIES = {"n": 200, "columns": 3, "draw": series}
_GRID = [0.01, 0.1, 1, 10, 100]
_SEARCH = ORCCACV(1, regularizations=_GRID)

CASES: dict[str, Case] = {
    "Normal, CCA": _plain(CCA(3)),
    "Normal, 30 + 30 columns, ORCCA": _plain(ORCCA(2), columns=30),
    "Normal, a link that is not linear, ORKCCA": _bent,
    "Second pair when only the first is real, CCA": _second_pair(CCA(3)),
    "The same, ORCCA": _second_pair(ORCCA(3, regularization=1)),
    "Binary, 10% ones, CCA": _binary(CCA(1)),
    "Binary, ORKCCA": _binary(ORKCCA()),
    "Binary, 3 confounds, CCA": _binary(CCA(1), 3),
    "Binary, 3 confounds, ORKCCA": _binary(ORKCCA(), 3),
    "Skewed (lognormal, σ = 2), CCA": _plain(CCA(1), **_HEAVY),
    "Skewed, ORKCCA": _plain(ORKCCA(), **_HEAVY),
    "Skewed, 3 skewed confounds, CCA": _confounded(CCA(1), 3, 0.1, skewed, **_HEAVY),
    "Skewed, 3 confounds without effect, ORKCCA": _confounded(ORKCCA(), 3, 0, **_HEAVY),
    "20 confounds, CCA": _confounded(CCA(2), 20),
    "20 confounds, ORKCCA": _confounded(ORKCCA(), 20),
    "20 confounds, 30 + 30 columns, ORCCA": _confounded(ORCCA(1), 20, columns=30, factor=6),
    "10 confounds, 150 + 150 columns, ORCCA": _confounded(ORCCA(1), 10, **_WIDE),
    "10 confounds, 150 + 150 columns, ORKCCA": _confounded(ORKCCA(1), 10, **_WIDE),
    "Imputed, 2 strong confounds": _with_gaps(_confounded(CCA(1), 2, 4, factor=3)),
    "Imputed in the same rows, 2 confounds": _with_gaps(_confounded(CCA(1), 2, 2), True),
    "Wide, 50 × (120 + 60), ORCCA": _wide(0),
    "Wide, third pair when two are real": _wide(2),
    "Sibling pairs, shuffled within": _siblings("within"),
    "Sibling pairs, exchanged whole": _siblings("whole"),
    "Sibling pairs, by a table of permutations": _twins,
    "Families of 1 to 4, 4 confounds, exchanged whole, CCA": _families(CCA(2), "whole"),
    "The same, ORKCCA": _families(ORKCCA(), "whole"),
    "The same, imputed, ORCCACV": _with_gaps(_families(_SEARCH, "whole")),
    "Families of 1 to 4, 4 confounds, 150 + 150 columns, ORCCA": _families(
        ORCCA(1), "whole", **_WIDE
    ),
    "Close families at 12 sites, exchanged whole, CCA": _families(CCA(2), "whole", 12, 2),
    "The same, shuffled within": _families(CCA(2), "within", 12, 2),
    "Tuned anew, 20 + 20 columns, ORCCACV": _plain(_SEARCH, columns=20),
    "Tuned anew, second pair when only the first is real": _second_pair(
        ORCCACV(2, regularizations=_GRID)
    ),
    "Tuned anew, 60 × (3 + 3), ORKCCACV": _plain(
        ORKCCACV(1, regularizations=[1e-4, 1e-2, 1], gammas=[0.02, 0.2], cv=3), n=60, columns=3
    ),
    "Three views, MultiCCA": _three_views(_plain(MultiCCA())),
    "Three views, second component when only the first is real": _three_views(
        _second_pair(MultiCCA())
    ),
    "Three views, families with confounds": _three_views(_families(MultiCCA(), "whole")),
    "Three views, autocorrelated": _three_views(_plain(MultiCCA(), **_SERIES | {"columns": 5})),
    "Sparse, 150 + 150 columns, SparseCCA": _plain(SparseCCA(1), **_FEW),
    "Sparse, binary, nonnegative": _binary(SparseCCA(1, keep=2, nonnegative=True)),
    "Sparse, skewed": _plain(SparseCCA(1, keep=2), **_HEAVY),
    "Sparse, second pair when only the first is real": _second_pair(SparseCCA(keep=2)),
    "Sparse, 10 confounds, 150 + 150 columns": _confounded(SparseCCA(1), 10, **_FEW),
    "Sparse, families with confounds": _families(SparseCCA(1, keep=2), "whole"),
    "Sparse, tuned anew, SparseCCACV": _plain(SparseCCACV(1, keeps=[1, 4], cv=2), n=60),
    "Sparse, three views": _three_views(_plain(MultiCCA(1, keep=2))),
    "Labels, MultiCCA": _labelled(_plain(MultiCCA())),
    "Labels, 150 columns, RBF kernels": _labelled(_plain(MultiCCA(kernel="rbf"), **_WIDE)),
    "Labels, 150 columns, sparse": _labelled(_plain(MultiCCA(1, keep=5), **_FEW)),
    "Labels, 3 confounds": _labelled(_confounded(MultiCCA(), 3, 0.5)),
    "Labels, 3 confounds, 150 columns, RBF kernels": _labelled(
        _confounded(MultiCCA(kernel="rbf"), 3, 0.5, **_WIDE)
    ),
    "Labels in order, second component when only the first is real": _second_contrast(MultiCCA()),
    "The same, sparse": _second_contrast(MultiCCA(keep=5)),
    "Weights of 0, and otherwise equal": _left_out,
    "Rows sorted by group": _sorted_by_group,
    "Autocorrelated, AR(0.8), 200 × (3 + 3), CCA": _plain(CCA(1), **_SERIES),
    "Autocorrelated, ORKCCA": _plain(ORKCCA(1), **_SERIES),
    "Autocorrelated, 20 + 20 columns, ORCCA": _plain(ORCCA(1), **_SERIES | {"columns": 20}),
    "Autocorrelated, AR(0.3)": _plain(CCA(1), **_SERIES | {"draw": partial(series, memory=0.3)}),
    "Autocorrelated, AR(0.9) in noise": _plain(CCA(1), **_SERIES | {"draw": _noisy_series}),
    "Autocorrelated, switching states": _plain(CCA(1), **_SERIES | {"draw": _switching}),
    "Autocorrelated, with 3 such confounds": _confounded(CCA(1), 3, 1, series, **_SERIES),
    "Autocorrelated, 5 subjects in blocks": _subjects,
}
# Where tests with confounds are least exact.
HARD_CASES: dict[str, Case] = {
    "Sparse, second pair when the first keeps 5 of its 10 columns": lambda rng, _: (
        SparseCCA(keep=5),
        *_views(rng, 1, columns=50, factor=10),
        {},
        1,
    ),
    "Wide, 10 confounds, lognormal with σ = 1, ORCCA": _confounded(
        ORCCA(1), 10, draw=skewed, **_WIDE
    ),
    "The same, σ = 2": _confounded(ORCCA(1), 10, draw=partial(skewed, sigma=2), **_WIDE),
    "Wide, 10 confounds, imputed, ORCCA": _with_gaps(_confounded(ORCCA(1), 10, **_WIDE)),
    "Wide, 40 families at 12 sites, ORKCCA": _families(ORKCCA(1), "whole", 12, **_WIDE),
    "Skewed, 40 families, 4 confounds, ORKCCA": _families(ORKCCA(1), "whole", draw=skewed),
}
RANDOM_WALKS = _plain(CCA(1), **_SERIES | {"draw": lambda *given: normal(*given).cumsum(axis=0)})


def outcomes(case: Case, strength: float, data_sets: int, permutations: int) -> tuple[float, float]:
    """The shares of data sets in which the pair in question has p <= 0.05, and that are refused."""
    rejected = refused = 0
    for seed in range(data_sets):
        model, X, Y, design, pair = case(np.random.default_rng(seed), strength)
        try:
            result = permutation_test(
                model, X, Y, n_permutations=permutations, random_state=seed, **design
            )
        except ValueError:
            refused += 1
        else:
            rejected += result.pvalues[pair] <= 0.05
    return rejected / data_sets, refused / data_sets

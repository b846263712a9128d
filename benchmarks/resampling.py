"""Tuning and inference: their speed, the tests' error rates and the intervals' coverage."""

import warnings
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from cca_zoo import linear
from cca_zoo.model_selection import permutation_test_significance
from sklearn.model_selection import GridSearchCV, KFold

from datasets import Views, latent, mnist_halves
from intervals import STUDIES
from measure import duration, table, timed, times
from null_cases import CASES, HARD_CASES, RANDOM_WALKS, outcomes, surveyed, tuned_on_the_same_rows
from orkcca import CCA, ORCCA, ORCCACV, ORKCCA, ORKCCACV, OverfitWarning, permutation_test

FOLDS = KFold(5, shuffle=True, random_state=0)


def _search(work: str, search: Any, plain: Any, views: Views) -> list[str]:
    ours, _ = timed(lambda: search.fit(*views), budget=8)
    grid = GridSearchCV(plain, {"regularization": search.regularizations}, cv=FOLDS)
    theirs, _ = timed(lambda: grid.fit(*views), budget=8)
    difference = search.cv_results_["mean_test_score"] - grid.cv_results_["mean_test_score"]
    return [
        work,
        duration(theirs),
        duration(ours),
        times(theirs / ours),
        f"{np.abs(difference).max():.0e}",
    ]


def tuning(mnist: Path | None) -> str:
    warnings.simplefilter("ignore", OverfitWarning)  # At the loose end of the grid.
    search = ORCCACV(10, regularizations=list(product(np.logspace(-4, 2, 10), repeat=2)), cv=FOLDS)
    rows = [
        _search(
            "ORCCA, 10 × 10 grid, 20,000 × (100 + 100), 10 pairs",
            search,
            ORCCA(10),
            latent(20_000, 100, 100),
        )
    ]
    for pairs in (2, 10) if mnist else ():
        search = ORKCCACV(
            pairs, regularizations=list(np.logspace(-5, 0, 6)), gammas=["median"], cv=FOLDS
        )
        work = f"ORKCCA, 1e-5 to 1 in six steps, 2,000 MNIST halves, {pairs} pairs"
        rows.append(_search(work, search, ORKCCA(pairs), mnist_halves(mnist, 2000)))
    return table(["Work", "`GridSearchCV`", "orkcca", "Speed-up", "Difference in scores"], rows)


def permutation_speed() -> str:
    X, Y = latent(1000, 50, 50)
    ours, _ = timed(lambda: permutation_test(CCA(5), X, Y))
    theirs, _ = timed(
        lambda: permutation_test_significance(linear.CCA(5), [X, Y], n_permutations=999)
    )
    return (
        f"999 permutations of 1,000 × (50 + 50) with 5 pairs take {duration(ours)}: "
        f"{times(theirs / ours)} as fast as cca-zoo's `permutation_test_significance` "
        f"({duration(theirs)})."
    )


def error_rates() -> str:
    rows = []
    for name, case in (CASES | {"Random walks": RANDOM_WALKS, "Unequal weights": surveyed}).items():
        (false, refused), (power, _) = (outcomes(case, link, 1000, 199) for link in (0, 0.7))
        if false > 0.07:
            raise AssertionError(f"{name}: {false:.1%} false positives")
        rows.append([name, f"{false:.1%}", f"{power:.1%}", f"{refused:.1%}" if refused else ""])
    return table(["Case", "False positives", "Power", "Refused"], rows)


def hard_designs() -> str:
    rows = [[name, f"{outcomes(case, 0, 1000, 199)[0]:.1%}"] for name, case in HARD_CASES.items()]
    return table(["Case", "False positives"], rows)


def tuning_bias() -> str:
    false, _ = outcomes(tuned_on_the_same_rows, 0, 1000, 199)
    return f"Tuned and tested on the same 100 × (20 + 20) of noise, {false:.0%} have p ≤ 0.05."


def coverage() -> str:
    rows = []
    for name, study in STUDIES.items():
        linked, others, width = study.coverage(400, 199)
        if min(linked, others) < 0.9:
            raise AssertionError(f"{name}: coverage of {linked:.1%} and {others:.1%}")
        rows.append([name, f"{linked:.1%}", f"{others:.1%}", f"{width:.2f}"])
    return table(["Study", "Linked columns", "Other columns", "Width, linked"], rows)

"""What the estimators that tune themselves share."""

from collections.abc import Sequence
from itertools import product
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata

from . import _core
from ._base import TwoViewModel
from ._estimator import Requests
from ._folds import Runs
from ._inputs import Array
from ._parameters import is_sequence, number, number_or, per_view
from ._views import Tables

Self = TypeVar("Self", bound="Search")


def candidates_in(name: str, grid: Any) -> list[Any]:
    """A sequence of values or (x, y) pairs as it is; a tuple of two lists as their product."""
    if not is_sequence(grid):
        return [grid]
    if isinstance(grid, tuple) and len(grid) == 2 and all(map(is_sequence, grid)):
        if any(isinstance(item, tuple) for item in grid):
            raise ValueError(
                f"{name}={grid!r} could mean two things. Pass a list of tuples for (x, y) pairs, "
                "or a tuple of two lists for every combination"
            )
        grid = list(product(*grid))
    if len(grid) == 0:
        raise ValueError(f"{name} must hold at least one candidate")
    return [tuple(item) if is_sequence(item) else item for item in grid]


def cv_results(candidates: list[dict[str, Any]], scores: Array) -> dict[str, Any]:
    """In the layout of GridSearchCV."""
    results: dict[str, Any] = {"params": candidates}
    for name in candidates[0]:
        values = (candidate[name] for candidate in candidates)
        results[f"param_{name}"] = np.fromiter(values, dtype=object)
    results |= {f"split{fold}_test_score": column for fold, column in enumerate(scores.T)}
    mean = scores.mean(axis=1)
    return results | {
        "mean_test_score": mean,
        "std_test_score": scores.std(axis=1),
        "rank_test_score": rankdata(-mean, method="min").astype(int),
    }


class Plan(NamedTuple):
    """What a search will try, and on which folds."""

    plain: Any
    """The estimator that is tuned, with its scale settled."""
    settings: list[dict[str, Any]]
    """Those that each need their own kernel."""
    regularizations: list[Any]
    folds: list[tuple[Runs, Runs]]
    keeps: Sequence[tuple[float, float]] = ()

    def pairs(self) -> list[tuple[float, float]]:
        return [per_view("regularizations", value, number) for value in self.regularizations]

    def for_core(self) -> _core.Search:
        gammas = [own["gamma"] for own in self.settings if own]
        widths = [per_view("gammas", gamma, number_or("median")) for gamma in gammas]
        return _core.Search(self.pairs(), widths, self.keeps, self.folds)


class Search(TwoViewModel):
    # Like a splitter by groups, it asks for them unbidden: folds that split a group would leak.
    __metadata_request__fit: ClassVar[Requests] = {"groups": True}

    def _plan(self, data: _core.Dataset, y: Any, groups: Any) -> Plan:
        raise NotImplementedError

    def _search(self: Self, tables: Tables, data: _core.Dataset, groups: Any) -> Self:
        """Score the candidates on `data`, and fit the chosen one on the tables."""
        raise NotImplementedError

    def fit(
        self: Self,
        X: ArrayLike,
        y: ArrayLike,
        groups: Any = None,
        *,
        sample_weight: ArrayLike | None = None,
        confounds: ArrayLike | None = None,
    ) -> Self:
        """Score every candidate on held-out rows, and refit the chosen one on all rows.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples, n_targets) or (n_samples,)
        groups : array-like of shape (n_samples,), optional
            Labels for the splitter. With an integer `cv`, no group is split across folds.
        sample_weight, confounds : array-like, optional
            As for `CCA.fit`. The scores are weighted, and the confounds' effect is learnt in each
            fold.
        """
        tables = Tables.pair(X, y, sample_weight, confounds).aligned(groups=groups)
        return self._search(tables, tables.read(), groups)

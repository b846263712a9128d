"""Estimators that choose their regularizations and widths by cross-validation."""

import warnings
from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
from sklearn.base import clone

from . import _core
from ._base import KernelModel, LinearModel, OverfitWarning
from ._folds import make_folds
from ._kernel import ORKCCA
from ._linear import ORCCA
from ._parameters import (
    KernelName,
    PerView,
    Seed,
    one_or_pair,
    per_view,
    seed,
)
from ._runtime import reporting, run
from ._search import Plan, Search, candidates_in, cv_results
from ._views import Tables

Self = TypeVar("Self", bound="_PenaltySearch")


def _first_given(name: str, grid: Any, automatic: str) -> tuple[Any, Any]:
    """For each view, the first number among the user's candidates, or else `automatic`."""
    candidates = [] if grid is None else candidates_in(name, grid)
    pairs = [per_view(name, candidate, lambda _, value: value) for candidate in candidates]
    x, y = (
        next((pair[view] for pair in pairs if not isinstance(pair[view], str)), automatic)
        for view in (0, 1)
    )
    return x, y


class _PenaltySearch(Search):
    def _plain(self) -> ORCCA | ORKCCA:
        """The estimator that is tuned."""
        raise NotImplementedError

    def _grid(self, plain: Any, data: _core.Dataset) -> tuple[list[dict[str, Any]], list[Any]]:
        """The settings that each need their own kernel, and the regularizations for all of them."""
        raise NotImplementedError

    def _shared_parameters(self) -> dict[str, Any]:
        own = ("regularizations", "gammas", "cv")
        return {name: value for name, value in self.get_params(False).items() if name not in own}

    def _scale(self, plain: Any, data: _core.Dataset) -> tuple[bool, bool]:
        """Which views to standardise: as the plain estimator would, given the user's numbers."""
        given = {"regularization": _first_given("regularizations", self.regularizations, "auto")}
        if hasattr(self, "gammas"):
            given["gamma"] = _first_given("gammas", self.gammas, "median")
        return _core.choose_scale(data, clone(plain).set_params(**given)._options(), run())

    def _plan(self, data: _core.Dataset, y: Any, groups: Any) -> Plan:
        plain = self._plain()
        plain.set_params(scale=one_or_pair(*self._scale(plain, data)))
        grid = self._grid(plain, data)
        return Plan(plain, *grid, make_folds(self.cv, data, y, groups, self.random_state))

    def _search(self: Self, tables: Tables, data: _core.Dataset, groups: Any) -> Self:
        plan = self._plan(data, tables.values[1], groups)
        plain, settings, regularizations, folds, _ = plan
        pairs = plan.pairs()
        with reporting(getattr(self, "verbose", False)) as reported:
            scored = [
                _core.cross_validate(data, plain.set_params(**s)._options(), pairs, folds, reported)
                for s in settings
            ]
        # The numbers mean nothing without a standardisation that the search chose.
        is_chosen = np.any(plain.scale) and not np.array_equal(self.scale, plain.scale)
        chosen = {"scale": plain.scale} if is_chosen else {}
        candidates = [s | {"regularization": r} | chosen for s in settings for r in regularizations]
        results = cv_results(candidates, np.vstack([scores for scores, _, _ in scored]))
        best = int(np.argmax(results["mean_test_score"]))
        with warnings.catch_warnings():
            # A loose fit that beat tighter ones has been judged on held-out rows.
            beat_tighter = np.prod(pairs[best % len(pairs)]) < np.prod(pairs, axis=1).max()
            if beat_tighter or self.regularizations is None:
                warnings.simplefilter("ignore", OverfitWarning)
            plain.set_params(n_components=scored[0][1], **candidates[best]).fit(
                *tables.values, sample_weight=tables.sample_weight, confounds=tables.confounds
            )

        self.best_estimator_, self.best_params_ = plain, candidates[best]
        self.regularization_ = candidates[best]["regularization"]
        self.best_score_ = float(results["mean_test_score"][best])
        self.cv_results_ = results
        return self._adopt(plain._fitted())


class ORCCACV(_PenaltySearch, LinearModel):
    """ORCCA with its regularization chosen by held-out correlation.

    Parameters
    ----------
    n_components : int, optional
        The score is the mean over this many pairs. By default, those that hold up on held-out rows.
    orthogonal, scale, whiten
        As for `ORCCA`. "auto" is settled once, on all rows, and never standardises for candidates
        that you give.
    regularizations : sequence, optional
        Candidates, each one value or an (x, y) pair; or a tuple of two lists, to try each value for
        X with each for Y. By default, 1e-4 to 100 times each view's median column variance.
    cv : int, splitter or iterable of folds, default=5
        An integer makes shuffled folds or, of a series, stretches with gaps about them. If a fold
        holds out fewer than 3 rows, as in leave-one-out, all held-out
        variates are pooled into one score.
    random_state : int, NumPy generator or None, default=0
        Seeds the folds.

    Attributes
    ----------
    regularization_ : float or (float, float)
    best_score_ : float
    best_params_, cv_results_ : dict
        As in `GridSearchCV`.
    best_estimator_ : ORCCA
        The refitted model, whose attributes and methods this estimator has too.
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        regularizations: Iterable[Any] | None = None,
        cv: Any = 5,
        orthogonal: bool = False,
        scale: PerView[bool | str] = "auto",
        whiten: bool = False,
        random_state: Seed = 0,
    ) -> None:
        self.n_components = n_components
        self.regularizations = regularizations
        self.cv = cv
        self.orthogonal = orthogonal
        self.scale = scale
        self.whiten = whiten
        self.random_state = random_state

    def _plain(self) -> ORCCA:
        parameters = self._shared_parameters()
        del parameters["random_state"]
        return ORCCA(**parameters)

    def _grid(self, plain: Any, data: _core.Dataset) -> tuple[list[dict[str, Any]], list[Any]]:
        grid = self.regularizations
        if grid is None:
            grid, _, _ = _core.default_grid(data, plain._options(), run())
        return [{}], candidates_in("regularizations", grid)


class ORKCCACV(_PenaltySearch, KernelModel):
    """ORKCCA with its regularization and kernel width chosen by held-out correlation.

    Parameters
    ----------
    regularizations : sequence, optional
        As for `ORCCACV`. By default, six powers of ten that follow the size of each kernel.
    gammas : sequence, optional
        In the same forms. "median" is worked out in each training fold. By default, a quarter of,
        once and four times each view's median width.
    cv, random_state
        As for `ORCCACV`.
    n_components, kernel, degree, coef0, penalty, orthogonal, scale, whiten, max_rank, verbose
        As for `ORKCCA`.

    Attributes
    ----------
    gamma_ : (float, float)
    regularization_, best_score_, best_params_, cv_results_, best_estimator_
        As for `ORCCACV`.
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        regularizations: Iterable[Any] | None = None,
        gammas: Iterable[Any] | None = None,
        cv: Any = 5,
        kernel: PerView[KernelName] = "rbf",
        degree: PerView[int] = 3,
        coef0: PerView[float] = 1.0,
        penalty: str = "coefficients",
        orthogonal: bool = False,
        scale: PerView[bool | str] = "auto",
        whiten: bool = False,
        max_rank: int | None = None,
        random_state: Seed = 0,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.regularizations = regularizations
        self.gammas = gammas
        self.cv = cv
        self.kernel = kernel
        self.degree = degree
        self.coef0 = coef0
        self.penalty = penalty
        self.orthogonal = orthogonal
        self.scale = scale
        self.whiten = whiten
        self.max_rank = max_rank
        self.random_state = random_state
        self.verbose = verbose

    def _plain(self) -> ORKCCA:
        parameters = self._shared_parameters()
        parameters["random_state"] = seed(self.random_state)  # The same in the folds and the refit.
        return ORKCCA(**parameters)

    def _grid(self, plain: Any, data: _core.Dataset) -> tuple[list[dict[str, Any]], list[Any]]:
        gammas, grid = self.gammas, self.regularizations
        if gammas is None or grid is None:
            default, widths, _ = _core.default_grid(data, plain._options(), run())
            grid = default if grid is None else grid
            if gammas is None and widths:
                gammas = [tuple(width or "median" for width in pair) for pair in widths]
        settings = [
            {"gamma": g} for g in candidates_in("gammas", "median" if gammas is None else gammas)
        ]
        return settings, candidates_in("regularizations", grid)

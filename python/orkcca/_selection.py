"""SparseCCA, and its tuner."""

from collections.abc import Iterable
from typing import Any

from numpy.typing import ArrayLike

from . import _core
from ._base import FromModel, LinearModel, containers, selected_columns
from ._folds import make_folds
from ._parameters import (
    PerView,
    Seed,
    keep_parameter,
    keep_value,
    one_or_pair,
    per_view,
    sparse_cca_options,
)
from ._runtime import run
from ._search import Plan, Search, candidates_in, cv_results
from ._views import Tables


class SparseModel(LinearModel):
    n_iter_ = FromModel[list[int]]("n_iterations")

    @property
    def x_selected_(self) -> Any:
        return selected_columns(self._fitted().views[0])

    @property
    def y_selected_(self) -> Any:
        return selected_columns(self._fitted().views[1])


class SparseCCA(SparseModel):
    """CCA in which each pair uses few columns, and names them.

    It alternates between the views, and soft-thresholds each one's covariances with the other's
    variate (Lê Cao et al., 2009). Each view then loses its regression on its own variate.

    Parameters
    ----------
    n_components : int, default=2
    keep : int, float or None, or a pair of them, default=0.1
        How many columns a pair may use in a view: a count, a share under 1, or None for all.
    nonnegative : bool, default=False
        Allow no weight under 0. The variates of different pairs may then correlate.
    scale : bool, or a pair of them, default=True
        Standardise each column first. Otherwise columns in large units are favoured.
    max_iter : int, default=10000
        The most sweeps for one pair. A fit that they stop gives a `ConvergenceWarning`.

    Attributes
    ----------
    x_selected_, y_selected_ : list of lists
        For each pair, the names of the columns that it selected, or else their positions.
    x_weights_, y_weights_, x_mean_, y_mean_ : ndarray
        ``(X - x_mean_) @ x_weights_`` is ``transform(X)``. A later pair also has weights on the
        earlier ones' columns, which take their variates out of it.
    correlations_ : ndarray of shape (n_components,)
        Pearson correlations on the training rows, which selection inflates. They need not descend.
    eigenvalues_ : ndarray of shape (n_components,)
        Each pair's squared covariance, over the product of the views' total variances.
    n_iter_ : list of int
        The sweeps that each pair took.
    coef_, intercept_, x_loadings_, y_loadings_, n_components_, solver_
        As for `CCA`.
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        keep: PerView[float | None] = 0.1,
        nonnegative: bool = False,
        scale: PerView[bool] = True,
        max_iter: int = 10_000,
    ) -> None:
        self.n_components = n_components
        self.keep = keep
        self.nonnegative = nonnegative
        self.scale = scale
        self.max_iter = max_iter

    def _options(self) -> _core.SparseCcaOptions:
        return sparse_cca_options(self)

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        sample_weight: ArrayLike | None = None,
        confounds: ArrayLike | None = None,
    ) -> "SparseCCA":
        """Find the pairs. The arguments are those of `CCA.fit`, but for Dask arrays."""
        data = Tables.pair(X, y, sample_weight, confounds).read()
        return self._finish_fit(_core.fit(data, self._options(), run()), containers(X, y))


class SparseCCACV(Search, SparseModel):
    """SparseCCA with the fewest columns that do as well as the best on held-out rows.

    "As well" is within one standard error of the best mean correlation over the folds.

    Parameters
    ----------
    keeps : sequence, optional
        Candidates, each one value or an (x, y) pair; or a tuple of two lists, to try each value for
        X with each for Y. By default 1, 2, 5, 10 and then doubling to 640, alike for both views as
        far as each has columns.
    cv, random_state
        As for `ORCCACV`.
    n_components, nonnegative, scale, max_iter
        As for `SparseCCA`.

    Attributes
    ----------
    keep_ : int, float or a pair of them
    best_index_, best_score_, best_params_, cv_results_
        As in `GridSearchCV`, of the candidate that was chosen.
    best_estimator_ : SparseCCA
        The refitted model, whose attributes and methods this estimator has too.
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        keeps: Iterable[Any] | None = None,
        cv: Any = 5,
        nonnegative: bool = False,
        scale: PerView[bool] = True,
        max_iter: int = 10_000,
        random_state: Seed = 0,
    ) -> None:
        self.n_components = n_components
        self.keeps = keeps
        self.cv = cv
        self.nonnegative = nonnegative
        self.scale = scale
        self.max_iter = max_iter
        self.random_state = random_state

    def _plan(self, data: _core.Dataset, y: Any, groups: Any) -> Plan:
        plain = SparseCCA(
            self.n_components,
            nonnegative=self.nonnegative,
            scale=self.scale,
            max_iter=self.max_iter,
        )
        if self.keeps is None:
            _, _, keeps = _core.default_grid(data, plain._options(), run())
        else:
            given = (per_view("keeps", k, keep_value) for k in candidates_in("keeps", self.keeps))
            keeps = [
                (data[0].cols if x is None else x, data[1].cols if y is None else y)
                for x, y in given
            ]
        return Plan(plain, [], [], make_folds(self.cv, data, y, groups, self.random_state), keeps)

    def _search(self, tables: Tables, data: _core.Dataset, groups: Any) -> "SparseCCACV":
        plain, _, _, folds, keeps = self._plan(data, tables.values[1], groups)
        scores, _, chosen = _core.cross_validate(data, plain._options(), keeps, folds, run())
        assert chosen is not None
        candidates = [{"keep": one_or_pair(*map(keep_parameter, pair))} for pair in keeps]
        plain.set_params(**candidates[chosen]).fit(
            *tables.values, sample_weight=tables.sample_weight, confounds=tables.confounds
        )
        self.best_estimator_, self.best_params_, self.keep_ = plain, candidates[chosen], plain.keep
        self.cv_results_ = cv_results(candidates, scores)
        self.best_index_ = chosen
        self.best_score_ = float(self.cv_results_["mean_test_score"][chosen])
        return self._adopt(plain._fitted())

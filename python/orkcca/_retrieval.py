"""Finding the rows of one view that match a row of another."""

from collections.abc import Mapping
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._base import CoreEstimator
from ._estimator import Estimator
from ._inputs import Array, as_data, read
from ._labels import require_aligned
from ._parameters import integer, number
from ._prepared import Prepared
from ._report import Report, is_multi
from ._runtime import run


class Retriever(Estimator):
    """Search rows of Y for those that match a row of X, by the cosine of their variates.

    The candidates are prepared once, and the search is exact.

    Parameters
    ----------
    model : fitted estimator
        Any of two views, `MultiCCA` or `Prepared`. For `MultiCCA`, Y and X are dicts of one view.
    power : float, default=2
        Each variate is multiplied by its pair's correlation to this power, so that weak pairs do
        not drown strong ones. 0 ranks as `retrieve` does.

    Attributes
    ----------
    vectors_ : ndarray of shape (n_candidates, n_components)
        The weighted variates, in rows of length 1, for an approximate index.
    model_ : estimator
        The model as it was at `fit`.
    """

    def __init__(self, model: Any, *, power: float = 2) -> None:
        self.model = model
        self.power = power

    def __sklearn_clone__(self) -> "Retriever":
        return type(self)(**self.get_params(deep=False))  # The model stays fitted.

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in vars(self)

    def _overview(self) -> Report:
        count, report = len(self.vectors_), self.model_._overview()
        return Report(f"{count} candidates, for {report.title}", report.tables)

    @property
    def vectors_(self) -> Array:
        check_is_fitted(self)
        return self._candidates.vectors

    def fit(self, Y: Any, y: None = None, *, confounds: ArrayLike | None = None) -> "Retriever":
        """Prepare the candidates: rows of Y, with their confounds if the model has any."""
        if y is not None:
            raise TypeError("fit takes the candidates alone; the queries go to query")
        if not isinstance(self.model, CoreEstimator | Prepared):
            raise TypeError(f"model must be one of orkcca's; got {type(self.model).__name__}")
        weights: Array = np.array(
            self.model._fitted().retrieval_weights(number("power", self.power))
        )
        model = copy(self.model)
        is_pair = not is_multi(model._fitted())
        vectors = _variates(model, "transform_y", is_pair, Y, confounds) * weights
        self._candidates = _core.Candidates(as_data(vectors, "Y"), run())
        self.model_, self._weights, self._is_pair = model, weights, is_pair
        return self

    def query_vectors(self, X: Any, *, confounds: ArrayLike | None = None) -> Array:
        """Return the weighted variates of X. Their products with `vectors_` rank the candidates."""
        if not self.__sklearn_is_fitted__():  # Asking scikit-learn takes as long as a small search.
            check_is_fitted(self)
        return _variates(self.model_, "transform", self._is_pair, X, confounds) * self._weights

    def query(
        self, X: Any, k: int, *, confounds: ArrayLike | None = None
    ) -> tuple[NDArray[np.intp], Array]:
        """Find the k best candidates for each row of X.

        Returns
        -------
        indices, similarities : ndarray of shape (n_queries, k)
            Positions in Y, best first, and among equals the earliest.
        """
        queries = as_data(self.query_vectors(X, confounds=confounds), "X")
        return self._candidates.nearest(queries, integer("k", k), run())


def _variates(model: Any, method: str, is_pair: bool, rows: Any, confounds: Any) -> Array:
    if is_pair:
        return np.asarray(getattr(model, method)(rows, confounds=confounds))
    if not isinstance(rows, Mapping) or len(rows) != 1:
        raise ValueError("for MultiCCA, pass a dict of one view, by its name or position")
    (variates,) = model.transform(rows, confounds=confounds).values()
    return np.asarray(variates)


def retrieve(U: ArrayLike, V: ArrayLike, k: int) -> tuple[NDArray[np.intp], Array]:
    """Find each query's best matches by cosine similarity. To search again, use `Retriever`.

    Parameters
    ----------
    U : array-like of shape (n_queries, n_components)
    V : array-like of shape (n_candidates, n_components)
    k : int

    Returns
    -------
    indices, similarities : ndarray of shape (n_queries, k)
        Rows of V, best first.
    """
    queries, count = as_data(U, "U").called("U"), integer("k", k)
    return _core.Candidates(as_data(V, "V").called("V"), run()).nearest(queries, count, run())


def recall_at_k(U: ArrayLike, V: ArrayLike, k: int) -> float:
    """Return the share of the rows of U whose own row of V is among their k best matches."""
    require_aligned(U=U, V=V)
    queries, candidates = read(U, "U").values, read(V, "V").values
    if len(queries) != len(candidates):
        raise ValueError(f"U has {len(queries)} rows and V has {len(candidates)}; pair them")
    indices, _ = retrieve(queries, candidates, k)
    return float((indices == np.arange(len(indices))[:, None]).any(axis=1).mean())

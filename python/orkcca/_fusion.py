"""The variates of two sets of columns as features for a pipeline."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted, validate_data

from ._inputs import Array, read
from ._labels import as_frame, column_names
from ._parameters import choice


def _positions(name: str, columns: Any, count: int, names: list[str]) -> NDArray[np.intp]:
    def position(label: str) -> int:
        if names.count(label) != 1:
            raise ValueError(f"{name} holds {label!r}, which is not the name of one column of X")
        return names.index(label)

    if isinstance(columns, slice):
        start, stop = columns.start, columns.stop
        # As in pandas, a slice by name includes its end.
        key: Any = slice(
            position(start) if isinstance(start, str) else start,
            position(stop) + 1 if isinstance(stop, str) else stop,
            columns.step,
        )
    else:
        key = [position(c) if isinstance(c, str) else c for c in np.array(columns, object, ndmin=1)]
    try:
        return np.array(np.arange(count)[key])
    except IndexError as error:
        raise ValueError(
            f"{name} must be a slice, positions or names of columns: {error}"
        ) from None


def _table(X: Any) -> Any:
    frame = as_frame(X)
    if isinstance(frame, nw.DataFrame):
        return frame  # Its other columns may hold anything.
    values = read(X, "X").values
    return X if isinstance(X, np.ndarray) else values  # An array's type tells its precision.


def _named(X: Any, table: Any) -> Any:
    """What scikit-learn should take the feature names from."""
    return X if isinstance(table, nw.DataFrame) else table


class Fusion(TransformerMixin, BaseEstimator):
    """Split one table into two views, and put out their fused variates.

    Labels pass it by, so it can stand before a classifier in a pipeline.

    Parameters
    ----------
    estimator : CCA, ORCCA, ORKCCA, ORCCACV or ORKCCACV
    x_columns : slice, or list of positions or names
    y_columns : slice, or list of positions or names, optional
        By default, the columns that are not in `x_columns`.
    how : {"concat", "sum"}, default="concat"
        Put out U and V side by side, or U + V.

    Attributes
    ----------
    estimator_ : estimator
        The fitted clone of `estimator`.
    x_columns_, y_columns_ : ndarray of int
        The positions of each view's columns.
    """

    def __init__(
        self, estimator: Any, x_columns: Any, y_columns: Any = None, *, how: str = "concat"
    ) -> None:
        self.estimator = estimator
        self.x_columns = x_columns
        self.y_columns = y_columns
        self.how = how

    @staticmethod
    def _split(table: Any, *positions: NDArray[np.intp]) -> list[Any]:
        return [nw.to_native(table[:, columns], pass_through=True) for columns in positions]

    def _sums(self) -> bool:
        return choice("how", self.how, ["concat", "sum"]) == "sum"

    def fit(self, X: ArrayLike, y: Any = None) -> "Fusion":
        """Fit the estimator on the two sets of columns. `y` is ignored."""
        self._sums()
        table, names = _table(X), column_names(X)
        count = table.shape[1]
        if count < 2:
            raise ValueError(
                f"X has {count} feature(s) (shape={table.shape}) while a minimum of 2 is required."
            )
        first = _positions("x_columns", self.x_columns, count, names)
        if self.y_columns is None:
            second = np.setdiff1d(np.arange(count), first)
        else:
            second = _positions("y_columns", self.y_columns, count, names)
        if len(first) == 0 or len(second) == 0:
            raise ValueError("x_columns and y_columns must each take some of the columns of X")
        if shared := np.intersect1d(first, second).tolist():
            raise ValueError(f"x_columns and y_columns both take the columns at {shared}")
        estimator = clone(self.estimator).fit(*self._split(table, first, second))
        validate_data(self, _named(X, table), skip_check_array=True)
        self.estimator_, self.x_columns_, self.y_columns_ = estimator, first, second
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Return the fused variates, two columns per pair or, summed, one."""
        check_is_fitted(self)
        table = _table(X)
        validate_data(self, _named(X, table), reset=False, skip_check_array=True)
        U, V = map(
            np.asarray,
            self.estimator_.transform(*self._split(table, self.x_columns_, self.y_columns_)),
        )
        return np.asarray(U + V) if self._sums() else np.hstack([U, V])

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """Return u0, u1, ..., v0, v1, ... or, summed, uv0, uv1, ..."""
        check_is_fitted(self)
        pairs = range(self.estimator_.n_components_)
        prefixes = ["uv"] if self._sums() else ["u", "v"]
        return np.array([f"{prefix}{j}" for prefix in prefixes for j in pairs], dtype=object)

"""The variates of several sets of columns as features for a pipeline."""

from collections.abc import Mapping
from itertools import combinations, repeat
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ._classes import as_second_view
from ._estimator import Wrapper
from ._inputs import Array, read_view
from ._labels import as_frame, column_names, require_aligned
from ._multi import MultiCCA
from ._parameters import choice, flag
from ._prepared import Prepared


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


def _require_disjoint(labels: list[str], positions: list[NDArray[np.intp]]) -> None:
    for label, columns in zip(labels, positions, strict=True):
        if len(columns) == 0:
            raise ValueError(f"the views must each take some of the columns of X; {label} has none")
    for (a, first), (b, second) in combinations(zip(labels, positions, strict=True), 2):
        if shared := np.intersect1d(first, second).tolist():
            raise ValueError(f"{a} and {b} both take the columns at {shared}")


def _table(X: Any) -> Any:
    frame = as_frame(X)
    if isinstance(frame, nw.DataFrame):
        return frame  # Its other columns may hold anything.
    values = read_view(X, "X").values
    return X if isinstance(X, np.ndarray) else values  # An array's type tells its precision.


def _named(X: Any, table: Any) -> Any:
    """What scikit-learn should take the feature names from."""
    return X if isinstance(table, nw.DataFrame) else table


class Fusion(TransformerMixin, Wrapper):
    """Split one table into views, and put out their fused variates.

    It stands before a classifier in a pipeline, and `transform` never needs the labels.

    Parameters
    ----------
    estimator : any of orkcca's other estimators
    x_columns : slice, or list of positions or names
        For `MultiCCA`, also a dict of those, by the name of each view.
    y_columns : slice, or list of positions or names, optional
        By default, the columns that are not in `x_columns`.
    how : {"concat", "sum"}, default="concat"
        Put out the views' variates side by side, or their sum.
    supervised : bool, default=False
        Hand the pipeline's `y` to the estimator. `MultiCCA` takes it as labels. For an estimator of
        two views it is the second, with an indicator for each class: there are then no `y_columns`,
        and only the variates of `x_columns` come out.

    Attributes
    ----------
    estimator_ : estimator
        The fitted clone of `estimator`.
    x_columns_, y_columns_ : ndarray of int
        The positions of each view's columns. For a dict, the first is one too. The second is None
        for a dict, and where `y` is the second view.
    """

    supervised = False  # For pickles of release 0.1.

    def __init__(
        self,
        estimator: Any,
        x_columns: Any,
        y_columns: Any = None,
        *,
        how: str = "concat",
        supervised: bool = False,
    ) -> None:
        self.estimator = estimator
        self.x_columns = x_columns
        self.y_columns = y_columns
        self.how = how
        self.supervised = supervised

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = isinstance(self.estimator, Prepared)
        tags.target_tags.required = self.supervised is True
        return tags

    def _is_multi(self) -> bool:
        own = self.estimator
        return isinstance(own.estimator if isinstance(own, Prepared) else own, MultiCCA)

    def _sums(self) -> bool:
        return choice("how", self.how, ["concat", "sum"]) == "sum"

    def _choose(self, count: int, names: list[str]) -> tuple[Any, Any]:
        """The values of `x_columns_` and `y_columns_`."""
        if isinstance(self.x_columns, Mapping):
            if not self._is_multi() or self.y_columns is not None:
                raise ValueError("a dict as x_columns needs a MultiCCA, and no y_columns")
            labels = [f"x_columns[{view!r}]" for view in self.x_columns]
            found = list(
                map(_positions, labels, self.x_columns.values(), repeat(count), repeat(names))
            )
            _require_disjoint(labels, found)
            return dict(zip(self.x_columns, found, strict=True)), None
        first = _positions("x_columns", self.x_columns, count, names)
        if self.supervised and not self._is_multi():
            if self.y_columns is not None:
                raise ValueError(
                    "with supervised=True, y is the second view, so there can be no y_columns; to "
                    "fuse two sets of columns by the labels, use MultiCCA"
                )
            _require_disjoint(["x_columns"], [first])
            return first, None
        if self.y_columns is None:
            second = np.setdiff1d(np.arange(count), first)
        else:
            second = _positions("y_columns", self.y_columns, count, names)
        _require_disjoint(["x_columns", "y_columns"], [first, second])
        return first, second

    def _arguments(self, table: Any, first: Any, second: Any) -> list[Any]:
        """The views, as the estimator takes them."""

        def take(columns: NDArray[np.intp]) -> Any:
            return nw.to_native(table[:, columns], pass_through=True)

        if isinstance(first, dict):
            return [{view: take(columns) for view, columns in first.items()}]
        if second is None:
            return [take(first)]
        views = [take(first), take(second)]
        return [views] if self._is_multi() else views

    def fit(
        self,
        X: ArrayLike,
        y: Any = None,
        *,
        groups: Any = None,
        sample_weight: ArrayLike | None = None,
        confounds: ArrayLike | None = None,
    ) -> "Fusion":
        """Fit the estimator on the sets of columns, with the keywords and, if supervised, `y`."""
        self._sums()
        if flag("supervised", self.supervised) and y is None:
            raise ValueError("supervised=True requires y to be passed, but the target y is None")
        table = _table(X)
        count, least = table.shape[1], 1 if self.supervised else 2
        if count < least:
            raise ValueError(
                f"X has {count} feature(s) (shape={table.shape}) while a minimum of {least} is "
                "required."
            )
        columns = self._choose(count, column_names(X))
        arguments = self._arguments(table, *columns)
        if self.supervised:
            require_aligned(X=X, y=y)
            arguments.append(y if self._is_multi() else as_second_view(y))
        folds = {} if groups is None else {"groups": groups}
        estimator = clone(self.estimator).fit(
            *arguments, **folds, sample_weight=sample_weight, confounds=confounds
        )
        validate_data(self, _named(X, table), skip_check_array=True)
        self.estimator_, (self.x_columns_, self.y_columns_) = estimator, columns
        return self

    def fit_transform(self, X: ArrayLike, y: Any = None, **given: Any) -> Array:
        """Fit, and return the fused variates. Keywords go to `fit`."""
        return self.fit(X, y, **given).transform(X, confounds=given.get("confounds"))

    def transform(self, X: ArrayLike, *, confounds: ArrayLike | None = None) -> Array:
        """Return the fused variates: a column for each view and component or, summed, component."""
        check_is_fitted(self)
        table = _table(X)
        validate_data(self, _named(X, table), reset=False, skip_check_array=True)
        found = self.estimator_.transform(
            *self._arguments(table, self.x_columns_, self.y_columns_), confounds=confounds
        )
        if not isinstance(found, dict | list | tuple):
            return np.asarray(found)
        variates = list(map(np.asarray, found.values() if isinstance(found, dict) else found))
        return np.asarray(sum(variates)) if self._sums() else np.hstack(variates)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """Return u0, u1, ..., v0, v1, ... or, summed, uv0, uv1, ...

        Views by name give name_0, name_1, ... or, summed, sum_0, sum_1, ...
        """
        check_is_fitted(self)
        if isinstance(self.x_columns_, dict):
            prefixes = [f"{view}_" for view in (["sum"] if self._sums() else self.x_columns_)]
        elif self.y_columns_ is None:
            prefixes = ["u"]
        else:
            prefixes = ["uv"] if self._sums() else ["u", "v"]
        components = range(self.estimator_.n_components_)
        return np.array([f"{prefix}{j}" for prefix in prefixes for j in components], dtype=object)

"""A scikit-learn transformer before each view."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, ClassVar

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.validation import _num_samples, check_is_fitted

from . import _core
from ._base import TwoViewModel
from ._estimator import Requests, Wrapper
from ._inputs import as_data, is_flat
from ._labels import Named, as_frame, column_names, require_aligned, take_rows
from ._multi import MultiCCA
from ._multi_parameters import by_view
from ._output import Output
from ._report import Report
from ._runtime import run
from ._search import Search
from ._views import Tables, in_kind


def _as_table(view: Any) -> Any:
    """One column of numbers as the table that a transformer takes. Documents stay a sequence."""
    if not is_flat(view) or np.asarray(view[:1]).dtype.kind not in "biuf":
        return view
    return view.to_frame() if hasattr(view, "to_frame") else np.reshape(view, (-1, 1))


def _transformed(transformer: Any, view: Any) -> Any:
    if transformer is None or view is None:
        return view
    result = transformer.transform(_as_table(view))
    if as_frame(result) is None:
        with suppress(AttributeError):  # Not every transformer names its columns.
            names = list(map(str, transformer.get_feature_names_out()))
            # Those that scikit-learn makes up would call Y's columns x0, x1 and so on.
            if column_names(view) == names or not all(re.fullmatch(r"x\d+", own) for own in names):
                return Named(result, names)
    return result


def _completed(view: Any, data: _core.Dataset, seed: int) -> Any:
    """With the gaps among its numbers filled from the confounds, or None if it has none."""
    frame = as_frame(view)
    if isinstance(frame, nw.DataFrame):
        numbers = frame.select(nw.selectors.numeric().cast(nw.Float64))
        values = numbers.to_numpy()
    else:
        values = np.asarray(view)
    if values.dtype.kind != "f" or values.ndim != 2 or not np.isnan(values).any():
        return None
    filled = _core.completed_by_confounds(as_data(values, "a view"), data, seed, run())
    if not isinstance(frame, nw.DataFrame):
        return filled.astype(values.dtype)
    return frame.with_columns(
        nw.new_series(numbers.columns[j], filled[:, j], backend=frame.implementation)
        for j in np.flatnonzero(np.isnan(values).any(axis=0))
    ).to_native()


class Preparation:
    """The views of a fit, and their transformers."""

    def __init__(self, transformers: list[Any], tables: Tables) -> None:
        self._transformers, self._tables = transformers, tables

    def on(self, rows: NDArray[np.intp] | None) -> tuple[list[Any], Tables]:
        """The transformers as fitted on these rows, or on all, and all rows as they give them."""

        def fitted(transformer: Any, view: Any) -> Any:
            if transformer is None:
                return None
            return clone(transformer).fit(
                _as_table(view if rows is None else take_rows(view, rows))
            )

        found = list(map(fitted, self._transformers, self._tables.values))
        return found, self._tables._replace(
            values=list(map(_transformed, found, self._tables.values))
        )

    def on_counted_rows(self) -> tuple[list[Any], Tables]:
        weights = self._tables.sample_weight
        if weights is None:
            return self.on(None)
        first, label = self._tables.values[0], self._tables.labels[:1]
        stand_in = np.zeros((_num_samples(first), 1))
        return self.on(Tables([stand_in], [""], label, weights).read().counted_rows)

    def dataset(self, prepared: Tables) -> _core.Dataset:
        """Of the prepared views, and able to prepare them again."""
        return prepared.read().with_preparation(lambda rows: self.on(rows)[1].views())

    def completed(self, data: _core.Dataset) -> _core.Dataset | None:
        """That dataset, had the confounds filled the views' gaps. None unless there are both."""
        if self._tables.confounds is None:
            return None
        given = self._tables.values
        filled = [
            None if own is None else _completed(_as_table(given[at]), data, seed=at)
            for at, own in enumerate(self._transformers)
        ]
        if all(own is None for own in filled):
            return None
        views = [view if own is None else own for own, view in zip(filled, given, strict=True)]
        tables = self._tables._replace(values=views)
        return Preparation(self._transformers, tables).on_counted_rows()[1].read()


class Prepared(Output, Wrapper, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """An estimator with a scikit-learn transformer, such as an imputer, before each view.

    It has the estimator's methods and fitted attributes, which speak of the prepared columns: so do
    the predictions and `inverse_transform`. A tuning estimator and `bootstrap` fit the transformers
    anew in each fold or resample. A transformer sees its own view alone, and no weights.

    Parameters
    ----------
    estimator : any of orkcca's estimators of two views, or MultiCCA
    x, y : transformer, optional
        For `MultiCCA`, `x` is one for all views, a dict by name or a list, and there is no `y`.

    Attributes
    ----------
    estimator_ : estimator
        The fitted clone of `estimator`.
    transformers_ : list or dict
        The fitted transformer of each view, or None.
    """

    __metadata_request__inverse_transform: ClassVar[Requests] = {"U": UNUSED, "V": UNUSED}

    def __init__(self, estimator: Any, x: Any = None, y: Any = None) -> None:
        self.estimator = estimator
        self.x = x
        self.y = y

    def __sklearn_tags__(self) -> Tags:
        tags = get_tags(self.estimator)
        tags.input_tags.allow_nan = self.x is not None
        return tags

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not name.endswith("_") or "estimator_" not in vars(self):
            raise AttributeError(f"this Prepared has no attribute {name!r}; is it fitted?")
        if name in ("n_features_in_", "feature_names_in_") and not self._is_multi():
            return getattr(self.transformers_[0] or self.estimator_, name)
        return getattr(self.estimator_, name)

    def _is_multi(self) -> bool:
        return isinstance(self.estimator, MultiCCA)

    def _preparation(self, tables: Tables) -> Preparation:
        if not isinstance(self.estimator, TwoViewModel | MultiCCA):
            raise TypeError(
                f"estimator must be one of orkcca's; got {type(self.estimator).__name__}"
            )
        if not self._is_multi():
            return Preparation([self.x, self.y], tables)
        if self.y is not None:
            raise ValueError("MultiCCA has no view y; give its transformers as a dict in x")
        # A pipeline is one transformer, although it has a length.
        each = (
            self.x if isinstance(self.x, Mapping | list | tuple) else [self.x] * len(tables.names)
        )
        return Preparation(by_view("x", each, None, tables.names, lambda _, own: own), tables)

    def fit(
        self,
        X: Any,
        y: ArrayLike | None = None,
        groups: Any = None,
        *,
        sample_weight: ArrayLike | None = None,
        confounds: ArrayLike | None = None,
    ) -> "Prepared":
        """Fit the transformers, and the estimator on what they give.

        The arguments are the estimator's. For `MultiCCA`, X holds the views and y any labels.
        """
        tables = Tables.for_estimator(self._is_multi(), X, y).given(sample_weight, confounds)
        preparation = self._preparation(tables.aligned(groups=groups))
        transformers, prepared = preparation.on_counted_rows()
        estimator = clone(self.estimator)
        if isinstance(estimator, Search):
            estimator._search(prepared, preparation.dataset(prepared), groups)
        elif groups is not None:
            raise TypeError("groups are for the folds of a tuning estimator")
        else:
            views = prepared.values
            if self._is_multi():
                views = [in_kind(tables.names, views), y]
            estimator.fit(*views, sample_weight=sample_weight, confounds=confounds)
        self.estimator_ = estimator
        self.transformers_: Any = (
            in_kind(tables.names, transformers) if self._is_multi() else transformers
        )
        self._flat_y = not self._is_multi() and is_flat(y)
        return self

    def _prepare(self, X: Any, Y: Any, **given: Any) -> list[Any]:
        """The estimator's positional arguments. A view that is None stays so."""
        model = self._fitted()
        if not self._is_multi():
            require_aligned(X=X, Y=Y, **given)
            return list(map(_transformed, self.transformers_, (X, Y)))
        if X is None:
            return [None]
        tables = Tables.for_estimator(True, X, Y, model.view_names).given(**given)
        own = self.transformers_
        fitted = list(own.values() if isinstance(own, dict) else own)
        chosen = [fitted[at] for at in _core.positions(model.view_names, tables.names)]
        views = list(map(_transformed, chosen, tables.values))
        return [dict(zip(X, views, strict=True)) if isinstance(X, Mapping) else views, Y]

    def transform(
        self, X: Any, y: ArrayLike | None = None, *, confounds: ArrayLike | None = None
    ) -> Any:
        """Prepare rows, and map them to their variates."""
        views = self._prepare(X, y, confounds=confounds)[: 1 if self._is_multi() else 2]
        found = self.estimator_.transform(*views, confounds=confounds)
        if isinstance(found, dict):
            return dict(zip(found, self._contained([*found.values()], [*X.values()]), strict=True))
        if isinstance(found, list | tuple):
            return type(found)(self._contained(found, X if self._is_multi() else [X, y]))
        return self._contained([found], [X])[0]

    def transform_y(self, Y: ArrayLike, *, confounds: ArrayLike | None = None) -> Any:
        """Prepare rows of Y, and map them to their variates."""
        rows = self._prepare(None, Y, confounds=confounds)[-1]
        return self._contained([self.estimator_.transform_y(rows, confounds=confounds)], [Y])[0]

    def inverse_transform(
        self, U: ArrayLike, V: ArrayLike | None = None, *, confounds: ArrayLike | None = None
    ) -> Any:
        """Estimate the prepared columns of X, or of X and Y, from their own variates."""
        check_is_fitted(self)
        return self.estimator_.inverse_transform(U, V, confounds=confounds)

    def predict(self, X: ArrayLike, *, confounds: ArrayLike | None = None) -> Any:
        """Estimate the prepared columns of Y."""
        rows = self._prepare(X, None, confounds=confounds)[0]
        Y = self.estimator_.predict(rows, confounds=confounds)
        return Y[:, 0] if self._flat_y and Y.shape[1:] == (1,) else Y

    def predict_x(self, Y: ArrayLike, *, confounds: ArrayLike | None = None) -> Any:
        """Estimate the prepared columns of X."""
        rows = self._prepare(None, Y, confounds=confounds)[-1]
        return self.estimator_.predict_x(rows, confounds=confounds)

    def score(
        self,
        X: Any,
        y: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
        confounds: ArrayLike | None = None,
    ) -> float:
        """Prepare rows, and return the estimator's score on them."""
        given = {"sample_weight": sample_weight, "confounds": confounds}
        views = self._prepare(X, y, **given)
        return float(self.estimator_.score(*views, **given))

    def summary(
        self,
        X: Any = None,
        Y: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
        confounds: ArrayLike | None = None,
    ) -> Report:
        """Return the estimator's report, under the names of the prepared columns."""
        given = {"sample_weight": sample_weight, "confounds": confounds}
        views = self._prepare(X, Y, **given)
        report: Report = self.estimator_.summary(*views, **given)
        return report

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """Return the names of X's variates."""
        check_is_fitted(self)
        return self.estimator_.get_feature_names_out()

    def save(self, path: Any) -> None:
        """Refuse: a model file holds no code, and so no transformer."""
        raise TypeError(
            "a model file cannot hold transformers; pickle this Prepared, or save its estimator_, "
            "which takes prepared rows"
        )

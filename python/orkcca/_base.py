"""What every fitted model offers."""

import warnings
from collections.abc import Callable
from functools import wraps
from os import PathLike
from typing import Any, Generic, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from . import _core, _dask
from ._inputs import Array, as_data, as_views, is_flat
from ._labels import has_numbered_columns, is_dask, require_aligned
from ._report import Report, report
from ._runtime import run

T = TypeVar("T")
Estimator = TypeVar("Estimator", bound="TwoViewModel")


class OverfitWarning(UserWarning):
    """Even unrelated views would correlate near 1 in training, so judge the fit on new rows."""


class FromModel(Generic[T]):
    """A fitted attribute: the core model's property of the same name, without the underscore."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name.removesuffix("_")

    def __get__(self, estimator: "TwoViewModel | None", owner: type) -> T:
        value = self if estimator is None else getattr(estimator._fitted(), self._name)
        return cast(T, value)


def containers(X: Any, Y: Any) -> tuple[bool, bool]:
    """What a model notes of its training containers, in order to answer in kind."""
    return is_flat(Y), has_numbered_columns(X)


def _lazy_for_dask(kind: type[Estimator]) -> type[Estimator]:
    """Let Dask arrays pass by scikit-learn's `set_output`, which would gather them."""

    def bypass(wrapped: Any) -> Callable[..., Any]:
        @wraps(wrapped)
        def method(self: Estimator, X: Any, *args: Any, **kwargs: Any) -> Any:
            return (wrapped.__wrapped__ if is_dask(X) else wrapped)(self, X, *args, **kwargs)

        return method

    for name in ("transform", "fit_transform"):
        setattr(kind, name, bypass(getattr(kind, name)))
    return kind


@_lazy_for_dask
class TwoViewModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """The methods and attributes that all the estimators share."""

    _model: _core.Model | None = None

    correlations_ = FromModel[Array]()
    eigenvalues_ = FromModel[Array]()
    x_loadings_ = FromModel[Array]()
    y_loadings_ = FromModel[Array]()
    n_components_ = FromModel[int]()
    solver_ = FromModel[str]()
    regularization_ = FromModel[Any]()
    scale_ = FromModel[tuple[bool, bool]]()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_features_in_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.target_tags.multi_output = True
        return tags

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def _fitted(self) -> _core.Model:
        if self._model is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first")
        return self._model

    def _set_columns(self, count: int, names: list[str], numbered: bool) -> None:
        self.n_features_in_ = count
        self.__dict__.pop("feature_names_in_", None)
        if names and not numbered:
            self.feature_names_in_ = np.array(names, dtype=object)

    def _adopt(self: Estimator, model: _core.Model) -> Estimator:
        """Become this model. Nothing is changed before, so a failed fit leaves the last intact."""
        self._model = model
        self._set_columns(len(model.x_mean), model.x_names, model.numbered_columns)
        return self

    def _finish_fit(self: Estimator, model: _core.Model, noted: tuple[bool, bool]) -> Estimator:
        if model.overfit_warning:
            warnings.warn(model.overfit_warning, OverfitWarning, stacklevel=3)
        return self._adopt(model.with_containers(*noted))

    def _apply(self, method: str, rows: Any, name: str, width: int) -> Any:
        if is_dask(rows):
            return _dask.apply(self._fitted(), method, rows, name, width)
        return getattr(self._fitted(), method)(as_data(rows, name), run())

    def transform(self, X: ArrayLike, y: ArrayLike | None = None) -> Any:
        """Map rows to their variates.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples, n_targets), optional

        Returns
        -------
        U, or (U, V) if y is given : arrays of shape (n_samples, n_components)
            Lazy for Dask arrays.
        """
        require_aligned(X=X, Y=y)
        U = self._apply("transform", X, "X", self.n_components_)
        if y is None:
            return U
        V = self.transform_y(y)
        if len(U) != len(V):
            raise ValueError(f"X has {len(U)} rows and Y has {len(V)}; see also transform_y")
        return U, V

    def fit_transform(self, X: ArrayLike, y: ArrayLike | None = None) -> Any:
        """Fit on the two views, and return their variates (U, V)."""
        return self.fit(X, y).transform(X, y)

    def transform_y(self, Y: ArrayLike) -> Any:
        """Map rows of Y to their variates V, with no X needed."""
        return self._apply("transform_y", Y, "Y", self.n_components_)

    def predict(self, X: ArrayLike) -> Any:
        """Estimate Y, in its own units, by least squares on the variates of X."""
        model = self._fitted()
        Y = self._apply("predict", X, "X", len(model.y_mean))
        return Y[:, 0] if model.flat_y else Y

    def predict_x(self, Y: ArrayLike) -> Any:
        """Estimate X, in its own units, by least squares on the variates of Y."""
        return self._apply("predict_x", Y, "Y", len(self._fitted().x_mean))

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Return the mean Pearson correlation of the pairs on these rows of the two views."""
        if is_dask(X) or is_dask(y):
            return _dask.score(self._fitted(), X, y)
        return self._fitted().score(*as_views(X, y), run())

    def summary(self, X: ArrayLike | None = None, Y: ArrayLike | None = None) -> Report:
        """Report the correlations, weights, loadings, explained variance and, for CCA, tests.

        Parameters
        ----------
        X, Y : array-like, optional
            Held-out rows, whose figures are added to the training ones. The training rows
            themselves are recognised, and add nothing.
        """
        if (X is None) != (Y is None):
            raise ValueError("pass both X and Y for held-out figures, or neither")
        return report(type(self).__name__, self._fitted(), None if X is None else as_views(X, Y))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to a file that `orkcca.load` and the C++ library read.

        An earlier file is replaced only once the new one is whole. A kernel model contains
        training rows.
        """
        self._fitted().save(path)


class LinearModel(TwoViewModel):
    x_weights_ = FromModel[Array]()
    y_weights_ = FromModel[Array]()
    x_mean_ = FromModel[Array]()
    y_mean_ = FromModel[Array]()


class KernelModel(TwoViewModel):
    gamma_ = FromModel[tuple[float | None, float | None]]()
    kernel_left_out_ = FromModel[tuple[float, float]]()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        pair = isinstance(self.kernel, tuple | list)
        tags.input_tags.pairwise = "precomputed" in (self.kernel[:1] if pair else [self.kernel])
        return tags

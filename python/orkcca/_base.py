"""What every fitted model offers."""

import warnings
from collections.abc import Iterable
from itertools import repeat
from os import PathLike
from typing import Any, ClassVar, Generic, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils import Tags
from sklearn.utils.metadata_routing import UNUSED

from . import _core, _dask
from ._confounds import read_confounds
from ._core import Mapping
from ._estimator import Estimator, Requests
from ._inputs import Array, is_flat, read_view
from ._labels import has_numbered_columns, is_dask, require_aligned
from ._output import Output
from ._report import Report, report
from ._runtime import run
from ._views import Tables

T = TypeVar("T")
Self = TypeVar("Self", bound="CoreEstimator")
TwoViews = TypeVar("TwoViews", bound="TwoViewModel")

# scikit-learn's diagram reads every attribute that `dir` lists. A larger `coef_` is left out of it.
_MOST_LISTED = 10**6


class OverfitWarning(UserWarning):
    """Even unrelated views would correlate near 1 in training, so judge the fit on new rows."""


class FromModel(Generic[T]):
    """A fitted attribute: the core model's property of the same name, without the underscore."""

    def __init__(self, other_name: str = "") -> None:
        self._name = other_name

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = self._name or name.removesuffix("_")

    def __get__(self, estimator: "CoreEstimator | None", owner: type) -> T:
        value = self if estimator is None else getattr(estimator._fitted(), self._name)
        return cast(T, value)


def containers(X: Any, Y: Any) -> tuple[bool, bool]:
    """What a model notes of its training containers, in order to answer in kind."""
    return is_flat(Y), has_numbered_columns(X)


def selected_columns(view: _core.ViewModel) -> list[list[Any]] | None:
    """For each component, their names or else their positions. None if the view selects nothing."""
    names, positions = view.column_names, view.selected
    if all(name == str(j) for j, name in enumerate(names)):
        return positions or None
    return [[names[j] for j in columns] for columns in positions] or None


class CoreEstimator(Estimator):
    """An estimator that holds a model of the core."""

    _model: _core.Model | None = None

    eigenvalues_ = FromModel[Array]()
    n_components_ = FromModel[int]()
    solver_ = FromModel[str]()
    confound_names_ = FromModel[list[str]]()
    confound_means_ = FromModel[Array]()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _fitted(self) -> _core.Model:
        if self._model is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first")
        return self._model

    def _adopt(self: Self, model: _core.Model) -> Self:
        """Become this model. Nothing is changed before, so a failed fit leaves the last intact."""
        self._model = model
        return self

    def _finish_fit(
        self: Self, model: _core.Model, noted: tuple[bool, bool] = (False, False)
    ) -> Self:
        if model.overfit_warning:
            warnings.warn(model.overfit_warning, OverfitWarning, stacklevel=3)
        if model.convergence_warning:
            warnings.warn(model.convergence_warning, ConvergenceWarning, stacklevel=3)
        return self._adopt(model.with_containers(*noted) if any(noted) else model)

    def _apply(
        self, view: int, rows: Any, label: str, confounds: Any, mapping: Mapping = Mapping.transform
    ) -> Any:
        if confounds is not None:
            require_aligned(**{label: rows}, confounds=confounds)
        if is_dask(rows):
            return _dask.apply(self._fitted(), view, mapping, rows, label, confounds)
        known = None if confounds is None else read_confounds(confounds).data()
        return self._fitted().apply(view, mapping, read_view(rows, label).data(), known, run())

    def _transform_all(self, positions: Iterable[int], tables: Tables) -> list[Any]:
        variates = list(
            map(self._apply, positions, tables.values, tables.labels, repeat(tables.confounds))
        )
        for label, found in zip(tables.labels, variates, strict=True):
            if len(found) != len(variates[0]):
                raise ValueError(
                    f"{tables.labels[0]} has {len(variates[0])} rows and {label} has {len(found)}; "
                    "transform views of other samples one at a time"
                )
        return variates

    def _score(self, tables: Tables) -> float:
        model = self._fitted()
        if tables.is_lazy() and tables.y is None:
            return _dask.score(model, tables)
        return model.score(tables.read(), run())

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to a file that `orkcca.load` and the C++ library read.

        An earlier file is replaced only once the new one is whole. A kernel model contains
        training rows.
        """
        self._fitted().save(path)


class TwoViewModel(Output, CoreEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """The methods and attributes that the estimators of two views share."""

    __metadata_request__inverse_transform: ClassVar[Requests] = {"U": UNUSED, "V": UNUSED}

    correlations_ = FromModel[Array]()
    x_loadings_ = FromModel[Array]()
    y_loadings_ = FromModel[Array]()
    regularization_ = FromModel[Any]()
    scale_ = FromModel[tuple[bool, bool]]()

    @property
    def x_confound_coef_(self) -> Array:
        return self._fitted().views[0].confound_coefficients

    @property
    def y_confound_coef_(self) -> Array:
        return self._fitted().views[1].confound_coefficients

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_features_in_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.target_tags.multi_output = True
        return tags

    def _set_columns(self, count: int, names: list[str], numbered: bool) -> None:
        self.n_features_in_ = count
        self.__dict__.pop("feature_names_in_", None)
        if names and not numbered:
            self.feature_names_in_ = np.array(names, dtype=object)

    def _adopt(self: TwoViews, model: _core.Model) -> TwoViews:
        self._set_columns(len(model.x_mean), model.x_names, model.numbered_columns)
        return super()._adopt(model)

    def transform(
        self, X: ArrayLike, y: ArrayLike | None = None, *, confounds: ArrayLike | None = None
    ) -> Any:
        """Map rows to their variates.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples, n_targets), optional
        confounds : array-like of shape (n_samples, n_confounds), optional
            Those of these rows, if the fit had any. The other methods take them too.

        Returns
        -------
        U, or (U, V) if y is given : arrays of shape (n_samples, n_components)
            Lazy for Dask arrays.
        """
        if y is None:
            return self._contained([self._apply(0, X, "X", confounds)], [X])[0]
        variates = self._transform_all((0, 1), Tables.pair(X, y, None, confounds))
        return tuple(self._contained(variates, [X, y]))

    def transform_y(self, Y: ArrayLike, *, confounds: ArrayLike | None = None) -> Any:
        """Map rows of Y to their variates V, with no X needed."""
        return self._contained([self._apply(1, Y, "Y", confounds)], [Y])[0]

    def inverse_transform(
        self, U: ArrayLike, V: ArrayLike | None = None, *, confounds: ArrayLike | None = None
    ) -> Any:
        """Estimate X, or (X, Y), in their own units, by least squares on their own variates."""
        X = self._apply(0, U, "U", confounds, Mapping.inverse)
        if V is None:
            return X
        return X, self._like_y(self._apply(1, V, "V", confounds, Mapping.inverse))

    def _like_y(self, Y: Any) -> Any:
        return Y[:, 0] if self._fitted().flat_y else Y

    def predict(self, X: ArrayLike, *, confounds: ArrayLike | None = None) -> Any:
        """Estimate Y, in its own units, by least squares on the variates of X."""
        return self._like_y(self._apply(0, X, "X", confounds, Mapping.predict))

    def predict_x(self, Y: ArrayLike, *, confounds: ArrayLike | None = None) -> Any:
        """Estimate X, in its own units, by least squares on the variates of Y."""
        return self._apply(1, Y, "Y", confounds, Mapping.predict)

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        sample_weight: ArrayLike | None = None,
        confounds: ArrayLike | None = None,
    ) -> float:
        """Return the mean Pearson correlation of the pairs on these rows of the two views."""
        return self._score(Tables.pair(X, y, sample_weight, confounds))

    def summary(
        self,
        X: ArrayLike | None = None,
        Y: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
        confounds: ArrayLike | None = None,
    ) -> Report:
        """Report the correlations, weights, loadings, explained variance and, for CCA, tests.

        Parameters
        ----------
        X, Y : array-like, optional
            Held-out rows, whose figures are added to the training ones. The training rows
            themselves are recognised, and add nothing.
        sample_weight, confounds : array-like, optional
            Those of these rows.
        """
        if (X is None) != (Y is None):
            raise ValueError("pass both X and Y for held-out figures, or neither")
        held_out = None if X is None else Tables.pair(X, Y, sample_weight, confounds).read()
        return report(type(self).__name__, self._fitted(), held_out)


class LinearModel(TwoViewModel):
    x_weights_ = FromModel[Array]()
    y_weights_ = FromModel[Array]()
    x_mean_ = FromModel[Array]()
    y_mean_ = FromModel[Array]()
    intercept_ = FromModel[Array]()

    @property
    def coef_(self) -> Array:
        return self._fitted().coefficients(run())

    def __dir__(self) -> list[str]:
        names = set(object.__dir__(self))
        if hasattr(self, "x_mean_") and self.x_mean_.size * self.y_mean_.size > _MOST_LISTED:
            names.remove("coef_")
        return [name for name in names if hasattr(self, name)]


class KernelModel(TwoViewModel):
    gamma_ = FromModel[tuple[float | None, float | None]]()
    kernel_left_out_ = FromModel[tuple[float, float]]()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        pair = isinstance(self.kernel, tuple | list)
        tags.input_tags.pairwise = "precomputed" in (self.kernel[:1] if pair else [self.kernel])
        return tags

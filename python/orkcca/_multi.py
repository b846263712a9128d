"""MultiCCA."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.metadata_routing import UNUSED

from . import _core
from ._base import FromModel, selected_columns
from ._estimator import Requests
from ._inputs import Array
from ._multi_parameters import multi_options
from ._output import Output
from ._parameters import KernelName, Seed
from ._report import Report, report
from ._runtime import reporting
from ._streaming import Streaming
from ._views import ByView, Tables, Views, in_kind


class FromViews:
    """A fitted attribute: a property of each of the core model's views, by name or in a list."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, estimator: "MultiCCA | None", owner: type) -> Any:
        if estimator is None:
            return self
        model = estimator._fitted()
        return in_kind(model.view_names, (getattr(view, self._name) for view in model.views))


def _needs_rows(options: _core.MultiCcaOptions, tables: Tables) -> str:
    """Why a summary of the rows would not do, if it would not."""
    for view, label in zip(options.views, tables.labels, strict=True):
        if view.kernel is not None:
            return (
                f"serves linear views only, and {label} has a kernel; pass kernel=None, or fit on "
                "arrays, which may be memory maps, with max_rank"
            )
        if view.keep is not None:
            return f"selects no columns, and {label} has a keep; fit on arrays"
    return "" if tables.y is None else "takes no labels; fit on arrays, which may be memory maps"


class MultiCCA(Output, Streaming, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """CCA of any number of views, each linear or with its own kernel.

    Each component has one variate for each view, and makes those of linked views agree. Two views
    give the directions of `ORCCA` or `ORKCCA`. The variates of a component have variances that
    average 1, so a view that has little to say weighs little. With labels, the components are
    those that tell the classes apart, and with `keep` they use few columns.

    Parameters
    ----------
    n_components : int, default=2
    kernel : None, str or callable, default=None
        None is linear. The others are those of `ORKCCA`. This and the next six parameters take one
        value, a list to match the views, or a dict by name, in which a view that is left out has
        the default.
    gamma, degree, coef0
        As for `ORKCCA`.
    regularization : float or "auto", default="auto"
        As for `ORCCA` in a linear view, and as for `ORKCCA` in the others. With labels, "auto" is
        the one under which the view predicts those of left-out rows best.
    penalty : {"rkhs", "coefficients"}, default="rkhs"
        As for `ORKCCA`. It does not affect linear views.
    scale : bool or "auto", default="auto"
        As for `ORCCA`.
    links : array-like of shape (n_views, n_views), optional
        How much each two views should agree: symmetric weights that are not negative and connect
        all views. They are in the order of the views, or a data frame labelled with their names. By
        default, 1 between all different views or, with labels, between each view and those alone.
    keep : int or float, optional
        As for `SparseCCA`, for each linear view. If any view has one, the fit is sparse: linear
        views then have no regularization, and "auto" standardises them.
    max_iter : int, default=10000
        As for `SparseCCA`.
    max_rank, random_state, verbose
        As for `ORKCCA`. Linear views stay exact.

    Attributes
    ----------
    eigenvalues_ : ndarray of shape (n_components,)
        Descending, from 1 where all views agree perfectly to 0.
    correlations_ : ndarray of shape (n_components, n_views, n_views)
        The Pearson correlations between the views' variates on the training rows. Labels are the
        last view here, and are left out of the other attributes.
    selected_ : dict or list, like the views
        For each component of a sparse fit, the names of the columns that it selected, or else their
        positions. None for other fits, and for a view with a kernel.
    weights_, means_ : dict or list, like the views
        For a linear view, ``(rows - mean) @ weights`` is its variates. One with a kernel has None
        for weights.
    loadings_, regularization_, scale_, gamma_, kernel_left_out_ : dict or list
        For each view, as in `ORKCCA`.
    confound_names_, confound_means_, confound_coef_
        As for `CCA`. The last is a dict or list.
    n_iter_ : list of int
        As for `SparseCCA`, and empty for other fits.
    n_components_ : int
    solver_ : str
    """

    __metadata_request__fit: ClassVar[Requests] = {"views": UNUSED}
    __metadata_request__partial_fit: ClassVar[Requests] = {"views": UNUSED}
    __metadata_request__transform: ClassVar[Requests] = {"views": UNUSED}
    __metadata_request__score: ClassVar[Requests] = {"views": UNUSED}

    weights_ = FromViews("weights")
    means_ = FromViews("mean")
    confound_coef_ = FromViews("confound_coefficients")
    loadings_ = FromViews("loadings")
    regularization_ = FromViews("regularization")
    scale_ = FromViews("scale")
    gamma_ = FromViews("gamma")
    kernel_left_out_ = FromViews("kernel_left_out")
    n_iter_ = FromModel[list[int]]("n_iterations")

    def __init__(
        self,
        n_components: int = 2,
        *,
        kernel: ByView[KernelName | None] = None,
        gamma: ByView[float | str] = "median",
        degree: ByView[int] = 3,
        coef0: ByView[float] = 1.0,
        regularization: ByView[float | str] = "auto",
        penalty: ByView[str] = "rkhs",
        scale: ByView[bool | str] = "auto",
        links: ArrayLike | None = None,
        keep: ByView[float | None] = None,
        max_iter: int = 10_000,
        max_rank: int | None = None,
        random_state: Seed = 0,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.regularization = regularization
        self.penalty = penalty
        self.scale = scale
        self.links = links
        self.keep = keep
        self.max_iter = max_iter
        self.max_rank = max_rank
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.dict = False, True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None or self._accumulated is not None

    def _options_for(self, view_names: list[str]) -> _core.MultiCcaOptions:
        return multi_options(self, view_names)

    def _tables(self, views: Views, y: ArrayLike | None = None) -> Tables:
        return Tables.for_estimator(True, views, y, self._fitted().view_names)

    @property
    def correlations_(self) -> Array:
        return np.stack([view.correlations for view in self._fitted().views], axis=1)

    @property
    def selected_(self) -> Any:
        model = self._fitted()
        return in_kind(model.view_names, map(selected_columns, model.views))

    def fit(
        self,
        views: Views,
        y: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
        confounds: ArrayLike | None = None,
    ) -> "MultiCCA":
        """Find the components.

        Parameters
        ----------
        views : dict or list of array-likes, each of shape (n_samples, its columns)
            If all are linear, they may be Dask arrays.
        y : array-like of shape (n_samples,), optional
            Labels, as one more view. Text, integers and categories are classes, which allow one
            component fewer than their number. Floats are used as they are.
        sample_weight, confounds : array-like, optional
            As for `CCA.fit`.
        """
        tables = Tables.for_estimator(True, views, y).given(sample_weight, confounds)
        options = multi_options(self, tables.names, y is not None)
        needs_rows = _needs_rows(options, tables)
        if needs_rows and tables.is_lazy():
            raise ValueError(f"a fit on Dask arrays {needs_rows}")
        with reporting(self.verbose) as reported:
            if needs_rows:
                model, accumulated = _core.fit(tables.read(), options, reported), None
            else:
                model, accumulated = self._summarized(tables, options, reported)
        self._finish_fit(model)
        self._accumulated, self._pending = accumulated, None
        return self

    def partial_fit(
        self,
        views: Views,
        y: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
        confounds: ArrayLike | None = None,
    ) -> "MultiCCA":
        """Add a chunk of rows of all the views, which must be linear.

        The components are solved for when a result is next asked for. A chunk that is refused
        changes nothing.
        """
        known = None if self._accumulated is None else self._accumulated.view_names
        tables = Tables.for_estimator(True, views, y, known)
        tables = tables if known is None else tables.arranged(known)
        options = self._options_for(tables.names)
        _core.validate(options, tables.names)
        if needs_rows := _needs_rows(options, tables):
            raise ValueError(f"partial_fit {needs_rows}")
        return self._add(tables.given(sample_weight, confounds).read())

    def transform(self, views: Views, *, confounds: ArrayLike | None = None) -> Any:
        """Map rows to their variates. Each view's need that view alone, and never the labels.

        Parameters
        ----------
        views : dict or list of array-likes
            A list holds all the views. A dict holds any of them, by name or, after a fit on a
            list, by position.
        confounds : array-like, optional
            Those of these rows, if the fit had any.

        Returns
        -------
        dict or list of arrays of shape (n_samples, n_components), like `views`
            Lazy for Dask arrays.
        """
        tables = self._tables(views).given(None, confounds)
        positions = _core.positions(self._fitted().view_names, tables.names)
        variates = self._contained(self._transform_all(positions, tables), tables.values)
        return dict(zip(views, variates, strict=True)) if isinstance(views, Mapping) else variates

    def fit_transform(self, views: Views, y: ArrayLike | None = None, **given: Any) -> Any:  # type: ignore[override]
        """Fit on the views, and return their variates. Keywords go to `fit`."""
        return self.fit(views, y, **given).transform(views, confounds=given.get("confounds"))

    def score(
        self,
        views: Views,
        y: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
        confounds: ArrayLike | None = None,
    ) -> float:
        """Return the mean Pearson correlation between these views' variates.

        The mean is over the components and, with the weights of `links`, over the pairs of views.
        After a fit with labels, `y` gives the views' agreement with those, and without it they are
        compared with one another.
        """
        return self._score(self._tables(views, y).given(sample_weight, confounds))

    def summary(
        self,
        views: Views | None = None,
        y: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
        confounds: ArrayLike | None = None,
    ) -> Report:
        """Report the correlations, weights, loadings and explained variance.

        Parameters
        ----------
        views : dict or list of array-likes, optional
            Held-out rows of some or all views, whose figures are added to the training ones.
        y, sample_weight, confounds : array-like, optional
            Those of these rows.
        """
        held_out = (
            None if views is None else self._tables(views, y).given(sample_weight, confounds).read()
        )
        return report(type(self).__name__, self._fitted(), held_out)

"""CCA and ORCCA."""

from typing import TypeVar

from numpy.typing import ArrayLike

from . import _core
from ._base import LinearModel, containers
from ._inputs import as_views, is_flat
from ._labels import has_numbered_columns
from ._parameters import Options, PerView, cca_options, orcca_options
from ._runtime import run
from ._streaming import Streaming
from ._views import Tables

Estimator = TypeVar("Estimator", bound="_LinearPair")


class _LinearPair(LinearModel, Streaming):
    def _options(self) -> Options:
        raise NotImplementedError

    def _options_for(self, view_names: list[str]) -> Options:
        return self._options()

    def fit(self: Estimator, X: ArrayLike, y: ArrayLike) -> Estimator:
        """Find the pairs.

        Parameters
        ----------
        X : array-like or Dask array of shape (n_samples, n_features)
        y : array-like or Dask array of shape (n_samples, n_targets) or (n_samples,)
        """
        model, accumulated = self._summarized(Tables.pair(X, y), self._options(), run())
        self._finish_fit(model, containers(X, y))
        self._accumulated, self._pending = accumulated, None
        return self

    def partial_fit(self: Estimator, X: ArrayLike, y: ArrayLike) -> Estimator:
        """Add a chunk of rows. The pairs are solved for when a result is next asked for.

        A chunk that is refused changes nothing.
        """
        _core.validate(self._options(), [])
        x, _ = views = as_views(X, y)
        is_first = self._accumulated is None
        self._add(_core.Dataset(list(views), ["X", "Y"]), is_flat(y))
        if is_first:
            self._set_columns(x.cols, x.names, has_numbered_columns(X))
        return self


class CCA(_LinearPair):
    """Classical canonical correlation analysis.

    Finds pairs of linear combinations, one of each view's columns, that correlate as highly as
    they can. The variates have variance 1, and different pairs are uncorrelated.

    Parameters
    ----------
    n_components : int, optional
        The number of pairs. By default, every pair that the ranks allow.

    Attributes
    ----------
    correlations_ : ndarray of shape (n_components,)
        The canonical correlations, descending.
    eigenvalues_ : ndarray of shape (n_components,)
        Their squares.
    x_weights_, y_weights_, x_mean_, y_mean_ : ndarray
        ``(X - x_mean_) @ x_weights_`` is ``transform(X)``.
    x_loadings_, y_loadings_ : ndarray of shape (n_columns, n_components)
        The correlation of each column with each of its own view's variates.
    n_components_ : int
    solver_ : str
    """

    def __init__(self, n_components: int | None = None) -> None:
        self.n_components = n_components

    def _options(self) -> Options:
        return cca_options(self)


class ORCCA(_LinearPair):
    """Orthogonal regularized CCA, for more columns than the rows can support.

    Solves ``Sxy inv(Syy + ly I) Syx a = mu (Sxx + lx I) a``, with covariances over n, and scales
    each direction to length 1.

    Parameters
    ----------
    n_components : int, optional
        The number of pairs. By default, every pair that the ranks allow.
    regularization : float or "auto", or a pair of them, default="auto"
        Added to each view's covariance, so it is in the columns' squared units. "auto" is the
        oracle approximating shrinkage of Chen et al. (2010).
    orthogonal : bool, default=False
        Make each view's directions exactly orthonormal. Their variates then overlap.
    scale : bool or "auto", or a pair of them, default="auto"
        Standardise each column first. "auto" does so for a view whose columns are in very different
        units, unless it has a number for `regularization`.
    whiten : bool, default=False
        Give variates of variance 1 in place of directions of length 1.

    Attributes
    ----------
    correlations_ : ndarray of shape (n_components,)
        Pearson correlations on the training rows. They need not descend.
    eigenvalues_ : ndarray of shape (n_components,)
        mu, descending. Its square root is not the Pearson correlation.
    regularization_ : (float, float)
    scale_ : (bool, bool)
        What the fit used for each view.
    x_weights_, y_weights_, x_mean_, y_mean_, x_loadings_, y_loadings_, n_components_, solver_
        As for `CCA`.
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        regularization: PerView[float | str] = "auto",
        orthogonal: bool = False,
        scale: PerView[bool | str] = "auto",
        whiten: bool = False,
    ) -> None:
        self.n_components = n_components
        self.regularization = regularization
        self.orthogonal = orthogonal
        self.scale = scale
        self.whiten = whiten

    def _options(self) -> Options:
        return orcca_options(self)

"""CCA and ORCCA."""

from typing import TypeVar

from numpy.typing import ArrayLike

from . import _core
from ._base import LinearModel, containers
from ._inputs import is_flat
from ._labels import has_numbered_columns
from ._parameters import Options, PerView, cca_options, orcca_options
from ._runtime import run
from ._streaming import Streaming
from ._views import Tables

Self = TypeVar("Self", bound="_LinearPair")


class _LinearPair(LinearModel, Streaming):
    def _options(self) -> Options:
        raise NotImplementedError

    def _options_for(self, view_names: list[str]) -> Options:
        return self._options()

    def fit(
        self: Self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        sample_weight: ArrayLike | None = None,
        confounds: ArrayLike | None = None,
    ) -> Self:
        """Find the pairs.

        Parameters
        ----------
        X : array-like, sparse or Dask array of shape (n_samples, n_features)
        y : array-like, sparse or Dask array of shape (n_samples, n_targets) or (n_samples,)
        sample_weight : array-like of shape (n_samples,), optional
            A whole number counts as so many copies of the row, and 0 leaves it out.
        confounds : array-like of shape (n_samples, n_confounds), optional
            Numbers, text or categories, whose effect is regressed out of the views. New rows then
            need theirs.
        """
        tables = Tables.pair(X, y, sample_weight, confounds)
        model, accumulated = self._summarized(tables, self._options(), run())
        self._finish_fit(model, containers(X, y))
        self._accumulated, self._pending = accumulated, None
        return self

    def partial_fit(
        self: Self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        sample_weight: ArrayLike | None = None,
        confounds: ArrayLike | None = None,
    ) -> Self:
        """Add a chunk of rows. The pairs are solved for when a result is next asked for.

        A chunk that is refused changes nothing.
        """
        _core.validate(self._options(), [])
        data = Tables.pair(X, y, sample_weight, confounds).read()
        is_first = self._accumulated is None
        self._add(data, is_flat(y))
        if is_first:
            self._set_columns(data[0].cols, data[0].names, has_numbered_columns(X))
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
    coef_, intercept_ : ndarray of shape (n_targets, n_features) and (n_targets,)
        ``X @ coef_.T + intercept_`` is ``predict(X)``, with any confounds at their means.
    x_loadings_, y_loadings_ : ndarray of shape (n_columns, n_components)
        The correlation of each column with each of its own view's variates.
    confound_names_, confound_means_, x_confound_coef_, y_confound_coef_
        The confounds Z, with an indicator for each level, first take from X
        ``(Z - confound_means_) @ x_confound_coef_.T``. The loadings are of what is left.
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
    x_weights_, y_weights_, x_mean_, y_mean_, coef_, intercept_, x_loadings_, y_loadings_
        As for `CCA`.
    n_components_ : int
    solver_ : str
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

"""ORKCCA."""

from numpy.typing import ArrayLike

from . import _core, _dask
from ._base import KernelModel, containers
from ._parameters import KernelName, PerView, Seed, orkcca_options
from ._runtime import reporting
from ._views import Tables


class ORKCCA(KernelModel):
    """Orthogonal regularized kernel CCA, for links that are not linear.

    It picks its own route, and is exact on each unless `max_rank` is set.

    Parameters
    ----------
    n_components : int, default=2
        The number of pairs.
    kernel : str or callable, or a pair of them, default="rbf"
        "rbf", "linear", "poly", "laplacian", "cosine" or "precomputed", with scikit-learn's
        formulas; or a function that maps two blocks of rows to their Gram block.
    gamma : float or "median", or a pair of them, default="median"
        "median" is one over the median squared distance between distinct rows (the median L1
        distance for the Laplacian kernel).
    degree : int or (int, int), default=3
    coef0 : float or (float, float), default=1.0
        For the polynomial kernel.
    regularization : float or "auto", or a pair of them, default="auto"
        "auto" follows the size of the kernel and the number of rows.
    penalty : {"coefficients", "rkhs"}, default="coefficients"
        What is kept small and scaled to length 1: the coefficients on the training rows, or the
        direction in feature space.
    orthogonal, scale, whiten
        As for `ORCCA`. "auto" never standardises a view that has a number for `gamma`, a linear
        kernel with a number for `regularization`, or a precomputed or callable kernel.
    max_rank : int, optional
        Approximate each kernel with at most this many landmarks.
    random_state : int, NumPy generator or None, default=0
        Seeds the landmarks, and the sample that the median comes from above 2,000 rows.
    verbose : bool, default=False
        Show a progress bar, the route and the time left. Needs tqdm.

    Attributes
    ----------
    correlations_, eigenvalues_, x_loadings_, y_loadings_, n_components_, regularization_, scale_
        As for `ORCCA`.
    gamma_ : (float, float)
        The width used for each view; None for a kernel that has none.
    solver_ : str
        The route: "low-rank", "iterative", "direct", "landmarks" or "linear".
    kernel_left_out_ : (float, float)
        The share of each kernel's trace that the landmarks left out; 0 for an exact fit.
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        kernel: PerView[KernelName] = "rbf",
        gamma: PerView[float | str] = "median",
        degree: PerView[int] = 3,
        coef0: PerView[float] = 1.0,
        regularization: PerView[float | str] = "auto",
        penalty: str = "coefficients",
        orthogonal: bool = False,
        scale: PerView[bool | str] = "auto",
        whiten: bool = False,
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
        self.orthogonal = orthogonal
        self.scale = scale
        self.whiten = whiten
        self.max_rank = max_rank
        self.random_state = random_state
        self.verbose = verbose

    def _options(self) -> _core.OrkccaOptions:
        return orkcca_options(self)

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        sample_weight: ArrayLike | None = None,
        confounds: ArrayLike | None = None,
    ) -> "ORKCCA":
        """Find the pairs.

        Parameters
        ----------
        X : array-like or sparse array of shape (n_samples, n_features)
        y : array-like or sparse array of shape (n_samples, n_targets) or (n_samples,)
            With `max_rank` they may be Dask arrays. A precomputed kernel is square.
        sample_weight, confounds : array-like, optional
            As for `CCA.fit`.
        """
        options, tables = self._options(), Tables.pair(X, y, sample_weight, confounds)
        if tables.is_lazy():
            model = _dask.fit_landmarks(options, tables)
        else:
            with reporting(self.verbose) as reported:
                model = _core.fit(tables.read(), options, reported)
        return self._finish_fit(model, containers(X, y))

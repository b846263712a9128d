"""Whether the pairs are real, and how sure their loadings are."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._inputs import Array, as_data, as_views
from ._kernel import ORKCCA
from ._labels import require_aligned
from ._linear import CCA, ORCCA
from ._parameters import Options, Seed, choice, integer, number, seed
from ._runtime import reporting


@dataclass(frozen=True, eq=False)
class PermutationResult:
    """The result of `permutation_test`.

    Attributes
    ----------
    pvalues : ndarray of shape (n_components,)
        Corrected for the family-wise error, so they never descend.
    correlations : ndarray of shape (n_components,)
        Pearson correlations on these rows, with any confounds removed.
    statistics : ndarray of shape (n_components,)
        What is tested: the square roots of the eigenvalues. For CCA, the correlations.
    null_distribution : ndarray of shape (n_permutations, n_components)
        The statistics under each permutation. One series of n rows has at most n - 1 shifts.
    exchange : {"within", "whole", "shift"}
        The scheme that was used. None in a result that release 0.1 pickled.
    """

    pvalues: Array
    correlations: Array
    statistics: Array
    null_distribution: Array = field(repr=False)
    exchange: str | None = None


@dataclass(frozen=True, eq=False)
class BootstrapResult:
    """The result of `bootstrap`.

    Attributes
    ----------
    x_loadings, y_loadings : ndarray of shape (n_columns, n_components)
        Those of the fit to all rows.
    x_loadings_interval, y_loadings_interval : ndarray of shape (2, n_columns, n_components)
        The lower and upper confidence limits.
    oob_correlations : ndarray of shape (n_resamples, n_components)
        Each pair's correlation on the rows that a resample left out.
    block_length : int
        The length of the stretches that were resampled, if the rows are a series; otherwise 1.
    """

    x_loadings: Array
    y_loadings: Array
    x_loadings_interval: Array
    y_loadings_interval: Array
    oob_correlations: Array = field(repr=False)
    block_length: int = 1


def _options_of(estimator: Any) -> Options:
    if not isinstance(estimator, CCA | ORCCA | ORKCCA):
        raise TypeError(
            f"estimator must be a CCA, ORCCA or ORKCCA; got {type(estimator).__name__}. Leave "
            "the regularization automatic, or pass best_estimator_ with rows that the tuning has "
            "not seen"
        )
    return estimator._options()


def _group_numbers(blocks: Any) -> list[int]:
    if blocks is None:
        return []
    labels = np.asarray(blocks)
    if labels.ndim != 1 or len(labels) == 0:
        raise ValueError(f"blocks must hold one label per row; it has shape {labels.shape}")
    numbers: dict[Any, int] = {}
    for row, label in enumerate(labels.tolist()):
        # NaN and pandas' NA are not equal to themselves.
        if label is None or (label == label) is not True:
            raise ValueError(f"blocks has no label at row {row}")
    return [numbers.setdefault(label, len(numbers)) for label in labels.tolist()]


def permutation_test(
    estimator: CCA | ORCCA | ORKCCA,
    X: ArrayLike,
    Y: ArrayLike,
    *,
    n_permutations: int = 999,
    confounds: ArrayLike | None = None,
    blocks: ArrayLike | None = None,
    exchange: str = "auto",
    random_state: Seed = None,
    verbose: bool = False,
) -> PermutationResult:
    """Test each pair against chance, step-down (Winkler et al., NeuroImage 2020).

    Parameters
    ----------
    estimator : CCA, ORCCA or ORKCCA
        Only its parameters are used, and it is not changed.
    X, Y : array-like
    n_permutations : int, default=999
    confounds : array-like of shape (n_samples, n_confounds), optional
        Their linear effect is removed from both views, and again after each permutation.
    blocks : array-like of shape (n_samples,), optional
        Group labels, for rows that are not independent. Not with `confounds`.
    exchange : {"auto", "within", "whole", "shift"}, default="auto"
        Shuffle rows within each group, exchange whole groups of equal size, or shift each group's
        rows in a circle. "auto" shifts if both views are series, and otherwise shuffles within.
    random_state : int, NumPy generator or None
    verbose : bool, default=False
        Show a progress bar. Needs tqdm.
    """
    require_aligned(X=X, Y=Y, confounds=confounds, blocks=blocks)
    with reporting(verbose) as reported:
        *found, used = _core.permutation_test(
            *as_views(X, Y),
            _options_of(estimator),
            integer("n_permutations", n_permutations),
            None if confounds is None else as_data(confounds, "confounds"),
            _group_numbers(blocks),
            _core.Exchange.__members__[
                choice("exchange", exchange, list(_core.Exchange.__members__))
            ],
            seed(random_state),
            reported,
        )
    pvalues, correlations, statistics, null = map(np.asarray, found)
    return PermutationResult(pvalues, correlations, statistics, null, used.name)


def bootstrap(
    estimator: CCA | ORCCA | ORKCCA,
    X: ArrayLike,
    Y: ArrayLike,
    *,
    n_resamples: int = 999,
    confidence_level: float = 0.95,
    blocks: ArrayLike | None = None,
    random_state: Seed = None,
    verbose: bool = False,
) -> BootstrapResult:
    """Refit on resampled rows, with the pairs' order and signs aligned to the full fit.

    Parameters
    ----------
    estimator, X, Y, random_state, verbose
        As for `permutation_test`.
    n_resamples : int, default=999
    confidence_level : float, default=0.95
    blocks : array-like of shape (n_samples,), optional
        Group labels. Whole groups are resampled. By default single rows are or, if both views are
        series, stretches of rows.
    """
    require_aligned(X=X, Y=Y, blocks=blocks)
    with reporting(verbose) as reported:
        model, lower, upper, out_of_bag, block_length = _core.bootstrap(
            *as_views(X, Y),
            _options_of(estimator),
            integer("n_resamples", n_resamples),
            _group_numbers(blocks),
            seed(random_state),
            number("confidence_level", confidence_level),
            reported,
        )
    x, y = map(np.stack, zip(lower, upper, strict=True))
    return BootstrapResult(model.x_loadings, model.y_loadings, x, y, out_of_bag.T, block_length)

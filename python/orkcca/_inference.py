"""Whether the pairs are real, and how sure their loadings are."""

from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._confounds import require_labelled
from ._inputs import Array
from ._kernel import ORKCCA
from ._linear import CCA, ORCCA
from ._multi import MultiCCA
from ._multi_parameters import multi_options
from ._parameters import Options, Seed, choice, integer, number, seed
from ._prepared import Preparation, Prepared
from ._runtime import reporting
from ._search import Search
from ._selection import SparseCCA
from ._views import Tables, in_kind


@dataclass(frozen=True, eq=False)
class PermutationResult:
    """The result of `permutation_test`.

    Attributes
    ----------
    pvalues : ndarray of shape (n_components,)
        Corrected for the family-wise error, so they never descend. With imputed gaps and
        confounds, the larger of two tests': see docs/studies.md.
    correlations : ndarray of shape (n_components,)
        Pearson correlations on these rows, with any confounds removed.
    statistics : ndarray of shape (n_components,)
        What is tested: the square roots of the eigenvalues. For CCA, the correlations. With
        labels and no `keep`, their leave-one-out twins: see docs/labels.md.
    null_distribution : ndarray of shape (n_permutations, n_components)
        The statistics under each permutation. One series of n rows has at most n - 1 shifts.
    exchange : {"within", "whole", "shift", "given"}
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
    x_loadings_se, y_loadings_se : ndarray of shape (n_columns, n_components)
        The standard deviations of the resamples' loadings.
    x_bootstrap_ratios, y_bootstrap_ratios : ndarray of shape (n_columns, n_components)
        The loadings over those. Both are None in a result that release 0.1 pickled.
    x_selection_frequency, y_selection_frequency : ndarray of shape (n_columns, n_components)
        The share of resamples in which each pair selected each column. None unless it is sparse.
    """

    x_loadings: Array
    y_loadings: Array
    x_loadings_interval: Array
    y_loadings_interval: Array
    oob_correlations: Array = field(repr=False)
    block_length: int = 1
    x_loadings_se: Array | None = field(default=None, repr=False)
    y_loadings_se: Array | None = field(default=None, repr=False)
    x_bootstrap_ratios: Array | None = field(default=None, repr=False)
    y_bootstrap_ratios: Array | None = field(default=None, repr=False)
    x_selection_frequency: Array | None = field(default=None, repr=False)
    y_selection_frequency: Array | None = field(default=None, repr=False)


@dataclass(frozen=True, eq=False)
class MultiBootstrapResult:
    """The result of `bootstrap` for `MultiCCA`.

    Attributes
    ----------
    loadings, loadings_interval, loadings_se, bootstrap_ratios : dict or list, like the views
    selection_frequency : dict or list, like the views
    oob_correlations, block_length
        As in `BootstrapResult`. The correlations are means over the links.
    """

    loadings: Any
    loadings_interval: Any
    loadings_se: Any = field(repr=False)
    bootstrap_ratios: Any = field(repr=False)
    selection_frequency: Any = field(repr=False)
    oob_correlations: Array = field(repr=False)
    block_length: int


def _group_numbers(blocks: Any) -> list[int]:
    if blocks is None:
        return []
    labels = np.asarray(blocks)
    if labels.ndim != 1 or len(labels) == 0:
        raise ValueError(f"blocks must hold one label per row; it has shape {labels.shape}")
    require_labelled(labels.tolist(), "blocks")
    numbers: dict[Any, int] = {}
    return [numbers.setdefault(label, len(numbers)) for label in labels.tolist()]


class _Study(NamedTuple):
    """An estimator and its data, as the core takes them."""

    data: _core.Dataset
    options: Options
    search: _core.Search | None
    blocks: list[int]


def _study(
    estimator: Any, X: Any, Y: Any, sample_weight: Any, confounds: Any, blocks: Any
) -> tuple[_Study, Preparation | None]:
    model = estimator.estimator if isinstance(estimator, Prepared) else estimator
    if not isinstance(model, CCA | ORCCA | ORKCCA | SparseCCA | MultiCCA | Search):
        raise TypeError(
            "estimator must be a CCA, ORCCA, ORKCCA, SparseCCA, MultiCCA or tuning estimator, or a "
            f"Prepared of one; got {type(model).__name__}"
        )
    tables = Tables.for_estimator(isinstance(model, MultiCCA), X, Y).given(sample_weight, confounds)
    tables.aligned(blocks=blocks)
    groups = _group_numbers(blocks)
    preparation = estimator._preparation(tables) if isinstance(estimator, Prepared) else None
    data = preparation.dataset(preparation.on_counted_rows()[1]) if preparation else tables.read()
    if isinstance(model, MultiCCA):
        return _Study(
            data, multi_options(model, tables.names, Y is not None), None, groups
        ), preparation
    if not isinstance(model, Search):
        return _Study(data, model._options(), None, groups), preparation
    # The folds keep groups whole, unless they are too few to fill them.
    wanted = 5 if model.cv is None else model.cv if isinstance(model.cv, Integral) else 1
    whole = len(groups) == data.rows and len(set(groups)) >= int(wanted)
    plan = model._plan(data, Y, np.array(groups) if whole else None)
    return _Study(data, plan.plain._options(), plan.for_core(), groups), preparation


def _table(permutations: Any) -> Any:
    table = np.asarray(permutations)
    if table.ndim != 2 or table.size == 0 or table.dtype.kind not in "iu":
        raise ValueError(
            "permutations must be a table of integers, of shape (n_permutations, n_samples); it "
            f"has shape {table.shape} and dtype {table.dtype}"
        )
    return table


def permutation_test(
    estimator: Any,
    X: Any,
    Y: ArrayLike | None = None,
    *,
    n_permutations: int = 999,
    sample_weight: ArrayLike | None = None,
    confounds: ArrayLike | None = None,
    blocks: ArrayLike | None = None,
    exchange: str = "auto",
    permutations: ArrayLike | None = None,
    random_state: Seed = None,
    verbose: bool = False,
) -> PermutationResult:
    """Test each pair against chance, step-down (Winkler et al., NeuroImage 2020).

    Parameters
    ----------
    estimator : any of orkcca's but Fusion
        Only its parameters are used, and it is not changed. Each permutation tunes, and selects
        columns, anew.
    X, Y : array-like
        For `MultiCCA`, X holds the views, and all but the first are permuted, each on its own. If
        Y holds labels, those alone are.
    n_permutations : int, default=999
    sample_weight : array-like of shape (n_samples,), optional
        Rows of weight 0 are left out. The others must weigh alike, or the test is refused.
    confounds : array-like of shape (n_samples, n_confounds), optional
        As for `CCA.fit`. Their effect is removed again after each permutation.
    blocks : array-like of shape (n_samples,), optional
        Group labels, for rows that are not independent.
    exchange : {"auto", "within", "whole", "shift"}, default="auto"
        Shuffle rows within each group, exchange whole groups with those of their size, or shift
        each group's rows in a circle. "auto" shifts series, and otherwise shuffles within.
    permutations : array-like of shape (n_permutations, n_samples), optional
        Your own, in place of `n_permutations` and `exchange`. Each row p pairs X with ``Y[p]``.
        With confounds and related rows, give `blocks` too.
    random_state : int, NumPy generator or None
    verbose : bool, default=False
        Show a progress bar. Needs tqdm.
    """
    scheme = choice("exchange", exchange, ["within", "whole", "shift", "auto"])
    study, preparation = _study(estimator, X, Y, sample_weight, confounds, blocks)
    design = (
        integer("n_permutations", n_permutations),
        _core.Exchange.__members__[scheme],
        None if permutations is None else _table(permutations),
        seed(random_state),
    )
    with reporting(verbose) as reported:
        *found, used = _core.permutation_test(*study, *design, reported)
        pvalues, correlations, statistics, null = map(np.asarray, found)
        if preparation and (completed := preparation.completed(study.data)):
            # An intersection-union test, which is valid if either of the two is.
            again = _core.permutation_test(*study._replace(data=completed), *design, reported)
            pvalues = np.maximum(pvalues, np.r_[again[0], np.ones(len(pvalues))][: len(pvalues)])
    return PermutationResult(pvalues, correlations, statistics, null, used.name)


def bootstrap(
    estimator: Any,
    X: Any,
    Y: ArrayLike | None = None,
    *,
    n_resamples: int = 999,
    confidence_level: float = 0.95,
    sample_weight: ArrayLike | None = None,
    confounds: ArrayLike | None = None,
    blocks: ArrayLike | None = None,
    random_state: Seed = None,
    verbose: bool = False,
) -> Any:
    """Refit on resampled rows, with the pairs' order and signs aligned to the full fit.

    Each resample learns its own confounds' effect, transformers, tuning and selection.

    Parameters
    ----------
    estimator, X, Y, confounds, random_state, verbose
        As for `permutation_test`.
    n_resamples : int, default=999
    confidence_level : float, default=0.95
    sample_weight : array-like of shape (n_samples,), optional
        A row is drawn as one, and keeps its weight, as suits a survey.
    blocks : array-like of shape (n_samples,), optional
        Group labels. Whole groups are resampled. By default single rows are or, of series,
        stretches of rows.

    Returns
    -------
    BootstrapResult or, for `MultiCCA`, MultiBootstrapResult
    """
    with reporting(verbose) as reported:
        model, lower, upper, errors, ratios, selected, out_of_bag, block_length = _core.bootstrap(
            *_study(estimator, X, Y, sample_weight, confounds, blocks)[0],
            integer("n_resamples", n_resamples),
            seed(random_state),
            number("confidence_level", confidence_level),
            reported,
        )
    loadings = [view.loadings for view in model.views]
    intervals = list(map(np.stack, zip(lower, upper, strict=True)))
    shares = [
        own if view.selected else None for view, own in zip(model.views, selected, strict=True)
    ]
    if isinstance(model.options, _core.MultiCcaOptions):
        a, b, c, d, e = (
            in_kind(model.view_names, own) for own in (loadings, intervals, errors, ratios, shares)
        )
        return MultiBootstrapResult(a, b, c, d, e, out_of_bag.T, block_length)
    (x, y), (x_interval, y_interval) = loadings, intervals
    return BootstrapResult(
        x, y, x_interval, y_interval, out_of_bag.T, block_length, *errors, *ratios, *shares
    )

"""Plots of a fit as a whole, of its tuning and of its test."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from .._inference import PermutationResult
from .._prepared import Prepared
from .._report import component_word
from .._search import Search
from ._common import Model, axes, check_pair


def correlations(
    model: Model,
    X: Any = None,
    Y: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    confounds: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot each pair's training correlation and, given new rows, its held-out one."""
    table = model.summary(X, Y, sample_weight=sample_weight, confounds=confounds).correlations
    ax = axes(ax)
    for column, marker in zip(table.columns[1:], "os", strict=False):
        ax.plot(np.arange(len(table.index)) + 1, table[column], marker=marker, ms=4, label=column)
    ax.axhline(0, color="0.6", linewidth=0.8)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel=component_word(model._fitted()), ylabel="correlation", ylim=(None, 1.03))
    ax.legend()
    return ax


def _short(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(_short, value))
    return value if isinstance(value, str) else f"{float(f'{value:.2g}'):g}"


def _keeps(search: Any, ax: Axes) -> Axes:
    results = search.cv_results_
    folds = np.array([scores for name, scores in results.items() if name.startswith("split")])
    means, chosen = results["mean_test_score"], search.best_index_
    errors = folds.std(axis=0, ddof=1) / np.sqrt(len(folds)) if len(folds) > 1 else None
    ax.errorbar(range(len(means)), means, errors, marker="o", capsize=2)
    ax.plot(chosen, means[chosen], "*", color="C3", markersize=14, zorder=3)
    names = [str(keep).strip("()") for keep in results["param_keep"]]
    ax.set_xticks(range(len(means)), names, rotation=40, ha="right")
    ax.set(xlabel="keep", ylabel="held-out correlation")
    return ax


def tuning(search: Search | Prepared, *, ax: Axes | None = None) -> Axes:
    """Show the held-out score over the grid, with the choice starred.

    It is a surface over gamma and regularization, or over the two views' regularizations, and a
    line where only one thing varies. Keeps come with their standard errors.
    """
    results = search.cv_results_
    if "param_keep" in results:
        return _keeps(search, axes(ax))
    scores, across = results["mean_test_score"], list(results["param_regularization"])
    up, labels = list(results.get("param_gamma", [""] * len(scores))), ("regularization", "gamma")
    if len(set(up)) == 1 and all(isinstance(value, tuple) for value in across):
        x, y = map(list, zip(*across, strict=True))
        if len(set(x)) * len(set(y)) == len(scores):
            across, up, labels = x, y, ("regularization of X", "regularization of Y")
    columns, rows = list(dict.fromkeys(across)), list(dict.fromkeys(up))
    i, j = [rows.index(value) for value in up], [columns.index(value) for value in across]
    best = int(np.argmax(scores))
    ax = axes(ax)
    if len(rows) == 1:
        ax.plot(j, scores, marker="o")
        ax.set_ylabel("held-out correlation")
    else:
        surface = np.full((len(rows), len(columns)), np.nan)
        surface[i, j] = scores
        image = ax.imshow(surface, origin="lower", aspect="auto")
        ax.figure.colorbar(image, ax=ax, label="held-out correlation")
        ax.set_yticks(range(len(rows)), map(_short, rows))
        ax.set_ylabel(labels[1])
    ax.plot(j[best], i[best] if len(rows) > 1 else scores[best], "*", color="C3", markersize=14)
    ax.set_xticks(range(len(columns)), map(_short, columns), rotation=40, ha="right")
    ax.set_xlabel(labels[0])
    return ax


def null(result: PermutationResult, *, pair: int = 0, ax: Axes | None = None) -> Axes:
    """Draw a pair's statistic against its distribution under permutation."""
    check_pair(pair, len(result.pvalues))
    ax = axes(ax)
    ax.hist(result.null_distribution[:, pair], bins=30, color="0.7", label="permuted")
    ax.axvline(result.statistics[pair], color="C3", label="observed")
    ax.set(xlabel="statistic", ylabel="permutations")
    ax.set_title(f"Pair {pair + 1}: p = {result.pvalues[pair]:.3g}")
    ax.legend()
    return ax

"""Plots of fitted models. Each takes matplotlib axes, or makes them, and returns them.

Pairs are counted from 0 in arguments, as columns are, and from 1 in labels.
"""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from ._base import TwoViewModel
from ._inference import BootstrapResult, PermutationResult
from ._parameters import choice, integer
from ._prepared import Prepared
from ._report import column_labels
from ._table import printable
from ._tuning import ORCCACV, ORKCCACV

__all__ = ["correlation_circle", "correlations", "loadings", "null", "tuning", "variates"]


def _axes(ax: Axes | None) -> Axes:
    return plt.subplots(layout="constrained")[1] if ax is None else ax


def _check_pair(pair: int, count: int) -> None:
    if not 0 <= integer("pair", pair) < count:
        raise ValueError(f"pair must be from 0 to {count - 1}; got {pair}")


def variates(
    model: TwoViewModel | Prepared,
    X: ArrayLike,
    Y: ArrayLike,
    *,
    pair: int = 0,
    confounds: ArrayLike | None = None,
    ax: Axes | None = None,
    **scatter: Any,
) -> Axes:
    """Scatter one pair's variates on these rows. Other keywords go to ``Axes.scatter``."""
    _check_pair(pair, model.n_components_)
    u, v = (np.asarray(view)[:, pair] for view in model.transform(X, Y, confounds=confounds))
    r = model.summary(X, Y, confounds=confounds).correlations.values[pair, -1]
    ax = _axes(ax)
    style: dict[str, Any] = {"s": np.clip(4000 / len(u), 3, 30), "alpha": 0.8}
    ax.scatter(u, v, **style | scatter)
    ax.set(xlabel="X variate", ylabel="Y variate", title=f"Pair {pair + 1}: r = {r:.3f}")
    return ax


def correlations(
    model: TwoViewModel | Prepared,
    X: ArrayLike | None = None,
    Y: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    confounds: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot each pair's training correlation and, given new rows, its held-out one."""
    table = model.summary(X, Y, sample_weight=sample_weight, confounds=confounds).correlations
    ax = _axes(ax)
    for column, marker in zip(table.columns[1:], "os", strict=False):
        ax.plot(np.arange(len(table.index)) + 1, table[column], marker=marker, ms=4, label=column)
    ax.axhline(0, color="0.6", linewidth=0.8)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="pair", ylabel="correlation", ylim=(None, 1.03))
    ax.legend()
    return ax


def loadings(
    model: TwoViewModel | Prepared,
    view: str = "x",
    *,
    pair: int = 0,
    top: int = 20,
    bootstrap: BootstrapResult | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the `top` largest loadings of a view ("x" or "y"), with `bootstrap`'s intervals."""
    _check_pair(pair, model.n_components_)
    values = getattr(model, f"{choice('view', view, ['x', 'y'])}_loadings_")[:, pair]
    largest = np.argsort(-np.abs(values), kind="stable")[:top]
    shown = largest[np.argsort(values[largest], kind="stable")]
    names, heights = column_labels(model._fitted(), view), np.arange(len(shown))
    ax = _axes(ax)
    ax.barh(heights, values[shown], color="C0" if view == "x" else "C1")
    if bootstrap:
        low, high = getattr(bootstrap, f"{view}_loadings_interval")[:, shown, pair]
        ax.hlines(heights, low, high, color="0.15", linewidth=1)
    ax.axvline(0, color="0.3", linewidth=0.8)
    ax.set_yticks(heights, [printable(names[j], 28) for j in shown], parse_math=False, size="small")
    cut = f" (top {len(shown)} of {len(values)})" if len(shown) < len(values) else ""
    ax.set_xticks([-1, -0.5, 0, 0.5, 1])
    ax.set(xlim=(-1, 1), xlabel="loading", title=f"{view.upper()}, pair {pair + 1}{cut}")
    return ax


def _spread(heights: Any, gap: float) -> Any:
    """Ascending heights moved apart until they are `gap` from each other, within the circle."""
    steps = gap * np.arange(len(heights))
    raised = np.maximum.accumulate(heights - steps)
    lowered = np.minimum.accumulate((heights - steps)[::-1])[::-1]
    return np.clip((raised + lowered) / 2, -1.1, 1.1 - steps.max(initial=0)) + steps


def correlation_circle(
    model: TwoViewModel | Prepared,
    *,
    pairs: tuple[int, int] = (0, 1),
    top: int = 8,
    ax: Axes | None = None,
) -> Axes:
    """Place each column by its loadings on two pairs, and name each view's `top` outermost."""
    for pair in pairs:
        _check_pair(pair, model.n_components_)
    ax = _axes(ax)
    named: list[tuple[float, float, str, str]] = []
    for view, color, marker in [("x", "C0", "o"), ("y", "C1", "^")]:
        points = getattr(model, f"{view}_loadings_")[:, list(pairs)]
        ax.scatter(points[:, 0], points[:, 1], s=14, color=color, marker=marker, label=view.upper())
        names = column_labels(model._fitted(), view)
        outermost = np.argsort(-np.hypot(*points.T), kind="stable")[:top]
        named += [(points[j, 1], points[j, 0], printable(names[j], 18), color) for j in outermost]
    # Names stand in a column on each side, so that none covers another.
    for side in (-1, 1):
        column = sorted(entry for entry in named if (entry[1] >= 0) == (side > 0))
        heights = _spread(
            np.array([entry[0] for entry in column]), min(0.11, 2.2 / (len(column) + 1))
        )
        for (y, x, name, color), height in zip(column, heights, strict=True):
            ax.plot([x, 1.1 * side], [y, height], color=color, linewidth=0.4)
            align = "left" if side > 0 else "right"
            ax.text(
                1.12 * side,
                height,
                name,
                color=color,
                ha=align,
                va="center",
                size="x-small",
                parse_math=False,
            )
    for radius in (0.5, 1):
        ax.add_patch(Circle((0, 0), radius, fill=False, color="0.7", linewidth=0.8))
    ax.set(xlim=(-2.1, 2.1), ylim=(-1.2, 1.2), aspect="equal", xticks=[-1, 0, 1], yticks=[-1, 0, 1])
    ax.set(xlabel=f"loading on pair {pairs[0] + 1}", ylabel=f"loading on pair {pairs[1] + 1}")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
    return ax


def _short(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(_short, value))
    return value if isinstance(value, str) else f"{float(f'{value:.2g}'):g}"


def tuning(search: ORCCACV | ORKCCACV | Prepared, *, ax: Axes | None = None) -> Axes:
    """Show the held-out score over the grid, with the choice starred.

    It is a surface over gamma and regularization, or over the two views' regularizations, and a
    line where only one thing varies.
    """
    results = search.cv_results_
    scores, across = results["mean_test_score"], list(results["param_regularization"])
    up, labels = list(results.get("param_gamma", [""] * len(scores))), ("regularization", "gamma")
    if len(set(up)) == 1 and all(isinstance(value, tuple) for value in across):
        x, y = map(list, zip(*across, strict=True))
        if len(set(x)) * len(set(y)) == len(scores):
            across, up, labels = x, y, ("regularization of X", "regularization of Y")
    columns, rows = list(dict.fromkeys(across)), list(dict.fromkeys(up))
    i, j = [rows.index(value) for value in up], [columns.index(value) for value in across]
    best = int(np.argmax(scores))
    ax = _axes(ax)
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
    _check_pair(pair, len(result.pvalues))
    ax = _axes(ax)
    ax.hist(result.null_distribution[:, pair], bins=30, color="0.7", label="permuted")
    ax.axvline(result.statistics[pair], color="C3", label="observed")
    ax.set(xlabel="√eigenvalue", ylabel="permutations")
    ax.set_title(f"Pair {pair + 1}: p = {result.pvalues[pair]:.3g}")
    ax.legend()
    return ax

"""Plots of one view's columns."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize

from .._inference import BootstrapResult, MultiBootstrapResult
from .._inputs import Array
from .._report import standardized_weights
from ._common import PLAIN, Model, View, axes, pair_name, view_of


def _largest(values: Array, among: Any, top: int) -> Any:
    """The `top` largest in size, in ascending order of value."""
    largest = among[np.argsort(-np.abs(values[among]), kind="stable")[:top]]
    return largest[np.argsort(values[largest], kind="stable")]


def _label_bars(ax: Axes, view: View, shown: Any, total: int, name: str) -> None:
    ax.axvline(0, color="0.3", linewidth=0.8)
    ax.set_yticks(range(len(shown)), view.names(shown, 28), size="small", **PLAIN)
    cut = f" (top {len(shown)} of {total})" if len(shown) < total else ""
    ax.set_title(f"{view.title}, {name}{cut}", **PLAIN)


def loadings(
    model: Model,
    view: str | int = 0,
    *,
    pair: int = 0,
    top: int = 20,
    bootstrap: BootstrapResult | MultiBootstrapResult | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the `top` largest loadings of a view, with `bootstrap`'s intervals."""
    name, own = pair_name(model, pair), view_of(model, view)
    values = own.fitted.loadings[:, pair]
    shown = _largest(values, np.arange(len(values)), top)
    ax = axes(ax)
    ax.barh(range(len(shown)), values[shown], color=f"C{own.position}")
    if bootstrap:
        low, high = own.of_bootstrap(bootstrap, "loadings_interval")[:, shown, pair]
        ax.hlines(range(len(shown)), low, high, color="0.15", linewidth=1)
    _label_bars(ax, own, shown, len(values), name)
    ax.set(xlim=(-1, 1), xticks=[-1, -0.5, 0, 0.5, 1], xlabel="loading")
    return ax


def selected(
    model: Model,
    view: str | int = 0,
    *,
    pair: int = 0,
    top: int = 25,
    bootstrap: BootstrapResult | MultiBootstrapResult | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the weights of the `top` columns that a pair selected in a view.

    With `bootstrap`, each bar is shaded and marked by how often the resamples selected its column.
    """
    name, own = pair_name(model, pair), view_of(model, view)
    if not own.fitted.selected:
        raise ValueError(f"{own.title} selects no columns; fit with keep, or plot its loadings")
    columns = np.array(own.fitted.selected[pair], dtype=int)
    values = standardized_weights(own.fitted)[:, pair]
    shown = _largest(values, columns, top)
    ax = axes(ax)
    bars = ax.barh(range(len(shown)), values[shown], color=f"C{own.position}")
    if bootstrap:
        shares = own.of_bootstrap(bootstrap, "selection_frequency")
        if shares is None:
            raise ValueError("this bootstrap is of a model that selects no columns")
        shade = ScalarMappable(Normalize(0, 100), colormaps["Blues"])
        percents = 100 * shares[shown, pair]
        for bar, color in zip(bars, shade.to_rgba(percents), strict=True):
            bar.set(facecolor=color, edgecolor="0.3", linewidth=0.4)
        ax.bar_label(bars, [f"{own:.0f}%" for own in percents], padding=2, size="x-small")
        ax.figure.colorbar(shade, ax=ax, label="selected in % of resamples", aspect=35)
        ax.margins(x=0.2)
    _label_bars(ax, own, shown, len(columns), name)
    ax.margins(y=0.01)
    ax.set_xlabel("standardised weight")
    return ax

"""Plots of how the columns of different views relate."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Circle
from scipy.cluster.hierarchy import dendrogram, linkage

from .. import _core
from .._inputs import Array
from ._common import MARKERS, PLAIN, Model, View, axes, legend, pair_name, view_of, views_of

# Beyond so many dots in a view, the weaker ones become a faint, rasterised cloud.
_MOST_DOTS = 60
# The names that fit on one side of the circle.
_MOST_NAMES = 24


def _prominent(view: View, points: Array, pairs: Any, top: int) -> Any:
    """The outermost columns, of those that these pairs selected if the fit is sparse."""
    chosen = view.fitted.selected
    among = np.arange(len(points))
    if chosen:
        among = np.array(sorted({j for pair in pairs for j in chosen[pair]}), dtype=int)
    return among[np.argsort(-np.linalg.norm(points[among], axis=1), kind="stable")[:top]]


def _spread(heights: Array, gap: float) -> Any:
    """Ascending heights moved apart until they are `gap` from each other, within the circle."""
    steps = gap * np.arange(len(heights))
    raised = np.maximum.accumulate(heights - steps)
    lowered = np.minimum.accumulate((heights - steps)[::-1])[::-1]
    return np.clip((raised + lowered) / 2, -1.1, 1.1 - steps.max(initial=0)) + steps


def _name_in_margins(ax: Axes, named: list[tuple[float, float, str, str]]) -> None:
    """Names stand in a column on each side, so that none covers another."""
    for side, align in [(-1, "right"), (1, "left")]:
        column = [entry for entry in named if (entry[1] >= 0) == (side > 0)]
        column = sorted(sorted(column, key=lambda own: -np.hypot(*own[:2]))[:_MOST_NAMES])
        heights = _spread(np.array([own[0] for own in column]), min(0.11, 2.2 / (len(column) + 1)))
        for (y, x, name, color), height in zip(column, heights, strict=True):
            ax.plot([x, 1.1 * side], [y, height], color=color, linewidth=0.4, alpha=0.7)
            style: dict[str, Any] = {"ha": align, "va": "center", "size": "x-small"}
            ax.text(1.12 * side, height, name, color=color, **style, **PLAIN)


def correlation_circle(
    model: Model, *, pairs: tuple[int, int] = (0, 1), top: int = 8, ax: Axes | None = None
) -> Axes:
    """Place each column by its loadings on two pairs, and name each view's `top` outermost.

    Of many columns the outermost stand out from the rest, and in a sparse fit the selected ones.
    """
    across, up = (pair_name(model, pair) for pair in pairs)
    ax = axes(ax, (7, 4.6))
    named, handles, views = [], [], views_of(model)
    for view in views:
        color, marker = f"C{view.position}", MARKERS[view.position % len(MARKERS)]
        points = view.fitted.loadings[:, list(pairs)]
        bold = _prominent(view, points, pairs, max(_MOST_DOTS, top))
        rest = np.delete(points, bold, axis=0)
        style: dict[str, Any] = {"color": color, "marker": marker, "linewidths": 0}
        alpha = np.clip(8 / np.sqrt(len(rest) + 1), 0.03, 0.3)
        if len(rest):
            ax.scatter(rest[:, 0], rest[:, 1], s=5, alpha=alpha, rasterized=True, **style)
        ax.scatter(points[np.sort(bold), 0], points[np.sort(bold), 1], s=18, zorder=3, **style)
        handles.append(Line2D([], [], color=color, marker=marker, markersize=4, linestyle="none"))
        names = zip(points[bold[:top]], view.names(bold[:top], 18), strict=True)
        named += [(y, x, name, color) for (x, y), name in names]
    _name_in_margins(ax, named)
    for radius in (0.5, 1):
        ax.add_patch(Circle((0, 0), radius, fill=False, color="0.7", linewidth=0.8))
    ax.set(xlim=(-2.1, 2.1), ylim=(-1.2, 1.2), aspect="equal", xticks=[-1, 0, 1], yticks=[-1, 0, 1])
    ax.set(xlabel=f"loading on {across}", ylabel=f"loading on {up}")
    titles = [view.title for view in views]
    legend(ax, handles, titles, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4)
    return ax


def _on_shared_variates(own: View, other: View) -> Array:
    """The correlations of a view's columns with the sums of both views' standardised variates."""
    found = _core.structure(own.model)[own.position]
    lengths = np.sqrt(2 + 2 * found.correlations[:, other.position]).clip(1e-8)
    return np.asarray((found.loadings[own.position] + found.loadings[other.position]) / lengths)


def _clustered(profiles: Array, ax: Axes, orientation: str) -> list[int]:
    """Draws the tree of the rows, and returns their order in it."""
    ax.set_axis_off()
    if len(profiles) < 2:
        return [0] * len(profiles)
    tree = linkage(profiles, "average", optimal_ordering=len(profiles) <= 300)
    found = dendrogram(tree, no_plot=True)
    # SciPy sets the leaves 10 apart.
    for along, height in zip(found["icoord"], found["dcoord"], strict=True):
        ax.plot(*(along, height)[:: 1 if orientation == "top" else -1], color="0.35", linewidth=0.7)
    if orientation == "top":
        ax.set_xlim(0, 10 * len(profiles))
    else:
        ax.set_ylim(10 * len(profiles), 0)
    return list(found["leaves"])


def heatmap(
    model: Model,
    views: tuple[str | int, str | int] = (0, 1),
    *,
    top: int = 30,
    ax: Axes | None = None,
) -> Axes:
    """Cluster and draw the links between the `top` columns of two views.

    A link is the part of two columns' correlation that runs through the components: the sum of the
    products of their loadings on the two views' mean variates (González et al., 2012). The columns
    are those with the largest loadings, among the selected ones if the fit is sparse.
    """
    down, across = (view_of(model, view) for view in views)
    left, right = _on_shared_variates(down, across), _on_shared_variates(across, down)
    rows, columns = (
        _prominent(view, points, range(model.n_components_), top)
        for view, points in [(down, left), (across, right)]
    )
    links = (left[rows] @ right[columns].T).clip(-1, 1)
    ax = axes(ax, (7.5, 6.5))
    i = _clustered(links, ax.inset_axes((1.005, 0, 0.1, 1)), "right")
    j = _clustered(links.T, ax.inset_axes((0, 1.005, 1, 0.1)), "top")
    image = ax.imshow(links[np.ix_(i, j)], cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto")
    scale = ax.inset_axes((1.13, 0.25, 0.03, 0.5))
    ax.figure.colorbar(image, cax=scale, label="correlation through the components")
    size = float(np.clip(260 / max(*links.shape), 2, 9))
    ax.set_yticks(range(len(i)), down.names(rows[i], 22), size=size, **PLAIN)
    ax.set_xticks(range(len(j)), across.names(columns[j], 22), size=size, rotation=90, **PLAIN)
    ax.tick_params(length=0)
    ax.set_ylabel(down.title, **PLAIN)
    ax.set_xlabel(across.title, **PLAIN)
    return ax

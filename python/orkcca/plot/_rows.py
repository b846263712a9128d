"""Plots of samples."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Ellipse
from numpy.typing import ArrayLike

from .. import _core
from .._classes import read_labels
from .._inputs import Array
from .._labels import column_names, require_aligned
from .._report import is_multi
from .._table import printable
from ._common import (
    MARKERS,
    PLAIN,
    Model,
    View,
    axes,
    legend,
    pair_name,
    view_of,
    views_of,
)

# The radius, in standard deviations, that holds 95% of a normal distribution in the plane.
_RADIUS = np.sqrt(-2 * np.log(0.05))
_MOST_CLASSES = 40


def _variates(model: Any, X: Any, Y: Any, confounds: Any) -> list[tuple[View, Array]]:
    """Of the views that are given."""
    views = views_of(model)
    if is_multi(model._fitted()):
        found = model.transform(X, confounds=confounds)
        if isinstance(found, Mapping):
            positions = _core.positions(model._fitted().view_names, list(map(str, found)))
            views, found = [views[at] for at in positions], list(found.values())
    elif Y is None:
        found = [model.transform(X, confounds=confounds)]
    else:
        found = model.transform(X, Y, confounds=confounds)
    return [(view, np.asarray(own)) for view, own in zip(views, found, strict=False)]


def _dot_size(count: int) -> float:
    return float(np.clip(4000 / count, 3, 30))


def variates(
    model: Model,
    X: Any,
    Y: ArrayLike | None = None,
    *,
    pair: int = 0,
    views: tuple[str | int, str | int] | None = None,
    confounds: ArrayLike | None = None,
    ax: Axes | None = None,
    **scatter: Any,
) -> Axes:
    """Scatter one pair's variates in two `views`, by default the first two that are given.

    Other keywords go to ``Axes.scatter``.
    """
    name = pair_name(model, pair)
    given = _variates(model, X, Y, confounds)
    if views:
        wanted = [view_of(model, view).position for view in views]
        given = [own for at in wanted for own in given if own[0].position == at]
    if len(given) < 2:
        raise ValueError("this plot needs the rows of both of its views")
    (across, u), (up, v) = ((view, own[:, pair]) for view, own in given[:2])
    r = np.corrcoef(u, v)[0, 1] if min(np.ptp(u), np.ptp(v)) > 0 else 0
    ax = axes(ax)
    style: dict[str, Any] = {"s": _dot_size(len(u)), "alpha": 0.8}
    ax.scatter(u, v, **style | scatter)
    ax.set_xlabel(f"{across.title} variate", **PLAIN)
    ax.set_ylabel(f"{up.title} variate", **PLAIN)
    ax.set_title(f"{name.capitalize()}: r = {r:.3f}")
    return ax


def _ellipse(points: Array, color: Any) -> Ellipse:
    variances, directions = np.linalg.eigh(np.cov(points.T))
    width, height = 2 * _RADIUS * np.sqrt(variances.clip(0))
    angle = np.degrees(np.arctan2(directions[1, 0], directions[0, 0]))
    style: dict[str, Any] = {"facecolor": (*color[:3], 0.07), "edgecolor": color, "linewidth": 1}
    return Ellipse(points.mean(axis=0), width, height, angle=angle, **style)


def _classes(labels: Any, count: int) -> tuple[Any, list[str]]:
    """Each row's position among the classes, and those; or floats, and none."""
    if labels is None:
        return np.zeros(count, int), [""]
    values, _, _, levels = read_labels(labels)
    if values.shape != (count, 1):
        raise ValueError(f"labels must hold one label for each of the {count} rows")
    if not levels:
        return values[:, 0], []
    if len(levels[0]) > _MOST_CLASSES:
        raise ValueError(
            f"labels has {len(levels[0])} classes, and colours tell at most {_MOST_CLASSES} apart; "
            "pass measurements as floats"
        )
    # So that 2 comes before 10.
    order = np.argsort([name.zfill(20) if name.isdigit() else name for name in levels[0]])
    return np.argsort(order)[values[:, 0]], [printable(levels[0][i], 24) for i in order]


def _arrows(ax: Axes, starts: Array, ends: Array, colors: Any) -> None:
    style: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1, "width": 0.003}
    ax.quiver(*starts.T, *(ends - starts).T, color=colors, alpha=0.5, headwidth=4, **style)
    ax.update_datalim(ends)


def samples(
    model: Model,
    X: Any,
    Y: ArrayLike | None = None,
    *,
    labels: ArrayLike | None = None,
    pairs: tuple[int, int] = (0, 1),
    ellipses: bool = True,
    arrows: bool = False,
    confounds: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Place the samples in the plane of two pairs, at the mean of the views that are given.

    Each variate is in units of its deviation on the training rows.

    Parameters
    ----------
    labels : array-like of shape (n_samples,), optional
        Classes get a colour and a marker each, and floats a scale of colours.
    ellipses : bool, default=True
        About each class, the ellipse that would hold 95% of it if it were normal.
    arrows : bool, default=False
        From each sample to its place in each view. Short arrows mean that the views agree.
    """
    across, up = (pair_name(model, pair) for pair in pairs)
    given = _variates(model, X, Y, confounds)
    views = list(X.values() if isinstance(X, Mapping) else X) if is_multi(model._fitted()) else [X]
    require_aligned(X=views[0], labels=labels)
    places = [
        (own / np.where(view.fitted.variate_std, view.fitted.variate_std, 1))[:, list(pairs)]
        for view, own in given
    ]
    points, size = np.mean(places, axis=0), _dot_size(len(places[0]))
    codes, classes = _classes(labels, len(points))
    ax = axes(ax)
    handles: list[Any] = []
    if classes:
        palette = colormaps["tab10"](np.arange(len(classes)) % 10)
        colors = palette[codes]
    else:
        dots = ax.scatter(points[:, 0], points[:, 1], s=size, c=codes, zorder=3)
        title = printable("".join(column_names(labels)))
        ax.figure.colorbar(dots, ax=ax).set_label(title, **PLAIN)
        colors = dots.to_rgba(codes)
    for code in range(len(classes)):
        own, marker = points[codes == code], MARKERS[code % len(MARKERS)]
        style: dict[str, Any] = {"s": size, "marker": marker, "linewidths": 0, "zorder": 3}
        handles.append(ax.scatter(*own.T, color=palette[code], **style))
        if ellipses and labels is not None and len(own) > 2:
            ax.add_patch(_ellipse(own, palette[code]))
    names = classes if labels is not None else []
    handles = handles[: len(names)]
    for (view, _), ends, tip in zip(given, places, "x+1234|_" * len(given), strict=False):
        if arrows and len(given) > 1:
            _arrows(ax, points, ends, colors)
            ax.scatter(
                ends[:, 0], ends[:, 1], s=size / 2, c=colors, marker=tip, linewidths=0.7, alpha=0.7
            )
            handles.append(Line2D([], [], color="0.3", marker=tip, linestyle="none"))
            names = [*names, view.title]
    if names:
        columns = 1 + len(names) // 18
        scale = np.sqrt(30 / size)
        legend(
            ax,
            handles,
            names,
            loc="best" if not classes else "upper left",
            ncols=columns,
            bbox_to_anchor=(1, 1) if classes else None,
            markerscale=scale,
        )
    ax.autoscale_view()
    ax.set(xlabel=across, ylabel=up)
    return ax

"""Plots of fitted models. Each takes matplotlib axes, or makes them, and returns them.

Pairs, or components, are counted from 0 in arguments, as columns are, and from 1 in labels. A view
is "x" or "y" or, for `MultiCCA`, its name or position. Where rows are wanted, `MultiCCA` takes its
views in X.
"""

from ._columns import loadings, selected
from ._fit import correlations, null, tuning
from ._links import correlation_circle, heatmap
from ._rows import samples, variates

__all__ = [
    "correlation_circle",
    "correlations",
    "heatmap",
    "loadings",
    "null",
    "samples",
    "selected",
    "tuning",
    "variates",
]

"""What the plots share."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import matplotlib.pyplot as plt
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from .. import _core
from .._base import TwoViewModel
from .._multi import MultiCCA
from .._parameters import choice, integer
from .._prepared import Prepared
from .._report import column_labels, component_word, view_keys, view_titles
from .._table import printable

Model: TypeAlias = TwoViewModel | MultiCCA | Prepared

# For users' text, which neither mathtext nor TeX may read.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
MARKERS = "o^sDvP<X>"


class View(NamedTuple):
    """One of a model's views, as plots show it."""

    position: int
    key: str
    title: str
    model: _core.Model

    @property
    def fitted(self) -> _core.ViewModel:
        return self.model.views[self.position]

    def names(self, columns: Any, width: int) -> list[str]:
        labels = column_labels(self.model, self.key)
        return [printable(labels[j], width) for j in columns]

    def of_bootstrap(self, result: Any, field: str) -> Any:
        if hasattr(result, "x_loadings"):
            return getattr(result, f"{'xy'[self.position]}_{field}")
        found = getattr(result, field)
        return found[self.model.view_names[self.position] or self.position]


def views_of(model: Model) -> list[View]:
    """All but the labels."""
    fitted = model._fitted()
    both = enumerate(zip(view_keys(fitted), view_titles(fitted), strict=True))
    views = [View(position, key, title, fitted) for position, (key, title) in both]
    return views[:-1] if fitted.has_labels else views


def view_of(model: Model, view: str | int) -> View:
    views = views_of(model)
    keys = [own.key for own in views]
    if not isinstance(view, str) and view in range(len(views)):
        return views[view]
    return views[keys.index(choice("view", view, keys, " or a position"))]


def axes(ax: Axes | None, size: tuple[float, float] | None = None) -> Axes:
    return plt.subplots(layout="constrained", figsize=size)[1] if ax is None else ax


def check_pair(pair: int, count: int) -> None:
    if not 0 <= integer("pair", pair) < count:
        raise ValueError(f"pair must be from 0 to {count - 1}; got {pair}")


def pair_name(model: Model, pair: int) -> str:
    """Refuses a pair that the model lacks."""
    check_pair(pair, model.n_components_)
    return f"{component_word(model._fitted())} {pair + 1}"


def legend(ax: Axes, handles: Sequence[Artist], names: Sequence[str], **place: Any) -> None:
    """Its own would leave out a name that starts with an underscore."""
    drawn = ax.legend(handles, ["-"] * len(names), frameon=False, **place)
    for text, name in zip(drawn.get_texts(), names, strict=True):
        text.set(text=name, **PLAIN)

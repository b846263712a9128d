"""Any number of views, by name or in a list."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

from . import _core
from ._inputs import as_data
from ._labels import is_dask, require_aligned

T = TypeVar("T")
Views: TypeAlias = Mapping[Any, Any] | Sequence[Any]
ByView: TypeAlias = T | Mapping[Any, T] | Sequence[T]


def labels_of(names: list[str]) -> list[str]:
    """What error messages call the views."""
    return [_core.view_label(names, view) for view in range(len(names))]


def in_kind(names: list[str], values: Iterable[T]) -> dict[str, T] | list[T]:
    return dict(zip(names, values, strict=True)) if names[0] else list(values)


class Tables(NamedTuple):
    """The user's containers, not yet read. In a list, their names are empty."""

    values: list[Any]
    names: list[str]
    labels: list[str]

    @classmethod
    def pair(cls, X: Any, Y: Any) -> "Tables":
        require_aligned(X=X, Y=Y)
        return cls([X, Y], ["X", "Y"], ["X", "Y"])

    @classmethod
    def of(cls, views: Views, known: list[str] | None = None) -> "Tables":
        """`known` are the names of a model's views, among which these must be."""
        if isinstance(views, Mapping):
            values, names = list(views.values()), [str(key) for key in views]
        elif isinstance(views, list | tuple) or getattr(views, "ndim", 0) == 3:
            values, names = list(views), [""] * len(views)
        else:
            raise TypeError(
                f"views must be a dict of tables by name, or a list of them; got a "
                f"{type(views).__name__}. To split one table by its columns, use Fusion"
            )
        _core.check_view_names(names)
        if isinstance(views, Mapping) and not names[0]:
            raise ValueError("view 0 has an empty name; name all the views or none")
        if known is None:
            return cls(values, names, labels_of(names)).aligned()
        labels = labels_of(known)
        return cls(values, names, [labels[at] for at in _core.positions(known, names)]).aligned()

    def aligned(self) -> "Tables":
        require_aligned(**dict(zip(self.labels, self.values, strict=True)))
        return self

    def arranged(self, known: list[str]) -> "Tables":
        """In the order of `known`, and under those names. They must all be here."""
        positions = _core.positions(known, self.names)
        for view, label in enumerate(labels_of(known)):
            if view not in positions:
                raise ValueError(f"{label} is missing; every chunk needs all the views")
        values = [self.values[positions.index(view)] for view in range(len(known))]
        return Tables(values, known, labels_of(known))

    def is_lazy(self) -> bool:
        return any(map(is_dask, self.values))

    def read(self) -> _core.Dataset:
        return _core.Dataset(list(map(as_data, self.values, self.labels)), self.names)

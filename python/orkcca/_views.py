"""Any number of views, by name or in a list."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

from . import _core
from ._classes import read_labels
from ._confounds import read_confounds
from ._inputs import as_data, read_view
from ._labels import is_dask, require_aligned

T = TypeVar("T")
Views: TypeAlias = Mapping[Any, Any] | Sequence[Any]
ByView: TypeAlias = T | Mapping[Any, T] | Sequence[T]


def labels_of(names: list[str]) -> list[str]:
    """What error messages call the views."""
    return [_core.view_label(names, view) for view in range(len(names))]


def in_kind(names: list[str], values: Iterable[T]) -> dict[str, T] | list[T]:
    """By name or in a list, as the views came, and so without the labels."""
    views = [view for view in zip(names, values, strict=True) if view[0] != _core.LABELS]
    return dict(views) if names[0] else [value for _, value in views]


class Tables(NamedTuple):
    """The user's containers, not yet read. In a list, their names are empty."""

    values: list[Any]
    names: list[str]
    labels: list[str]
    sample_weight: Any = None
    confounds: Any = None
    y: Any = None
    """The labels, for MultiCCA."""

    @classmethod
    def pair(cls, X: Any, Y: Any, sample_weight: Any = None, confounds: Any = None) -> "Tables":
        return cls([X, Y], ["X", "Y"], ["X", "Y"], sample_weight, confounds).aligned()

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
        if _core.LABELS in names:
            raise ValueError(f"the name {_core.LABELS!r} is kept for the labels; pass those as y")
        _core.check_view_names(names)
        if isinstance(views, Mapping) and not names[0]:
            raise ValueError("view 0 has an empty name; name all the views or none")
        if known is None:
            return cls(values, names, labels_of(names)).aligned()
        labels = labels_of(known)
        return cls(values, names, [labels[at] for at in _core.positions(known, names)]).aligned()

    @classmethod
    def for_estimator(
        cls, is_multi: bool, X: Any, Y: Any, known: list[str] | None = None
    ) -> "Tables":
        """For the calls that take X and Y or, for MultiCCA, all views in X and any labels in Y."""
        return cls.of(X, known)._replace(y=Y).aligned() if is_multi else cls.pair(X, Y)

    def given(self, sample_weight: Any = None, confounds: Any = None) -> "Tables":
        return self._replace(sample_weight=sample_weight, confounds=confounds).aligned()

    def aligned(self, **others: Any) -> "Tables":
        views = dict(zip(self.labels, self.values, strict=True))
        given = {"y": self.y, "sample_weight": self.sample_weight, "confounds": self.confounds}
        require_aligned(**views, **given, **others)
        return self

    def arranged(self, known: list[str]) -> "Tables":
        """In the order of `known`, and under those names. They must all be here."""
        positions = _core.positions(known, self.names)
        for view, label in enumerate(labels_of(known)):
            if view not in positions:
                raise ValueError(f"{label} is missing; every chunk needs all the views")
        values = [self.values[positions.index(view)] for view in range(len(known))]
        return self._replace(values=values, names=known, labels=labels_of(known))

    def is_lazy(self) -> bool:
        return any(map(is_dask, [*self.values, self.sample_weight, self.confounds]))

    def views(self) -> list[_core.Data]:
        return [rows.data() for rows in map(read_view, self.values, self.labels)]

    def read(self) -> _core.Dataset:
        weights = (
            None if self.sample_weight is None else as_data(self.sample_weight, "sample_weight")
        )
        confounds = None if self.confounds is None else read_confounds(self.confounds).data()
        labels = None if self.y is None else read_labels(self.y).data()
        return _core.Dataset(self.views(), self.names, weights, confounds, labels)

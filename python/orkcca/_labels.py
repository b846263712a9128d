"""The row and column labels of users' containers. Data frames of any make go through narwhals."""

from itertools import combinations
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import is_pandas_like_dataframe
from numpy.typing import NDArray
from sklearn.utils import _safe_indexing, indexable

# Asking narwhals about these would take longer than transforming a row.
_UNLABELLED = np.ndarray, list, type(None)


class Named(NamedTuple):
    """A table without labels, and the names of its columns."""

    values: Any
    names: list[str]


def is_dask(value: Any) -> bool:
    return hasattr(value, "__dask_graph__") and value.__dask_graph__() is not None


def is_xarray(value: Any) -> bool:
    return hasattr(value, "dims") and hasattr(value, "indexes")


def as_frame(value: Any) -> "nw.DataFrame[Any] | nw.Series[Any] | None":
    """A frame or series as narwhals sees it, and None for anything else."""
    if isinstance(value, _UNLABELLED) or is_dask(value):
        return None
    if is_pandas_like_dataframe(value) and not value.columns.is_unique:
        value = value.set_axis(range(value.shape[1]), axis=1)  # Narwhals refuses repeated names.
    frame = nw.from_native(value, allow_series=True, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError("a lazy frame has no rows to read yet; call collect() first")
    return frame if isinstance(frame, nw.DataFrame | nw.Series) else None


def _coordinate(array: Any, axis: int) -> Any:
    return array.indexes.get(array.dims[axis]) if len(array.dims) > axis else None


def column_labels(value: Any) -> list[Any]:
    if isinstance(value, Named):
        return value.names
    if isinstance(value, _UNLABELLED):
        return []
    if is_xarray(value):
        labels = _coordinate(value, 1)
        return [] if labels is None else list(labels)
    if is_pandas_like_dataframe(value):
        return list(value.columns)
    frame = as_frame(value)
    if isinstance(frame, nw.Series):
        return [] if frame.name in (None, "") else [frame.name]
    return [] if frame is None else frame.columns


def column_names(value: Any) -> list[str]:
    return [str(label) for label in column_labels(value)]


def has_numbered_columns(value: Any) -> bool:
    """Whether its labels are not feature names, which for scikit-learn are text."""
    return not all(isinstance(label, str | tuple) for label in column_labels(value))


def take_rows(value: Any, rows: NDArray[np.intp]) -> Any:
    """In the same kind of container, as far as scikit-learn knows it."""
    return _safe_indexing(indexable(value)[0], rows)


def row_labels(value: Any) -> Any:
    if is_xarray(value):
        return _coordinate(value, 0)
    frame = as_frame(value)
    return None if frame is None else nw.maybe_get_index(frame)


def require_aligned(**tables: Any) -> None:
    """Refuse inputs whose row labels say that they should not be paired by position."""
    tables = {name: table for name, table in tables.items() if not isinstance(table, _UNLABELLED)}
    if len(tables) < 2:
        return
    labels = {name: row_labels(table) for name, table in tables.items()}
    labelled = [(name, index) for name, index in labels.items() if index is not None]
    for (first, reference), (name, index) in combinations(labelled, 2):
        if len(index) != len(reference) or index.equals(reference):
            continue
        if index.to_flat_index().isin(reference.to_flat_index()).any():
            raise ValueError(
                f"the index of {name} has labels of the index of {first} in a different order; "
                "align them with .loc or, for xarray, .sel, or pass arrays to pair the rows by "
                "position"
            )
        # Integers may be mere positions.
        if index.dtype.kind not in "iu" and reference.dtype.kind not in "iu":
            raise ValueError(
                f"the index of {name} ({index[0]!r}, ...) shares no label with the index of "
                f"{first} ({reference[0]!r}, ...); give the same sample the same label in both, or "
                "pass arrays, from to_numpy(), to pair the rows by position"
            )

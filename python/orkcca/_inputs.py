"""From users' containers to the core's views. The core checks the values."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from . import _core

Array: TypeAlias = NDArray[np.float64]


def is_dask(value: Any) -> bool:
    return hasattr(value, "__dask_graph__") and value.__dask_graph__() is not None


def column_names(value: Any) -> list[str]:
    if hasattr(value, "columns"):
        return [str(label) for label in value.columns]
    name = getattr(value, "name", None) if hasattr(value, "iloc") else None
    return [] if name is None else [str(name)]


def _place(name: str, index: tuple[int, ...], names: list[str]) -> str:
    row, column = (*index, 0, 0)[:2]
    return f"{name} at row {row}, column {column}" + (f" ({names[column]!r})" if names else "")


def _from_objects(cells: NDArray[Any], name: str, names: list[str]) -> Array:
    numbers = np.empty(cells.shape)
    for index, cell in np.ndenumerate(cells):
        if isinstance(cell, str | bytes):
            raise ValueError(
                f"{_place(name, index, names)} holds the text {cell!r}; drop that column or "
                "encode it as numbers"
            )
        if isinstance(cell, complex | np.complexfloating):
            raise ValueError(f"Complex data not supported: {_place(name, index, names)} is {cell}")
        try:
            numbers[index] = np.nan if cell is None else float(cell)
        except (TypeError, OverflowError) as error:
            raise TypeError(f"{_place(name, index, names)} is not a number: {error}") from None
    return numbers


def _from_pandas(frame: Any, name: str, names: list[str]) -> NDArray[Any]:
    dtypes = set(frame.dtypes) if frame.ndim == 2 else {frame.dtype}
    if any(dtype.kind not in "biuf" for dtype in dtypes):
        cells = frame.astype(object).to_numpy(dtype=object, na_value=None)
        return _from_objects(cells, name, names)
    if len(dtypes) == 1 and isinstance(dtypes.pop(), np.dtype):
        return np.asarray(frame)
    return np.asarray(frame.to_numpy(dtype=np.float64, na_value=np.nan))


def as_array(value: Any, name: str, *, column: bool = False) -> NDArray[Any]:
    """A 2-D array of real numbers, not copied where the core can read it as it is.

    With `column`, a 1-D input is one column.
    """
    if value is None:
        raise ValueError(
            f"{name} is missing: this requires y to be passed, but the target y is None"
        )
    if issparse(value):
        raise TypeError(f"{name} is sparse; densify it with {name}.toarray()")
    if is_dask(value):
        raise TypeError(
            f"{name} is a Dask collection. The plain estimators take Dask arrays (see "
            "to_dask_array); for anything else, call compute() first"
        )
    names = column_names(value)
    if np.ma.is_masked(value):
        first = tuple(np.argwhere(np.ma.getmaskarray(value))[0])
        raise ValueError(f"{_place(name, first, names)} is masked; drop or fill in those rows")
    if hasattr(value, "iloc"):
        array = _from_pandas(value, name, names)
    else:
        try:
            array = np.asarray(value)
        except ValueError as error:
            raise ValueError(f"{name} is not a rectangular table: {error}") from None
        if array.dtype.kind in "mMV":
            raise TypeError(f"{name} has dtype {array.dtype}; convert it to plain numbers")
        if array.dtype.kind not in "biuf":
            array = _from_objects(np.asarray(value, dtype=object), name, names)
    if array.ndim == 1 and column:
        array = array[:, None]
    if array.ndim != 2:
        raise ValueError(
            f"{name} must have 2 dimensions, one row per sample; it has shape {array.shape}. "
            "Reshape your data: reshape(-1, 1) makes one column and reshape(1, -1) one row"
        )
    if array.dtype.kind == "b":
        return array.view(np.uint8)
    readable = array.dtype.isnative and array.dtype.char not in "eg"
    return array if readable else array.astype(np.float64)


def as_data(value: Any, name: str) -> _core.Data:
    return _core.Data(as_array(value, name, column=name in ("Y", "confounds")), column_names(value))


def is_flat(value: Any) -> bool:
    return (value.ndim if hasattr(value, "ndim") else np.asarray(value).ndim) == 1


def require_aligned(**tables: Any) -> None:
    """Refuse pandas inputs whose row labels say that they should not be paired by position."""
    labelled = [(name, table.index) for name, table in tables.items() if hasattr(table, "iloc")]
    for name, index in labelled[1:]:
        first, reference = labelled[0]
        if len(index) != len(reference) or index.equals(reference):
            continue
        if index.to_flat_index().isin(reference.to_flat_index()).any():
            raise ValueError(
                f"the index of {name} has labels of the index of {first} in a different order; "
                f"align them with {name}.loc[{first}.index], or pass arrays to pair the rows by "
                "position"
            )


def as_views(X: Any, Y: Any) -> tuple[_core.Data, _core.Data]:
    require_aligned(X=X, Y=Y)
    return as_data(X, "X"), as_data(Y, "Y")

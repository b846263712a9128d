"""From users' containers to the core's views. The core checks the values."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import is_pandas_like_dataframe
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

from . import _core
from ._labels import Named, as_frame, column_names, is_dask

Array: TypeAlias = NDArray[np.float64]


class Rows(NamedTuple):
    """A 2-D array of real numbers, dense or in sparse rows, and what is known of its columns."""

    values: Any
    names: list[str]
    epsilons: list[float]
    """The precision in which each column came. Empty if the array's type tells."""
    levels: Sequence[list[str]] = ()
    """For confounds and labels: each column's levels, whose positions it holds, or none."""

    def data(self, first_row: int | None = None) -> _core.Data:
        if issparse(rows := self.values):
            parts = rows.indptr, rows.indices, rows.data
            data = _core.Data.sparse(rows.shape[1], *parts, _epsilon(rows.dtype)).named(self.names)
        else:
            data = _core.Data(rows, self.names, self.epsilons)
        data = data.with_levels(self.levels) if self.levels else data
        return data if first_row is None else data.starting_at(first_row)


def _place(name: str, row: int, column: int, names: list[str]) -> str:
    return f"{name} at row {row}, column {column}" + (f" ({names[column]!r})" if names else "")


def _epsilon(dtype: np.dtype[Any]) -> float:
    return float(np.finfo(dtype).eps) if dtype.kind == "f" else 0.0


def spells_number(text: str | bytes) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _from_objects(cells: NDArray[Any], name: str, column: int, names: list[str]) -> Array:
    """One column of anything, in which None is a missing value."""
    kinds = set(map(type, cells))
    if all(issubclass(kind, Real | Decimal | np.bool_ | None) for kind in kinds):
        with suppress(OverflowError):
            return cells.astype(np.float64)
    if any(issubclass(kind, str | bytes) for kind in kinds):
        # One stray word turns a whole column of a CSV file into text.
        texts = [row for row, cell in enumerate(cells) if isinstance(cell, str | bytes)]
        row = next((row for row in texts if not spells_number(cells[row])), texts[0])
        raise ValueError(
            f"{_place(name, row, column, names)} holds the text {cells[row]!r}; mend that cell, or "
            "drop the column or encode it as numbers"
        )
    numbers = np.empty(len(cells))
    for row, cell in enumerate(cells):
        place = _place(name, row, column, names)
        if isinstance(cell, complex | np.complexfloating):
            raise ValueError(f"Complex data not supported: {place} is {cell}")
        try:
            numbers[row] = np.nan if cell is None else float(cell)
        except (TypeError, OverflowError) as error:
            raise TypeError(f"{place} is not a number: {error}") from None
    return numbers


def _from_series(series: "nw.Series[Any]", name: str, column: int, names: list[str]) -> Any:
    cells = series.to_numpy()
    if cells.dtype.kind in "biuf" and cells.ndim == 1:
        return cells
    if cells.dtype.kind in "mM" or cells.ndim != 1:
        raise TypeError(
            f"{_place(name, 0, column, names)} is not a number: the column has type "
            f"{series.dtype}; convert it to plain numbers"
        )
    cells = np.where(series.is_null().to_numpy(), np.array(None), cells.astype(object))
    return _from_objects(cells, name, column, names)


def _from_frame(frame: "nw.DataFrame[Any]", name: str, names: list[str]) -> Rows:
    """Columns of one numeric type are converted together, since there may be very many."""
    native = frame.to_native()
    by_type = defaultdict(list)
    # Narwhals takes longer over the schema of a wide pandas frame than a fit does.
    dtypes = native.dtypes if is_pandas_like_dataframe(native) else frame.schema.dtypes()
    for column, dtype in enumerate(dtypes):
        by_type[dtype].append(column)
    values, epsilons = np.empty(frame.shape, order="F"), np.zeros(frame.shape[1])
    for columns in by_type.values():
        part = frame if len(by_type) == 1 else frame[:, columns]
        dtype = frame[:, columns[0]].dtype
        block = part.to_numpy() if dtype.is_numeric() or dtype == nw.Boolean else None
        if block is None or block.dtype.kind not in "biuf":
            block = np.column_stack([_from_series(frame[:, j], name, j, names) for j in columns])
        if len(by_type) == 1:
            return Rows(block, names, [])
        values[:, columns], epsilons[columns] = block, _epsilon(block.dtype)
    return Rows(values, names, epsilons.tolist())


def _from_array_like(value: Any, name: str, names: list[str]) -> Rows:
    if np.ma.is_masked(value):
        row, column = (*np.argwhere(np.ma.getmaskarray(value))[0], 0, 0)[:2]
        raise ValueError(f"{_place(name, row, column, [])} is masked; drop or fill in those rows")
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} is not a rectangular table: {error}") from None
    if array.dtype.kind in "mMV":
        raise TypeError(f"{name} has dtype {array.dtype}; convert it to plain numbers")
    if array.dtype.kind not in "biuf" and array.ndim in (1, 2):
        cells = np.asarray(value, dtype=object)
        columns = enumerate(np.atleast_2d(cells.T))
        numbers = [_from_objects(column, name, j, names) for j, column in columns]
        array = np.array(numbers).T.reshape(cells.shape)
    return Rows(array, names, [])


def may_be_flat(name: str) -> bool:
    """Whether one dimension means one column. For X it might as well mean one row."""
    return name in ("Y", "y", "confounds", "sample_weight") or name.startswith("view ")


def _from_sparse(value: Any, name: str) -> Rows:
    if value.dtype.kind not in "biuf":
        raise ValueError(f"Complex data not supported: {name} has dtype {value.dtype}")
    if value.ndim == 1 and may_be_flat(name):
        value = value.reshape(-1, 1)
    if value.ndim != 2:
        raise ValueError(f"{name} must have 2 dimensions; it has shape {value.shape}")
    rows = csr_array(value)
    if not rows.has_canonical_format:
        rows = rows.copy()  # It shares the user's arrays.
        rows.sum_duplicates()
    return Rows(rows, [], [])


def read_view(value: Any, name: str) -> Rows:
    """As `read`, for a view of a model, which may be sparse."""
    if isinstance(value, Named):
        return read_view(value.values, name)._replace(names=value.names)
    return _from_sparse(value, name) if issparse(value) else read(value, name)


def read(value: Any, name: str) -> Rows:
    """Not copied where the core can read it as it is."""
    if value is None and name.startswith("view "):
        raise ValueError(f"{name} is None; to leave a view out, pass the others in a dict")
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
    frame, names = as_frame(value), column_names(value)
    if frame is None:
        array, _, epsilons, _ = _from_array_like(value, name, names)
    elif isinstance(frame, nw.Series):
        array, epsilons = _from_series(frame, name, 0, names), []
    else:
        array, _, epsilons, _ = _from_frame(frame, name, names)
    if array.ndim == 1 and may_be_flat(name):
        array = array[:, None]
    if array.ndim != 2:
        raise ValueError(
            f"{name} must have 2 dimensions, one row per sample; it has shape {array.shape}. "
            "Reshape your data: reshape(-1, 1) makes one column and reshape(1, -1) one row"
        )
    return _readable(Rows(array, names, epsilons))


def _readable(rows: Rows) -> Rows:
    array = rows.values
    if array.dtype.kind == "b":
        return rows._replace(values=array.view(np.uint8))
    if not array.dtype.isnative or array.dtype.char in "eg":
        return Rows(array.astype(np.float64), rows.names, [_epsilon(array.dtype)] * array.shape[-1])
    return rows


def read_stack(value: Any, name: str) -> Rows:
    """As `read`, for tables that may have leading axes."""
    if is_dask(value) or as_frame(value) is not None or np.ndim(value) <= 2:
        return read(value, name)
    array = np.asanyarray(value)
    if array.dtype.kind in "biuf" and not np.ma.is_masked(array):
        return _readable(Rows(np.asarray(array), [], []))
    tables = [read(array[at], f"{name}{list(at)}").values for at in np.ndindex(array.shape[:-2])]
    return Rows(np.reshape(tables, array.shape), [], [])


def as_data(value: Any, name: str) -> _core.Data:
    return read(value, name).data()


def is_flat(value: Any) -> bool:
    value = value.values if isinstance(value, Named) else value
    frame = as_frame(value)
    if frame is not None:
        return isinstance(frame, nw.Series)
    return (value.ndim if hasattr(value, "ndim") else np.asarray(value).ndim) == 1

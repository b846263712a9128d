"""Confounds, whose columns may hold text or categories."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from ._inputs import Rows, read, spells_number
from ._labels import as_frame, column_names, is_dask

# Text that spells more numbers than this is likelier to be a measurement than a list of codes.
_MOST_CODES = 20


def require_labelled(labels: list[Any], name: str) -> None:
    for row, label in enumerate(labels):
        # NaN and pandas' NA are not equal to themselves.
        if label is None or not isinstance(same := label == label, bool | np.bool_) or not same:
            raise ValueError(f"{name} has no label at row {row}; fill it in, or drop that row")


def _has_text(cells: list[Any]) -> bool:
    return any(issubclass(kind, str | bytes) for kind in set(map(type, cells)))


def encoded(cells: list[Any], declared: bool, name: str) -> tuple[NDArray[np.intp], list[str]]:
    """Each cell's position among the levels, and those."""
    distinct = list(set(cells))
    if not all(isinstance(cell, str | int) for cell in distinct):
        require_labelled(cells, name)
    levels = sorted({str(cell) for cell in distinct})
    if not declared and sum(map(spells_number, levels)) > _MOST_CODES:
        words = [f", and also {level!r}" for level in levels if not spells_number(level)]
        raise ValueError(
            f"{name} holds numbers as text{''.join(words[:1])}; convert it to numbers or, if they "
            "are codes, to a category"
        )
    places = {level: place for place, level in enumerate(levels)}
    codes = {cell: places[str(cell)] for cell in distinct}
    return np.fromiter(map(codes.__getitem__, cells), np.intp, len(cells)), levels


def read_confounds(value: Any) -> Rows:
    names, frame = column_names(value), as_frame(value)
    levels: dict[int, list[str]] = {}

    def encode(column: int, cells: list[Any], declared: bool) -> NDArray[np.intp]:
        name = f"column {column}{f' ({names[column]!r})' if names else ''} of confounds"
        codes, levels[column] = encoded(cells, declared, name)
        return codes

    if frame is not None:
        frame = frame.rename("z").to_frame() if isinstance(frame, nw.Series) else frame
        for column, series in enumerate(frame.iter_columns()):
            declared = series.dtype in (nw.Categorical, nw.Enum)
            cells = [] if series.dtype.is_numeric() else series.to_list()
            if declared or _has_text(cells):
                codes = encode(column, cells, declared)
                backend = frame.implementation
                frame = frame.with_columns(nw.new_series(series.name, codes, backend=backend))
        value = frame.to_native()
    elif not (issparse(value) or is_dask(value)) and np.asarray(value).dtype.kind in "OSUT":
        value = np.array(value, dtype=object)
        for column, cells in enumerate(np.atleast_2d(value.T) if value.ndim in (1, 2) else []):
            if _has_text(list(cells)):
                cells[:] = encode(column, list(cells), False)
    rows = read(value, "confounds")._replace(names=names)
    return rows._replace(levels=[levels.get(j, []) for j in range(rows.values.shape[1])])

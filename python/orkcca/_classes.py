"""The labels y of a supervised fit: classes of any type, or floats."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy.sparse import issparse

from ._confounds import encoded, require_labelled
from ._inputs import Rows, read_view
from ._labels import Named, as_frame, is_dask


def _classes_in(y: Any) -> list[Any] | None:
    """The class of each row, or None if y is not one column of those."""
    frame = as_frame(y)
    if isinstance(frame, nw.DataFrame):
        if frame.shape[1] != 1:
            return None
        frame = frame[:, 0]
    if frame is not None:
        if frame.dtype in (nw.Categorical, nw.Enum):
            return frame.to_list()
        cells = frame.to_list()
    elif issparse(y) or is_dask(y):
        return None
    else:
        array = np.array(y, dtype=object) if isinstance(y, list | tuple) else np.asanyarray(y)
        if array.ndim == 0 or array.shape[1:] not in ((), (1,)):
            return None
        cells = array.ravel().tolist()
    require_labelled(cells, "y")
    kinds = set(map(type, cells))
    has_floats = any(issubclass(kind, float | complex | np.inexact) for kind in kinds)
    return None if has_floats and not any(issubclass(kind, str) for kind in kinds) else cells


def read_labels(y: Any) -> Rows:
    """Classes come as one column of positions among its levels."""
    cells = _classes_in(y)
    if cells is None:
        return read_view(y, "y")
    codes, classes = encoded(cells, True, "y")
    if "" in classes:
        raise ValueError(f"y has no label at row {cells.index('')}; fill it in, or drop that row")
    return Rows(codes[:, None], [], [], [classes])


def as_second_view(y: Any) -> Any:
    """For an estimator of two views: an indicator for each class, or floats as they are."""
    labels = read_labels(y)
    if not labels.levels:
        return y
    classes = labels.levels[0]
    if len(classes) == 1:
        raise ValueError(f"y has only one class, {classes[0]!r}; labels need at least two")
    return Named(labels.values == np.arange(len(classes)), classes)

"""The folds of a search, in the form that the core takes."""

from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold, KFold, check_cv

from . import _core
from ._labels import Named, take_rows
from ._parameters import Seed, seed
from ._runtime import run

Runs = NDArray[np.intp]


def _runs(rows: NDArray[np.intp]) -> Runs:
    """The start and stop of each run of consecutive rows. Leaving one row out makes two."""
    starts = np.diff(rows, prepend=-2) != 1
    return np.column_stack([rows[starts], rows[np.roll(starts, -1)] + 1])


def _stretches(count: int, total: int, span: int) -> Iterator[tuple[Any, Any]]:
    """Hold out each stretch of a series, and keep its neighbours out of training too."""
    gap = min(span, total // 10)  # Leaves most of the rows to train on.
    for train, test in KFold(count).split(np.arange(total)):
        yield train[(train < test[0] - gap) | (train > test[-1] + gap)], test


def make_folds(
    cv: Any, data: _core.Dataset, Y: Any, groups: Any, random_state: Seed
) -> list[tuple[Runs, Runs]]:
    """A splitter sees only the rows whose weight is not 0."""
    rows, Y = data.counted_rows, Y.values if isinstance(Y, Named) else Y
    if 0 < len(rows) < data.rows:
        Y, groups = (None if own is None else take_rows(own, rows) for own in (Y, groups))
    splitter: Any = 5 if cv is None else cv
    splits: Iterable[tuple[Any, Any]]
    if isinstance(splitter, Iterable) and not isinstance(splitter, str):
        # It is read as it comes: check_cv would hold all its folds at once.
        splits, rows = splitter, np.arange(data.rows)
    elif not isinstance(splitter, Integral):
        splits = check_cv(splitter).split(rows[:, None], Y, groups)
    elif groups is None and (span := _core.serial_span(data, run())):
        splits = _stretches(int(splitter), len(rows), span)
    else:
        kind = KFold if groups is None else GroupKFold
        shuffled = kind(splitter, shuffle=True, random_state=seed(random_state) % 2**32)
        splits = shuffled.split(rows, groups=groups)
    return [(_runs(rows[train]), _runs(rows[test])) for train, test in splits]

"""The folds of a search, in the form that the core takes."""

from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold, KFold, check_cv

from . import _core
from ._parameters import Seed, seed
from ._runtime import run

Runs = NDArray[np.intp]


def _runs(rows: NDArray[np.intp]) -> Runs:
    """The start and stop of each run of consecutive rows. Leaving one row out makes two."""
    starts = np.diff(rows, prepend=-2) != 1
    return np.column_stack([rows[starts], rows[np.roll(starts, -1)] + 1])


def _stretches(count: int, rows: NDArray[np.intp], span: int) -> Iterator[tuple[Any, Any]]:
    """Hold out each stretch of a series, and keep its neighbours out of training too."""
    gap = min(span, len(rows) // 10)  # Leaves most of the rows to train on.
    for train, test in KFold(count).split(rows):
        yield train[(train < test[0] - gap) | (train > test[-1] + gap)], test


def make_folds(
    cv: Any, views: tuple[_core.Data, _core.Data], Y: Any, groups: Any, random_state: Seed
) -> list[tuple[Runs, Runs]]:
    rows = np.arange(views[0].rows)
    splitter: Any = 5 if cv is None else cv
    splits: Iterable[tuple[Any, Any]]
    if not isinstance(splitter, Integral):
        # An iterable is read as it comes: check_cv would hold all its folds at once.
        listed = isinstance(splitter, Iterable) and not isinstance(splitter, str)
        splits = splitter if listed else check_cv(splitter).split(rows[:, None], Y, groups)
    elif groups is None and (span := _core.serial_span(*views, run())):
        splits = _stretches(int(splitter), rows, span)
    else:
        kind = KFold if groups is None else GroupKFold
        shuffled = kind(splitter, shuffle=True, random_state=seed(random_state) % 2**32)
        splits = shuffled.split(rows, groups=groups)
    return [(_runs(rows[train]), _runs(rows[test])) for train, test in splits]

"""Dask arrays: each task scans one block of rows, and the results merge in a tree.

Tasks use one thread each, since Dask runs one per core.
"""

from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np

from . import _core
from ._inputs import Rows, as_views, read
from ._labels import column_names, is_dask, is_xarray, require_aligned
from ._runtime import run

_FAN_IN = 4


def _by_rows(value: Any, name: str) -> Rows:
    """Rows in memory as they are, or a 2-D Dask array whose blocks are whole rows."""
    import dask.array as da

    array = value.data if is_xarray(value) else value
    if not isinstance(array, da.Array):
        return read(value, name)
    if array.ndim == 1 and name == "Y":
        array = array[:, None]
    if array.ndim != 2:
        raise ValueError(f"{name} must have 2 dimensions; it has shape {array.shape}")
    if np.isnan(array.shape).any():
        array = array.copy().compute_chunk_sizes()
    return Rows(array.rechunk({1: -1}), column_names(value), [])


def _block_data(block: Any, like: Rows, name: str, start: int) -> _core.Data:
    values, _, epsilons = read(block, name)
    return Rows(values, like.names, like.epsilons or epsilons).data(start)


def _blocks(array: Any, edges: list[int]) -> list[Any]:
    from dask.delayed import delayed

    if is_dask(array):
        # Optimised apart, views of one array would each load it, perhaps in another order of rows.
        array = array.rechunk({0: tuple(np.diff(edges).tolist())})
        return list(array.to_delayed(optimize_graph=False).ravel())
    return [delayed(array[a:b], pure=False, traverse=False) for a, b in pairwise(edges)]


def _scan(shared: tuple[_core.LandmarkFit | None, Rows, Rows], start: int, X: Any, Y: Any) -> Any:
    plan, x, y = shared
    views = _block_data(X, x, "X", start), _block_data(Y, y, "Y", start)
    return (plan.scan if plan else _core.Summary)(*views, run(threads=1))


class _Pairs:
    """Two views, cut into the same blocks of rows."""

    def __init__(self, X: Any, Y: Any) -> None:
        require_aligned(X=X, Y=Y)
        views = _by_rows(X, "X"), _by_rows(Y, "Y")
        x, y = (view.values for view in views)
        if len(x) != len(y) or len(x) == 0:
            raise ValueError(
                f"X has {len(x)} rows and Y has {len(y)}; they must hold the same samples"
            )
        # The wider view stays where it is.
        leader = max(filter(is_dask, (x, y)), key=lambda view: view.shape[1])
        edges = np.cumsum((0, *leader.chunks[0])).tolist()
        blocks = zip(pairwise(edges), _blocks(x, edges), _blocks(y, edges), strict=True)
        self._blocks = [(start, *pair) for (start, stop), *pair in blocks if stop > start]
        self._columns = [view._replace(values=None) for view in views]

    def map(self, task: Callable[..., Any], state: Any) -> list[Any]:
        """task((state, X's columns, Y's columns), first row, X, Y) for each block, delayed."""
        from dask.delayed import delayed

        # Sent to each worker once.
        shared = delayed((state, *self._columns), pure=False, traverse=False)
        return [delayed(task, pure=False)(shared, *block) for block in self._blocks]

    def one_pass(self, plan: _core.LandmarkFit | None, merge: Callable[[list[Any]], Any]) -> Any:
        from dask.delayed import delayed

        parts = self.map(_scan, plan)
        while len(parts) > 1:
            starts = range(0, len(parts), _FAN_IN)
            parts = [delayed(merge, pure=False)(parts[i : i + _FAN_IN]) for i in starts]
        return parts[0].compute()


def _merge_summaries(parts: list[_core.Summary]) -> _core.Summary:
    return reduce(lambda a, b: a.merged(b, run(threads=1)), parts)


def _merge_tallies(parts: list[_core.Tally]) -> _core.Tally:
    return reduce(_core.Tally.merged, parts)


def summarize(X: Any, Y: Any) -> _core.Summary:
    summary: _core.Summary = _Pairs(X, Y).one_pass(None, _merge_summaries)
    return summary


def fit_landmarks(options: _core.OrkccaOptions, X: Any, Y: Any) -> _core.Model:
    plan = _core.LandmarkFit(options)
    pairs = _Pairs(X, Y)
    while not plan.done():
        plan = plan.next(pairs.one_pass(plan, _merge_tallies), run())
    return plan.model()


def _apply_block(
    block: Any, shared: tuple[_core.Model, Rows], method: str, name: str, block_info: Any
) -> Any:
    if len(block) == 0:
        return np.empty(block_info[None]["chunk-shape"])
    model, like = shared
    start = block_info[0]["array-location"][0][0]
    return getattr(model, method)(_block_data(block, like, name, start), run(threads=1))


def apply(model: _core.Model, method: str, rows: Any, name: str, width: int) -> Any:
    """The lazy result of one of the model's methods, `width` columns wide."""
    from dask.delayed import delayed

    view = _by_rows(rows, name)
    array, like = view.values, view._replace(values=None)
    mean = model.x_mean if name == "X" else model.y_mean
    # A made-up row has the model refuse other columns now, and not when the result is computed.
    getattr(model, method)(_block_data(np.resize(mean, (1, array.shape[1])), like, name, 0), run())
    return array.map_blocks(
        _apply_block,
        delayed((model, like), pure=False, traverse=False),
        method,
        name,
        chunks=(array.chunks[0], (width,)),
        meta=np.empty((0, 0)),
    )


def _variates(shared: tuple[_core.Model, Rows, Rows], start: int, X: Any, Y: Any) -> Any:
    model, x, y = shared
    return (
        model.transform(_block_data(X, x, "X", start), run(threads=1)),
        model.transform_y(_block_data(Y, y, "Y", start), run(threads=1)),
    )


def score(model: _core.Model, X: Any, Y: Any) -> float:
    """Only the variates are gathered."""
    from dask.base import compute

    U, V = map(np.vstack, zip(*compute(*_Pairs(X, Y).map(_variates, model)), strict=True))
    return float(_core.correlate(*as_views(U, V), run()).diagonal().mean())

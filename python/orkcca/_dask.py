"""Dask arrays: each task scans one block of rows, and the results merge in a tree.

Tasks use one thread each, since Dask runs one per core.
"""

from collections.abc import Callable, Iterable
from functools import reduce
from itertools import pairwise, repeat
from typing import Any

import numpy as np

from . import _core
from ._inputs import Rows, may_be_flat, read
from ._labels import column_names, is_dask, is_xarray
from ._runtime import run
from ._views import Tables

_FAN_IN = 4


def _by_rows(value: Any, name: str) -> Rows:
    """Rows in memory as they are, or a 2-D Dask array whose blocks are whole rows."""
    import dask.array as da

    array = value.data if is_xarray(value) else value
    if not isinstance(array, da.Array):
        return read(value, name)
    if array.ndim == 1 and may_be_flat(name):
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


def _read_blocks(columns: Tables, start: int, blocks: Iterable[Any]) -> list[_core.Data]:
    return list(map(_block_data, blocks, columns.values, columns.labels, repeat(start)))


def _scan(shared: tuple[_core.LandmarkFit | None, Tables], start: int, *blocks: Any) -> Any:
    plan, columns = shared
    views = _read_blocks(columns, start, blocks)
    if plan:
        return plan.scan(views[0], views[1], run(threads=1))
    return _core.Summary(_core.Dataset(views, columns.names), run(threads=1))


class _Blocks:
    """All views, cut into the same blocks of rows."""

    def __init__(self, tables: Tables) -> None:
        views = list(map(_by_rows, tables.values, tables.labels))
        arrays = [view.values for view in views]
        for label, array in zip(tables.labels[1:], arrays[1:], strict=True):
            if len(array) != len(arrays[0]) or len(array) == 0:
                raise ValueError(
                    f"{tables.labels[0]} has {len(arrays[0])} rows and {label} has {len(array)}; "
                    "they must hold the same samples"
                )
        # The widest view stays where it is.
        leader = max(filter(is_dask, arrays), key=lambda array: array.shape[1])
        edges = np.cumsum((0, *leader.chunks[0])).tolist()
        blocks = zip(pairwise(edges), *(_blocks(array, edges) for array in arrays), strict=True)
        self._blocks = [(start, *parts) for (start, stop), *parts in blocks if stop > start]
        self._columns = tables._replace(values=[view._replace(values=None) for view in views])

    def map(self, task: Callable[..., Any], state: Any) -> list[Any]:
        """task((state, the views' columns), first row, *blocks) for each block, delayed."""
        from dask.delayed import delayed

        # Sent to each worker once.
        shared = delayed((state, self._columns), pure=False, traverse=False)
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


def summarize(tables: Tables) -> _core.Summary:
    summary: _core.Summary = _Blocks(tables).one_pass(None, _merge_summaries)
    return summary


def fit_landmarks(options: _core.OrkccaOptions, tables: Tables) -> _core.Model:
    plan = _core.LandmarkFit(options)
    blocks = _Blocks(tables)
    while not plan.done():
        plan = plan.next(blocks.one_pass(plan, _merge_tallies), run())
    return plan.model()


def _apply_block(
    block: Any,
    shared: tuple[_core.Model, Rows],
    view: int,
    predict: bool,
    name: str,
    block_info: Any,
) -> Any:
    if len(block) == 0:
        return np.empty(block_info[None]["chunk-shape"])
    model, like = shared
    start = block_info[0]["array-location"][0][0]
    return model.apply(view, predict, _block_data(block, like, name, start), run(threads=1))


def apply(model: _core.Model, view: int, predict: bool, rows: Any, name: str) -> Any:
    """The lazy result of the model's method of this name."""
    from dask.delayed import delayed

    table = _by_rows(rows, name)
    array, like = table.values, table._replace(values=None)
    # A made-up row has the model refuse other columns now, and not when the result is computed.
    row = np.resize(model.views[view].mean, (1, array.shape[1]))
    width = model.apply(view, predict, _block_data(row, like, name, 0), run()).shape[1]
    return array.map_blocks(
        _apply_block,
        delayed((model, like), pure=False, traverse=False),
        view,
        predict,
        name,
        chunks=(array.chunks[0], (width,)),
        meta=np.empty((0, 0)),
    )


def _variates(shared: tuple[_core.Model, Tables], start: int, *blocks: Any) -> Any:
    model, columns = shared
    positions = _core.positions(model.view_names, columns.names)
    views = zip(positions, _read_blocks(columns, start, blocks), strict=True)
    return [model.apply(view, False, rows, run(threads=1)) for view, rows in views]


def score(model: _core.Model, tables: Tables) -> float:
    """Only the variates are gathered."""
    from dask.base import compute

    parts = compute(*_Blocks(tables).map(_variates, model))
    variates = tables._replace(values=list(map(np.vstack, zip(*parts, strict=True))))
    return model.score_variates(variates.read(), run())

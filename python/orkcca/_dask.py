"""Dask arrays: each task scans one block of rows, and the results merge in a tree.

Tasks use one thread each, since Dask runs one per core.
"""

from collections.abc import Callable, Iterable
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._confounds import read_confounds
from ._inputs import Rows, may_be_flat, read_view
from ._labels import column_names, is_dask, is_xarray
from ._runtime import run
from ._views import Tables

_FAN_IN = 4


def _read(value: Any, name: str) -> Rows:
    return read_confounds(value) if name == "confounds" else read_view(value, name)


def _by_rows(value: Any, name: str) -> Rows:
    """Rows in memory as they are, or a 2-D Dask array whose blocks are whole rows."""
    import dask.array as da

    array = value.data if is_xarray(value) else value
    if not isinstance(array, da.Array):
        return _read(value, name)
    if array.ndim == 1 and may_be_flat(name):
        array = array[:, None]
    if array.ndim != 2:
        raise ValueError(f"{name} must have 2 dimensions; it has shape {array.shape}")
    if np.isnan(array.shape).any():
        array = array.copy().compute_chunk_sizes()
    return Rows(array.rechunk({1: -1}), column_names(value), [])


def _block_data(block: Any, like: Rows, name: str, start: int) -> _core.Data:
    own = _read(block, name)
    levels = like.levels or own.levels
    return Rows(own.values, like.names, like.epsilons or own.epsilons, levels).data(start)


def _require_rows(first: str, reference: Any, label: str, array: Any) -> None:
    if array.shape[0] != reference.shape[0]:
        raise ValueError(
            f"{first} has {reference.shape[0]} rows and {label} has {array.shape[0]}; they must "
            "hold the same samples"
        )


def _blocks(array: Any, edges: list[int]) -> list[Any]:
    from dask.delayed import delayed

    if is_dask(array):
        # Optimised apart, views of one array would each load it, perhaps in another order of rows.
        array = array.rechunk({0: tuple(np.diff(edges).tolist())})
        return list(array.to_delayed(optimize_graph=False).ravel())
    return [delayed(array[a:b], pure=False, traverse=False) for a, b in pairwise(edges)]


class _Columns(NamedTuple):
    """What is known of the columns of the views, and after them of any weights and confounds."""

    view_names: list[str]
    by_label: dict[str, Rows]

    def read(self, start: int, blocks: Iterable[Any]) -> tuple[list[_core.Data], Any, Any]:
        """One block of the views, of the weights or None, and of the confounds or None."""
        pairs = zip(self.by_label.items(), blocks, strict=True)
        found = {label: _block_data(block, like, label, start) for (label, like), block in pairs}
        weights, confounds = found.pop("sample_weight", None), found.pop("confounds", None)
        return list(found.values()), weights, confounds


def _scan(shared: tuple[_core.LandmarkFit | None, _Columns], start: int, *blocks: Any) -> Any:
    plan, columns = shared
    views, weights, confounds = columns.read(start, blocks)
    data = _core.Dataset(views, columns.view_names, weights, confounds, None)
    return plan.scan(data, run(threads=1)) if plan else _core.Summary(data, run(threads=1))


class _Blocks:
    """All views, weights and confounds, cut into the same blocks of rows."""

    def __init__(self, tables: Tables) -> None:
        given = dict(zip(tables.labels, tables.values, strict=True))
        for label in ("sample_weight", "confounds"):
            if (value := getattr(tables, label)) is not None:
                given[label] = value
        found = {label: _by_rows(value, label) for label, value in given.items()}
        arrays = [rows.values for rows in found.values()]
        for label, array in zip(found, arrays, strict=True):
            _require_rows(tables.labels[0], arrays[0], label, array)
        # The widest view stays where it is.
        leader = max(filter(is_dask, arrays), key=lambda array: array.shape[1])
        if len(leader) == 0:
            raise ValueError(f"{tables.labels[0]} has 0 rows; a fit or a score needs some")
        edges = np.cumsum((0, *leader.chunks[0])).tolist()
        blocks = zip(pairwise(edges), *(_blocks(array, edges) for array in arrays), strict=True)
        self._blocks = [(start, *parts) for (start, stop), *parts in blocks if stop > start]
        columns = {label: rows._replace(values=None) for label, rows in found.items()}
        self._columns = _Columns(tables.names, columns)

    def map(self, task: Callable[..., Any], state: Any) -> list[Any]:
        """task((state, the columns), first row, *blocks) for each block, delayed."""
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
    shared: tuple[_core.Model, _Columns],
    view: int,
    mapping: _core.Mapping,
    *blocks: Any,
    block_info: Any,
) -> Any:
    if blocks[0].shape[0] == 0:
        return np.empty(block_info[None]["chunk-shape"])
    model, columns = shared
    (rows,), _, confounds = columns.read(block_info[None]["array-location"][0][0], blocks)
    return model.apply(view, mapping, rows, confounds, run(threads=1))


def apply(
    model: _core.Model, view: int, mapping: _core.Mapping, rows: Any, name: str, confounds: Any
) -> Any:
    """As the model's own, but lazy."""
    import dask.array as da
    from dask.delayed import delayed

    found = {name: _by_rows(rows, name)}
    arrays = [found[name].values]
    # A made-up row has the model refuse other columns now, and not when the result is computed.
    probe = [np.resize(model.views[view].mean, (1, arrays[0].shape[1]))]
    if confounds is not None:
        own = (found.setdefault("confounds", _by_rows(confounds, "confounds"))).values
        _require_rows(name, arrays[0], "confounds", own)
        arrays.append(da.asarray(own).rechunk((arrays[0].chunks[0], -1)))
        probe.append(np.asarray(own[:1]))
    columns = _Columns([], {label: own._replace(values=None) for label, own in found.items()})
    (row,), _, its_confounds = columns.read(0, probe)
    width = model.apply(view, mapping, row, its_confounds, run()).shape[1]
    return da.map_blocks(
        _apply_block,
        delayed((model, columns), pure=False, traverse=False),
        view,
        mapping,
        *arrays,
        chunks=(arrays[0].chunks[0], (width,)),
        meta=np.empty((0, 0)),
    )


def _variates(shared: tuple[_core.Model, _Columns], start: int, *blocks: Any) -> Any:
    """Those of each view, and after them any weights."""
    model, columns = shared
    views, weights, confounds = columns.read(start, blocks)
    pairs = zip(_core.positions(model.view_names, columns.view_names), views, strict=True)
    found = [
        model.apply(view, _core.Mapping.transform, rows, confounds, run(threads=1))
        for view, rows in pairs
    ]
    return found if weights is None else [*found, blocks[len(views)]]


def score(model: _core.Model, tables: Tables) -> float:
    """Only the variates and the weights are gathered."""
    from dask.base import compute

    parts = compute(*_Blocks(tables).map(_variates, model))
    found = list(map(np.vstack, zip(*parts, strict=True)))
    weights = None if tables.sample_weight is None else found.pop()
    return model.score_variates(Tables(found, tables.names, tables.labels, weights).read(), run())

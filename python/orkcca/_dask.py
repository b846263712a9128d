"""Dask arrays: each task scans one block of rows, and the results merge in a tree.

Tasks use one thread each, since Dask runs one per core.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from . import _core
from ._inputs import as_array, as_data, as_views, is_dask
from ._runtime import run

_FAN_IN = 4


def _by_rows(value: Any, name: str) -> Any:
    """A 2-D Dask array whose blocks are whole rows."""
    import dask.array as da

    array = value
    if not isinstance(value, da.Array):
        array = da.from_array(as_array(value, name, column=name == "Y"))
    if array.ndim == 1 and name == "Y":
        array = array[:, None]
    if array.ndim != 2:
        raise ValueError(f"{name} must have 2 dimensions; it has shape {array.shape}")
    if np.isnan(array.shape).any():
        array = array.copy().compute_chunk_sizes()
    return array.rechunk({1: -1})


def _paired_blocks(X: Any, Y: Any) -> list[tuple[int, Any, Any]]:
    """The first row of each block, and its rows of X and Y, delayed."""
    x, y = _by_rows(X, "X"), _by_rows(Y, "Y")
    if len(x) != len(y) or len(x) == 0:
        raise ValueError(f"X has {len(x)} rows and Y has {len(y)}; they must hold the same samples")
    # The wider view stays where it is.
    leader = x if is_dask(X) and (not is_dask(Y) or x.shape[1] >= y.shape[1]) else y
    sizes = leader.chunks[0]
    x, y = (view.rechunk({0: sizes}).to_delayed().ravel() for view in (x, y))
    starts = np.cumsum((0, *sizes))
    return [(int(starts[i]), x[i], y[i]) for i, size in enumerate(sizes) if size > 0]


def _scan(plan: _core.LandmarkFit | None, start: int, X: Any, Y: Any) -> Any:
    try:
        return (plan.scan if plan else _core.Summary)(*as_views(X, Y), run(threads=1))
    except ValueError as error:
        raise ValueError(f"in the block that starts at row {start}: {error}") from None


def _merge_summaries(parts: list[_core.Summary]) -> _core.Summary:
    return reduce(lambda a, b: a.merged(b, run(threads=1)), parts)


def _merge_tallies(parts: list[_core.Tally]) -> _core.Tally:
    return reduce(_core.Tally.merged, parts)


def _one_pass(
    plan: _core.LandmarkFit | None,
    blocks: list[tuple[int, Any, Any]],
    merge: Callable[[list[Any]], Any],
) -> Any:
    from dask.delayed import delayed

    shared = delayed(plan, pure=False, traverse=False)  # Sent to each worker once.
    parts = [delayed(_scan, pure=False)(shared, *block) for block in blocks]
    while len(parts) > 1:
        starts = range(0, len(parts), _FAN_IN)
        parts = [delayed(merge, pure=False)(parts[i : i + _FAN_IN]) for i in starts]
    return parts[0].compute()


def summarize(X: Any, Y: Any) -> _core.Summary:
    summary: _core.Summary = _one_pass(None, _paired_blocks(X, Y), _merge_summaries)
    return summary


def fit_landmarks(options: _core.OrkccaOptions, X: Any, Y: Any) -> _core.Model:
    plan = _core.LandmarkFit(options)
    blocks = _paired_blocks(X, Y)
    while not plan.done():
        total = _one_pass(plan, blocks, _merge_tallies)
        plan = plan.next(total, run())
    return plan.model()


def _apply_block(rows: Any, model: _core.Model, method: str, name: str, width: int) -> Any:
    if len(rows) == 0:
        return np.empty((0, width))
    return getattr(model, method)(as_data(rows, name), run(threads=1))


def apply(model: _core.Model, method: str, rows: Any, name: str, width: int) -> Any:
    """The lazy result of one of the model's methods, `width` columns wide."""
    from dask.delayed import delayed

    array = _by_rows(rows, name)
    expected = len(model.x_mean if name == "X" else model.y_mean)
    if array.shape[1] != expected:
        raise ValueError(f"{name} has {array.shape[1]} features, but the model has {expected}")
    return array.map_blocks(
        _apply_block,
        delayed(model, pure=False, traverse=False),
        method,
        name,
        width,
        chunks=(array.chunks[0], (width,)),
        meta=np.empty((0, 0)),
    )


def score(model: _core.Model, X: Any, Y: Any) -> float:
    """Only the variates are gathered."""
    from dask.base import compute

    pairs = model.n_components
    U, V = compute(
        apply(model, "transform", X, "X", pairs), apply(model, "transform_y", Y, "Y", pairs)
    )
    return float(_core.correlate(*as_views(U, V), run()).diagonal().mean())

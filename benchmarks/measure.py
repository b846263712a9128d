"""Clocks, memory, errors and tables."""

import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from joblib.externals.loky import ProcessPoolExecutor

from baselines import Answer
from datasets import Views

T = TypeVar("T")


def timed(work: Callable[[], T], budget: float = 3, pause: float = 0.2) -> tuple[float, T]:
    """The best of as many runs, up to 25, as start within `budget` seconds, and the last result."""
    time.sleep(pause)  # Lets the idle BLAS threads of what ran before go to sleep.
    times: list[float] = []
    while not times or (sum(times) < budget and len(times) < 25):
        result = None
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def _status(key: str) -> float:
    return 1024 * float(re.search(rf"{key}:\s+(\d+)", Path("/proc/self/status").read_text())[1])


def _measure_here(
    prepare: Callable[..., Callable[[], Any]], *arguments: Any
) -> tuple[float, float, Any]:
    work = prepare(*arguments)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = _status("VmRSS")
    seconds, result = timed(work, budget=0)
    return seconds, _status("VmHWM") - before, result


def isolated(
    prepare: Callable[..., Callable[[], Any]], *arguments: Any
) -> tuple[float, float, Any]:
    """In a fresh process: the seconds, the peak resident bytes above the inputs, and the result of
    the work that `prepare` returns. Linux only."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(_measure_here, prepare, *arguments).result()


def errors(model: Any, answer: Answer, new: Views) -> tuple[float, float]:
    """The largest difference in mu, and in new rows' variates for pairs 1e-3 from their neighbours.

    Raises unless they are within the standard of exactness.
    """
    steps = -np.diff(np.r_[np.inf, answer.eigenvalues, -np.inf])
    apart = np.minimum(steps[:-1], steps[1:]) >= 1e-3
    variate_error = 0.0
    for ours, theirs in zip(model.transform(*new), answer.transform(*new), strict=True):
        scaled = theirs * (ours * theirs).sum(axis=0) / (theirs**2).sum(axis=0)
        relative = np.linalg.norm(ours - scaled, axis=0) / np.linalg.norm(ours, axis=0)
        variate_error = max(variate_error, relative[apart].max(initial=0))
    value_error = np.abs(model.eigenvalues_ - answer.eigenvalues).max()
    if value_error > 1e-8 or variate_error > 1e-5:
        raise AssertionError(f"{model} is not exact: {value_error:.1e}, {variate_error:.1e}")
    return value_error, variate_error


def duration(seconds: float) -> str:
    unit, factor = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * factor:.3g} {unit}"


def size(count: float) -> str:
    return f"{count / 1e9:.2f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"


def times(ratio: float) -> str:
    return f"{ratio:,.0f}×" if ratio >= 20 else f"{ratio:.1f}×"


def table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)

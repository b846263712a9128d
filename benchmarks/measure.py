"""Clocks, memory and tables."""

import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from joblib.externals.loky import ProcessPoolExecutor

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


class Lap(NamedTuple):
    seconds: float
    result: Any


def race(
    ours: Callable[[], Any], ways: Sequence[Callable[[], Any]], budget: float = 2, turns: int = 2
) -> tuple[Lap, Lap | None]:
    """Our best time, and that of the fastest way that gives a result.

    They take turns, so that a busy spell of the machine does not fall on one side.
    """
    own, theirs = [], []
    for _ in range(turns):
        own.append(Lap(*timed(ours, budget / turns, 0.12)))
        theirs += [Lap(*timed(way, budget / turns, pause=0)) for way in ways]
        if own[0].seconds + theirs[0].seconds > 3 * budget:
            break
    answered = [lap for lap in theirs if lap.result is not None]
    return min(own, key=lambda lap: lap.seconds), min(
        answered, key=lambda lap: lap.seconds, default=None
    )


def status(key: str) -> float:
    """A size of this process, in bytes."""
    return 1024 * float(re.search(rf"{key}:\s+(\d+)", Path("/proc/self/status").read_text())[1])


def _measure_here(
    budget: float, prepare: Callable[..., Callable[[], Any]], *arguments: Any
) -> tuple[float, float, Any]:
    work = prepare(*arguments)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = status("VmRSS")
    seconds, result = timed(work, budget)
    return seconds, status("VmHWM") - before, result


def isolated(
    prepare: Callable[..., Callable[[], Any]], *arguments: Any, budget: float = 0
) -> tuple[float, float, Any]:
    """In a fresh process: the seconds, the peak resident bytes above the inputs, and the result of
    the work that `prepare` returns. It runs once, or as timed() has it. Linux only."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(_measure_here, budget, prepare, *arguments).result()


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

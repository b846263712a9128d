"""How a call into the core runs: its threads and its progress bar."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

from . import _core

VERSION, _EIGEN_VERSION, INSTRUCTION_SETS, _DEFAULT_THREADS = _core.config()
_forced = ContextVar("forced", default=("", ""))


@cache
def _pools() -> list[Any]:
    return list(ThreadpoolController().lib_controllers)


class _BlasHold:
    """Holds BLAS to one thread while the core's own threads call it.

    The setting belongs to the whole process, so overlapping calls share the hold.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._before: dict[Any, int] = {}

    def allowed_threads(self) -> int:
        """The least that threadpoolctl or the environment allows any pool."""
        with self._lock:
            limits = [self._before.get(pool) or pool.num_threads for pool in _pools()]
        return min([_DEFAULT_THREADS, *filter(None, limits)])

    def __enter__(self) -> None:
        with self._lock:
            self._holders += 1
            if self._holders == 1:
                self._before = {p: p.num_threads for p in _pools() if p.user_api == "blas"}
                for pool in self._before:
                    pool.set_num_threads(1)

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders -= 1
            if self._holders == 0:
                self._restore()

    def forget_other_threads(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._restore()

    def _restore(self) -> None:
        for pool, threads in self._before.items():
            pool.set_num_threads(threads)
        self._before = {}


_hold = _BlasHold()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_hold.forget_other_threads)


@contextmanager
def _progress_bar() -> Iterator[Callable[[str, float], None]]:
    from tqdm.auto import tqdm

    with tqdm(total=100, bar_format="{desc} {percentage:3.0f}%|{bar}| {elapsed}") as bar:

        def show(stage: str, fraction: float) -> None:
            bar.n = 100 * fraction
            bar.set_description_str(stage)

        yield show
        bar.n = 100


def plain_run(threads: int = 0) -> _core.Run:
    """For calls that use no BLAS."""
    return _core.Run(threads or _hold.allowed_threads(), None, *_forced.get())


@contextmanager
def running(verbose: bool = False, threads: int = 0) -> Iterator[_core.Run]:
    """For calls that use BLAS."""
    threads = threads or _hold.allowed_threads()
    with _hold, _progress_bar() if verbose else nullcontext() as show:
        yield _core.Run(threads, show, *_forced.get())


@contextmanager
def forcing(route: str = "", instruction_set: str = "") -> Iterator[None]:
    """Override what the core would choose, so that tests and benchmarks reach every path."""
    token = _forced.set((route, instruction_set))
    try:
        yield
    finally:
        _forced.reset(token)


def show_config() -> None:
    """Print the version, and the instruction set, BLAS and threads in use."""
    loaded = [pool for pool in _pools() if pool.user_api == "blas"]
    # SciPy's wheels bring their own; other builds share one with NumPy.
    own = [pool for pool in loaded if "scipy" in os.path.basename(os.path.dirname(pool.filepath))]
    blas = ", ".join(f"{pool.internal_api} {pool.version}" for pool in own or loaded)
    print(f"orkcca {VERSION}, built with Eigen {_EIGEN_VERSION}")
    print(f"instruction set: {INSTRUCTION_SETS[0]} (available: {', '.join(INSTRUCTION_SETS)})")
    print(f"BLAS: SciPy's ({blas or 'the system library'})")
    print(f"threads: {_hold.allowed_threads()}")

"""How a call into the core runs: its threads and its progress bar."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import c_void_p, cast
from itertools import product
from typing import Any

from threadpoolctl import ThreadpoolController

from . import _core

VERSION, _EIGEN_VERSION, INSTRUCTION_SETS, _DEFAULT_THREADS = _core.config()

# The names under which the BLAS of SciPy's builds gets and sets its thread count. NumPy's wheels
# add a suffix to theirs.
_THREAD_CONTROLS = [
    ("scipy_openblas_get_num_threads", "scipy_openblas_set_num_threads"),
    ("openblas_get_num_threads", "openblas_set_num_threads"),
    ("MKL_Get_Max_Threads", "MKL_Set_Num_Threads"),
]


def _hand_over_blas(pools: list[Any]) -> Any:
    """Let the core hold SciPy's BLAS to one thread while its own threads call it.

    threadpoolctl cannot do that: it heeds only the first thread that sets a limit.
    """
    for names, pool in product(_THREAD_CONTROLS, pools):
        if pool.user_api == "blas" and hasattr(pool.dynlib, names[0]):
            _core.control_blas(*(cast(pool.dynlib[name], c_void_p).value for name in names))
            return pool
    return None


_POOLS = ThreadpoolController().lib_controllers
_BLAS = _hand_over_blas(_POOLS)


def allowed_threads() -> int:
    """The least that threadpoolctl or the environment allows any pool."""
    limits = (_core.blas_threads() if pool is _BLAS else pool.num_threads for pool in _POOLS)
    return min([_DEFAULT_THREADS, *filter(None, limits)])


def run(threads: int = 0, show: Callable[[str, float], None] | None = None) -> _core.Run:
    return _core.Run(threads or allowed_threads(), show)


@contextmanager
def reporting(verbose: bool) -> Iterator[_core.Run]:
    """A run that shows a progress bar on request."""
    if not verbose:
        yield run()
        return
    from tqdm.auto import tqdm

    with tqdm(total=100, bar_format="{desc} {percentage:3.0f}%|{bar}| {elapsed}") as bar:

        def show(stage: str, fraction: float) -> None:
            bar.n = 100 * fraction
            bar.set_description_str(stage)

        yield run(show=show)
        bar.n = 100


@contextmanager
def forcing(route: str = "", instruction_set: str = "") -> Iterator[None]:
    """Override what the core would choose on this thread, for tests and benchmarks."""
    earlier = _core.exchange_overrides(route, instruction_set)
    try:
        yield
    finally:
        _core.exchange_overrides(*earlier)


def show_config() -> None:
    """Print the version, and the instruction set, BLAS and threads in use."""
    blas = f"{_BLAS.internal_api} {_BLAS.version}" if _BLAS else "the system library"
    print(f"orkcca {VERSION}, built with Eigen {_EIGEN_VERSION}")
    print(f"instruction set: {INSTRUCTION_SETS[0]} (available: {', '.join(INSTRUCTION_SETS)})")
    print(f"BLAS: SciPy's ({blas})")
    print(f"threads: {allowed_threads()}")

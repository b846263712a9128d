"""How a call into the core runs: its threads and its progress bar."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from threadpoolctl import ThreadpoolController

from . import _core

VERSION, _EIGEN_VERSION, INSTRUCTION_SETS, _DEFAULT_THREADS = _core.config()

_CONTROLLER = ThreadpoolController()
_POOLS = [_CONTROLLER.select(user_api=kind).lib_controllers for kind in ("blas", "openmp")]


def allowed_threads() -> int:
    """The least that threadpoolctl or the environment allows the BLAS or OpenMP.

    A limit reaches all libraries of a kind. One that is lower than its peers was loaded after
    OMP_PROC_BIND had bound this thread, and has miscounted the cores.
    """
    limits = (max((pool.num_threads or 0 for pool in pools), default=0) for pools in _POOLS)
    return min([_DEFAULT_THREADS, *filter(None, limits)])


def run(
    threads: int = 0, show: Callable[[str, float, float | None], None] | None = None
) -> _core.Run:
    return _core.Run(threads or allowed_threads(), show)


@contextmanager
def reporting(verbose: bool) -> Iterator[_core.Run]:
    """A run that shows a progress bar on request."""
    if not verbose:
        yield run()
        return
    from tqdm.auto import tqdm

    with tqdm(total=100, bar_format="{desc} {percentage:3.0f}%|{bar}| {elapsed}{postfix}") as bar:

        def show(stage: str, fraction: float, seconds_left: float | None) -> None:
            bar.n = 100 * fraction
            left = "" if seconds_left is None else f"{bar.format_interval(seconds_left)} left"
            bar.set_postfix_str(left, refresh=False)
            bar.set_description_str(stage)

        yield run(show=show)
        show(bar.desc, 1, None)


@contextmanager
def forcing(
    route: str = "", instruction_set: str = "", held_share: float | None = None
) -> Iterator[None]:
    """Override what the core would choose on this thread, for tests and benchmarks."""
    earlier = _core.exchange_overrides(route, instruction_set, held_share)
    try:
        yield
    finally:
        _core.exchange_overrides(*earlier)


def show_config() -> None:
    """Print the version, and the instruction set and threads in use."""
    print(f"orkcca {VERSION}, built with Eigen {_EIGEN_VERSION}")
    print(f"instruction set: {INSTRUCTION_SETS[0]} (available: {', '.join(INSTRUCTION_SETS)})")
    print("BLAS: none needed")
    print(f"threads: {allowed_threads()}")

"""Run the benchmarks, and write their results into the manual."""

import argparse
import os
import re
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

from threadpoolctl import threadpool_info

import defaults
import growth
import labels
import large
import multiview
import peers
import pictures
import resampling
import selection
import serving
import speed
import studies
import sweep
from orkcca._runtime import INSTRUCTION_SETS, allowed_threads

DOCS = Path(__file__).parents[1] / "docs"


def machine() -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")
    packages = ("numpy", "scipy", "scikit-learn", "cca-zoo", "statsmodels")
    blas = {
        f"{p['internal_api']} {p['version']}" for p in threadpool_info() if p["user_api"] == "blas"
    }
    return (
        f"{processor[1] if processor else os.uname().machine}, {allowed_threads()} threads, "
        f"{INSTRUCTION_SETS[0]}, {memory / 2**30:.0f} GiB; "
        f"{', '.join([*(f'{name} {version(name)}' for name in packages), *sorted(blas)])}."
    )


def publish(name: str, result: str) -> None:
    """Replace what stands between a page's <!-- name --> and <!-- end -->."""
    for page in DOCS.glob("*.md"):
        before, marker, rest = page.read_text().partition(f"<!-- {name} -->\n")
        if marker:
            page.write_text(f"{before}{marker}{result}\n{rest[rest.index('<!-- end -->') :]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="which to run; by default all")
    parser.add_argument(
        "--mnist", type=Path, help="mnist.npz; without it, results are only printed"
    )
    parser.add_argument("--data", type=Path, help="holds the real data sets that the manual names")
    parser.add_argument(
        "--cpp", type=Path, required=True, help="fits.cpp, built, beside real_time.cpp"
    )
    arguments = parser.parse_args()
    mnist, data = arguments.mnist, arguments.data
    parts: dict[str, Callable[[], str]] = {
        "machine": machine,
        "speed": lambda: speed.run(mnist, arguments.cpp, DOCS / "speed.png" if mnist else None),
        "growth": lambda: growth.exact(mnist),
        "peers": lambda: peers.compare(mnist),
        "multiview": lambda: multiview.speed(mnist),
        "multiview-shapes": lambda: multiview.other_shapes(mnist),
        "multiview-growth": multiview.growth,
        "latency": lambda: peers.latency(mnist),
        "real-time": lambda: f"{serving.real_time(arguments.cpp)}\n\n{machine()}",
        "retrieval-speed": lambda: f"{serving.retrieval_speed()}\n\n{machine()}",
        "tuning": lambda: resampling.tuning(mnist),
        "permutation-speed": resampling.permutation_speed,
        "error-rates": resampling.error_rates,
        "tuning-bias": resampling.tuning_bias,
        "hard-designs": resampling.hard_designs,
        "coverage": resampling.coverage,
        "overhead": lambda: studies.overhead(mnist),
        "sparse-speed": studies.sparse_speed,
        "sparse-growth": studies.sparse_growth,
        "selection-speed": lambda: selection.speed(data, arguments.cpp),
        "selection-growth": selection.growth,
        "selection-recovery": selection.recovery,
        "labels-speed": lambda: labels.speed(mnist),
        "beyond-memory": growth.beyond_memory,
        "linear-sweep": lambda: sweep.run(kernel=False),
        "kernel-sweep": lambda: sweep.run(kernel=True),
    }
    if mnist:
        parts["pictures"] = lambda: pictures.draw(DOCS)
        parts["recall"] = lambda: serving.recall(mnist)
        parts["all-images"] = lambda: large.exact(mnist)
        parts["side-by-side"] = lambda: large.side_by_side(mnist)
        parts["landmarks"] = lambda: large.landmarks(mnist)
        parts["million"] = lambda: large.million(mnist)
    if data:
        parts["real-studies"] = lambda: studies.real_studies(data)
        parts["russett"] = lambda: multiview.russett(data)
        parts["selection-tcga"] = lambda: selection.tcga(data)
    if data and mnist:
        parts["defaults"] = lambda: defaults.held_out(data, mnist)
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no part is called {', '.join(unknown)}; there are {', '.join(parts)}")
    for name in arguments.parts or parts:
        result = parts[name]()
        print(f"\n{name}\n{result}\n", flush=True)
        if mnist:
            publish(name, result)


if __name__ == "__main__":
    main()

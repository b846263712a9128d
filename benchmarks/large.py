"""Exact fits and landmarks on all the images, and beyond."""

import resource
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import baselines
import dense
from datasets import Array, Views, mnist_halves, shifted_images
from measure import duration, isolated, race, size, status, table, timed, times
from orkcca import ORKCCA

DEFAULT: dict[str, Any] = {"n_components": 10}
LIGHT: dict[str, Any] = {"n_components": 50, "penalty": "rkhs", "regularization": 1e-6}
Work = Callable[[], tuple[ORKCCA, float]]


def _images(path: Path, n: int, options: dict[str, Any], spare: float | None = None) -> Work:
    """Gives the model, and the peak of the whole process."""
    views = mnist_halves(path, n)
    if spare:
        limit = int(status("VmSize") + spare)
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    return lambda: (ORKCCA(**options).fit(*views), status("VmHWM"))


def _difference(model: ORKCCA, mu: Array, variates: Views, new: Views) -> str:
    worst = 0.0
    for found, true in zip(model.transform(*new), variates, strict=True):
        errors = found * np.sign((found * true).sum(axis=0)) - true
        worst = max(worst, *np.linalg.norm(errors, axis=0) / np.linalg.norm(true, axis=0))
    return f"μ within {np.abs(model.eigenvalues_ - mu).max():.0e}, new rows within {worst:.0e}"


def exact(mnist: Path) -> str:
    new, small = mnist_halves(mnist, 2000, "test"), mnist_halves(mnist, 4000)
    unit, _ = timed(lambda: ORKCCA(**DEFAULT).fit(*small))
    rows = [["4,000", duration(unit), "", "", ""]]

    def run(name: str, n: int, spare: float | None = None) -> tuple[float, ORKCCA]:
        seconds, _, (model, peak) = isolated(_images, mnist, n, DEFAULT, spare, budget=10)
        rows.append([name, duration(seconds), times(seconds / unit), size(peak), ""])
        return seconds, model

    _, model = run("12,000", 12_000)
    truth = dense.solve(model, mnist_halves(mnist, 12_000), new)
    rows[-1][-1] = f"Against a dense solution: {_difference(model, *truth, new)}"
    roomy, whole = run("20,000", 20_000)
    cramped, model = run("20,000, with 1 GB to spare", 20_000, 1e9)
    difference = _difference(model, whole.eigenvalues_, whole.transform(*new), new)
    rows[-1][-1] = f"Against the row above: {times(cramped / roomy)} the time, {difference}"
    _, model = run("60,000", 60_000)
    residual, quotient = dense.residuals(model, mnist_halves(mnist, 60_000))
    rows[-1][-1] = f"Residuals under {residual:.0e}, μ within {quotient:.0e} of its quotient"
    return table(["Rows", "Time", "Against 4,000", "Peak of the process", "Checked"], rows)


def side_by_side(mnist: Path) -> str:
    test, rows = mnist_halves(mnist, 10_000, "test"), []
    cases = (
        ("60,000 rows, 10 pairs, the defaults", 60_000, DEFAULT),
        ('20,000 rows, 50 pairs, `"rkhs"` at 1e-6', 20_000, LIGHT),
    )
    for name, n, options in cases:
        for rank in (256, 1024, 4096, None):
            seconds, memory, (model, _) = isolated(_images, mnist, n, options | {"max_rank": rank})
            fit = f"{rank:,} landmarks" if rank else "Exact"
            score = f"{model.score(*test):.4f}"
            rows.append([name * (rank == 256), fit, duration(seconds), size(memory), score])
    return table(["Images", "Fit", "Time", "Memory", "Mean test correlation"], rows)


def _against_nystroem(views: Views, test: Views, rank: int) -> list[str]:
    model, count = ORKCCA(max_rank=rank, **LIGHT), LIGHT["n_components"]
    ours, theirs = race(
        lambda: model.fit(*views),
        [lambda: baselines.nystroem(*views, count, model.gamma_, LIGHT["regularization"], rank)],
        budget=16,
    )
    U, V = theirs.result.transform(*test)
    return [
        f"{rank:,}",
        duration(theirs.seconds),
        duration(ours.seconds),
        f"**{times(theirs.seconds / ours.seconds)}**",
        f"{np.corrcoef(U.T, V.T).diagonal(count).sum():.2f}",
        f"{count * model.score(*test):.2f}",
    ]


def landmarks(mnist: Path) -> str:
    views, test = mnist_halves(mnist, 60_000), mnist_halves(mnist, 10_000, "test")
    return table(
        ["Landmarks", "`Nystroem`", "orkcca", "Speed-up", "Its test sum", "Ours"],
        [_against_nystroem(views, test, rank) for rank in (1024, 2048)],
    )


def _mapped(path: Path, n: int) -> Callable[[], ORKCCA]:
    pixels = np.load(path, mmap_mode="r")[:n]
    pixels.max()  # Makes the input resident, so that it does not count as the fit's.
    return lambda: ORKCCA(max_rank=4096, **DEFAULT).fit(*np.hsplit(pixels, 2))


def million(mnist: Path) -> str:
    test, rows = [255 * view for view in mnist_halves(mnist, 10_000, "test")], []
    with TemporaryDirectory() as folder:
        path = Path(folder) / "shifted.npy"
        np.save(path, shifted_images(mnist, 1_000_000))
        for n in (100_000, 1_000_000):
            seconds, memory, model = isolated(_mapped, path, n)
            score = f"{model.score(*test):.4f}"
            rows.append([f"{n:,}", duration(seconds), duration(seconds / n), size(memory), score])
    return table(["Rows", "Time", "A row", "Memory", "Mean test correlation"], rows)

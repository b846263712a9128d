"""No cliffs: fits of many shapes and kinds of data, each against the yardstick."""

import itertools
import re
import warnings
from collections.abc import Callable, Iterator
from statistics import median
from typing import NamedTuple

import numpy as np

from datasets import Views, latent
from measure import race, table, times
from orkcca import ORCCA, ORKCCA, OverfitWarning
from races import Model, median_gammas, ways

ROWS = (30, 100, 300, 1000, 3000, 8000)
COLUMNS = ((2, 2), (20, 20), (200, 200), (2000, 2000), (20_000, 200))
KINDS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "Gaussian": lambda view: view,
    "float32": lambda view: view.astype(np.float32),
    "binary": lambda view: (view > 1).astype(float),
    "dependent": lambda view: np.c_[view[:, :-1], view[:, 0]] if view.shape[1] > 2 else view,
}
KERNEL_PENALTIES = (("coefficients", "auto"), ("coefficients", 1e-3), ("rkhs", 1e-5))


class Cell(NamedTuple):
    rows: int
    label: str
    ratio: float


def _linear_models(views: Views, n: int) -> Iterator[list[Model]]:
    for pairs in (1, 10, n):
        yield [ORCCA(pairs, regularization=value) for value in ("auto", 0.1)]


def _kernel_models(views: Views, n: int) -> Iterator[list[Model]]:
    gamma = median_gammas(views)
    for pairs in (1, 10, n // 5, n - 1) if n <= 3000 else (1, 10, 200):
        yield [
            ORKCCA(pairs, gamma=gamma, regularization=value, penalty=penalty)
            for penalty, value in KERNEL_PENALTIES
        ]


def _fitted(model: Model, views: Views) -> Model:
    """With as many of its pairs as the ranks allow."""
    try:
        return model.fit(*views)
    except ValueError as error:
        if not (rank := re.search(r"has rank ([1-9]\d*)", str(error))):
            raise
        return _fitted(model.set_params(n_components=int(rank[1])), views)


def cells(
    models: Callable[[Views, int], Iterator[list[Model]]], rows: tuple[int, ...]
) -> Iterator[Cell]:
    """Small shapes take every kind of data and penalty. In larger ones those take turns."""
    turn = 0
    for n, columns in itertools.product(rows, COLUMNS):
        for number, (kind, change) in enumerate(KINDS.items()):
            X, Y = views = tuple(map(change, latent(n, *columns)))
            for place, choices in enumerate(models(views, n)):
                turn += 1
                shape = COLUMNS.index(columns)
                if n > 1000 and (place + shape) % len(KINDS) != number:
                    continue
                if n > 3000 and place != shape % 3:
                    continue
                for model in choices if n <= 300 else [choices[turn % len(choices)]]:
                    _fitted(model, views)
                    ours, theirs = race(
                        lambda m=model, v=views: m.fit(*v),
                        ways(model, X, Y),
                        0.05,
                        turns=1,
                    )
                    label = (
                        f"{columns[0]:,} + {columns[1]:,} {kind} columns, {model.n_components} "
                        f"pairs, {getattr(model, 'penalty', 'λ')} {model.regularization}"
                    )
                    if theirs is not None:
                        ratio = theirs.seconds / ours.seconds
                        print(
                            f"{ratio:.2f} {n} {label} {model.solver_} {ours.seconds:.2g}",
                            flush=True,
                        )
                        yield Cell(n, label, ratio)


def run(kernel: bool, rows: tuple[int, ...] = ROWS) -> str:
    warnings.simplefilter("ignore", OverfitWarning)
    lines = []
    found = cells(_kernel_models if kernel else _linear_models, rows)
    for n, group in itertools.groupby(found, lambda cell: cell.rows):
        ranked = sorted(group, key=lambda cell: cell.ratio)
        ratios = [cell.ratio for cell in ranked]
        spread = map(times, (ratios[0], median(ratios), ratios[-1]))
        lines.append([f"{n:,}", len(ratios), sum(r < 1 for r in ratios), *spread, ranked[0].label])
    return table(["Rows", "Cells", "Lost", "Least", "Median", "Best", "The least is at"], lines)

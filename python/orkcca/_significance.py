"""The classical tests for plain CCA, which assume normal, independent rows."""

from typing import Any

import numpy as np
from scipy import stats

from ._inputs import Array
from ._table import Table

_COLUMNS = ["F", "df1", "df2", "p"]


def _f_test(ratio: float, df1: float, df2: float) -> list[float]:
    """For a statistic whose F is ratio * df2 / df1."""
    if df2 <= 0:
        return [np.nan, df1, np.nan, np.nan]
    f = ratio * df2 / df1
    return [f, df1, df2, stats.f.sf(f, df1, df2)]


def _wilks(squares: Array, n: int, p: int, q: int, removed: int) -> list[float]:
    """Rao's F for the pairs after the first `removed`. It is symmetric in the views."""
    wilks: Any = np.prod(1 - squares[removed:])
    a, b = p - removed, q - removed
    t = np.sqrt((a * a * b * b - 4) / (a * a + b * b - 5)) if a * b > 2 else 1
    df2 = (n - 1 - (p + q + 1) / 2) * t - a * b / 2 + 1
    return [wilks, *_f_test(wilks ** (-1 / t) - 1, a * b, df2)]


def _hotelling_lawley(trace: float, spare: float, p: int, q: int) -> list[float]:
    if spare <= 1:
        return _f_test(trace / min(p, q), p * q, 2 * (min(p, q) * spare + 1))
    # McKeon's approximation.
    b = (p + 2 * spare) * (q + 2 * spare) / (2 * (2 * spare + 1) * (spare - 1))
    df2 = 4 + (p * q + 2) / (b - 1)
    return _f_test(trace * 2 * spare / (df2 - 2), p * q, df2)


def classical_tests(correlations: Array, n: int, p: int, q: int) -> dict[str, Table]:
    """From all the correlations of n rows of views with ranks p and q."""
    squares, s, r = correlations**2, min(p, q), max(p, q)
    spare = (n - p - q - 2) / 2
    with np.errstate(divide="ignore", over="ignore"):  # A correlation of 1 gives an infinite F.
        roots = squares / (1 - squares)
        pillai = squares.sum()
        sequential = [_wilks(squares, n, p, q, removed) for removed in range(s)]
        overall = {
            "Wilks' lambda": sequential[0],
            "Pillai's trace": [pillai, *_f_test(pillai / (s - pillai), p * q, s * (n - 1 - r))],
            "Hotelling-Lawley trace": [roots.sum(), *_hotelling_lawley(roots.sum(), spare, p, q)],
            "Roy's greatest root": [roots[0], *_f_test(roots[0], r, n - 1 - r)],
        }
    return {
        "tests": Table(
            "Tests that no pair is real, for independent, normal rows (Roy's F is an upper bound)",
            list(overall),
            ["value", *_COLUMNS],
            np.array(list(overall.values())),
        ),
        "sequential_tests": Table(
            "Tests that a pair and all after it are not real",
            [f"pair {j + 1}" for j in range(s)],
            ["Wilks", *_COLUMNS],
            np.array(sequential),
        ),
    }

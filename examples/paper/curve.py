"""Experiments 1 to 3, on the curve."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from common import accuracy, table
from features import Array
from orkcca import ORCCA, ORKCCA, Fusion

NOISE, SEEDS = 0.05, 20
VALUES = [1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1]


def models() -> dict[str, ORCCA | ORKCCA]:
    """At the paper's regularizations. Gamma is 1 / (2 sigma^2)."""
    return {
        "ORCCA": ORCCA(2, regularization=1e-3),
        "ORKCCA": ORKCCA(2, gamma=0.5, regularization=0.1),
    }


def points(count: int, rng: np.random.Generator) -> Array:
    """Rows of (x1, x2, y1, y2)."""
    t = rng.uniform(-np.pi, np.pi, count)
    clean = np.c_[t, np.sin(3 * t), np.exp(t / 4) * np.cos(2 * t), np.exp(t / 4) * np.sin(2 * t)]
    return rng.normal(clean, NOISE)


def regularization(rng: np.random.Generator) -> str:
    draws = [(np.hsplit(points(100, rng), 2), np.hsplit(points(200, rng), 2)) for _ in range(SEEDS)]
    rows: dict[str, list[float]] = {}
    for name, model in models().items():
        for value in VALUES:
            model.set_params(regularization=value)
            scores = [
                (model.fit(*train).score(*train), model.score(*test)) for train, test in draws
            ]
            for kind, mean in zip(("training", "test"), np.mean(scores, axis=0), strict=True):
                rows.setdefault(f"{name}, {kind}", []).append(mean)
    return table(["Regularization", *map("{:g}".format, VALUES)], rows)


def correlations(rng: np.random.Generator) -> dict[str, str]:
    draws = [(np.hsplit(points(100, rng), 2), np.hsplit(points(200, rng), 2)) for _ in range(SEEDS)]
    tables = {}
    for name, model in models().items():
        found = [
            np.corrcoef(np.hstack(model.fit(*train).transform(*test)).T)[:2, 2:]
            for train, test in draws
        ]
        # The sign between different pairs is arbitrary, and would average away.
        mean = np.where(np.eye(2), np.mean(found, axis=0), np.mean(np.abs(found), axis=0))
        tables[name] = table([name, "v₁", "v₂"], {"u₁": mean[0], "u₂": mean[1]})
    return tables


def classes(rng: np.random.Generator, picture: Path) -> str:
    sizes, runs = [100, 175, 250], 15
    scores = {name: np.empty((runs, 3)) for name in [*models(), "Concatenation"]}
    for run in range(runs):
        labels = rng.permutation(np.arange(500) % 5)
        rows = rng.normal(points(5, rng)[labels], NOISE)
        for column, n in enumerate(sizes):
            fused = {
                name: Fusion(m, [0, 1]).fit(rows[:n]).transform(rows)
                for name, m in models().items()
            }
            for name, features in (fused | {"Concatenation": rows}).items():
                scores[name][run, column] = accuracy(
                    features[:n], labels[:n], features[n:], labels[n:]
                )

    means = {name: values.mean(axis=0) for name, values in scores.items()}
    figure = Figure(figsize=(5.5, 3.5), layout="constrained")
    ax = figure.subplots()
    for shift, (name, values) in enumerate(scores.items(), -1):
        error = values.std(axis=0, ddof=1) / np.sqrt(runs)
        ax.errorbar(np.add(sizes, 2 * shift), means[name], error, marker="o", capsize=3, label=name)
    ax.set(xticks=sizes, xlabel="training pairs", ylabel="accuracy (mean ± standard error)")
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(picture, dpi=100)
    return table(["Training pairs", *map(str, sizes)], means)

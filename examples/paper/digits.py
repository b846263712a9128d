"""Experiment 4: fusing two feature sets of handwritten digits."""

from itertools import combinations, product
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import load_digits
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from common import accuracy, table
from features import Array, feature_sets
from orkcca import ORCCA, ORKCCA, MultiCCA


def _draw(mnist: Path | None, rng: np.random.Generator) -> tuple[Array, Array, int]:
    """Images and labels, the training ones first and shuffled, and how many of those there are."""
    if mnist:
        with np.load(mnist) as arrays:
            images, labels, train, test = arrays["x_train"], arrays["y_train"], 400, 200
    else:
        digits = load_digits()
        images, labels, train, test = np.kron(digits.images, np.ones((3, 3))), digits.target, 30, 30
    rows = np.array(
        [rng.permutation(np.flatnonzero(labels == d))[: train + test] for d in range(10)]
    )
    order = np.r_[rng.permutation(rows[:, :train].ravel()), rows[:, train:].ravel()]
    return images[order] / images.max(), labels[order], 10 * train


def _fused(model: Any, X: Array, Y: Array, n: int) -> Array:
    return np.hstack(model.fit(X[:n], Y[:n]).transform(X, Y))


def _score(features: Array, labels: Array, n: int) -> float:
    return accuracy(features[:n], labels[:n], features[n:], labels[n:])


def _with_labels(X: Array, Y: Array, labels: Array, n: int) -> Array:
    model = MultiCCA(9, kernel="rbf").fit([X[:n], Y[:n]], labels[:n])
    return np.hstack(model.transform([X, Y]))


def tune(X: Array, Y: Array, labels: Array) -> tuple[ORKCCA, str]:
    """Given the training rows alone: fit on one half, and choose by accuracy on the other."""
    half, candidates = len(X) // 2, []
    median = np.array(ORKCCA(scale=False).fit(X, Y).gamma_)
    penalties = [("coefficients", 1e-3), ("coefficients", 1), ("rkhs", 1e-3), ("rkhs", 0.1)]
    for width, (penalty, value) in product([0.0625, 0.25, 1], penalties):
        settings = {"gamma": tuple(width * median), "penalty": penalty, "regularization": value}
        # One fit serves every number of pairs, with and without whitening.
        variates = _fused(ORKCCA(100, **settings), X, Y, half)
        for pairs, whiten in product([25, 50, 100], [False, True]):
            kept = variates[:, np.arange(200) % 100 < pairs]
            score = _score(kept / kept[:half].std(axis=0) if whiten else kept, labels, half)
            described = f"{width:g}γ, {penalty} {value:g}, {pairs} pairs{', whiten' * whiten}"
            candidates.append((score, ORKCCA(pairs, whiten=whiten, **settings), described))
    return max(candidates, key=lambda candidate: candidate[0])[1:]


def fusion(mnist: Path | None, rng: np.random.Generator) -> str:
    images, labels, n = _draw(mnist, rng)
    sets = {
        name: StandardScaler().fit(F[:n]).transform(F) for name, F in feature_sets(images).items()
    }
    header, rows = ["Method"], {}
    for (first, X), (second, Y) in combinations(sets.items(), 2):
        header.append(f"{first} + {second}")
        print(f"digits: {header[-1]}", flush=True)
        models: dict[str, Any] = {}
        for value in (1e-5, 1e-3, 1):
            models[f"ORCCA, {value:g}"] = ORCCA(
                min(50, X.shape[1], Y.shape[1]), regularization=value
            )
        for value in (1e-5, 1e-3, 1):
            models[f"ORKCCA, {value:g}"] = ORKCCA(50, regularization=value, scale=False)
        models["ORKCCA, 1, 100 pairs, whiten"] = ORKCCA(
            100, regularization=1, scale=False, whiten=True
        )
        models["ORKCCA, tuned"], choice = tune(X[:n], Y[:n], labels[:n])
        both = np.c_[X, Y]
        column: dict[str, Any] = {
            "Concatenation": _score(both, labels, n),
            "Concatenation, SVM": SVC().fit(both[:n], labels[:n]).score(both[n:], labels[n:]),
            "MultiCCA with labels": _score(_with_labels(X, Y, labels, n), labels, n),
        }
        column |= {
            name: _score(_fused(model, X, Y, n), labels, n) for name, model in models.items()
        }
        for name, cell in (column | {"Its choice": choice}).items():
            rows.setdefault(name, []).append(cell)
    for row in rows.values():
        row.append("" if isinstance(row[0], str) else np.mean(row))
    return table([*header, "Mean"], rows)

"""The benchmarks' data."""

from pathlib import Path

import numpy as np

from baselines import Array

Views = tuple[Array, Array]


def curve(n: int, seed: int = 0) -> Views:
    rng = np.random.default_rng(seed)
    t = rng.uniform(-np.pi, np.pi, n)
    clean = np.c_[t, np.sin(3 * t)], np.exp(t / 4)[:, None] * np.c_[np.cos(2 * t), np.sin(2 * t)]
    return clean[0] + rng.normal(0, 0.05, (n, 2)), clean[1] + rng.normal(0, 0.05, (n, 2))


def latent(n: int, p: int, q: int, seed: int = 0) -> Views:
    """Noisy mixtures of ten shared variables of falling strength. The seed draws the rows."""
    mixing, rng = np.random.default_rng(0), np.random.default_rng([1, seed])
    shared = rng.normal(size=(n, 10)) * 0.8 ** np.arange(10)
    views = rng.normal(size=(n, p)), rng.normal(size=(n, q))
    for view in views:
        view += shared @ mixing.normal(size=(10, view.shape[1]))
    return views


def mnist_halves(path: Path, n: int, part: str = "train") -> Views:
    """The left and right 14 columns of the first n images, over 255."""
    with np.load(path) as arrays:
        images = arrays[f"x_{part}"][:n]
    return images[:, :, :14].reshape(n, -1) / 255, images[:, :, 14:].reshape(n, -1) / 255

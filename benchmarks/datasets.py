"""The benchmarks' data."""

from itertools import product
from math import ceil
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter
from scipy.sparse import csr_array

Array = NDArray[np.float64]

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


def planted(
    n: int, p: int, q: int, active: int, strength: float = 1, signals: int = 1, seed: int = 0
) -> Views:
    """Noise of deviation 1. Each signal, 0.8 times the last, is in `active` columns of its own."""
    rng = np.random.default_rng(seed)
    shared = strength * rng.normal(size=(n, signals)) * 0.8 ** np.arange(signals)
    views = rng.normal(size=(n, p)), rng.normal(size=(n, q))
    for view in views:
        view[:, : signals * active] += np.repeat(shared, active, axis=1)
    return views


def term_counts(n: int, terms: int) -> Views:
    """Documents of about 200 words on 50 shared topics. The last term repeats the first."""
    rng = np.random.default_rng(0)
    topics = rng.dirichlet(np.full(50, 0.1), n)
    X, Y = (
        rng.poisson(200 * topics @ rng.dirichlet(np.full(terms, 0.1), 50)).astype(float)
        for _ in "XY"
    )
    X[:, -1], Y[:, -1] = X[:, 0], Y[:, 0]
    return X, Y


def documents(n: int, terms: int, entries: int, topics: int = 30) -> tuple[csr_array, csr_array]:
    """Sparse counts of about so many distinct words. Their frequencies follow Zipf's law, and half
    of a document's words come from its topic's own ranking. With no topics, all are uniform."""
    rng = np.random.default_rng(0)
    topic = (topics * rng.random((n, 1)) ** 1.5).astype(np.int32)

    def view() -> csr_array:
        words = rng.integers(terms, size=(n, entries), dtype=np.int32)
        if topics:
            words = (20 * (terms / 20 + 1) ** (words / np.float32(terms)) - 20).astype(np.int32)
            words[:, ::2] += rng.integers(terms, size=topics, dtype=np.int32)[topic]
        starts = np.arange(0, words.size + 1, entries, dtype=np.int32)
        counts = csr_array((np.ones(words.size), words.ravel() % terms, starts), shape=(n, terms))
        counts.sum_duplicates()
        return counts

    return view(), view()


def normal(rng: np.random.Generator, shape: tuple[int, int]) -> Array:
    return rng.normal(size=shape)


def skewed(rng: np.random.Generator, shape: tuple[int, int], sigma: float = 1) -> Array:
    """Lognormal, less its mean and over its standard deviation."""
    return (rng.lognormal(-(sigma**2) / 2, sigma, shape) - 1) / np.sqrt(np.expm1(sigma**2))


def series(rng: np.random.Generator, shape: tuple[int, int], memory: float = 0.8) -> Array:
    """Stationary AR(1) columns of variance 1."""
    shocks = rng.normal(size=shape)
    shocks[1:] *= np.sqrt(1 - memory**2)
    return lfilter([1], [1, -memory], shocks, axis=0)


def mnist_thirds(path: Path, n: int) -> list[Array]:
    """The left 9, middle 10 and right 9 columns of the first n training images, over 255."""
    with np.load(path) as arrays:
        images = arrays["x_train"][:n]
    return [third.reshape(n, -1) / 255 for third in np.split(images, [9, 19], axis=2)]


def mnist_halves(path: Path, n: int, part: str = "train") -> Views:
    """The left and right 14 columns of the first n images, over 255."""
    with np.load(path) as arrays:
        images = arrays[f"x_{part}"][:n]
    return images[:, :, :14].reshape(n, -1) / 255, images[:, :, 14:].reshape(n, -1) / 255


def shifted_images(path: Path, n: int) -> NDArray[np.uint8]:
    """The training images over and over, each time moved by another step of up to two pixels. A
    row is the left half and then the right."""
    with np.load(path) as arrays:
        images = arrays["x_train"]
    steps = sorted(product(range(-2, 3), repeat=2), key=np.linalg.norm)[: ceil(n / len(images))]
    moved = np.concatenate([np.roll(images, step, axis=(1, 2)) for step in steps])[:n]
    return np.hstack([half.reshape(n, -1) for half in np.split(moved, 2, axis=2)])

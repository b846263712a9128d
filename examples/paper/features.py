"""The four feature sets of the digits experiment, for square images of any size."""

from math import factorial

import numpy as np
from numpy.typing import NDArray
from scipy.special import eval_legendre

Array = NDArray[np.float64]


def _grid(side: int) -> tuple[Array, Array]:
    """The pixels' centres, in [-1, 1]."""
    x, y = np.meshgrid(*[(2 * np.arange(side) + 1) / side - 1] * 2)
    return x.ravel(), y.ravel()


def gabor(side: int) -> NDArray[np.complex128]:
    """Four orientations at each of 8 x 8 places, a quarter of the image long and an octave wide."""
    x, y = _grid(side)
    filters = []
    for angle in np.arange(4) * np.pi / 4:
        wave = np.exp(4j * np.pi * (x * np.cos(angle) + y * np.sin(angle)))
        for cx, cy in zip(*_grid(8), strict=True):
            filters.append(wave * np.exp(-((x - cx) ** 2 + (y - cy) ** 2) / (2 * 0.28**2)))
    return np.array(filters)


def legendre(side: int) -> Array:
    """Orders 0 to 10 along each axis."""
    x, y = _grid(side)
    return np.array(
        [eval_legendre(m, x) * eval_legendre(n, y) for m in range(11) for n in range(11)]
    )


def _on_disc(side: int, radial: list[tuple[int, dict[int, float]]]) -> NDArray[np.complex128]:
    """Each (m, {power: coefficient}) as a polynomial in r times exp(-i m angle). The disc passes
    through the image's corners."""
    x, y = _grid(side)
    r, angle = np.hypot(x, y) / np.sqrt(2), np.arctan2(y, x)
    return np.array(
        [
            sum(c * r**power for power, c in terms.items()) * np.exp(-1j * m * angle)
            for m, terms in radial
        ]
    )


def _term(s: int, top: int, a: int, b: int) -> float:
    return (-1) ** s * factorial(top - s) / (factorial(s) * factorial(a - s) * factorial(b - s))


def pseudo_zernike(side: int) -> NDArray[np.complex128]:
    """Orders 0 to 7."""
    orders = [(n, m) for n in range(8) for m in range(n + 1)]
    return _on_disc(
        side,
        [
            (m, {n - s: _term(s, 2 * n + 1, n + m + 1, n - m) for s in range(n - m + 1)})
            for n, m in orders
        ],
    )


def zernike(side: int) -> NDArray[np.complex128]:
    """Orders 0 to 9."""
    orders = [(n, m, (n - m) // 2) for n in range(10) for m in range(n % 2, n + 1, 2)]
    return _on_disc(
        side,
        [
            (m, {n - 2 * s: _term(s, n, half + m, half) for s in range(half + 1)})
            for n, m, half in orders
        ],
    )


def feature_sets(images: Array) -> dict[str, Array]:
    """Legendre moments, and the magnitudes of the other, complex, responses."""
    side, pixels = images.shape[1], images.reshape(len(images), -1)
    return {
        "Gabor": np.abs(pixels @ gabor(side).T),
        "Legendre": pixels @ legendre(side).T,
        "pseudo-Zernike": np.abs(pixels @ pseudo_zernike(side).T),
        "Zernike": np.abs(pixels @ zernike(side).T),
    }

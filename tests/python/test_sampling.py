"""The sample behind the median width and the landmarks is fair on any rows."""

from itertools import product

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import make_circles

from oracle import curve, median_gamma
from orkcca import ORKCCA

rng = np.random.default_rng(0)


def grid(columns):
    return np.array(list(product([-1.0, 0, 1], repeat=columns)))


def with_share(share, value, rows=5000, column=slice(None)):
    X = rng.normal(size=(rows, 3))
    X[rng.random(rows) < share, column] = value
    return X


AWKWARD = {
    "grid": grid(8),
    "circles": make_circles(3000, factor=0.3, random_state=0)[0],
    "missing-value code": with_share(0.01, 999_999_999, column=0),
    "rows of that code": with_share(0.01, 999_999_999),
    "many rows of zeros": with_share(0.5, 0, rows=9000),
    "ratings": rng.binomial(4, 0.2, size=(8000, 9)),
}


def test_the_median_of_many_rows_comes_from_a_seeded_sample():
    X, Y = curve(5000)
    widths = [ORKCCA(random_state=seed).fit(X, Y).gamma_ for seed in (0, 0, 1)]
    assert widths[0] == widths[1] != widths[2]
    assert_allclose(widths[0], (median_gamma(X), median_gamma(Y)), rtol=0.08)
    order = np.random.default_rng(0).permutation(5000)
    assert_allclose(ORKCCA().fit(X[order, ::-1] + 7, Y[order]).gamma_, widths[0], rtol=1e-12)


@pytest.mark.parametrize("name", AWKWARD)
def test_the_median_is_within_sampling_error(name):
    X = AWKWARD[name]
    expected, y = median_gamma(X), np.arange(len(X)) % 2
    for seed in range(6):
        model = ORKCCA(1, max_rank=5, scale=False, regularization=0.1, random_state=seed)
        assert model.fit(X, y).gamma_[0] == pytest.approx(expected, rel=0.12)


@pytest.mark.parametrize("name", AWKWARD)
def test_chunks_give_the_same_sample(name):
    X = AWKWARD[name]
    y = rng.normal(size=len(X))
    whole, chunked = (
        ORKCCA(1, max_rank=20).fit(rows, y) for rows in (X, da.from_array(X, chunks=(700, -1)))
    )
    assert_allclose(chunked.gamma_, whole.gamma_, rtol=1e-12)
    assert_allclose(chunked.transform(X), whole.transform(X), atol=1e-8)


@pytest.mark.parametrize("seed", range(5))
def test_landmarks_on_a_grid(seed):
    X = grid(7)
    y = (X**2).sum(axis=1) + 0.2 * np.random.default_rng(0).normal(size=len(X))
    model = ORKCCA(1, max_rank=60, penalty="rkhs", regularization=1e-3, random_state=seed)
    assert model.fit(X, y).correlations_[0] > 0.95
    expected = model.correlations_
    assert_allclose(model.fit(1e-6 * X + 3, y).correlations_, expected, atol=1e-7)

"""Ranks follow the precision in which the numbers came."""

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

from orkcca import CCA, ORCCA, ORKCCA, permutation_test

rng = np.random.default_rng(0)
FACTORS, MIXING, NOISE = (rng.normal(size=shape) for shape in [(200, 10), (10, 64), (200, 4)])
SINGLE = (FACTORS @ MIXING).astype(np.float32)


def streamed(X, Y):
    model = CCA().partial_fit(X[:70].astype(float), Y[:70])
    return model.partial_fit(X[70:], Y[70:])


def beside_a_double(make):
    return lambda X, Y: CCA().fit(
        make({f"x{j}": x for j, x in enumerate(X.T)} | {"c": np.ones(200)}), Y
    )


FITS = {
    "array": lambda X, Y: CCA().fit(X, Y),
    "big-endian": lambda X, Y: CCA().fit(X.astype(">f4"), Y),
    "stream": streamed,
    "dask": lambda X, Y: CCA().fit(da.from_array(X, chunks=60), Y),
    "nullable frame": lambda X, Y: CCA().fit(pd.DataFrame(X).astype("Float32"), Y),
    "mixed pandas": beside_a_double(pd.DataFrame),
    "mixed polars": beside_a_double(pl.DataFrame),
}


@pytest.mark.parametrize("fit", FITS)
def test_rounding_to_single_precision_is_no_rank(fit):
    model = FITS[fit](SINGLE, NOISE)
    assert_allclose(model.correlations_, CCA().fit(FACTORS, NOISE).correlations_, atol=1e-6)
    assert np.abs(model.x_weights_).max() < 1


@pytest.mark.parametrize(("dtype", "offset"), [("f2", 0), ("f4", 1000), ("f8", 1e9)])
def test_the_rank_in_each_precision(dtype, offset):
    X = (FACTORS @ MIXING + offset).astype(dtype)
    assert ORCCA().fit(X, FACTORS @ MIXING + rng.normal(size=X.shape)).n_components_ == 10


@pytest.mark.parametrize("channels", [4, 32, 150])
@pytest.mark.parametrize("common", [0, 10])
def test_channels_less_their_mean(channels, common):
    X = (rng.normal(size=(900, channels)) + common * rng.normal(size=(900, 1))).astype("f4")
    X -= X.mean(axis=1, keepdims=True)
    assert CCA().fit(X, rng.normal(size=(900, channels))).n_components_ == channels - 1


def test_a_small_real_difference_is_kept():
    X = np.c_[FACTORS, FACTORS[:, 0] + 1e-4 * NOISE[:, 0]].astype("f4")
    assert CCA().fit(X, NOISE).correlations_[0] > 0.9999
    # A double column keeps its own precision beside single ones.
    frame = pd.DataFrame(SINGLE[:, :3]).assign(a=NOISE[:, 1] + 1e9)
    assert CCA().fit(frame, NOISE).correlations_[0] > 0.9999


@pytest.mark.parametrize("model", [CCA(2), ORCCA(2), ORKCCA()], ids=repr)
def test_a_column_that_varies_in_its_last_single_bit_is_constant(model):
    flicker = np.where(NOISE[:, 0] > 0, np.float32(0.3), np.nextafter(np.float32(0.3), 1))
    X = FACTORS.astype("f4")
    expected = model.fit(X, NOISE).correlations_
    assert_allclose(model.fit(np.c_[X, flicker], NOISE).correlations_, expected, atol=1e-7)


def test_confounds_in_single_precision():
    X = rng.normal(size=(200, 3))
    results = [
        permutation_test(CCA(), X, NOISE, confounds=Z, n_permutations=1) for Z in (SINGLE, FACTORS)
    ]
    assert_allclose(results[0].correlations, results[1].correlations, atol=1e-6)

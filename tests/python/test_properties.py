"""What must not change the answer."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import ortho_group
from sklearn.base import clone

from oracle import linked
from orkcca import CCA, ORCCA, ORKCCA

pytestmark = pytest.mark.filterwarnings("ignore::orkcca.OverfitWarning")
seeds = st.integers(0, 2**31)
data = st.builds(linked, st.integers(40, 500), st.integers(2, 14), st.integers(2, 14), seeds)
penalties = st.sampled_from([1e-3, 0.1, 2.0])
shared = {"regularization": penalties, "orthogonal": st.booleans(), "whiten": st.just(True)}
kernel_options = shared | {"penalty": st.sampled_from(["coefficients", "rkhs"])}
linear = st.just(CCA(2)) | st.builds(ORCCA, st.just(2), scale=st.booleans(), **shared)
rbf = st.builds(ORKCCA, **kernel_options)
models = (
    linear
    | rbf
    | st.builds(ORKCCA, kernel=st.just("laplacian"), scale=st.booleans(), **kernel_options)
)


def variates(model, X, Y):
    return np.hstack(clone(model).fit(X, Y).transform(X, Y))


def assert_same(found, expected):
    assert np.sqrt(np.mean((found - expected) ** 2, axis=0)).max() < 1e-5


@given(models, data, seeds)
def test_order_of_rows_and_columns(model, views, seed):
    X, Y = views
    rows, x, y = map(np.random.default_rng(seed).permutation, (len(X), X.shape[1], Y.shape[1]))
    assert_same(variates(model, X[rows][:, x], Y[rows][:, y]), variates(model, X, Y)[rows])


@given(models, data, st.floats(-1e6, 1e6))
def test_shifts(model, views, shift):
    X, Y = views
    assert_same(
        variates(model, X + shift * np.arange(X.shape[1]), Y - shift), variates(model, X, Y)
    )


@given(data, seeds)
def test_any_invertible_map_under_cca(views, seed):
    X, Y = views
    mapped = X @ np.random.default_rng(seed).normal(size=(X.shape[1],) * 2)
    assert_allclose(CCA().fit(mapped, Y).correlations_, CCA().fit(X, Y).correlations_, atol=1e-9)
    assert_same(np.abs(variates(CCA(2), mapped, Y)), np.abs(variates(CCA(2), X, Y)))


@given(rbf, data, seeds)
def test_rotation_under_rbf(model, views, seed):
    X, Y = views
    rotation = ortho_group.rvs(X.shape[1], random_state=seed)
    assert_same(variates(model, X @ rotation, Y), variates(model, X, Y))


@given(models, data)
def test_swapping_the_views(model, views):
    assert_same(np.roll(variates(model, *views[::-1]), 2, axis=1), variates(model, *views))


@given(models, data, seeds)
def test_one_row_has_the_bits_it_has_in_the_batch(model, views, seed):
    X, Y = views
    model, row = clone(model).fit(X, Y), seed % len(X)
    assert_array_equal(model.transform(X[row : row + 1])[0], model.transform(X)[row])
    assert_array_equal(model.predict_x(Y[row : row + 1])[0], model.predict_x(Y)[row])


@given(linear, data, st.lists(st.floats(0, 1), max_size=12))
def test_any_chunking_gives_the_batch_result(model, views, cuts):
    X, Y = views
    stream = clone(model)
    for rows in np.split(np.arange(len(X)), np.sort(np.multiply(cuts, len(X)).astype(int))):
        if len(rows):
            stream.partial_fit(X[rows], Y[rows])
    assert_allclose(np.hstack(stream.transform(X, Y)), variates(model, X, Y), atol=1e-9)

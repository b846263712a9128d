"""canonical_correlations"""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import subspace_angles
from sklearn.datasets import load_linnerud

from orkcca import CCA, canonical_correlations

rng = np.random.default_rng(0)
X, Y = rng.normal(size=(3, 1, 40, 4)), rng.normal(size=(5, 40, 6))


def cosines(A, B):
    return np.cos(subspace_angles(A - A.mean(axis=0), B - B.mean(axis=0)))[::-1]


def test_linnerud_has_its_published_correlations():
    found = canonical_correlations(*load_linnerud(return_X_y=True, as_frame=True))
    assert_allclose(found, [0.795608, 0.200556, 0.072570], atol=5e-7)


@pytest.mark.parametrize(
    "change",
    [
        lambda V: V,
        lambda V: V > 0.5,
        lambda V: np.exp(3 * V),
        lambda V: np.round(V).astype(np.int8),
        lambda V: V.astype(np.float32),
        lambda V: V.astype(">f2"),
        lambda V: V.astype(object),
        lambda V: V.tolist(),
        lambda V: np.asfortranarray(V)[..., ::-1],
    ],
)
def test_leading_axes_broadcast(change):
    A, B = change(X), change(Y)
    plain = np.array(A, float), np.array(B, float)
    expected = [[cosines(a[0], b) for b in plain[1]] for a in plain[0]]
    assert_allclose(canonical_correlations(A, B), expected, atol=1e-12)


def test_a_shared_view_gives_the_same_bits():
    assert_array_equal(canonical_correlations(X, Y)[1, 3], canonical_correlations(X[1, 0], Y[3]))


def test_shapes():
    assert canonical_correlations(X, Y[0, :, 0]).shape == (3, 1, 1)
    assert canonical_correlations(X, Y[:0]).shape == (3, 0, 4)


def test_units_offsets_and_tiny_correlations_cost_no_digits():
    found = canonical_correlations(X * [1e-200, 1, 1e200, 1] + [0, 1e3, 0, 0], Y)
    assert_allclose(found, canonical_correlations(X, Y), atol=1e-11)
    Q = np.linalg.qr(np.c_[np.ones(40), Y[0]])[0]
    mixed = Q[:, 1:3] * [0.6, 1e-9] + Q[:, 3:5] * [0.8, 1]
    assert_allclose(canonical_correlations(Q[:, 1:3], mixed), [0.6, 1e-9], atol=1e-14)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_pairs_beyond_the_rank_are_0(dtype):
    A = (X[0, 0, :, :2] @ rng.normal(size=(2, 4))).astype(dtype)
    A[:, 3] = 7
    assert_allclose(canonical_correlations(A, Y[0]), [*CCA().fit(A, Y[0]).correlations_, 0, 0])


def test_a_real_correlation_of_1_is_no_error():
    assert canonical_correlations(Y[0, :, :2], Y[0]) == pytest.approx([1, 1])


def changed(V, at, value):
    V = V.copy()
    V[at] = value
    return V


@pytest.mark.parametrize(
    ("A", "B", "message"),
    [
        (changed(X, (2, 0, 5, 1), np.nan), Y, r"X\[2, 0\] contains NaN at row 5, column 1"),
        (X[0, 0], changed(Y, (3, 9, 0), np.inf), r"Y\[3\] contains infinity at row 9"),
        (X, np.ma.masked_greater(changed(Y, (4, 1, 2), 99), 50), r"Y\[4\] at row 1, .* masked"),
        (X, changed(Y.astype(object), (1, 2, 3), "n.d."), r"Y\[1\] at row 2, column 3 holds"),
        (X, changed(Y, 2, 1), r"Y\[2\] has rank 0"),
        (X[..., :9, :], Y[:, :9], r"ranks of X\[0, 0\] and Y\[0\] \(4 and 6\)"),
        (np.tile(X[0, 0, :9], (3, 1)), np.tile(Y[:, :9], (1, 3, 1)), "the distinct rows"),
        (X[..., :1, :], Y[:, :1], "1 sample"),
        (X, Y[:, :39], "40 rows and .* has 39"),
        (X[..., :0], Y, "empty"),
        (X[:, 0], Y, r"\(3,\), and of Y, \(5,\), do not broadcast"),
        (X + 1j, Y, "Complex"),
        (pd.DataFrame(X[0, 0]), pd.DataFrame(Y[0])[::-1], "different order"),
    ],
)
def test_bad_input_is_refused_as_by_the_estimators(A, B, message):
    with pytest.raises(ValueError, match=message):
        canonical_correlations(A, B)

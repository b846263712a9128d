"""An ordinary container gives the result of a clean array, or a message that names the cause."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from oracle import linked
from orkcca import CCA, ORCCA, ORCCACV, ORKCCA, ORKCCACV

X, Y = (np.round(4 * view) + 40 for view in linked(90, 9, 3))
FRAME_X, FRAME_Y = pd.DataFrame(X, columns=list("abcdefghi")), pd.DataFrame(Y, columns=list("uvw"))


@pytest.fixture(params=[CCA(2), ORCCA(2), ORKCCA(), ORKCCA(max_rank=30)], ids=repr)
def model(request):
    return clone(request.param)


def packed_field(values):
    records = np.zeros(values.shape, dtype=[("flag", "u1"), ("value", "f8")])
    records["value"] = values
    return records["value"]


def read_only(values):
    return np.broadcast_to(values, values.shape)


CONTAINERS = {
    "list": np.ndarray.tolist,
    **{
        dtype: lambda values, dtype=dtype: values.astype(dtype)
        for dtype in [
            "i1",
            "u1",
            "i2",
            "u2",
            "i4",
            "u4",
            "i8",
            "u8",
            "q",
            "f2",
            "f4",
            "g",
            ">f8",
            ">i4",
            "O",
        ]
    },
    "fortran": np.asfortranarray,
    "negative strides": lambda values: values[::-1, ::-1].copy()[::-1, ::-1],
    "packed": packed_field,
    "read-only": read_only,
    "nothing masked": np.ma.masked_invalid,
    "frame": pd.DataFrame,
    "nullable frame": lambda values: pd.DataFrame(values).convert_dtypes(),
    "mixed frame": lambda values: pd.DataFrame(values).astype({0: int, 1: object, 2: "category"}),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_containers(model, container):
    expected = clone(model).fit(X, Y).transform(X, Y)
    A, B = CONTAINERS[container](X.copy()), CONTAINERS[container](Y.copy())
    assert_array_equal(model.fit(A, B).transform(A, B), expected)
    assert_array_equal(np.asarray(A, dtype=float), X)


def test_booleans_and_memory_maps(model, tmp_path):
    np.save(tmp_path / "x.npy", X > 40)
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    expected = clone(model).fit(1.0 * (X > 40), Y).transform(1.0 * (X > 40))
    assert_array_equal(model.fit(mapped, Y).transform(mapped), expected)


def test_one_dimensional_y(model):
    model.set_params(n_components=1)
    column = clone(model).fit(X, Y[:, :1])
    for flat in (Y[:, 0], FRAME_Y["u"], list(Y[:, 0])):
        assert_array_equal(model.fit(X, flat).transform(X, flat), column.transform(X, Y[:, :1]))
        assert_array_equal(model.predict(X), column.predict(X)[:, 0])


def test_the_model_shares_no_memory_with_the_caller(model):
    A, B = X.copy(), Y.copy()
    before = model.fit(A, B).transform(X, Y)
    A[:] = B[:] = model.correlations_[:] = model.x_loadings_[:] = 0
    assert_array_equal(model.transform(X, Y), before)
    assert model.correlations_.all()


@pytest.mark.parametrize(
    "other", [FRAME_Y[::-1], FRAME_Y["u"][::-1], FRAME_Y.set_axis(range(1, 91))]
)
def test_rows_in_another_order_are_never_paired_by_position(model, other):
    model.fit(FRAME_X, FRAME_Y)
    for method in (model.fit, model.transform, model.score, model.summary):
        with pytest.raises(ValueError, match=r"index of Y .* different order"):
            method(FRAME_X, other)


def test_unrelated_labels_are_paired_by_position(model):
    expected = clone(model).fit(X, Y).correlations_
    assert_allclose(model.fit(FRAME_X, FRAME_Y.rename(index=str)).correlations_, expected)


def test_changed_columns_are_named(model):
    model.fit(FRAME_X, FRAME_Y)
    assert list(model.feature_names_in_) == list("abcdefghi")
    with pytest.raises(ValueError, match=r"names of X .* column 0 is 'i' in place of 'a'"):
        model.transform(FRAME_X.iloc[:, ::-1])
    for call in (model.transform_y, model.predict_x, lambda B: model.score(FRAME_X, B)):
        with pytest.raises(ValueError, match=r"names of Y .* 'new' in place of 'v'"):
            call(FRAME_Y.rename(columns={"v": "new"}))
    with pytest.raises(ValueError, match="column 0 is '8'"):
        model.fit(pd.DataFrame(X), Y).transform(pd.DataFrame(X).iloc[:, ::-1])
    assert not hasattr(model, "feature_names_in_")


def with_cell(value, dtype=float):
    changed = Y.astype(dtype)
    changed[17, 1] = value
    return changed


BAD = {
    "nan": (with_cell(np.nan), "Y contains NaN at row 17, column 1"),
    "inf": (with_cell(-np.inf), "Y contains infinity at row 17, column 1"),
    "none": (with_cell(None, object), "Y contains NaN at row 17, column 1"),
    "masked": (np.ma.masked_invalid(with_cell(np.nan)), "Y at row 17, column 1 is masked"),
    "na": (
        pd.DataFrame(with_cell(np.nan), columns=list("uvw")).convert_dtypes(),
        r"row 17, column 1 \('v'\)",
    ),
    "text": (with_cell("1.5", object).tolist(), "Y at row 17, column 1 holds the text"),
    "text column": (FRAME_Y.assign(w="high"), r"Y at row 0, column 2 \('w'\) holds the text"),
    "complex": (Y + 1j, "Complex data not supported: Y"),
    "complex column": (FRAME_Y.assign(v=1j), r"Y at row 0, column 1 \('v'\)"),
    "dates": (
        FRAME_Y.assign(v=pd.Timestamp("2020")),
        r"Y at row 0, column 1 \('v'\) is not a number",
    ),
    "short": (Y[:80], "X has 90 rows and Y has 80"),
    "empty": (Y[:, :0], "Y is empty"),
    "no rows": (Y[:0], "Y is empty"),
    "ragged": ([[1, 2], [3]], "Y is not a rectangular"),
    "cube": (Y[:, :, None], "Y must have 2 dimensions"),
    "sparse": (sparse.csr_array(Y * 1j), "Complex data not supported: Y"),
}


@pytest.mark.parametrize("case", BAD)
def test_bad_values_name_the_view_and_the_place(model, case):
    bad, message = BAD[case]
    before = model.fit(X, Y).transform(X)
    for method in (model.fit, model.transform, model.score, ORCCACV().fit, ORKCCACV().fit):
        with pytest.raises((ValueError, TypeError), match=message):
            method(X, bad)
    assert_array_equal(model.transform(X), before)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n_components", [0, -1, 1.5, "2", None, True, 10**30]),
        ("regularization", [-1, 0, np.nan, np.inf, (1, 2, 3), (1, -1), "median", None]),
        ("gamma", [0, -1, np.nan, "scale", (1, 2, 3), None]),
        ("kernel", ["gauss", "callable", None, ("rbf",) * 3]),
        ("degree", [0, 2.5]),
        ("coef0", [-1, np.nan]),
        ("penalty", ["l2", None]),
        ("orthogonal", ["no"]),
        ("scale", ["yes", None, 1, (True, False, True)]),
        ("max_rank", [0, 2, 2.5]),
        ("random_state", [-1, "a"]),
    ],
)
def test_bad_parameters_are_named(name, values):
    for value in values:
        with pytest.raises((ValueError, TypeError), match=f"^{name} must be"):
            ORKCCA(**{name: value}).fit(X, Y)


def test_an_unfitted_model_says_so(model, tmp_path):
    assert not hasattr(model, "correlations_")
    for call in (lambda: model.transform(X), model.summary, lambda: model.save(tmp_path / "m")):
        with pytest.raises(NotFittedError):
            call()

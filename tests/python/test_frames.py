"""Frames of any make, and labelled arrays, are read alike."""

import datetime
import io
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import orkcca
from oracle import linked
from orkcca import CCA, ORCCACV, ORKCCA, Fusion, bootstrap, permutation_test, recall_at_k

X, Y = (np.round(4 * view) for view in linked(500, 3, 3))
COLUMNS = dict(zip("abc", X.T, strict=True))
SAMPLES = [f"s{i}" for i in range(500)]
each_make = pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])


@each_make
def test_values_and_names(make, tmp_path):
    mixed = {"a": X[:, 0].astype(int), "b": [Decimal(x) for x in X[:, 1]], "c": X[:, 2] > 0}
    model = CCA().fit(make(mixed), make(COLUMNS))
    plain = np.c_[X[:, :2], X[:, 2] > 0]
    assert_array_equal(model.transform(make(mixed)), CCA().fit(plain, X).transform(plain))
    model.save(tmp_path / "model")
    assert list(orkcca.load(tmp_path / "model").feature_names_in_) == list("abc")
    assert model.summary().y_loadings.index == list("abc")
    with pytest.raises(ValueError, match="'c' in place of 'a'"):
        model.transform(make(dict(reversed(mixed.items()))))


@each_make
def test_one_column_is_a_flat_y(make):
    assert_array_equal(
        CCA().fit(Y, make(COLUMNS)["a"]).predict(Y), CCA().fit(Y, X[:, 0]).predict(Y), strict=True
    )


@each_make
@pytest.mark.parametrize(
    "cell", [datetime.date(2020, 1, 1), datetime.datetime(2020, 1, 1), datetime.timedelta(1)]
)
def test_dates_are_not_numbers(make, cell):
    cells = [cell + datetime.timedelta(i) for i in range(500)]
    with pytest.raises(TypeError, match=r"column 3 \('when'\) is not a number"):
        CCA().fit(make(COLUMNS | {"when": cells}), Y)


@each_make
@pytest.mark.parametrize("cell", [1, 0.5, True])
def test_a_missing_cell_is_named(make, cell):
    cells = [None if i == 400 else cell for i in range(500)]
    with pytest.raises(ValueError, match=r"NaN at row 400, column 3 \('d'\)"):
        CCA().fit(make(COLUMNS | {"d": cells}), Y)


@each_make
def test_fusion_leaves_other_columns_alone(make):
    frame = make({"id": SAMPLES} | COLUMNS)
    fused = Fusion(CCA(), ["a"], ["b", "c"]).fit_transform(frame)
    assert_array_equal(fused, np.hstack(CCA().fit_transform(X[:, :1], X[:, 1:])))


def test_a_lazy_frame_is_refused():
    with pytest.raises(TypeError, match="collect"):
        CCA().fit(pl.LazyFrame(COLUMNS), Y)


def test_repeated_names():
    model = CCA().fit(pd.DataFrame(X, columns=list("aab")).astype({"b": int}), Y)
    assert list(model.feature_names_in_) == list("aab")
    assert_array_equal(model.correlations_, CCA().fit(X, Y).correlations_)


@pytest.mark.parametrize("labels", [["400", "410", "420"], ["0", "1", "2"], [400, 410, 420]])
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_names_are_the_labels_that_are_text(labels, method, tmp_path):
    model = getattr(CCA(), method)(pd.DataFrame(X, columns=labels), Y)
    model.save(tmp_path / "model")
    for fitted in (model, orkcca.load(tmp_path / "model")):
        expected = labels if isinstance(labels[0], str) else []
        assert list(getattr(fitted, "feature_names_in_", [])) == expected


@pytest.mark.parametrize(
    "read", [pd.read_csv, lambda file: pl.read_csv(file, infer_schema_length=None)]
)
def test_a_stray_word_in_a_csv_file_is_named(read):
    frame = pd.DataFrame(COLUMNS).astype(object)
    frame.loc[400, "b"], frame.loc[7, "b"] = "n.d.", None
    with pytest.raises(ValueError, match=r"row 400, column 1 \('b'\) holds the text 'n.d.'"):
        CCA().fit(read(io.BytesIO(frame.to_csv(index=False).encode())), Y)


@pytest.mark.parametrize("model", [CCA(), ORKCCA(), ORCCACV()], ids=repr)
def test_an_empty_column_is_named(model):
    with pytest.raises(ValueError, match=r"only NaN in column 3 \('d'\); drop that column"):
        model.fit(pd.DataFrame(COLUMNS).assign(d=np.nan), Y)


@pytest.mark.parametrize("dtype", ["category", object, "Int64"])
def test_no_loop_over_cells(dtype):
    def lines_run(copies):
        frame = pd.DataFrame(np.tile(X, (copies, 1))).astype({0: int}).astype({0: dtype})
        lines = []

        def trace(*_):
            lines.append(1)
            return trace

        before = sys.gettrace()
        sys.settrace(trace)
        try:
            CCA().fit(frame, np.tile(Y, (copies, 1)))
        finally:
            sys.settrace(before)
        return len(lines)

    assert lines_run(1) + 500 > lines_run(20)


def labelled(values, samples=SAMPLES):
    return xr.DataArray(values, {"sample": samples, "feature": list("abc")})


PAIRED = [
    CCA().fit,
    CCA().partial_fit,
    ORCCACV().fit,
    CCA().fit(X, Y).score,
    CCA().fit(X, Y).transform,
    lambda *views: permutation_test(CCA(), *views),
    lambda *views: bootstrap(CCA(), *views),
    lambda *views: recall_at_k(*views, 1),
]


@pytest.mark.parametrize("call", PAIRED)
@pytest.mark.parametrize("first", [labelled(X), pd.DataFrame(X, SAMPLES)], ids=type)
def test_sample_coordinates_in_another_order_are_refused(call, first):
    with pytest.raises(ValueError, match="different order"):
        call(first, labelled(Y)[::-1])


@pytest.mark.parametrize("call", PAIRED)
def test_labels_that_share_nothing_are_refused(call):
    with pytest.raises(ValueError, match=r"'S0'.* shares no label.*'s0'.*to_numpy"):
        call(pd.DataFrame(X, SAMPLES), pd.DataFrame(Y, SAMPLES).rename(index=str.upper))


def test_every_two_indexes_are_compared():
    other = pd.DataFrame(Y, SAMPLES)
    with pytest.raises(ValueError, match="index of confounds"):
        permutation_test(CCA(), pd.DataFrame(X), other, confounds=other[::-1])


@pytest.mark.parametrize("lazy", [False, True])
def test_xarray(lazy):
    A, B = (labelled(view).chunk(sample=200) if lazy else labelled(view) for view in (X, Y))
    model = CCA().fit(A, B)
    assert list(model.feature_names_in_) == list("abc")
    assert_allclose(model.transform(A), CCA().fit(X, Y).transform(X), atol=1e-10)
    for call in (model.fit, model.score):
        with pytest.raises(ValueError, match="different order"):
            call(A, B[::-1])
    with pytest.raises(ValueError, match="'c' in place of 'a'"):
        model.transform(A[:, ::-1])

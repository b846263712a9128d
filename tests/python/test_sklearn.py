"""The estimator protocol, and what is built on it: fusion and prediction."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks
from sklearn.utils.estimator_checks import parametrize_with_checks

from oracle import curve, gram, linked
from orkcca import (
    CCA,
    ORCCA,
    ORCCACV,
    ORKCCA,
    ORKCCACV,
    Fusion,
    MultiCCA,
    Prepared,
    Retriever,
    SparseCCA,
    SparseCCACV,
)

X, Y = linked(120, 5, 4)


def named_cca(kind):
    """The checks allow two-view output only from a class of this name."""
    renamed = type("CCA", (kind,), {"__module__": __name__, "__qualname__": f"As{kind.__name__}"})
    globals()[renamed.__qualname__] = renamed
    return renamed


def exemptions(estimator):
    if type(estimator) is CCA:
        forms = "dense", "sparse"
        reason = "it has more columns than rows, which forces correlations of 1"
        return {f"check_sample_weight_equivalence_on_{form}_data": reason for form in forms}
    reason = "its 10 labels are nearly all equal, so a training fold has a constant Y"
    return {"check_fit2d_1feature": reason} if hasattr(estimator, "cv") else {}


@pytest.mark.filterwarnings("ignore::orkcca.OverfitWarning")
@parametrize_with_checks(
    [
        CCA(),
        named_cca(ORCCA)(),
        named_cca(ORKCCA)(1),
        named_cca(ORCCACV)(1, regularizations=[0.1, 1], cv=2),
        named_cca(ORKCCACV)(1, regularizations=[0.1], gammas=["median"], cv=2),
        named_cca(SparseCCA)(1, keep=None),
        named_cca(SparseCCACV)(1, cv=2),
        named_cca(Prepared)(ORCCA(1)),
        Fusion(ORCCA(1), [0]),
        Fusion(MultiCCA(1), {"all": slice(None)}, supervised=True),
    ],
    expected_failed_checks=exemptions,
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "estimator", [MultiCCA(), Prepared(MultiCCA()), Retriever(CCA())], ids=repr
)
@pytest.mark.parametrize(
    "check",
    [
        "do_not_raise_errors_in_init_or_set_params",
        "estimator_cloneable",
        "estimator_repr",
        "estimator_tags_renamed",
        "get_params_invariance",
        "mixin_order",
        "no_attributes_set_in_init",
        "parameters_default_constructible",
        "set_params",
        "valid_tag_types",
    ],
)
def test_checks_that_need_no_table(estimator, check):
    getattr(estimator_checks, f"check_{check}")(type(estimator).__name__, estimator)


def test_grid_search():
    search = GridSearchCV(ORKCCA(), {"gamma": [1e-3, 0.5]}, cv=3).fit(*curve(150))
    assert search.best_params_ == {"gamma": 0.5}
    given = GridSearchCV(ORKCCA(kernel=("precomputed", "rbf")), {}).fit(gram(X, X, "rbf", 0.1), Y)
    named = GridSearchCV(ORKCCA(gamma=(0.1, "median")), {}).fit(X, Y)
    assert given.best_score_ == pytest.approx(named.best_score_)


def test_full_cca_predicts_as_least_squares_does():
    model = CCA().fit(X[:100], Y[:100])
    assert_allclose(
        model.predict(X), LinearRegression().fit(X[:100], Y[:100]).predict(X), atol=1e-10
    )
    assert_allclose(
        model.predict_x(Y), LinearRegression().fit(Y[:100], X[:100]).predict(Y), atol=1e-10
    )


@pytest.mark.parametrize(
    "model", [CCA(2), ORCCA(3, orthogonal=True), ORKCCA(4), ORKCCA(max_rank=40)], ids=repr
)
def test_prediction_is_least_squares_on_the_variates(model):
    U, V = model.fit(X[:100], 50 * Y[:100] + 7).transform(X, 50 * Y + 7)
    assert_allclose(
        model.predict(X), LinearRegression().fit(U[:100], 50 * Y[:100] + 7).predict(U), atol=1e-7
    )
    assert_allclose(
        model.predict_x(50 * Y + 7), LinearRegression().fit(V[:100], X[:100]).predict(V), atol=1e-7
    )


def test_fusion_in_a_searched_pipeline():
    images, labels = load_digits(return_X_y=True)
    enlarged = np.kron(images.reshape(-1, 8, 8), np.ones((2, 4))).reshape(-1, 512)[:600]
    pipeline = make_pipeline(
        StandardScaler(), Fusion(ORKCCA(30), slice(0, 256)), KNeighborsClassifier()
    )
    grid = {"fusion__estimator__regularization": [0.1, 1], "fusion__how": ["concat", "sum"]}
    assert GridSearchCV(pipeline, grid, cv=3).fit(enlarged, labels[:600]).best_score_ > 0.75


@pytest.mark.parametrize(
    "columns",
    [
        (slice(0, 5), None),
        ([0, 1, 2, 3, 4], [-4, -3, -2, -1]),
        (list("abcde"), None),
        (slice("a", "e"), list("fghi")),
        (np.arange(9) < 5, slice(5, None)),
    ],
)
def test_fusion_picks_columns(columns):
    frame = pd.DataFrame(np.c_[X, Y], columns=list("abcdefghi"), index=np.arange(120)[::-1])
    U, V = CCA(2).fit_transform(X, Y)
    fused = Fusion(CCA(2), *columns).set_output(transform="pandas").fit_transform(frame)
    assert_array_equal(fused, np.c_[U, V])
    assert list(fused.columns) == ["u0", "u1", "v0", "v1"]
    assert fused.index.equals(frame.index)
    summed = Fusion(CCA(2), *columns, how="sum").fit(frame)
    assert_array_equal(summed.transform(frame), U + V)
    assert list(summed.get_feature_names_out()) == ["uv0", "uv1"]
    with pytest.raises(ValueError, match="same order"):
        summed.transform(frame.iloc[:, ::-1])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x_columns": ["a"]}, "not the name"),
        ({"x_columns": [9]}, "x_columns must be"),
        ({"x_columns": slice(None)}, "must each take"),
        ({"x_columns": [0, 1], "y_columns": [1, 2]}, r"both take the columns at \[1\]"),
        ({"x_columns": [0], "how": "mean"}, "how must be"),
    ],
)
def test_fusion_errors(arguments, message):
    with pytest.raises(ValueError, match=message):
        Fusion(CCA(), **arguments).fit(X)

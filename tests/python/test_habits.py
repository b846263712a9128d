"""scikit-learn's habits: coefficients, data frames out, routing, pipelines and notebooks."""

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context, cross_decomposition
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, StandardScaler, scale

import orkcca
from oracle import linked
from orkcca import (
    CCA,
    ORCCA,
    ORCCACV,
    ORKCCA,
    Fusion,
    MultiCCA,
    Prepared,
    Retriever,
    SparseCCA,
    SparseCCACV,
)

X, Y = linked(120, 6, 4)
X, Y = np.c_[1e3 * X[:, :2] + 7, X[:, 2:5] > 0, np.exp(X[:, 5]), np.ones(120)], 50 * Y + 7
RNG = np.random.default_rng(0)
WEIGHTS, Z, GROUPS = RNG.uniform(0.2, 3, 120), RNG.normal(size=(120, 2)), np.arange(120) % 12
LINEAR = [CCA(2), ORCCA(3, orthogonal=True), SparseCCA(2, keep=3), ORCCACV(2)]
PAIRS = [*LINEAR, ORKCCA(3), ORKCCA(max_rank=40), Prepared(CCA(2), SimpleImputer())]


@pytest.mark.parametrize("model", LINEAR, ids=repr)
def test_coefficients_give_the_prediction(model, tmp_path):
    assert not hasattr(model, "coef_")
    model = clone(model).fit(X[:100], Y[:100])
    assert_allclose(X @ model.coef_.T + model.intercept_, model.predict(X), atol=1e-9)
    model.save(tmp_path / "model")
    assert_array_equal(orkcca.load(tmp_path / "model").coef_, model.coef_)
    model.fit(X, Y, confounds=Z)
    usual = np.tile(model.confound_means_, (120, 1))
    assert_allclose(X @ model.coef_.T + model.intercept_, model.predict(X, confounds=usual))


@pytest.mark.parametrize("y", [Y, Y[:, 0]])
def test_all_pairs_have_the_coefficients_of_least_squares(y):
    model, expected = CCA().fit(X, y), LinearRegression().fit(X[:, :-1], y)
    assert_allclose(model.coef_[:, :-1], np.atleast_2d(expected.coef_))
    assert_allclose(model.intercept_, expected.intercept_)
    theirs = cross_decomposition.CCA(1).fit(X[:, :-1], y)
    assert model.intercept_.shape == theirs.intercept_.shape
    assert model.coef_.shape == (len(theirs.coef_), 7)
    assert_allclose(model.inverse_transform(*model.transform(X, y))[1], y)
    assert not hasattr(ORKCCA(1).fit(X, y), "coef_")


@pytest.mark.parametrize("model", PAIRS, ids=repr)
@pytest.mark.parametrize("confounds", [None, Z], ids=["plain", "confounds"])
def test_the_inverse_is_least_squares_on_the_own_variates(model, confounds):
    model = clone(model).fit(X, Y, sample_weight=WEIGHTS, confounds=confounds)
    variates = model.transform(X, Y, confounds=confounds)
    found = model.inverse_transform(*variates, confounds=confounds)
    for own, view, estimate in zip(variates, (X, Y), found, strict=True):
        design = scale(own if confounds is None else np.c_[own, Z])
        expected = LinearRegression().fit(design, view, WEIGHTS).predict(design)
        assert_allclose(estimate, expected, atol=1e-6 * view.std())
    assert_array_equal(model.inverse_transform(variates[0], confounds=confounds), found[0])


def test_the_inverse_of_a_saved_model_and_of_lazy_variates(tmp_path):
    model = ORKCCA(6).fit(X, Y)
    model.save(tmp_path / "model")
    U, V = model.transform(X, Y)
    lazy = orkcca.load(tmp_path / "model").inverse_transform(da.from_array(U, (50, -1)))
    assert_array_equal(lazy.compute(), model.inverse_transform(U))
    with pytest.raises(ValueError, match="V has 2 columns for the model's 6 pairs"):
        model.inverse_transform(U, V[:, :2])


@pytest.mark.parametrize("kind", [pd, pl], ids=["pandas", "polars"])
@pytest.mark.parametrize("model", [CCA(2), ORKCCA(), SparseCCACV(), PAIRS[-1]], ids=repr)
@pytest.mark.parametrize("globally", [False, True])
def test_all_variates_come_as_frames(model, kind, globally):
    index = pd.Index([f"row {i}" for i in range(120)], name="sample")
    A, B = pd.DataFrame(X, index).add_prefix("x"), pd.DataFrame(Y, index).add_prefix("y")
    U, V = clone(model).fit_transform(A, B)
    model = clone(model if globally else clone(model).set_output(transform=kind.__name__))
    with config_context(transform_output=kind.__name__ if globally else "default"):
        found = [*model.fit_transform(A, B), model.transform(A), model.transform_y(B)]
        found += model.transform(A, Y)
    for frame, expected in zip(found, [U, V] * 3, strict=True):
        assert isinstance(frame, kind.DataFrame)
        assert list(frame.columns) == list(model.get_feature_names_out())
        assert_allclose(frame.to_numpy(), expected)
        assert kind is pl or frame.index.identical(index)
    assert type(model.set_output(transform="default").transform_y(B)) is np.ndarray


@pytest.mark.parametrize("model", [MultiCCA(), Prepared(MultiCCA(), SimpleImputer())], ids=repr)
def test_many_views_come_as_frames(model):
    views = {"a": pd.DataFrame(X, np.arange(120)[::-1]), "b": Y}
    expected = clone(model).fit_transform(views)
    model = clone(model).set_output(transform="pandas")
    for name, frame in model.fit_transform(views).items():
        names = ["multicca0", "multicca1"]
        pd.testing.assert_frame_equal(frame, pd.DataFrame(expected[name], views["a"].index, names))
    assert model.fit_transform([Y, views["a"]])[0].index.equals(views["a"].index)
    with pytest.raises(ValueError, match="transform must be"):
        model.set_output(transform="arrow")


def test_dask_variates_stay_lazy():
    model = CCA(2).set_output(transform="pandas").fit(X, Y)
    assert isinstance(model.transform(da.from_array(X)), da.Array)


def weighing(model):
    model = clone(model).set_fit_request(sample_weight=True)
    return model.set_score_request(sample_weight=True)


def routed(wrap):
    early = tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 8)
    reason = "its default scorer does not look inside a composite"
    return pytest.param(wrap, marks=pytest.mark.skipif(early, reason=reason))


def by_hand(model, grouped):
    for train, test in GroupKFold(3).split(X, groups=GROUPS):
        given = {"groups": GROUPS[train]} if grouped else {}
        given |= {"sample_weight": WEIGHTS[train], "confounds": Z[train]}
        fitted = clone(model).fit(X[train], Y[train], **given)
        yield fitted.score(X[test], Y[test], sample_weight=WEIGHTS[test], confounds=Z[test])


@pytest.mark.parametrize("model", [CCA(2), ORKCCA(), ORCCACV(2), SparseCCACV()], ids=repr)
@pytest.mark.parametrize(
    "wrap",
    [
        weighing,
        routed(lambda model: make_pipeline(FunctionTransformer(), weighing(model))),
        routed(lambda model: Prepared(weighing(model), SimpleImputer())),
        lambda model: weighing(Prepared(model, SimpleImputer())),
    ],
    ids=["alone", "pipeline", "inner request", "outer request"],
)
def test_metadata_reach_fit_and_score(model, wrap):
    given = {"sample_weight": WEIGHTS, "confounds": Z, "groups": GROUPS}
    expected = list(by_hand(model, hasattr(model, "cv")))
    with config_context(enable_metadata_routing=True):
        scores = cross_validate(wrap(model), X, Y, cv=GroupKFold(3), params=given)["test_score"]
        search = GridSearchCV(wrap(model), {}, cv=GroupKFold(3)).fit(X, Y, **given)
    assert_allclose(scores, expected)
    assert_allclose(search.best_score_, np.mean(expected))


@pytest.mark.parametrize("step", [ORCCACV(2), Fusion(ORCCACV(2), slice(None), supervised=True)])
def test_metadata_reach_a_step_of_a_pipeline(step):
    alone = ORCCACV(2).fit(X, Y, GROUPS, sample_weight=WEIGHTS, confounds=Z)
    U = alone.transform(X, confounds=Z)
    given = {"sample_weight": WEIGHTS, "confounds": Z, "groups": GROUPS}
    with config_context(enable_metadata_routing=True):
        last = LinearRegression().set_fit_request(sample_weight=False)
        with pytest.raises(UnsetMetadataPassedError):
            make_pipeline(clone(step), last).fit(X, Y, **given)
        first = clone(step).set_fit_request(sample_weight=True)
        pipeline = make_pipeline(first, last).fit(X, Y, **given)
        assert_allclose(pipeline.predict(X, confounds=Z), LinearRegression().fit(U, Y).predict(U))
    assert getattr(pipeline[0], "estimator_", pipeline[0]).best_score_ == alone.best_score_


@pytest.mark.parametrize("model", [CCA(1), ORKCCA(1), Prepared(CCA(1), SimpleImputer())], ids=repr)
@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: model,
        make_pipeline,
        make_union,
        lambda model: make_column_transformer((model, slice(0, 7))),
    ],
)
def test_the_next_step_gets_the_variates_of_x(model, wrap):
    expected = clone(model).fit(X, Y).predict(X)
    pipeline = make_pipeline(wrap(clone(model)), LinearRegression())
    assert_allclose(pipeline.fit(X, Y).predict(X), expected)
    assert_allclose(pipeline.set_output(transform="pandas").fit(X, Y).predict(X), expected)


def test_a_pipeline_on_classes_names_the_way_out():
    with pytest.raises(ValueError, match=r"use Fusion\(..., supervised=True\)"):
        make_pipeline(CCA(1), LinearRegression()).fit(X, ["a", "b"] * 60)


def test_other_callers_get_both_views():
    assert len(make_pipeline(StandardScaler(), CCA(1)).fit_transform(X, Y)) == 2
    own_step = FunctionTransformer(lambda rows: np.hstack(CCA(1).fit_transform(rows, Y)))
    assert make_pipeline(own_step, LinearRegression()).fit(X, Y)[-1].n_features_in_ == 2


NAMED = pd.DataFrame(X).add_prefix("<b>")


@pytest.mark.parametrize(
    ("model", "arguments", "shown"),
    [
        (CCA(), (X, Y), "CCA on 120 training rows"),
        (ORKCCA(), (X, Y), "<th>gamma</th>"),
        (SparseCCACV(), (NAMED, Y), "<th>&lt;b&gt;"),
        (MultiCCA(), ({"<b>": X, "y": Y},), "<th>&lt;b&gt;</th>"),
        (Prepared(SparseCCA(), SimpleImputer()), (X, Y), "selected columns"),
        (Fusion(ORCCA(), [0, 1]), (X,), "ORCCA on 120"),
        (Retriever(CCA().fit(X, Y)), (Y,), "120 candidates"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_notebook_shows_what_was_fitted(model, arguments, shown):
    assert shown not in model._repr_html_()
    model = clone(model).fit(*arguments)
    for page in (model._repr_html_(), model._repr_mimebundle_()["text/html"]):
        assert shown in page
        assert "<caption>Correlations" in page
        assert "<b>0" not in page
    with config_context(display="text"):
        assert not hasattr(model, "_repr_html_")
        assert list(model._repr_mimebundle_()) == ["text/plain"]


@pytest.mark.filterwarnings("ignore::orkcca.OverfitWarning")
def test_a_notebook_does_not_form_the_coefficients_of_wide_views():
    counts = sparse.csr_array((np.ones(600), (np.arange(600) % 30, np.arange(600) * 500)))
    model = ORCCA(1, regularization=100).fit(counts, counts)
    assert "ORCCA on 30" in model._repr_html_()
    with pytest.raises(MemoryError, match="use predict"):
        _ = model.coef_

"""Transformers before the views."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from orkcca import (
    CCA,
    ORCCA,
    ORCCACV,
    ORKCCA,
    ORKCCACV,
    Fusion,
    MultiCCA,
    Prepared,
    bootstrap,
    permutation_test,
    plot,
)
from study_oracle import study

FULL_X, FULL_Y, W, FRAME, _ = study(120, 5, 4)
X, Y = (
    pd.DataFrame(A).add_prefix(name).mask(np.random.default_rng(A.size).random(A.shape) < 0.1)
    for A, name in [(FULL_X, "gene"), (FULL_Y, "lipid")]
)
FILLED = X.fillna(X.mean()), Y.fillna(Y.mean())


def imputing(estimator):
    return Prepared(estimator, x=SimpleImputer(), y=SimpleImputer())


class Watched(SimpleImputer):
    """Notes the rows that it learns from."""

    seen = ()

    def fit(self, X, y=None):
        Watched.seen += (sorted(X.index),)
        return super().fit(X)


def test_the_error_for_a_gap_points_here():
    with pytest.raises(ValueError, match=r"NaN at row .*Prepared\(estimator, x=SimpleImputer"):
        CCA().fit(X, Y)


@pytest.mark.parametrize("estimator", [CCA(2), ORKCCA()], ids=repr)
@pytest.mark.parametrize("convert", [lambda A: A, pl.from_pandas], ids=["pandas", "polars"])
def test_it_acts_as_the_estimator_on_prepared_rows(estimator, convert):
    x, y, given = convert(X), convert(Y), {"confounds": FRAME}
    model = pickle.loads(pickle.dumps(imputing(estimator).fit(x, y, **given)))
    assert not hasattr(estimator, "correlations_")
    expected = clone(estimator).fit(*FILLED, **given)
    for name, views in [
        ("transform", [0, 1]),
        ("transform", [0]),
        ("transform_y", [1]),
        ("predict", [0]),
        ("predict_x", [1]),
        ("score", [0, 1]),
    ]:
        found = getattr(model, name)(*[(x, y)[at] for at in views], **given)
        assert_allclose(
            found, getattr(expected, name)(*[FILLED[at] for at in views], **given), atol=1e-7
        )
    assert_allclose(clone(model).fit_transform(x, y, **given), model.transform(x, y, **given))
    assert_allclose(model.x_loadings_, expected.x_loadings_, atol=1e-7)
    assert model.summary().y_loadings.index == list(Y)
    assert list(model.feature_names_in_) == list(X)


def test_names_reach_the_summary_and_the_plots():
    mixed = X.assign(site=FRAME["site"])
    encoder = make_column_transformer(
        (OneHotEncoder(), ["site"]), remainder=SimpleImputer(), verbose_feature_names_out=False
    )
    model = Prepared(ORCCACV(2), encoder, make_pipeline(SimpleImputer(), PCA(3))).fit(mixed, Y)
    report = model.summary(mixed[:50], Y[:50])
    assert report.held_out_x_loadings.index == ["site_a", "site_b", "site_c", *X]
    assert report.y_weights.index == ["pca0", "pca1", "pca2"]
    assert model.n_features_in_ == 6
    assert {label.get_text() for label in plot.loadings(model).get_yticklabels()} == set(
        report.x_loadings.index
    )
    assert f"{model.correlations_[0]:.3f}" in plot.variates(model, mixed, Y).get_title()
    for draw in (plot.correlations, plot.correlation_circle, plot.tuning):
        assert draw(model).has_data()
    plt.close("all")


def test_arrays_series_and_documents():
    model = imputing(CCA()).fit(X.to_numpy(), Y.to_numpy())
    assert model.summary().y_loadings.index == ["y0", "y1", "y2", "y3"]
    for flat in (Y["lipid0"], Y["lipid0"].to_numpy()):
        assert imputing(CCA()).fit(X, flat).predict(X).shape == (120,)
    documents = [
        f"{'low' if value < 0 else 'high'} word{row % 7}" for row, value in enumerate(FULL_Y[:, 0])
    ]
    text = Prepared(ORCCACV(1), x=CountVectorizer(), y=FunctionTransformer(np.tanh)).fit(
        documents, FULL_Y
    )
    assert text.summary().x_loadings.to_frame()["pair 1"].abs().nlargest(
        2
    ).index.sort_values().tolist() == ["high", "low"]


@pytest.mark.parametrize(("search", "plain"), [(ORCCACV, ORCCA), (ORKCCACV, ORKCCA)])
def test_tuning_fits_the_transformers_in_each_fold(search, plain):
    grid, cv = [0.01, 3], KFold(4)
    transformers = make_pipeline(SimpleImputer(), StandardScaler(), PCA(3)), SimpleImputer()
    options = {"gammas": "median"} if search is ORKCCACV else {}
    found = Prepared(search(2, regularizations=grid, cv=cv, **options), *transformers).fit(X, Y)
    expected = GridSearchCV(
        Prepared(plain(2), *transformers), {"estimator__regularization": grid}, cv=cv
    ).fit(X, Y)
    assert_allclose(
        found.cv_results_["mean_test_score"], expected.cv_results_["mean_test_score"], atol=1e-5
    )
    assert_allclose(found.transform(X), expected.transform(X), atol=1e-7)


def test_rows_of_weight_0_teach_the_transformers_nothing(monkeypatch):
    monkeypatch.setattr(Watched, "seen", ())
    model = Prepared(ORCCACV(1, cv=3), Watched(), SimpleImputer())
    model.fit(X, Y, sample_weight=W)
    bootstrap(model, X, Y, sample_weight=W, n_resamples=4)
    assert set().union(*Watched.seen) == set(np.flatnonzero(W))


def test_the_bootstrap_fits_them_in_each_resample(monkeypatch):
    monkeypatch.setattr(Watched, "seen", ())
    result = bootstrap(
        Prepared(CCA(1), Watched(), SimpleImputer()), X, Y, n_resamples=1, random_state=0
    )
    everything, resample = Watched.seen
    assert everything == list(range(120))
    model = imputing(CCA(1)).fit(X.iloc[resample], Y.iloc[resample])
    left = np.setdiff1d(everything, resample)
    assert result.oob_correlations[0, 0] == pytest.approx(model.score(X.iloc[left], Y.iloc[left]))
    assert_allclose(result.x_loadings, CCA(1).fit(*FILLED).x_loadings_)


def test_components_that_change_sign_do_not_widen_the_intervals():
    options = {"n_resamples": 40, "random_state": 0}
    found = bootstrap(Prepared(CCA(1), PCA()), FULL_X, FULL_Y, **options)
    expected = bootstrap(CCA(1), PCA().fit_transform(FULL_X), FULL_Y, **options)
    assert_allclose(found.x_loadings_interval, expected.x_loadings_interval, atol=1e-9)


def test_the_test_is_that_of_the_prepared_rows():
    options = {"n_permutations": 30, "random_state": 0, "confounds": FRAME}
    found, expected = (
        permutation_test(imputing(CCA()), X, Y, **options),
        permutation_test(CCA(), *FILLED, **options),
    )
    assert_allclose(found.null_distribution, expected.null_distribution, atol=1e-9)


def test_many_views():
    views = {"genes": X, "lipids": Y, "whole": FULL_Y[:, :2] ** 2}
    model = Prepared(MultiCCA(), {"lipids": SimpleImputer(), "genes": SimpleImputer()}).fit(views)
    expected = MultiCCA().fit(views | {"genes": FILLED[0], "lipids": FILLED[1]})
    assert_allclose(
        model.transform({"lipids": Y})["lipids"],
        expected.transform({"lipids": FILLED[1]})["lipids"],
    )
    assert model.summary().genes_loadings.index == list(X)
    assert_allclose(
        Prepared(MultiCCA(), SimpleImputer()).fit(list(views.values())).score(list(views.values())),
        model.score(views),
    )
    assert permutation_test(model, views, n_permutations=19).pvalues[0] == 0.05
    assert_array_equal(
        bootstrap(model, views, n_resamples=5).loadings["genes"], model.loadings_["genes"]
    )
    fused = Fusion(Prepared(MultiCCA(), SimpleImputer()), {"a": list(X), "b": list(Y)})
    assert fused.fit_transform(X.join(Y)).shape == (120, 4)


def test_refusals(tmp_path):
    with pytest.raises(NotFittedError):
        imputing(CCA()).transform(X)
    with pytest.raises(ValueError, match=r"index of Y .* different order"):
        imputing(CCA()).fit(X, Y[::-1])
    with pytest.raises(ValueError, match=r"index of confounds .* different order"):
        imputing(CCA()).fit(X, Y, confounds=FRAME).predict(X, confounds=FRAME[::-1])
    with pytest.raises(ValueError, match="in x, there is no view 'c'"):
        Prepared(MultiCCA(), {"c": PCA()}).fit({"a": X, "b": Y})
    with pytest.raises(TypeError, match="one of orkcca's; got PCA"):
        Prepared(PCA()).fit(X, Y)
    with pytest.raises(TypeError, match="cannot hold transformers"):
        imputing(CCA()).fit(X, Y).save(tmp_path / "model")


@pytest.mark.parametrize("container", [np.array, pd.DataFrame, pl.DataFrame])
def test_imputing_beside_confounds_makes_no_link(container):
    rng = np.random.default_rng(0)
    age = rng.normal(size=(200, 1))
    A, B = 3 * age + rng.normal(size=(2, 200, 3))
    A[:20] = B[:20] = np.nan
    model = Prepared(CCA(1), SimpleImputer(), SimpleImputer())
    result = permutation_test(model, container(A), container(B), confounds=age, random_state=0)
    assert result.statistics[0] > result.null_distribution.max()
    assert result.pvalues[0] > 0.05


def test_gaps_filled_from_confounds_still_suit_an_encoder_and_a_logarithm():
    rng = np.random.default_rng(0)
    age = rng.normal(size=(100, 1))
    signal = rng.normal(size=(100, 1))
    codes, sizes = np.digitize(age + signal, [-1, 1]) * 10.0, np.exp(2 * age + signal)
    codes[:10] = sizes[age < -1.5] = np.nan
    model = Prepared(
        CCA(1),
        make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder()),
        make_pipeline(FunctionTransformer(np.log), SimpleImputer()),
    )
    assert permutation_test(model, codes, sizes, confounds=age, random_state=0).pvalues[0] == 0.001

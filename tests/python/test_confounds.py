"""Confounds are regressed out with the training rows' coefficients."""

import pickle

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import f as f_distribution
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold

import orkcca
from oracle import assert_exact, curve, gram, median_gamma
from orkcca import CCA, ORCCA, ORCCACV, ORKCCA, ORKCCACV, Fusion, MultiCCA
from orkcca._runtime import forcing
from study_oracle import (
    Given,
    assert_same_model,
    partial_correlations,
    regression,
    solve_study,
    study,
)

pytestmark = pytest.mark.filterwarnings("ignore::orkcca.OverfitWarning")
X, Y, W, FRAME, Z = study(160, 5, 4)
ONES = np.ones(160)


def by_hand(A, Z=Z, weights=ONES):
    return regression(Z, weights)(A, A, Z)


def assert_as_oracle(model, X, Y, weights, frame, Z):
    """Fitted on all but the last 30 rows, and tried on all."""
    x, y, w = X[:-30], Y[:-30], weights[:-30]
    model.fit(x, y, sample_weight=w, confounds=frame[:-30])
    assert_exact(Given(model, frame), solve_study(model, (x, y), Z[:-30], w, (X, Y), Z), X, Y)
    U = model.transform(x, confounds=frame[:-30])
    S = np.cov(np.c_[U, by_hand(x, Z[:-30], w)].T, aweights=w)
    loadings = (S / np.sqrt(np.outer(*[np.diag(S)] * 2)))[U.shape[1] :, : U.shape[1]]
    assert_allclose(model.x_loadings_, loadings, atol=1e-6)


@pytest.mark.parametrize("weights", [ONES, W], ids=["plain", "weighted"])
@pytest.mark.parametrize("effect", [1, 1e5])
def test_partial_cca_and_its_tests(weights, effect):
    X, Y, *_ = study(160, 5, 4, effect=effect)
    report = CCA().fit(X, Y, sample_weight=weights, confounds=FRAME).summary()
    r = partial_correlations(X, Y, Z, weights)
    assert_allclose(report.correlations["training"], r, atol=1e-10)
    pillai, df2 = (r**2).sum(), 4 * (weights.sum() - 3 - 1 - 5)
    p = f_distribution.sf(pillai / (4 - pillai) * df2 / 20, 20, df2)
    assert_allclose(report.tests.values[1, [0, 3, 4]], [pillai, df2, p], rtol=1e-7)


@pytest.mark.parametrize("shape", [(160, 5, 4), (70, 300, 5), (70, 90, 120), (70, 30, 60)])
@pytest.mark.parametrize(
    "options", [{}, {"scale": True}, {"orthogonal": True}, {"regularization": 1e-3}]
)
@pytest.mark.parametrize("effect", [1, 300])
def test_linear_views_against_the_oracle(shape, options, effect):
    X, Y, weights, frame, Z = study(*shape, effect=effect)
    model = ORCCA(2, **options)
    if "regularization" in options and shape[0] < 100:
        model.set_params(regularization=(1e-3, 1))
    assert_as_oracle(model, X, Y, weights + 0.5, frame, Z)


@pytest.mark.parametrize("shape", [(160, 5, 4), (50, 300, 60)])
def test_the_automatic_choices_are_those_of_the_residuals(shape):
    X, Y, _, frame, Z = study(*shape)
    X[:, 0] += 1e4 * Z[:, 1]
    x, y = (by_hand(A, Z, np.ones(len(A))) for A in (X, Y))
    found, expected = ORCCA(2).fit(X, Y, confounds=frame), ORCCA(2).fit(x, y)
    assert found.scale_ == (False, False)
    assert_allclose(found.regularization_, expected.regularization_, rtol=1e-9)
    assert_allclose(found.transform(X, Y, confounds=frame), expected.transform(x, y), atol=1e-8)


@pytest.mark.parametrize("penalty", ["coefficients", "rkhs"])
@pytest.mark.parametrize("weighted", [False, True])
def test_every_kernel_route(route, penalty, weighted):
    X, Y, weights, frame, Z = study(480, 8, 6)
    X[100:120] = X[:20]
    frame.iloc[100:110], Z[100:110] = frame[:10], Z[:10]
    model = ORKCCA(3, penalty=penalty)
    assert_as_oracle(model, X, Y, weights if weighted else np.ones(480), frame, Z)
    assert model.solver_ == route


@pytest.mark.parametrize(
    "options",
    [
        {"kernel": "poly"},
        {"kernel": "cosine"},
        {"kernel": "laplacian", "scale": True},
        {"orthogonal": True},
    ],
)
def test_other_kernels(options):
    assert_as_oracle(ORKCCA(**options), X + 3, Y, W, FRAME, Z)


@pytest.mark.parametrize("regularization", [1e-2, 1e-5])
def test_a_factor_that_grows_on_for_new_rows(regularization):
    _, _, weights, frame, Z = study(600, 2, 2)
    X, Y = (A + 0.2 * Z[:, 1:] for A in curve(600))
    X[-30:] *= 1.5
    with forcing("low-rank"):
        assert_as_oracle(
            ORKCCA(3, penalty="rkhs", regularization=regularization), X, Y, weights, frame, Z
        )


@pytest.mark.parametrize("max_rank", [None, 100])
def test_the_width_is_of_the_rows_as_given(max_rank):
    x, y = X > 1, Y > 1
    model = ORKCCA(max_rank=max_rank).fit(x, y, confounds=FRAME)
    assert model.gamma_ == pytest.approx((median_gamma(x), median_gamma(y)))
    U = model.transform(x, confounds=FRAME)
    assert_allclose(np.c_[ONES, Z].T @ U / np.linalg.norm(U), 0, atol=1e-6)


def test_landmarks_on_nearly_all_rows_are_nearly_exact():
    exact = ORKCCA().fit(X, Y, sample_weight=W, confounds=FRAME)
    model = ORKCCA(max_rank=(W > 0).sum() - 1).fit(X, Y, sample_weight=W, confounds=FRAME)
    assert model.solver_ == "landmarks"
    assert_same_model(model, exact, (X, Y), tolerance=5e-3, confounds=FRAME)


@pytest.mark.parametrize("kernel", [None, ["rbf", None, "rbf"]])
def test_many_views(kernel):
    views = [X, Y, X[:, :2] + np.sin(Y[:, :2])]
    model = MultiCCA(kernel=kernel).fit(views, confounds=FRAME)
    assert_allclose(
        np.c_[ONES, Z].T @ np.hstack(model.transform(views, confounds=FRAME)), 0, atol=1e-6
    )
    if kernel is None:
        expected = MultiCCA().fit_transform(list(map(by_hand, views)))
        assert_allclose(model.transform(views, confounds=FRAME), expected, atol=1e-10)
    assert model.score(views, confounds=FRAME) == pytest.approx(
        model.summary().correlations["training"].mean()
    )


def test_the_coefficients_and_predictions():
    model = CCA().fit(X, Y, confounds=FRAME)
    assert model.confound_names_ == ["age", "site=a", "site=b", "site=c"]
    effect = (
        pd.get_dummies(FRAME).to_numpy(float) - model.confound_means_
    ) @ model.x_confound_coef_.T
    assert_allclose(X - model.x_mean_ - effect, by_hand(X), atol=1e-10)
    expected = LinearRegression().fit(np.c_[X, Z], Y).predict(np.c_[X, Z])
    assert_allclose(model.predict(X, confounds=FRAME), expected, atol=1e-9)
    fused = Fusion(CCA(2), slice(5)).fit_transform(np.c_[X, Y], confounds=FRAME)
    assert_allclose(fused[:, :2], model.transform(X, confounds=FRAME)[:, :2], atol=1e-10)


FORMS = {
    "category": FRAME.astype({"site": pd.CategoricalDtype(list("dcba"))}),
    "objects": FRAME.astype(object),
    "array of objects": FRAME.to_numpy(),
    "lists": FRAME.to_numpy().tolist(),
    "polars": pl.DataFrame(FRAME.to_dict("list")),
    "enum": pl.DataFrame(FRAME.to_dict("list")).cast({"site": pl.Enum(list("abc"))}),
    "numbered categories": FRAME.assign(site=pd.Categorical(FRAME["site"].map(ord))),
    "numbered columns": FRAME.set_axis([0, 1], axis=1),
    "indicators": pd.get_dummies(FRAME),
    "dependent": np.c_[Z, 2 * Z[:, 0] - Z[:, 1], ONES],
    "nested": FRAME.assign(region=FRAME["site"].map({"a": "north", "b": "north", "c": "south"})),
    "offset": Z * [1e-6, 1e6, 1] + [1e-3, 0, 1e6],
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("model", [CCA(2), ORKCCA()], ids=repr)
def test_any_form_of_the_same_confounds(model, form):
    found, expected = (clone(model).fit(X, Y, confounds=own) for own in (FORMS[form], Z))
    assert_allclose(
        found.transform(X[:2], confounds=FORMS[form][:2]),
        expected.transform(X[:2], confounds=Z[:2]),
        atol=1e-7,
    )
    if isinstance(model, CCA):
        assert_allclose(found.summary().tests.values, expected.summary().tests.values, rtol=1e-6)


@pytest.mark.parametrize(
    "site", [FRAME["site"], FRAME["site"].tolist(), FRAME["site"].to_numpy(str)]
)
def test_one_column_of_text(site):
    assert_allclose(
        CCA().fit(X, Y, confounds=site).correlations_, partial_correlations(X, Y, Z[:, 1:], ONES)
    )


@pytest.mark.parametrize("model", [CCA(), ORCCA(2, scale=True), ORKCCA(scale=True)], ids=repr)
def test_a_column_that_they_explain_is_constant(model):
    found = clone(model).fit(np.c_[X, Z @ [0.1, 0.3, 0.7]], Y, confounds=FRAME)
    assert_array_equal(found.x_loadings_[-1], 0)
    expected = clone(model).set_params(**{"gamma": found.gamma_} if hasattr(model, "gamma") else {})
    assert_allclose(found.eigenvalues_, expected.fit(X, Y, confounds=FRAME).eigenvalues_, atol=1e-8)


def test_single_precision():
    X, Y, _, frame, Z = study(30_000, 100, 100)
    x, y = np.float32(X), np.float32(Y)
    expected = partial_correlations(np.float64(x), np.float64(y), Z, np.ones(30_000))[:2]
    assert_allclose(CCA(2).fit(x, y, confounds=frame).correlations_, expected, atol=2e-7)


@pytest.mark.parametrize("model", [CCA(2), ORKCCA(), ORKCCA(max_rank=30)], ids=repr)
def test_files_and_pickles_keep_them(model, tmp_path):
    model.fit(X, Y, sample_weight=W, confounds=FRAME).save(tmp_path / "model")
    for copy in (orkcca.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.predict(X, confounds=FRAME), model.predict(X, confounds=FRAME))
        assert repr(copy.summary()) == repr(model.summary())
        with pytest.raises(ValueError, match="new rows need theirs"):
            copy.transform(X)


def test_a_stream_may_meet_new_levels():
    order = np.argsort(FRAME["site"].to_numpy(str))[::-1]
    stream = CCA(2)
    for rows in np.array_split(order, 7):
        stream = pickle.loads(pickle.dumps(stream))
        stream.partial_fit(X[rows], Y[rows], sample_weight=W[rows], confounds=FRAME.iloc[rows])
    whole = CCA(2).fit(X, Y, sample_weight=W, confounds=FRAME)
    assert_same_model(stream, whole, (X, Y), tolerance=1e-10, confounds=FRAME)
    with pytest.raises(ValueError, match="every chunk has confounds"):
        stream.partial_fit(X, Y)
    resumed = CCA(2).fit(X[:99], Y[:99], confounds=FRAME[:99])
    resumed.partial_fit(X[99:], Y[99:], confounds=FRAME[99:])
    assert_same_model(resumed, CCA(2).fit(X, Y, confounds=FRAME), (X, Y), confounds=FRAME)


@pytest.mark.parametrize("model", [ORCCA(2), ORKCCA(max_rank=40)], ids=repr)
@pytest.mark.parametrize("lazy_confounds", [False, True])
def test_dask(model, lazy_confounds):
    confounds, given = (Z, da.from_array(Z, (33, 2))) if lazy_confounds else (FRAME, FRAME)
    x, y = da.from_array(X, 50), da.from_array(Y, 70)
    found = clone(model).fit(x, y, sample_weight=W / 9, confounds=given)
    expected = clone(model).fit(X, Y, sample_weight=W / 9, confounds=confounds)
    assert_same_model(found, expected, (X, Y), confounds=confounds)
    lazy = found.predict(x, confounds=given)
    assert_allclose(lazy.compute(), found.predict(X, confounds=confounds), atol=1e-10)
    assert found.score(x, y, confounds=given) == pytest.approx(
        found.score(X, Y, confounds=confounds)
    )
    with pytest.raises(ValueError, match="new rows need theirs"):
        found.transform(x)


@pytest.mark.parametrize(
    ("search", "plain", "shape"),
    [
        (ORCCACV, ORCCA, (160, 5, 4)),
        (ORCCACV, ORCCA, (60, 200, 4)),
        (ORKCCACV, ORKCCA, (160, 5, 4)),
    ],
)
def test_tuning_learns_them_in_each_fold(search, plain, shape):
    X, Y, _, frame, _ = study(*shape)
    grid, folds = [0.01, 3], list(KFold(4).split(X))
    options = {"gammas": "median"} if search is ORKCCACV else {}
    results = (
        search(2, regularizations=grid, cv=folds, **options).fit(X, Y, confounds=frame).cv_results_
    )
    for i, value in enumerate(grid):
        for fold, (train, test) in enumerate(folds):
            model = plain(2, regularization=value).fit(
                X[train], Y[train], confounds=frame.iloc[train]
            )
            expected = model.score(X[test], Y[test], confounds=frame.iloc[test])
            assert results[f"split{fold}_test_score"][i] == pytest.approx(expected, abs=1e-5)


def test_a_fold_may_hold_out_a_whole_site():
    search = ORCCACV(1, cv=3).fit(X, Y, groups=FRAME["site"], confounds=FRAME)
    assert search.best_score_ > 0.8


def changed(frame, column, row, value):
    cells = frame[column].astype(object)
    cells[row] = value
    return frame.assign(**{column: cells})


@pytest.mark.parametrize(
    ("confounds", "message"),
    [
        (None, "fitted with confounds, so new rows need theirs"),
        (
            changed(FRAME, "site", 7, "d"),
            r"\('site'\) of confounds has the unseen level 'd' at row 7",
        ),
        (changed(FRAME, "site", 7, None), r"\('site'\) of confounds has no label at row 7"),
        (changed(FRAME, "age", 7, np.nan), r"confounds contains NaN at row 7, column 0 \('age'\)"),
        (changed(FRAME, "age", 7, "n.d."), "numbers as text, and also 'n.d.'"),
        (FRAME.assign(site=1), "held levels in the fit, and now holds numbers"),
        (FRAME[["site", "age"]], "feature names of confounds"),
        (Z, "confounds has 3 features"),
        (FRAME[1:], "confounds has 159 rows"),
        (FRAME[::-1], "index of confounds .* different order"),
    ],
)
def test_bad_confounds_of_new_rows(confounds, message):
    model = CCA().fit(X, Y, confounds=FRAME)
    with pytest.raises(ValueError, match=message):
        model.transform(pd.DataFrame(X), confounds=confounds)


def test_a_level_of_weight_0_is_unseen():
    model = CCA().fit(X, Y, sample_weight=FRAME["site"] != "b", confounds=FRAME)
    with pytest.raises(ValueError, match="unseen level 'b'"):
        model.transform(X, confounds=FRAME)


@pytest.mark.parametrize(
    "model", [CCA(), ORCCA(), ORKCCA(), ORKCCA(max_rank=20), ORCCACV()], ids=repr
)
@pytest.mark.parametrize("width", [1, 60])
def test_confounds_that_leave_nothing(model, width):
    with pytest.raises(ValueError, match="confounds leave nothing of Y"):
        clone(model).fit(X, np.tile(Y, width), confounds=np.c_[Z, Y])
    with pytest.raises(ValueError, match="leave nothing of any view: the 160 rows"):
        clone(model).fit(X, np.tile(Y, width), confounds=[f"id{i}" for i in range(160)])


def test_other_refusals():
    with pytest.raises(ValueError, match="fitted without confounds"):
        CCA().fit(X, Y).transform(X, confounds=Z)
    with pytest.raises(ValueError, match="precomputed kernel; pass the rows"):
        ORKCCA(kernel=("precomputed", "rbf")).fit(gram(X, X, "rbf", 1), Y, confounds=Z)
    with pytest.raises(ValueError, match=r"rows less the confounds\. That forces"):
        CCA().fit(X[:12], Y[:12], confounds=Z[:12])

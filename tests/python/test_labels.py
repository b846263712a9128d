"""Fits with labels: MultiCCA.fit(views, y), and Fusion(supervised=True)."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.datasets import load_digits
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import multi_oracle
import orkcca
import selection_oracle
from datasets import series
from orkcca import CCA, Fusion, MultiCCA, Prepared, SparseCCA, bootstrap, permutation_test
from orkcca._runtime import forcing
from selection_oracle import assert_same_variates
from study_oracle import regression, study
from test_selection import KINDS


def labelled(n, columns, classes=4, seed=0):
    *views, hidden = multi_oracle.blocks(n, [*columns, classes], seed, noise=1.5)
    return views, (hidden / hidden.std(axis=0)).argmax(axis=1)


def star(views):
    links = np.zeros((views + 1, views + 1))
    links[-1, :-1] = links[:-1, -1] = 1
    return links


def indicators(y):
    return np.float64(y[:, None] == np.unique(y))


def basis(y):
    centred = indicators(y) - indicators(y).mean(axis=0)
    return np.linalg.qr(centred[:, 1:])[0]


VIEWS, Y = labelled(90, [8, 120, 5])
NAMED = dict(zip("abc", VIEWS, strict=True))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ([8, 6], {}),
        ([200, 6, 50], {}),
        ([8, 6], {"kernel": "rbf"}),
        ([8, 200], {"kernel": ["laplacian", None], "penalty": "coefficients"}),
    ],
)
def test_the_definition(kind, columns, options):
    views, y = labelled(130, columns)
    views, y = list(map(KINDS[kind], views)), KINDS["repeated"](y) if kind == "repeated" else y
    train, new = [A[:100] for A in views], [A[100:] for A in views]
    model = MultiCCA(2, **options).fit(train, y[:100])
    kernels = np.broadcast_to(model.kernel, len(views))
    mu, expected = multi_oracle.solve(
        [*map(np.float64, train), indicators(y[:100])],
        [*map(np.float64, new), indicators(y[:100])],
        2,
        [*model.regularization_, 0],
        kernel=[*kernels, None],
        penalty=model.penalty,
        scale=[*model.scale_, False],
        links=star(len(views)),
    )
    assert_allclose(model.eigenvalues_, mu[:2], atol=1e-8)
    assert_same_variates(model.transform(new), expected[:-1], 1e-5)
    assert_allclose(np.var(model.transform(train), axis=1, ddof=1).mean(axis=0), 1, rtol=1e-6)


def left_out_error(F, Q, penalty):
    """By refitting without each row."""
    return sum(
        (
            (Ridge(penalty).fit(np.delete(F, i, 0), np.delete(Q, i, 0)).predict(F[[i]]) - Q[i]) ** 2
        ).sum()
        for i in range(len(F))
    )


@pytest.mark.parametrize(("columns", "kernel"), [(12, None), (70, None), (4, "rbf")])
def test_the_penalty_has_the_least_leave_one_out_error(columns, kernel):
    (view,), y = labelled(40, [columns], classes=3)
    penalty = 40 * MultiCCA(kernel=kernel).fit([view], y).regularization_[0]
    F, _ = multi_oracle._features(view, view, kernel, "median", "rkhs", False)
    lower, chosen, higher = (left_out_error(F, basis(y), penalty * f) for f in (0.56, 1, 1.78))
    assert chosen <= min(lower, higher)


@pytest.mark.parametrize("penalty", ["rkhs", "coefficients"])
def test_every_route_chooses_and_finds_the_same(route, penalty):
    A, B, weights, frame, _ = study(200, 12, 6)
    y, given = np.digitize(B[:, 0], [-1, 1]), {"sample_weight": weights / 3, "confounds": frame}
    model = MultiCCA(kernel="rbf", penalty=penalty)
    found, chosen = model.fit_transform([A, B], y, **given), model.regularization_
    with forcing("low-rank"):
        assert_allclose(found, model.fit_transform([A, B], y, **given), atol=1e-5)
    assert_allclose(chosen, model.regularization_, rtol=1e-6)


def test_repeated_rows_do_not_drive_the_penalty_out_of_range():
    (view,), y = labelled(150, [1])
    model = MultiCCA(kernel="rbf").fit([view.repeat(2, axis=0)], y.repeat(2))
    assert model.score([view], y) > 0.2


@pytest.mark.parametrize("count", [1, 3])
def test_sparse_views_that_are_known_by_their_products(count):
    views, y = labelled(300, [1500, 1200])
    views, model = [A * (np.abs(A) > 5) for A in views], MultiCCA(count, regularization=0.5)
    with forcing("iterative"):
        found = model.fit_transform(list(map(csr_array, views)), y)
    assert model.solver_ == "iterative"
    assert_allclose(found, model.fit_transform(views, y), atol=1e-5)


def test_rows_that_take_several_blocks_choose_alike():
    (view,), y = labelled(60_000, [6])
    penalty = 60_000 * MultiCCA().fit([view], y).regularization_[0]
    U, s, _ = np.linalg.svd(view - view.mean(axis=0), full_matrices=False)

    def error(penalty):
        shares = s**2 / (s**2 + penalty)
        residuals = basis(y) - U * shares @ (U.T @ basis(y))
        return ((residuals / (1 - 1 / 60_000 - U**2 @ shares)[:, None]) ** 2).sum()

    assert error(penalty) <= min(error(penalty * 0.56), error(penalty * 1.78))


def test_a_view_of_noise_weighs_little():
    noise = np.random.default_rng(0).normal(size=(90, 30))
    signal, idle = MultiCCA(1).fit([VIEWS[1], noise], Y).transform([VIEWS[1], noise])
    assert idle.std() < 0.2 * signal.std()


def test_sparse_fits():
    model = MultiCCA(3, keep=[3, 10, None]).fit(VIEWS, Y)
    variates, selected = selection_oracle.solve([*VIEWS, indicators(Y)], 3, [3, 10, 5, 4], star(3))
    assert_same_variates(model.transform(VIEWS), variates[:-1])
    assert model.selected_ == selected[:-1]


@pytest.mark.parametrize(
    "convert",
    [
        lambda y: [f"class {c}" for c in y],
        lambda y: np.array(list("zyxw"))[y],
        lambda y: 1000 - 7 * y[:, None],
        lambda y: pd.Categorical(y, categories=range(9)),
        lambda y: pd.Series(y / 2, dtype="category"),
        lambda y: pd.Series(y, dtype="Int64"),
        lambda y: pd.DataFrame({"type": y.astype(str)}),
        lambda y: pl.Series(y.astype(str), dtype=pl.Categorical),
        indicators,
    ],
)
def test_labels_of_any_type(convert):
    expected = MultiCCA().fit_transform(NAMED, Y)["a"]
    assert_allclose(MultiCCA().fit_transform(NAMED, convert(Y))["a"], expected, atol=1e-9)


def test_floats_are_used_as_they_are():
    target = VIEWS[2][:, 0]
    model = MultiCCA(1, regularization=0).fit(VIEWS[:1], target)
    fitted = LinearRegression().fit(VIEWS[0], target).predict(VIEWS[0])
    assert abs(np.corrcoef(model.transform(VIEWS[:1])[0].T, fitted)[0, 1]) == pytest.approx(1)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["a"] * 90, "only one class, 'a'"),
        (np.ones(90), "y has rank 0"),
        (["a", "b", None] * 30, "no label at row 2"),
        (["a", np.nan, "b"] * 30, "no label at row 1"),
        (["a", "b", ""] * 30, "no label at row 2"),
        (pd.Categorical(["a", None, "b"] * 30), "no label at row 1"),
        (pd.Series([1, 2, None] * 30, dtype="Int64"), "no label at row 2"),
        (pl.Series([1, None, 2] * 30), "no label at row 1"),
        (np.array([0, 1, np.nan] * 30), "no label at row 2"),
        (np.arange(90), "a class of its own"),
        (Y[:80], "y has 80"),
        (Y > 1, "one component fewer"),
    ],
)
@pytest.mark.parametrize("keep", [None, 3])
def test_refusals(y, message, keep):
    with pytest.raises(ValueError, match=message):
        MultiCCA(keep=keep).fit(VIEWS, y)


def test_other_refusals():
    with pytest.raises(ValueError, match="partial_fit takes no labels"):
        MultiCCA().partial_fit(VIEWS, Y)
    with pytest.raises(ValueError, match="fitted without labels"):
        MultiCCA().fit(VIEWS).score(VIEWS, Y)
    with pytest.raises(ValueError, match="class '9', which no training row had"):
        MultiCCA().fit(VIEWS, Y).score(VIEWS, np.r_[Y[:-1], 9])
    with pytest.raises(ValueError, match="confounds leave nothing of y"):
        MultiCCA().fit(VIEWS, Y, confounds=pd.Series(Y, dtype="category"))
    with pytest.raises(ValueError, match="different order"):
        MultiCCA().fit([pd.DataFrame(VIEWS[0])], pd.Series(Y)[::-1])
    with pytest.raises(ValueError, match="kept for the labels"):
        MultiCCA().fit({"a": VIEWS[0], "(labels)": VIEWS[2]})


def test_links_may_leave_out_the_labels():
    among = 0.1 * (1 - np.eye(3))
    whole = star(3) + np.pad(among, (0, 1))
    short, long = (MultiCCA(links=links).fit(VIEWS, Y) for links in (among, whole))
    assert_array_equal(short.eigenvalues_, long.eigenvalues_)
    every = [*VIEWS, indicators(Y)]
    mu, _ = multi_oracle.solve(every, every, 2, [*short.regularization_, 0], links=whole)
    assert_allclose(short.eigenvalues_, mu[:2], atol=1e-8)


@pytest.mark.parametrize("options", [{}, {"kernel": "rbf"}, {"keep": 3}])
def test_weights_count_as_copies(options):
    A, B, weights, frame, _ = study(80, 100, 6)
    y, rows = np.digitize(B[:, 0], [-1, 1]), np.repeat(np.arange(80), weights)
    weighted = MultiCCA(**options).fit([A, B], y, sample_weight=weights, confounds=frame)
    copied = MultiCCA(**options).fit([A[rows], B[rows]], y[rows], confounds=frame.iloc[rows])
    assert_allclose(weighted.regularization_, copied.regularization_)
    found, expected = (model.transform([A, B], confounds=frame) for model in (weighted, copied))
    assert_allclose(found, expected, atol=1e-5)


def test_confounds_leave_the_labels_too():
    A, B, _, frame, Z = study(120, 7, 6)
    y, free = np.digitize(B[:, 0], [-1, 1]), regression(Z, np.ones(120))
    model = MultiCCA(regularization=0.1).fit([A, B], y, confounds=frame)
    *views, targets = (free(M, M, Z) for M in (A, B, indicators(y)))
    plain = MultiCCA(regularization=0.1).fit(views, targets)
    assert_allclose(model.transform([A, B], confounds=frame), plain.transform(views), atol=1e-8)


def test_sparse_input_landmarks_and_precomputed_kernels():
    views = [A * (np.abs(A) > 2) for A in VIEWS]
    found = MultiCCA().fit_transform(list(map(csr_array, views)), Y)
    assert_allclose(found, MultiCCA().fit_transform(views, Y), atol=1e-7)
    views, y = labelled(600, [3, 2])
    exact = MultiCCA(kernel="rbf").fit(views, y)
    rough = MultiCCA(kernel="rbf", max_rank=300).fit(views, y)
    assert (rough.solver_, rough.score(views, y)) == (
        "landmarks",
        pytest.approx(exact.score(views, y), abs=1e-3),
    )
    grams = [multi_oracle.gram(A, A, "rbf", g) for A, g in zip(views, exact.gamma_, strict=True)]
    given = MultiCCA(kernel="precomputed").fit(grams, y)
    assert_allclose(given.transform(grams), exact.transform(views), atol=1e-5)


def test_scores_reports_and_files(tmp_path):
    model = MultiCCA(kernel={"c": "rbf"}).fit(NAMED, Y)
    assert list(model.weights_) == list(model.regularization_) == list("abc")
    assert model.score(NAMED, Y) == pytest.approx(model.correlations_[:, 3, :3].mean())
    assert model.score(NAMED) == pytest.approx(model.correlations_[:, [0, 0, 1], [1, 2, 2]].mean())
    rows = Y != 1  # Held-out rows need not have every class.
    report = model.summary({"b": VIEWS[1][rows]}, Y[rows])
    assert report.held_out_labels_loadings.index == ["0", "1", "2", "3"]
    U = model.transform({"b": VIEWS[1][rows]})["b"]
    means = np.array([model.transform(NAMED)["b"][c == Y].mean(0) for c in range(4)])
    assert report.correlations["held-out"][0] == pytest.approx(
        np.corrcoef(U[:, 0], means[Y[rows], 0])[0, 1], abs=0.01
    )
    model.save(tmp_path / "model")
    for again in (orkcca.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(again.transform({"c": VIEWS[2]})["c"], model.transform(NAMED)["c"])
        assert again.score(NAMED, Y) == model.score(NAMED, Y)
        assert_array_equal(again.fit(NAMED, Y).eigenvalues_, model.eigenvalues_)


def test_a_permutation_chooses_the_penalties_anew():
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(90), (20, 1)), axis=1)
    result = permutation_test(MultiCCA(), VIEWS, Y, permutations=orders)
    assert_allclose(result.correlations, MultiCCA().fit(VIEWS, Y).correlations_[:, 3, :3].mean(1))
    assert result.pvalues[0] == 1 / 21
    for order, found in zip(
        [np.arange(90), *orders], [result.statistics, *result.null_distribution], strict=True
    ):
        Q, left = basis(Y[order]), 0
        penalties = MultiCCA().fit(VIEWS, Y[order]).regularization_
        for A, penalty in zip(VIEWS, penalties, strict=True):
            F = A - A.mean(axis=0)
            H = F @ np.linalg.solve(F.T @ F + 90 * penalty * np.eye(F.shape[1]), F.T) + 1 / 90
            residuals = (Q - H @ Q) / (1 - np.diag(H))[:, None] * (1 - 1 / 90)
            left = left + residuals.T @ residuals / 3
        assert found[0] ** 2 == pytest.approx(max(1 - np.linalg.eigvalsh(left)[0], 0), abs=1e-7)


def test_rows_sorted_by_class_are_no_series_but_blocks_in_time_are():
    table, digits = load_digits(return_X_y=True)
    rows = np.random.default_rng(0).permutation(len(digits))[:400]
    rows = rows[np.argsort(digits[rows], kind="stable")]
    result = permutation_test(MultiCCA(), [table[rows]], digits[rows], n_permutations=19)
    assert (result.exchange, result.pvalues[0]) == ("within", 0.05)
    record = series(np.random.default_rng(0), (400, 5))
    result = permutation_test(MultiCCA(1), [record], np.arange(400) // 13 % 2, n_permutations=19)
    assert result.exchange == "shift"


def test_prepared_views_and_the_bootstrap():
    views = {name: np.where(np.abs(A) < 0.1, np.nan, A) for name, A in NAMED.items()}
    model = Prepared(MultiCCA(keep=3), SimpleImputer()).fit(views, Y)
    assert model.score(views, Y) > 0.4
    assert list(model.fit_transform(views, Y)) == list("abc")
    result = bootstrap(model, views, Y, n_resamples=20, random_state=0)
    assert list(result.loadings) == list(result.selection_frequency) == list("abc")
    dense = bootstrap(MultiCCA(), VIEWS, Y, n_resamples=20, random_state=0)
    assert dense.oob_correlations[:, 0].mean() > 0.5


def test_supervised_fusion_beats_concatenation():
    table, digits = load_digits(return_X_y=True)
    halves = {"top": slice(32), "bottom": slice(32, None)}
    noisy = table[:600] + np.random.default_rng(0).normal(0, 5, (600, 64))
    fusion = Fusion(MultiCCA(9, kernel="rbf"), halves, supervised=True)
    fused, plain = (
        cross_val_score(make_pipeline(*steps, KNeighborsClassifier(1)), noisy, digits[:600]).mean()
        for steps in ([fusion], [])
    )
    assert fused > plain + 0.01
    assert len(fusion.fit(noisy, digits[:600]).get_feature_names_out()) == 18


def test_labels_as_the_second_view():
    table = np.hstack(VIEWS)
    fusion = Fusion(CCA(2), slice(8), supervised=True).fit(table, np.array(list("abcd"))[Y])
    assert_allclose(
        fusion.transform(table), CCA(2).fit(VIEWS[0], indicators(Y)).transform(VIEWS[0])
    )
    assert list(fusion.get_feature_names_out()) == ["u0", "u1"]
    target = table[:, -1] + table[:, 3]
    fusion = Fusion(SparseCCA(1, keep=(2, 1)), slice(None), supervised=True)
    assert make_pipeline(fusion, LinearRegression()).fit(table, target).score(table, target) > 0.5
    for y, message in [(None, "requires y"), (["a"] * 90, "only one class")]:
        with pytest.raises(ValueError, match=message):
            fusion.fit(table, y)
    with pytest.raises(ValueError, match="no y_columns"):
        Fusion(CCA(), [0], [1], supervised=True).fit(table, Y)

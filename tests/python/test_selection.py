"""Sparse fits: SparseCCA, its tuner, and MultiCCA with keep."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import VarianceThreshold
from sklearn.model_selection import GridSearchCV, KFold, LeaveOneOut
from threadpoolctl import threadpool_limits

import multi_oracle
import orkcca
from oracle import linked
from orkcca import MultiCCA, Prepared, SparseCCA, SparseCCACV, bootstrap, permutation_test
from selection_oracle import assert_same_variates, component, planted, soft, solve, standardized
from study_oracle import assert_same_model, regression, study

X, Y = linked(60, 40, 25, noise=2)
KINDS = {
    "normal": lambda A: A,
    "binary": lambda A: A > 0.5,
    "skewed": lambda A: np.exp(A / 2),
    "gridded": lambda A: np.round(A).astype(np.int8),
    "repeated": lambda A: A[np.arange(len(A)) // 2],
    "float32": np.float32,
    "units": lambda A: (A + 100) * 10.0 ** (np.arange(A.shape[1]) % 9 - 4),
    "constant": lambda A: A * (np.arange(A.shape[1]) % 4 > 0),
}


def assert_as_defined(model, views, keeps):
    variates, selected = solve(views, model.n_components, keeps, scale=model.scale)
    assert_allclose(np.abs(assert_same_variates(model.transform(*views), variates)), 1, atol=1e-6)
    assert [model.x_selected_, model.y_selected_] == selected
    expected = [np.corrcoef(u, v)[0, 1] for u, v in zip(*(A.T for A in variates), strict=True)]
    assert_allclose(model.correlations_, expected, atol=1e-7)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("shape", [(40, 300, 12), (80, 30, 50), (400, 20, 14)])
def test_the_definition(kind, shape):
    views = list(map(KINDS[kind], linked(*shape, noise=2)))
    assert_as_defined(SparseCCA(3, keep=(7, 4)).fit(*views), views, (7, 4))


@pytest.mark.parametrize("strength", [0, 1])
def test_screening_and_a_rounded_start_change_nothing(strength):
    views = planted(200, [800, 450], strength=strength)
    assert_as_defined(SparseCCA(1, keep=(12, 40)).fit(*views), views, (12, 40))


@given(
    st.integers(8, 70), st.integers(3, 90), st.integers(3, 9), st.integers(0, 999), st.booleans()
)
def test_random_shapes_and_orders_of_columns(n, p, q, seed, scale):
    rng = np.random.default_rng(seed)
    views, keeps = linked(n, p, q, seed), tuple(rng.integers(1, [p + 1, q + 1]).tolist())
    model = SparseCCA(2, keep=keeps, scale=scale).fit(*views)
    assert_as_defined(model, views, keeps)
    order = rng.permutation(p)
    shuffled = SparseCCA(2, keep=keeps, scale=scale).fit(views[0][:, order], views[1])
    assert_allclose(shuffled.x_weights_, model.x_weights_[order], atol=1e-6)


def test_all_columns_give_the_singular_vectors():
    model = SparseCCA(1, keep=None).fit(X, Y)
    left, values, _ = np.linalg.svd(standardized(X).T @ standardized(Y) / 59)
    assert_allclose(np.abs(model.x_weights_[:, 0] * X.std(axis=0, ddof=1)), np.abs(left[:, 0]))
    assert model.eigenvalues_[0] == pytest.approx(values[0] ** 2 / (40 * 25))


def test_attributes():
    frame = pd.DataFrame(X).add_prefix("gene")
    model = SparseCCA(keep=(0.1, 3)).fit(frame, pd.DataFrame(Y))
    U, V = model.transform(frame, pd.DataFrame(Y))
    assert model.x_selected_[0] == list(frame.columns[model.x_weights_[:, 0] != 0])
    assert model.y_selected_[0] == list(np.flatnonzero(model.y_weights_[:, 0]))
    assert list(map(len, model.x_selected_ + model.y_selected_)) == [4, 4, 3, 3]
    assert_allclose((X - model.x_mean_) @ model.x_weights_, U, atol=1e-12)
    assert_allclose(model.y_loadings_, np.corrcoef(Y.T, V.T)[:25, 25:], atol=1e-9)
    assert abs(np.corrcoef(U.T)[0, 1]) < 1e-9
    design = np.c_[np.ones(60), U]
    assert_allclose(model.predict(frame), design @ np.linalg.lstsq(design, Y, None)[0], atol=1e-8)
    table = model.summary().x_selected
    assert set(table.index[:4]) == set(model.x_selected_[0])
    assert_array_equal((table.values != 0).sum(axis=0), [4, 4])


@pytest.mark.parametrize("seed", range(4))
def test_nonnegative(seed):
    views = linked(60, 40, 25, seed)
    model = SparseCCA(3, keep=5, nonnegative=True).fit(*views)
    for weights in (model.x_weights_, model.y_weights_):
        assert weights.min() == 0
        assert (weights > 0).sum(axis=0).max() <= 5
    scaled = list(map(standardized, views))
    tries = [component(scaled, (5, 5), 1 - np.eye(2), True, sign) for sign in (1, -1)]
    best = max(tries, key=lambda found: found[1])[0][0]
    assert_allclose(model.x_weights_[:, 0] * views[0].std(axis=0, ddof=1), best, atol=1e-7)


def test_nonnegative_weights_on_views_that_only_oppose():
    A, B = planted(200, [4, 3], active=4, strength=3)
    model = SparseCCA(1, keep=2, nonnegative=True).fit(A, -B)
    assert model.correlations_[0] == pytest.approx(model.score(A, -B))
    assert model.correlations_[0] < -0.8


@pytest.mark.parametrize("rows", [12, 60])
def test_ties(rows):
    x = X[:rows, :1]
    copies = np.c_[x, 3 * x + 1, -x, 0 * x]
    assert SparseCCA(1, keep=(2, 1)).fit(copies, Y[:rows, :3]).x_selected_ == [[0, 1]]
    # Copies that tie at the threshold are shrunk to nothing, both alike.
    model = SparseCCA(1, keep=(2, 1)).fit(np.c_[copies, Y[:rows, 0]], Y[:rows, 0])
    assert model.x_selected_ == [[4]]
    with pytest.raises(ValueError, match="X has rank 1"):
        SparseCCA(2, keep=1).fit(copies, Y[:rows, :3])


def test_views_that_are_exactly_unrelated():
    grid = np.indices([2] * 4).reshape(4, -1).T
    model = SparseCCA(2, keep=1).fit(grid[:, :2], grid[:, 2:])
    assert_allclose(model.correlations_, 0, atol=1e-12)
    assert sorted(model.x_selected_) == [[0], [1]]


@pytest.mark.parametrize("shape", [(50, 120, 9), (300, 12, 9)])
@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_weights_confounds_and_sparse_input(shape, form):
    A, B, weights, frame, Z = study(*shape)
    A = A * (np.abs(A) > 1.5)
    model = SparseCCA(keep=4).fit(form(A), B, sample_weight=weights, confounds=frame)
    rows = np.repeat(np.arange(len(A)), weights)
    repeated = SparseCCA(keep=4).fit(A[rows], B[rows], confounds=frame.iloc[rows])
    assert_same_model(model, repeated, (form(A), B), (A, B), confounds=frame)
    free = regression(Z[rows], np.ones(len(rows)))
    variates, selected = solve([free(M[rows], M[rows], Z[rows]) for M in (A, B)], 2, (4, 4))
    assert_same_variates(model.transform(A[rows], B[rows], confounds=frame.iloc[rows]), variates)
    assert model.x_selected_ == selected[0]


def test_threads_do_not_change_a_bit():
    views = planted(150, [3000, 2000])
    with threadpool_limits(1):
        alone = SparseCCACV(keeps=[5, 50, 900], cv=3).fit(*views)
    shared = SparseCCACV(keeps=[5, 50, 900], cv=3).fit(*views)
    assert_array_equal(alone.cv_results_["mean_test_score"], shared.cv_results_["mean_test_score"])
    assert_array_equal(alone.x_weights_, shared.x_weights_)


def test_a_fit_that_does_not_converge_says_so(tmp_path):
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model = SparseCCA(keep=5, max_iter=2).fit(X, Y)
    model.save(tmp_path / "model")
    assert "did not converge" in orkcca.load(tmp_path / "model").summary().title
    assert model.n_iter_ == [2, 2]


def test_a_search_that_would_cycle_ends_at_a_fixed_point():
    views = planted(67, [200, 60], active=8, seed=100)
    model = SparseCCA(1, keep=3).fit(*views)
    assert 100 < model.n_iter_[0] < 500
    weights = model.x_weights_, model.y_weights_
    for A, own, other in zip(views, weights, model.transform(*views)[::-1], strict=True):
        again = soft(standardized(A).T @ other[:, 0], 3)
        assert_allclose(own[:, 0] * A.std(axis=0, ddof=1), again, atol=1e-7)


def test_files_and_pickles(tmp_path):
    frame = pd.DataFrame(X).add_prefix("g")
    model = SparseCCA(keep=(5, 0.2), nonnegative=True, scale=(True, False)).fit(frame, Y)
    multi = MultiCCA(keep={"a": 4}, kernel={"c": "rbf"})
    views = {"a": frame, "b": Y[:, :9], "c": Y[:, 9:]}
    model.save(tmp_path / "pair")
    multi.fit(views).save(tmp_path / "multi")
    for again in (orkcca.load(tmp_path / "pair"), pickle.loads(pickle.dumps(model))):
        assert (again.get_params(), again.x_selected_) == (model.get_params(), model.x_selected_)
        assert_array_equal(again.predict(frame), model.predict(frame))
    again = orkcca.load(tmp_path / "multi")
    assert (again.keep, again.selected_) == ({"a": 4, "b": None, "c": None}, multi.selected_)
    assert_array_equal(again.transform(views)["c"], multi.transform(views)["c"])


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (SparseCCA(keep=(5, 26)), "keep is 26 for Y, which has only 25"),
        (SparseCCA(keep=0), "got 0 for X"),
        (SparseCCA(keep=(2, 2.5)), "got 2.5 for Y"),
        (SparseCCA(keep=np.nan), "for X"),
        (SparseCCA(keep=1.0), "could mean two things"),
        (SparseCCA(26), "Y has rank 25"),
        (SparseCCA(max_iter=0), "max_iter"),
        (SparseCCACV(keeps=[3, 30]), "keep is 30 for Y"),
        (SparseCCACV(keeps=[]), "at least one"),
        (MultiCCA(keep={"b": -1}), "got -1 for view 'b'"),
        (MultiCCA(keep={"a": 41}), "keep is 41 for view 'a'"),
        (MultiCCA(keep=3, kernel={"b": "rbf"}), "view 'b' has a kernel"),
        (MultiCCA(keep=3, regularization={"b": 1}), "view 'b' was given one"),
    ],
)
def test_refusals(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*([{"a": X, "b": Y}] if isinstance(model, MultiCCA) else (X, Y)))


@pytest.mark.parametrize("columns", [3, 40])
def test_bad_numbers(columns):
    holed = X[:, :columns].copy()
    holed[7, 2] = np.nan
    with pytest.raises(ValueError, match="row 7, column 2"):
        SparseCCA().fit(holed, Y[:, :3])
    with pytest.raises(ValueError, match="X has rank 0"):
        SparseCCA().fit(0 * X[:, :columns], Y[:, :3])
    with pytest.raises(ValueError, match="confounds leave nothing of Y"):
        SparseCCA().fit(X[:, :columns], Y[:, :3], confounds=Y[:, :3])
    with pytest.raises(ValueError, match="partial_fit selects no columns"):
        MultiCCA(keep=2).partial_fit([X, Y])


@pytest.mark.parametrize("links", [None, [[0, 1, 0.2], [1, 0, 0], [0.2, 0, 0.5]]])
def test_many_views(links):
    views = multi_oracle.blocks(50, [130, 20, 8], noise=2)
    model = MultiCCA(3, keep=[6, 0.25, None], links=links).fit(views)
    variates, selected = solve(views, 3, [6, 5, 8], links)
    found = model.transform(views)
    assert_same_variates(found, variates)
    assert model.selected_ == selected
    assert_allclose(np.var(found, axis=1, ddof=1).mean(axis=0), 1)


def test_two_views_are_sparse_cca_and_a_spent_view_holds_none_back():
    pair = SparseCCA(keep=5).fit(X, Y)
    assert_same_variates(MultiCCA(keep=5).fit([X, Y]).transform([X, Y]), pair.transform(X, Y))
    model = MultiCCA(keep=[5, 5, 1]).fit([X, Y, X[:, 0] + Y[:, 0]])
    assert model.selected_[2] == [[0], []]
    assert model.correlations_[1, 0, 1] > 0.5


def test_a_kernel_beside_selected_columns():
    views = multi_oracle.blocks(70, [30, 5])
    model = MultiCCA(keep=[4, None], kernel=[None, "rbf"], regularization=["auto", 0.01])
    F, _ = multi_oracle._features(views[1], views[1], "rbf", "median", "rkhs", False)
    whitened = np.sqrt(69) * F / np.sqrt((F**2).sum(axis=0) + 0.7)
    variates, selected = solve([standardized(views[0]), whitened], 2, [4, 70], scale=False)
    assert_same_variates(model.fit(views).transform(views), variates)
    assert model.selected_ == [selected[0], None]
    assert_allclose(
        model.loadings_[1], np.corrcoef(views[1].T, model.transform(views)[1].T)[:5, 5:]
    )


@pytest.mark.parametrize("nonnegative", [False, True])
def test_the_tuner_scores_as_plain_fits_do(nonnegative):
    views, keeps = planted(90, [200, 60], active=8), [2, 5, (10, 8), 20, 0.8]
    tuner = SparseCCACV(keeps=keeps, cv=KFold(4), nonnegative=nonnegative).fit(*views)
    plain = SparseCCA(nonnegative=nonnegative)
    slow = GridSearchCV(plain, {"keep": keeps}, cv=KFold(4)).fit(*views).cv_results_
    means = slow["mean_test_score"]
    assert_allclose(tuner.cv_results_["mean_test_score"], means, atol=1e-5)
    enough = means.max() - slow["std_test_score"][means.argmax()] / np.sqrt(3)
    assert tuner.keep_ == keeps[np.argmax(means >= enough)]
    assert tuner.x_selected_ == plain.set_params(**tuner.best_params_).fit(*views).x_selected_


def test_the_tuner_finds_a_planted_signal():
    hits = 0
    for seed in range(20):
        model = SparseCCACV(1).fit(*planted(150, [2000, 2000], seed=seed))
        chosen = model.x_selected_[0], model.y_selected_[0]
        hits += all(np.less(own, 15).sum() >= 12 and len(own) <= 45 for own in chosen)
    assert hits >= 18


def test_the_tuners_grid_and_folds():
    tuner = SparseCCACV(1, cv=LeaveOneOut()).fit(X, Y)
    assert list(tuner.cv_results_["param_keep"]) == [1, 2, 5, 10, 20, (40, 25)]
    assert len(SparseCCACV(keeps=([2, 4, None], [1, 3])).fit(X, Y).cv_results_["params"]) == 6


def test_the_bootstrap_counts_selections():
    views = planted(100, [60, 40], active=4, strength=2)
    result = bootstrap(SparseCCA(keep=6), *views, n_resamples=60, random_state=0)
    assert result.x_selection_frequency[:4, 0].min() == 1
    assert result.x_selection_frequency[4:, 0].max() < 0.7
    assert_allclose(result.y_selection_frequency.sum(axis=0), 6)
    model = MultiCCA(1, keep=[6, None], kernel=[None, "rbf"])
    shares, of_kernel = bootstrap(model, views, n_resamples=20, random_state=0).selection_frequency
    assert (shares[:4].min(), of_kernel) == (1, None)
    tuned = bootstrap(SparseCCACV(1), *views, n_resamples=10, random_state=0)
    assert tuned.y_selection_frequency[:4].min() > tuned.y_selection_frequency[4:].max()


def test_selections_are_matched_by_name_where_resamples_lose_columns():
    A, B = planted(60, [10, 8], active=3, strength=2)
    frame = pd.DataFrame(np.c_[np.arange(60) == 0, A]).add_prefix("g")
    model = Prepared(SparseCCA(1, keep=3), VarianceThreshold(), PCA(4))
    shares = bootstrap(model, frame, B, n_resamples=30, random_state=0).x_selection_frequency
    assert_array_equal(shares[:, 0], [0, 1, 1, 1, *[0] * 7])


def test_each_permutation_selects_anew():
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(60), (20, 1)), axis=1)
    model = SparseCCA(keep=5)
    result = permutation_test(model, X, Y, permutations=orders)
    assert_allclose(result.statistics, np.sqrt(model.fit(X, Y).eigenvalues_), rtol=1e-4)
    assert_allclose(result.correlations, model.correlations_)
    refits = [SparseCCA(1, keep=5).fit(X, Y[order]).eigenvalues_[0] for order in orders]
    assert_allclose(result.null_distribution[:, 0], np.sqrt(refits), rtol=1e-3)

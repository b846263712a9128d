from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, LeaveOneOut, ShuffleSplit

import orkcca
from oracle import curve, gram, linked
from orkcca import ORCCA, ORCCACV, ORKCCA, ORKCCACV

X, Y = linked(240, 12, 9)
GRID = [1e-3, 0.1, (3.0, 0.01)]
FOLDS = KFold(3, shuffle=True, random_state=0)


def assert_same_search(ours, theirs, tolerance):
    assert ours.cv_results_["params"] == theirs.cv_results_["params"]
    for key in ("split1_test_score", "mean_test_score", "std_test_score", "rank_test_score"):
        assert_allclose(ours.cv_results_[key], theirs.cv_results_[key], atol=tolerance)
    assert ours.best_params_ == theirs.best_params_
    assert ours.best_score_ == pytest.approx(theirs.best_score_, abs=tolerance)


@pytest.mark.parametrize(
    "cv", [FOLDS, ShuffleSplit(2, test_size=0.3, random_state=0), GroupKFold(4)]
)
@pytest.mark.parametrize("options", [{}, {"scale": True, "orthogonal": True}])
def test_orcca_scores_are_grid_searchs(cv, options):
    groups = np.arange(240) // 10 if isinstance(cv, GroupKFold) else None
    ours = ORCCACV(3, regularizations=GRID, cv=cv, **options).fit(X, Y, groups)
    theirs = GridSearchCV(ORCCA(3, **options), {"regularization": GRID}, cv=cv).fit(
        X, Y, groups=groups
    )
    assert_same_search(ours, theirs, 1e-10)
    assert_array_equal(ours.x_weights_, theirs.best_estimator_.x_weights_)
    assert_array_equal(ours.predict(X), theirs.predict(X))


@pytest.mark.filterwarnings("ignore::orkcca.OverfitWarning")
@pytest.mark.parametrize("options", [{"scale": True}, {"penalty": "rkhs"}, {"max_rank": 50}])
def test_orkcca_scores_are_grid_searchs(route, options):
    gammas = ["median", (0.01, 0.05)]
    ours = ORKCCACV(3, regularizations=GRID, gammas=gammas, cv=FOLDS, **options).fit(X, Y)
    grid = {"regularization": GRID, "gamma": gammas}
    theirs = GridSearchCV(ORKCCA(3, **options), grid, cv=FOLDS).fit(X, Y)
    assert_same_search(ours, theirs, 1e-6)
    assert ours.gamma_ == theirs.best_estimator_.gamma_


def test_precomputed_kernels_are_cut_both_ways():
    named = ORKCCACV(gammas=[0.02], regularizations=GRID).fit(X, Y)
    given = ORKCCACV(kernel="precomputed", regularizations=GRID)
    given.fit(gram(X, X, "rbf", 0.02), gram(Y, Y, "rbf", 0.02))
    assert_allclose(
        given.cv_results_["mean_test_score"], named.cv_results_["mean_test_score"], atol=1e-7
    )


def test_two_lists_are_a_grid_for_each_view():
    search = ORCCACV(1, regularizations=([0.1, 1], np.array([2.0, 3.0]))).fit(X, Y)
    assert list(search.cv_results_["param_regularization"]) == list(product([0.1, 1], [2, 3]))


@pytest.mark.filterwarnings("ignore::orkcca.OverfitWarning")
def test_leave_one_out_pools_aligned_variates():
    A, B = linked(30, 20, 6)
    search = ORCCACV(2, regularizations=[1e-3, 1.0], cv=LeaveOneOut()).fit(A, B)
    for value, score in zip([1e-3, 1.0], search.cv_results_["mean_test_score"], strict=True):
        whole, pooled = ORCCA(2, regularization=value).fit(A, B), []
        for train, test in LeaveOneOut().split(A):
            part = ORCCA(2, regularization=value).fit(A[train], B[train])
            both = zip(*(m.transform(A[train], B[train]) for m in (part, whole)), strict=True)
            agreement = sum(np.corrcoef(a.T, b.T).diagonal(2) for a, b in both)
            pooled.append(
                np.hstack(part.transform(A[test], B[test]))[0] * np.tile(np.sign(agreement), 2)
            )
        assert score == pytest.approx(np.corrcoef(np.transpose(pooled)).diagonal(2).mean())
    assert search.regularization_ == 1.0


def test_default_grids_follow_the_scale():
    A, B = linked(540, 60, 50, noise=2)
    search = ORCCACV(2).fit(A[:40], B[:40])
    rescaled = ORCCACV(2).fit(A[:40] * 1e6, B[:40] * 1e-4)
    assert rescaled.best_score_ == pytest.approx(search.best_score_)
    assert_allclose(rescaled.regularization_, np.multiply(search.regularization_, [1e12, 1e-8]))
    stamped = ORCCACV(2).fit(np.c_[A[:40], 1e9 * np.arange(40)], B[:40])
    assert stamped.best_score_ == pytest.approx(search.best_score_, abs=0.1)
    with pytest.warns(orkcca.OverfitWarning):
        untuned = ORCCA(2, regularization=1e-3).fit(A[:40], B[:40])
    assert search.score(A[40:], B[40:]) > untuned.score(A[40:], B[40:])


@pytest.mark.parametrize("penalty", ["coefficients", "rkhs"])
def test_default_kernel_search_on_sorted_rows(penalty, tmp_path):
    A, B = curve(400)
    order = np.argsort(A[:200, 0])
    search = ORKCCACV(penalty=penalty).fit(1e3 * A[order], B[order])
    assert min(search.best_score_, search.score(1e3 * A[200:], B[200:])) > 0.98
    search.save(tmp_path / "model")
    assert_array_equal(orkcca.load(tmp_path / "model").transform(A), search.transform(A))


def test_a_loose_choice_warns_only_if_nothing_tighter_was_tried():
    A, B = linked(30, 100, 80)
    with pytest.warns(orkcca.OverfitWarning):
        ORCCACV(2, regularizations=[1e-6]).fit(A, B)
    search = ORCCACV(2, regularizations=[1e-6, 1e6]).fit(A, B)
    assert search.regularization_ == 1e-6
    assert "near 1" in str(search.summary())


def test_groups_are_kept_whole_by_default():
    rng = np.random.default_rng(0)
    groups = rng.permutation(120) // 4
    A, B = (rng.normal(size=(30, 12))[groups] + 0.01 * rng.normal(size=(120, 12)) for _ in "AB")
    assert ORCCACV(1).fit(A, B).best_score_ > 0.85
    assert ORCCACV(1).fit(A, B, groups).best_score_ < 0.6


@pytest.mark.parametrize("cv", [5, LeaveOneOut()], ids=str)
@pytest.mark.parametrize("real", [0, 1, 4])
def test_a_search_keeps_the_pairs_that_hold_up(real, cv):
    rng = np.random.default_rng(real)
    shared = rng.normal(size=(90, real))
    A, B = (shared @ rng.normal(size=(real, p)) + 1.5 * rng.normal(size=(90, p)) for p in (50, 30))
    grid = {} if cv == 5 else {"regularizations": [0.1, 10]}
    search = ORCCACV(cv=cv, **grid).fit(A, B)
    assert search.n_components_ == max(real, 1)
    given = ORCCACV(max(real, 1), cv=cv, **grid).fit(A, B)
    assert_allclose(search.cv_results_["mean_test_score"], given.cv_results_["mean_test_score"])
    assert_array_equal(search.x_weights_, given.x_weights_)


def test_landmarks_are_guarded_at_the_least_candidate():
    A, B = curve(600)
    options = {"max_rank": 300, "penalty": "rkhs", "gammas": [0.01]}
    with pytest.raises(ValueError, match="cannot be resolved"):
        ORKCCACV(1, regularizations=[1e-3, 1e-30], **options).fit(A, B[::-1])


@pytest.mark.parametrize("grid", [((0.1, 1), (2, 3)), ((0.1, 1), (2, 3, 4)), ([0.1, 1], (2, 3))])
def test_a_grid_that_could_mean_two_things_is_refused(grid):
    with pytest.raises(ValueError, match=r"list of tuples .* tuple of two lists"):
        ORCCACV(1, regularizations=grid).fit(X, Y)


def test_folds_of_any_form():
    folds = [(np.r_[200:100:-1, 3, 3, 4], np.arange(240) % 5 == 0), ([*range(-90, 0)], [0, 9, 5])]
    search = ORCCACV(1, regularizations=[1], cv=iter(folds)).fit(X, Y)
    for number, (train, test) in enumerate(folds):
        expected = ORCCA(1, regularization=1).fit(X[train], Y[train]).score(X[test], Y[test])
        assert search.cv_results_[f"split{number}_test_score"][0] == pytest.approx(expected)


@pytest.mark.parametrize("grid", [[], [-1], [(1, 2, 3)], ["a"]])
def test_bad_grids(grid):
    with pytest.raises((ValueError, TypeError), match="regularization"):
        ORCCACV(regularizations=grid).fit(X, Y)

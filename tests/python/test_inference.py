from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from null_cases import CASES, rejection_rate
from oracle import linked
from orkcca import CCA, ORCCA, ORCCACV, ORKCCA, bootstrap, permutation_test

X, Y = linked(80, 5, 4)
MODELS = [CCA(3), ORCCA(3, regularization=0.5), ORKCCA(3), ORKCCA(3, penalty="rkhs", max_rank=30)]


@pytest.mark.parametrize("case", CASES)
def test_false_positives_and_power(case):
    # 5%, plus three standard errors.
    assert rejection_rate(CASES[case], 0, 200, 39) <= 0.05 + 3 * np.sqrt(0.05 * 0.95 / 200)
    assert rejection_rate(CASES[case], 1.5, 20, 39) >= 0.8


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_the_result_describes_the_fit(model):
    result = permutation_test(model, X, Y, n_permutations=99, random_state=0)
    assert not hasattr(model, "correlations_")
    fitted = clone(model).fit(X, Y)
    assert_allclose(result.correlations, fitted.correlations_, atol=1e-7)
    assert_allclose(result.statistics**2, fitted.eigenvalues_, atol=1e-8)
    assert result.null_distribution.shape == (99, 3)
    uncorrected = ((result.null_distribution >= result.statistics).sum(axis=0) + 1) / 100
    assert_array_equal(result.pvalues, np.maximum.accumulate(uncorrected))
    assert result.pvalues[0] == 0.01


@pytest.mark.filterwarnings("ignore::orkcca.OverfitWarning")
@pytest.mark.parametrize("model", [ORCCA(1, regularization=0.3), ORKCCA(1)], ids=repr)
@pytest.mark.parametrize(
    ("design", "allowed"),
    [
        ({}, list(permutations(range(5)))),
        (
            {"blocks": list("ababc")},
            [(0, 1, 2, 3, 4), (2, 1, 0, 3, 4), (0, 3, 2, 1, 4), (2, 3, 0, 1, 4)],
        ),
        ({"blocks": list("ababc"), "exchange": "whole"}, [(0, 1, 2, 3, 4), (1, 0, 3, 2, 4)]),
    ],
)
def test_the_null_is_that_of_refitting_on_the_allowed_permutations(model, design, allowed):
    refitted = np.array([model.fit(X[:5], Y[list(order)]).eigenvalues_[0] for order in allowed])
    null = permutation_test(model, X[:5], Y[:5], n_permutations=2000, random_state=0, **design)
    distances = np.abs(null.null_distribution**2 - refitted)
    assert distances.min(axis=1).max() < 1e-9
    assert distances.min(axis=0).max() < 1e-9


def test_a_kernel_with_many_features():
    A, B = linked(700, 10, 10)
    result = permutation_test(ORKCCA(1), A, B, n_permutations=9, random_state=0)
    assert_allclose(result.statistics**2, ORKCCA(1).fit(A, B).eigenvalues_, atol=1e-8)
    assert result.null_distribution.max() < result.statistics[0] / 2


@pytest.mark.parametrize("model", MODELS[:2], ids=repr)
def test_confounds_give_partial_correlations(model):
    confounds = np.random.default_rng(0).normal(size=(80, 3)) + X[:, :3]
    design = np.c_[np.ones(80), confounds]
    residuals = [view - design @ np.linalg.lstsq(design, view, rcond=None)[0] for view in (X, Y)]
    expected = clone(model).fit(*residuals).correlations_
    # Redundant confounds, and a column that they explain wholly, change nothing.
    redundant = np.c_[design, 1e6 + 2 * confounds[:, 0]]
    result = permutation_test(
        model, np.c_[X, confounds[:, 1]], Y, confounds=redundant, n_permutations=9
    )
    assert_allclose(result.correlations, expected, atol=1e-8)


@pytest.mark.parametrize(
    ("model", "design", "message"),
    [
        (CCA(), {"confounds": X[:, 0], "blocks": np.arange(80) // 2}, "cannot be combined"),
        (CCA(), {"blocks": np.arange(80)}, "no permutation"),
        (CCA(), {"blocks": np.arange(80) < 9, "exchange": "whole"}, "no permutation"),
        (CCA(), {"blocks": [1, 2]}, "2 labels for 80 rows"),
        (CCA(), {"blocks": np.r_[np.nan, np.ones(79)]}, "no label at row 0"),
        (CCA(), {"blocks": pd.Series(np.arange(80) // 2)[::-1]}, "index of blocks"),
        (CCA(), {"confounds": np.eye(80)}, "too few"),
        (CCA(), {"confounds": X[:9]}, "confounds has 9 rows"),
        (CCA(), {"n_permutations": 0}, "n_permutations"),
        (CCA(), {"exchange": "both"}, "exchange"),
        (ORCCA(2, orthogonal=True), {}, "orthogonal"),
        (ORCCACV(), {}, "best_estimator_"),
    ],
)
def test_invalid_designs_are_refused(model, design, message):
    with pytest.raises((ValueError, TypeError), match=message):
        permutation_test(model, pd.DataFrame(X), Y, **design)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_results_follow_the_seed_and_not_the_threads(model):
    def draw(seed):
        null = permutation_test(model, X, Y, n_permutations=21, random_state=seed).null_distribution
        resampled = bootstrap(model, X, Y, n_resamples=21, random_state=seed)
        return np.r_[null, resampled.oob_correlations, resampled.x_loadings_interval[0]]

    first = draw(1)
    with threadpool_limits(1):
        assert_array_equal(draw(1), first)
    assert not np.array_equal(draw(2), first)


def test_progress_on_request(capsys):
    permutation_test(CCA(), X, Y, n_permutations=9, verbose=True)
    bootstrap(CCA(), X, Y, n_resamples=9, verbose=True)
    shown = capsys.readouterr().err
    assert "permutations" in shown
    assert "bootstrap" in shown


def test_bootstrap_intervals_cover_the_truth():
    A, B = linked(200_000, 5, 4, noise=1)
    truth, covered = CCA(1).fit(A, B), []
    for rows in np.arange(40 * 300).reshape(40, 300):
        result = bootstrap(
            CCA(1), A[rows], B[rows], n_resamples=199, confidence_level=0.9, random_state=0
        )
        low, high = result.x_loadings_interval
        target = truth.x_loadings_ * np.sign((truth.x_loadings_ * result.x_loadings).sum())
        covered.append((low <= target) & (target <= high))
    assert 0.82 <= np.mean(covered) <= 0.97


def test_bootstrap_aligns_order_and_signs():
    # Two pairs close enough to trade places, with loadings whose signs are a toss-up.
    rng = np.random.default_rng(0)
    shared = rng.normal(size=(400, 2))
    A, B = (
        np.repeat(shared, 2, axis=1) * [1, -1, 1, -1] + 0.5 * rng.normal(size=(400, 4))
        for _ in "AB"
    )
    result = bootstrap(CCA(2), A, B, n_resamples=200, random_state=0)
    strongest = np.abs(result.x_loadings).argmax(axis=0), [0, 1]
    for limit in result.x_loadings_interval:
        assert (limit[strongest] * np.sign(result.x_loadings[strongest]) > 0.3).all()
    assert_allclose(result.oob_correlations.mean(axis=0), 8 / 9, atol=0.04)


def test_out_of_bag_correlations_are_honest():
    rng = np.random.default_rng(0)
    family = np.arange(200) // 4
    A, B = (rng.normal(size=(50, 8))[family] + 0.1 * rng.normal(size=(200, 8)) for _ in "AB")
    by_rows, whole = (
        bootstrap(
            CCA(1), A, B, n_resamples=50, blocks=blocks, random_state=0
        ).oob_correlations.mean()
        for blocks in (None, family)
    )
    # The views are unrelated, but a row left out alone has near copies in the bag.
    assert abs(whole) < 0.2 < by_rows


def test_bootstrap_survives_a_rare_category():
    labels = np.r_[2, 2, np.arange(78) % 2]
    assert bootstrap(
        CCA(), X, np.eye(3)[labels], n_resamples=50, random_state=0
    ).oob_correlations.shape == (50, 2)

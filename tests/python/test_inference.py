from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from intervals import STUDIES
from null_cases import CASES, outcomes
from oracle import linked
from orkcca import CCA, ORCCA, ORKCCA, Fusion, bootstrap, permutation_test
from study_oracle import rearranged

X, Y = linked(80, 5, 4)
MODELS = [CCA(3), ORCCA(3, regularization=0.5), ORKCCA(3), ORKCCA(3, penalty="rkhs", max_rank=30)]


@pytest.mark.parametrize("case", CASES)
def test_false_positives_and_power(case):
    # 5%, plus three standard errors.
    false, refused = outcomes(CASES[case], 0, 200, 39)
    assert false <= 0.05 + 3 * np.sqrt(0.05 * 0.95 / 200)
    assert refused <= 0.02
    assert outcomes(CASES[case], 1.5, 20, 39)[0] >= 0.8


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
            {"blocks": list("ababacb")},
            [
                (a[0], b[0], a[1], b[1], a[2], 5, b[2])
                for a in permutations([0, 2, 4])
                for b in permutations([1, 3, 6])
            ],
        ),
        (
            {"blocks": list("abcdabcde"), "exchange": "whole"},
            [(*order, *np.add(order, 4), 8) for order in permutations(range(4))],
        ),
    ],
)
def test_the_null_is_that_of_refitting_on_the_allowed_permutations(model, design, allowed):
    x, y = X[: len(allowed[0])], Y[: len(allowed[0])]
    refitted = np.array([model.fit(x, y[list(order)]).eigenvalues_[0] for order in allowed])
    null = permutation_test(model, x, y, n_permutations=2000, random_state=0, **design)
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


@pytest.mark.parametrize("model", [CCA(2), ORKCCA()], ids=repr)
def test_with_confounds_the_order_of_rows_changes_no_correlation(model):
    rng = np.random.default_rng(0)
    A, B, Z = X > 1.5, np.exp(Y), rng.normal(size=(80, 3))
    first, second = (
        permutation_test(model, A[rows], B[rows], confounds=Z[rows], n_permutations=1)
        for rows in (np.arange(80), rng.permutation(80))
    )
    assert_allclose(first.correlations, second.correlations, atol=1e-6)


@pytest.mark.parametrize("regularization", [0, 0.3])
def test_with_confounds_the_null_is_that_of_refitting_on_permuted_residuals(regularization):
    A, B, design = X[:6, :1], Y[:6, :2], np.c_[np.ones(6), X[:6, 4]]
    without = np.eye(6) - design @ np.linalg.pinv(design)
    model = ORCCA(1, regularization=regularization)
    moved = (
        rearranged(B, design[:, 1:], order) if regularization else (without @ B)[order]
        for order in map(list, permutations(range(6)))
    )
    refitted = [model.fit(without @ A, without @ rows).eigenvalues_[0] for rows in moved]
    result = permutation_test(model, A, B, confounds=design, n_permutations=99, random_state=0)
    assert np.abs(result.null_distribution**2 - refitted).min(axis=1).max() < 1e-9
    assert result.statistics[0] ** 2 == pytest.approx(refitted[0])


def test_later_pairs_of_wide_views_can_be_found():
    rng = np.random.default_rng(0)
    for _ in range(10):
        factors = rng.normal(size=(50, 3))
        A, B = (factors @ rng.normal(size=(3, p)) + rng.normal(size=(50, p)) for p in (120, 60))
        for model in (ORCCA(3), ORCCA(3, regularization=0.1)):
            assert (
                permutation_test(model, A, B, n_permutations=39, random_state=0).pvalues < 0.05
            ).all()
    with pytest.raises(ValueError, match="raise regularization"):
        permutation_test(ORCCA(3, regularization=1e-6), A, B)


def test_too_many_repeats_are_refused():
    with pytest.raises(ValueError, match=r"n_permutations must be .* at most"):
        permutation_test(CCA(), X, Y, n_permutations=10**9)
    with pytest.raises(ValueError, match=r"n_resamples must be .* at most"):
        bootstrap(CCA(), X, Y, n_resamples=10**9)


@pytest.mark.parametrize(
    ("model", "design", "message"),
    [
        (CCA(), {"blocks": np.arange(80)}, "no permutation"),
        (CCA(), {"blocks": np.arange(80) < 9, "exchange": "whole"}, "no permutation"),
        (CCA(), {"blocks": [1, 2]}, "2 labels for 80 rows"),
        (CCA(), {"blocks": np.r_[np.nan, np.ones(79)]}, "no label at row 0"),
        (CCA(), {"blocks": pd.Series(np.arange(80) // 2)[::-1]}, "index of blocks"),
        (CCA(), {"confounds": np.eye(80)}, "too few"),
        (CCA(), {"confounds": X[:9]}, "confounds has 9 rows"),
        (CCA(), {"n_permutations": 0}, "n_permutations"),
        (CCA(), {"confounds": np.eye(80)[:, :71]}, "rows less the confounds.*ORCCA"),
        (ORKCCA(), {"confounds": Y}, "leave nothing of Y"),
        (CCA(), {"exchange": "both"}, "exchange"),
        (ORCCA(2, orthogonal=True), {}, "orthogonal"),
        (Fusion(CCA(), [0]), {}, "estimator must be .* got Fusion"),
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


@pytest.mark.parametrize(
    "study", [name for name in STUDIES if "Wide" not in name and "ORK" not in name]
)
def test_coverage(study):
    linked, others, width = STUDIES[study].coverage(60, 99)
    assert min(linked, others) >= 0.87  # 90%, less the sampling error of 60 studies.
    assert width < 0.9


@pytest.mark.parametrize("binary", [False, True])
def test_resamples_that_force_correlations_are_refused(binary):
    rows = np.random.default_rng(0).normal(size=(30, 22))
    with pytest.raises(ValueError, match=r"distinct rows of a resample.*ORCCA"):
        bootstrap(CCA(), *np.hsplit(rows > 0 if binary else rows, [14]), random_state=0)


@pytest.mark.parametrize("model", [CCA(), ORCCA(), ORKCCA(8)], ids=repr)
def test_bootstrap_with_indicators_of_one_row_each(model):
    indicators = np.c_[np.eye(80)[:, :9], Y[:, 0] > 0]
    result = bootstrap(model, linked(80, 12, 4)[0], indicators, n_resamples=99, random_state=0)
    assert result.y_loadings.shape == (10, model.n_components or 10)
    assert np.isfinite(result.oob_correlations).all()
    low, high = result.y_loadings_interval
    assert (low < result.y_loadings).all()
    assert (result.y_loadings < high).all()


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
    order = rng.permutation(200)  # Side by side, a family's rows would be taken for a series.
    A, B, family = A[order], B[order], family[order]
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

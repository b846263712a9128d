"""Tests and intervals for tuned models, families, weights, many views and users' permutations."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import KFold, LeaveOneOut
from threadpoolctl import threadpool_limits

from orkcca import CCA, ORCCA, ORCCACV, ORKCCA, ORKCCACV, MultiCCA, bootstrap, permutation_test
from study_oracle import partial_correlations, rearranged, regression, study

X, Y, W, FRAME, Z = study(90, 5, 4)
ONES = np.ones(90)
TABLE = np.random.default_rng(0).permuted(np.tile(np.arange(90), (25, 1)), axis=1)
VIEWS = {"a": X[:, :3], "b": Y, "c": X[:, 3:]}


@pytest.mark.parametrize("confounds", [None, Z])
def test_a_table_of_permutations(confounds):
    result = permutation_test(CCA(1), X, Y, permutations=TABLE, confounds=confounds)
    known = Z[:, : 0 if confounds is None else 3]
    residuals = regression(known, ONES)(Y, Y, known)
    expected = [partial_correlations(X, residuals[order], known, ONES)[0] for order in TABLE]
    assert_allclose(result.null_distribution[:, 0], expected, atol=1e-8)
    assert result.exchange == "given"
    assert result.pvalues[0] == 1 / 26


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"permutations": TABLE + 1}, "row 0 of permutations is not a permutation"),
        ({"permutations": TABLE.T}, "each number from 0 to 89"),
        ({"permutations": TABLE * 1.0}, "table of integers"),
        ({"permutations": TABLE[:0]}, "table of integers"),
        ({"permutations": np.tile(TABLE[:3], (99, 1))}, "only 4 distinct permutations"),
        ({"permutations": TABLE, "blocks": W}, "in place of blocks"),
        ({"permutations": TABLE, "exchange": "whole"}, "in place of exchange"),
        ({"permutations": TABLE, "blocks": W, "confounds": Z}, "breaks up the block"),
        (
            {"blocks": np.arange(90) // 30, "exchange": "whole"},
            "only 6 distinct .* too few for the level",
        ),
        ({"blocks": np.r_[0, 0, 1, 1, 2:88]}, "only 4 distinct"),
        ({"sample_weight": W}, "sample_weight differs .* not be valid"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        permutation_test(CCA(1), X, Y, **options)


def test_families_are_exchanged_with_those_of_their_size():
    sizes = np.tile([1, 2, 3], 15)
    family = np.repeat(np.arange(45), sizes)
    size = np.repeat(sizes, sizes)[:, None]
    options = {"blocks": family, "exchange": "whole", "n_permutations": 30}
    # A link to the size alone is the same in every permutation.
    result = permutation_test(CCA(1), X + size, size, confounds=Z[:, :1] * 0, **options)
    assert_allclose(result.null_distribution, result.statistics[0])
    assert permutation_test(CCA(1), X, Y, confounds=FRAME, **options).pvalues[0] == 1 / 31


@pytest.mark.parametrize("exchange", ["within", "whole"])
def test_a_table_beside_blocks_is_that_design(exchange):
    rng, family = np.random.default_rng(0), np.arange(90) // 3
    members = np.tile(np.arange(90).reshape(30, 3), (2000, 1, 1))
    table = (
        rng.permuted(members, axis=2)
        if exchange == "within"
        else [rng.permutation(own) for own in members]
    )
    design = {"blocks": family, "confounds": Z}
    x, y = (A + 3 * rng.normal(size=(30, A.shape[1]))[family] for A in (X, Y))
    found = permutation_test(CCA(), x, y, permutations=np.reshape(table, (-1, 90)), **design)
    expected = permutation_test(
        CCA(), x, y, exchange=exchange, n_permutations=2000, random_state=0, **design
    )
    assert_allclose(
        found.null_distribution.mean(axis=0), expected.null_distribution.mean(axis=0), atol=0.006
    )
    assert_allclose(found.statistics, partial_correlations(x, y, Z, ONES), atol=1e-8)


@pytest.mark.parametrize(
    "model", [CCA(2), ORKCCA(), ORCCACV(1, regularizations=[0.1, 9])], ids=repr
)
def test_rows_of_weight_0_are_left_out(model):
    kept, family = W > 0, np.arange(90) // 6
    for function, name, count in [
        (permutation_test, "null_distribution", "n_permutations"),
        (bootstrap, "x_loadings_interval", "n_resamples"),
    ]:
        options = {count: 12, "random_state": 0}
        found = function(model, X, Y, sample_weight=kept, confounds=Z, blocks=family, **options)
        expected = function(
            model, X[kept], Y[kept], confounds=Z[kept], blocks=family[kept], **options
        )
        assert_allclose(getattr(found, name), getattr(expected, name), atol=1e-10)


SEARCHES = [
    ORCCACV(2),
    ORCCACV(),
    ORCCACV(1, regularizations=[1e-3, 1, 100], cv=LeaveOneOut()),
    ORKCCACV(penalty="rkhs", cv=3),
    ORKCCACV(1, cv=3),
]


@pytest.mark.parametrize("search", SEARCHES, ids=repr)
def test_the_tuned_model_is_what_is_tested(search):
    result = permutation_test(search, X, Y, n_permutations=19, random_state=0)
    fitted = clone(search).fit(X, Y)
    assert_allclose(result.statistics**2, fitted.eigenvalues_, atol=1e-6)
    assert_allclose(result.correlations, fitted.correlations_, atol=1e-6)
    assert result.pvalues[0] == 0.05
    with threadpool_limits(1):
        alone = permutation_test(search, X, Y, n_permutations=19, random_state=0)
    assert_array_equal(alone.null_distribution, result.null_distribution)


@pytest.mark.parametrize("confounds", [None, Z])
def test_each_permutation_is_tuned_anew(confounds):
    grid = [0.01, 1, 100]
    search = ORCCACV(1, regularizations=grid, cv=KFold(3))
    known = Z[:, : 0 if confounds is None else 3]
    moved = [rearranged(Y, known, order) for order in [*TABLE, np.arange(90)]]
    chosen = [
        grid.index(search.fit(X, rows, confounds=confounds).regularization_) for rows in moved
    ]
    assert len(set(chosen)) == 3
    fits = [
        [ORCCA(1, regularization=value).fit(X, rows, confounds=confounds) for value in grid]
        for rows in moved
    ]
    mu = np.array([[fit.eigenvalues_[0] for fit in row] for row in fits])
    logits = np.log(mu / (1 - mu))
    z = ((logits - logits.mean(axis=0)) / logits.std(axis=0))[np.arange(26), chosen]
    given = logits[:, chosen[-1]]
    expected = (1 + np.exp(-given.mean() - given.std() * z)) ** -0.5
    result = permutation_test(search, X, Y, permutations=TABLE, confounds=confounds)
    assert_allclose(result.null_distribution[:, 0], expected[:-1], atol=1e-7)


@pytest.mark.parametrize(
    "search", [ORCCACV(2, regularizations=[1e-3, 0.3, 100]), ORKCCACV(cv=3)], ids=repr
)
def test_the_bootstrap_tunes_each_resample(search):
    options = {"sample_weight": W + 1, "confounds": FRAME}
    fitted = clone(search).fit(X, Y, **options)
    tuned, fixed = (
        bootstrap(model, X, Y, n_resamples=12, random_state=0, **options)
        for model in (search, fitted.best_estimator_)
    )
    assert_allclose(tuned.x_loadings, fitted.x_loadings_, atol=1e-8)
    same = np.isclose(tuned.oob_correlations, fixed.oob_correlations, atol=1e-7, rtol=0).all(axis=1)
    assert 0 < same.sum() < 12


@pytest.mark.parametrize(
    "options", [{}, {"kernel": {"b": "rbf"}}, {"links": [[0, 1, 0], [1, 0, 2], [0, 2, 0]]}]
)
@pytest.mark.parametrize("confounds", [None, FRAME])
def test_many_views(options, confounds):
    model = MultiCCA(**options)
    result = permutation_test(model, VIEWS, n_permutations=39, confounds=confounds, random_state=0)
    assert result.pvalues[0] == 0.025
    fitted = model.fit(VIEWS, confounds=confounds)
    if confounds is None or "kernel" not in options:
        assert_allclose(result.statistics**2, fitted.eigenvalues_, atol=1e-8)
        assert_allclose(result.correlations, fitted.summary().correlations["training"], atol=1e-7)
    resampled = bootstrap(model, VIEWS, n_resamples=30, confounds=confounds, random_state=0)
    low, high = resampled.loadings_interval["c"]
    assert_array_equal(resampled.loadings["c"], fitted.loadings_["c"])
    assert (low < resampled.loadings["c"]).all()
    assert (resampled.loadings["c"] < high).all()
    assert resampled.oob_correlations[:, 0].mean() > 0.4


def test_every_view_is_permuted_on_its_own():
    views = [np.random.default_rng(0).normal(size=(90, 2)), Y, Y + 0.1 * X[:, :4]]
    for design in ({}, {"permutations": TABLE}, {"exchange": "shift"}):
        assert np.median(permutation_test(MultiCCA(1), views, **design).null_distribution) < 0.35


def test_two_views_in_a_list_are_a_pair():
    options = {"random_state": 0, "confounds": Z}
    found, expected = (
        permutation_test(MultiCCA(), [X, Y], **options),
        permutation_test(ORCCA(2), X, Y, **options),
    )
    assert_allclose(found.null_distribution, expected.null_distribution)
    found, expected = (
        bootstrap(MultiCCA(), [X, Y], n_resamples=20, **options),
        bootstrap(ORCCA(2), X, Y, n_resamples=20, **options),
    )
    assert_allclose(found.loadings_se[1], expected.y_loadings_se, atol=1e-9)


def test_standard_errors_are_the_spread_between_studies():
    def drawn(seed):
        rng = np.random.default_rng(seed)
        site, shared = rng.integers(3, size=(400, 1)), rng.normal(size=(400, 1))
        x, y = rng.normal(size=(2, 400, 4)) + 2 * site + shared * [1, 1, 0.5, 0]
        return x, y, {"sample_weight": rng.uniform(0.2, 3, 400), "confounds": site.astype(str)}

    estimates = [CCA(1).fit(x, y, **given).x_loadings_ for x, y, given in map(drawn, range(300))]
    results = [
        bootstrap(CCA(1), x, y, n_resamples=100, random_state=0, **given)
        for x, y, given in map(drawn, range(10))
    ]
    errors = np.mean([result.x_loadings_se for result in results], axis=0)
    assert_allclose(errors, np.std(estimates, axis=0), rtol=0.15)
    result = results[0]
    assert_allclose(result.x_bootstrap_ratios, result.x_loadings / result.x_loadings_se)
    assert abs(result.x_bootstrap_ratios[3, 0]) < 3 < result.x_bootstrap_ratios[:3].min()

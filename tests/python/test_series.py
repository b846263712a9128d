"""Rows in time order are noticed, and rows that are merely sorted are left alone."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris

from datasets import normal, series
from null_cases import RANDOM_WALKS, outcomes
from oracle import curve
from orkcca import CCA, ORCCA, ORCCACV, ORKCCACV, bootstrap, permutation_test

rng = np.random.default_rng(0)


def both(draw):
    return draw(), draw()


def grouped(labels, columns=3):
    means = 2 * rng.normal(size=(labels.max() + 1, columns))
    return means[labels] + normal(rng, (len(labels), columns))


def sorted_by_a_column(X, Y):
    order = np.argsort(X[:, 0])
    return X[order], Y[order]


SERIES = {
    "AR(0.8)": both(lambda: series(rng, (200, 3))),
    "alternating": both(lambda: series(rng, (200, 3), -0.6)),
    "binary": both(lambda: series(rng, (200, 3)) > 0.5),
    "wide": both(lambda: series(rng, (100, 150)).astype("f4")),
    "in noise": both(lambda: series(rng, (400, 1), 0.9) + normal(rng, (400, 20))),
    "one slow column": both(lambda: np.c_[series(rng, (200, 1)), normal(rng, (200, 9))]),
    "with a clock": (np.c_[np.arange(200), series(rng, (200, 3))], series(rng, (200, 3))),
    "with event times": (
        np.c_[rng.exponential(size=200).cumsum(), series(rng, (200, 3))],
        series(rng, (200, 3)),
    ),
    "a block design": ((np.arange(200) // 25 % 2)[:, None], series(rng, (200, 3))),
}
INDEPENDENT = {
    "noise": both(lambda: normal(rng, (200, 3))),
    "one view only": (series(rng, (200, 3)), normal(rng, (200, 3))),
    "two groups": both(lambda: grouped(np.arange(40) // 20, 20)),
    "ten groups": both(lambda: grouped(np.arange(300) // 30)),
    "groups in turn": both(lambda: grouped(np.arange(120) % 3)),
    "labels in turn": (grouped(np.arange(130) % 3), np.eye(3)[np.arange(130) % 3]),
    "iris": np.hsplit(load_iris().data, 2),
    "sorted by a column": sorted_by_a_column(*curve(200)),
}


@pytest.mark.parametrize("name", [*SERIES, *INDEPENDENT])
def test_the_scheme(name):
    views = (SERIES | INDEPENDENT)[name]
    result = permutation_test(ORCCA(1), *views, n_permutations=99, random_state=0)
    assert result.exchange == ("shift" if name in SERIES else "within")
    given = permutation_test(
        ORCCA(1), *views, n_permutations=99, random_state=0, exchange=result.exchange
    )
    assert_array_equal(given.null_distribution, result.null_distribution)
    assert (bootstrap(ORCCA(1), *views, n_resamples=2).block_length > 1) == (name in SERIES)


def test_each_shift_is_used_once():
    X, Y = both(lambda: normal(rng, (30, 2)))
    refitted = [CCA(1).fit(X, np.roll(Y, shift, axis=0)).correlations_[0] for shift in range(30)]
    result = permutation_test(CCA(1), X, Y, exchange="shift")
    assert_allclose(np.sort(result.null_distribution[:, 0]), np.sort(refitted[1:]))
    assert result.pvalues[0] == np.mean(np.array(refitted) >= refitted[0])


def test_blocks_are_shifted_each_in_its_own_circle():
    X, Y = both(lambda: normal(rng, (9, 1)))
    blocks, refitted = np.array(list("ababababa")), []
    for first, second in np.ndindex(5, 4):
        shifted = Y.copy()
        shifted[::2], shifted[1::2] = np.roll(Y[::2], first), np.roll(Y[1::2], second)
        refitted.append(CCA().fit(X, shifted).correlations_[0])
    null = permutation_test(CCA(), X, Y, blocks=blocks, exchange="shift", random_state=0)
    assert_allclose(np.unique(null.null_distribution.round(9)), np.sort(refitted), atol=1e-9)


def test_random_walks_are_refused_with_the_way_out():
    false, refused = outcomes(RANDOM_WALKS, 0, 100, 39)
    assert false <= 0.05
    assert refused > 0.9
    _, X, Y, _, _ = RANDOM_WALKS(np.random.default_rng(0), 0)
    for call in (permutation_test, bootstrap):
        with pytest.raises(ValueError, match=r"drift too slowly.*differences.*merely sorted"):
            call(CCA(), X, Y)
        call(CCA(), np.diff(X, axis=0), np.diff(Y, axis=0))
    assert permutation_test(CCA(), X, Y, exchange="within").exchange == "within"
    assert bootstrap(CCA(), X, Y, blocks=np.arange(200), n_resamples=9).block_length == 1


def lagged(rng):
    return np.lib.stride_tricks.sliding_window_view(series(rng, (215, 3)), 16, 0).reshape(200, -1)


@pytest.mark.parametrize(("search", "draws"), [(ORCCACV(1), 20), (ORKCCACV(1), 4)], ids=repr)
def test_default_folds_do_not_leak_between_neighbours(search, draws):
    rng = np.random.default_rng(0)
    scores = [
        search.fit(lagged(rng), lagged(rng)).cv_results_["mean_test_score"] for _ in range(draws)
    ]
    assert abs(np.mean(scores)) < 0.3 / np.sqrt(draws)
    X = lagged(rng)
    assert search.fit(X, X + lagged(rng) / 2).best_score_ > 0.7


def test_rows_out_of_the_bag_have_no_neighbours_in_it():
    rng = np.random.default_rng(0)
    held_out = [
        bootstrap(
            CCA(1), *both(lambda: series(rng, (300, 6))), n_resamples=20, random_state=0
        ).oob_correlations
        for _ in range(20)
    ]
    assert abs(np.mean(held_out)) < 0.1

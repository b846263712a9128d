import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.datasets import load_linnerud

from oracle import linked
from orkcca import CCA, ORCCA, ORKCCA, plot

EXERCISE, BODY = load_linnerud(return_X_y=True, as_frame=True)
X, Y = linked(200, 6, 4)
HOSTILE = [
    "<script>alert(1)</script>",
    r"$\nosuchcommand$",
    "a\nb\x1b[31m",
    "x" * 90,
    "_hidden",
    "é",
]


def test_linnerud_has_its_published_tests():
    for pairs in (1, None):
        tests = CCA(pairs).fit(EXERCISE, BODY).summary().tests
        assert_allclose(tests["value"], [0.350391, 0.678482, 1.771941, 1.724739], atol=5e-7)
        assert_allclose(tests.values[0, 1:4], [2.048, 9, 34.223], atol=5e-4)
        assert tests["p"][0] == pytest.approx(0.0635, abs=5e-5)


def test_with_one_column_every_test_is_the_regression_f_test():
    share = CCA().fit(X[:30], Y[:30, 0]).eigenvalues_[0]
    tests = CCA().fit(X[:30], Y[:30, 0]).summary().tests
    assert_allclose(tests.values[:, 1:4], [[share / 6 / ((1 - share) / 23), 6, 23]] * 4)


@pytest.mark.parametrize("shape", [(12, 5, 4), (60, 9, 2), (5000, 3, 3), (1500, 200, 300)])
@pytest.mark.parametrize("noise", [1, 30])
def test_the_p_values_are_the_tails_of_f(shape, noise):
    report = CCA().fit(*linked(*shape, noise=noise)).summary()
    _, f, df1, df2, p = np.vstack([report.tests, report.sequential_tests]).T
    assert_allclose(p, stats.f.sf(f, df1, df2), rtol=1e-8, atol=1e-200)


def test_sequential_tests_are_symmetric_and_use_ranks():
    table = CCA().fit(X, Y).summary().sequential_tests
    assert list(table["df1"]) == [24, 15, 8, 3]
    assert_allclose(CCA().fit(Y, np.c_[X, X[:, 0]]).summary().sequential_tests, table)


def test_the_later_sequential_test_holds_its_level():
    rng, pvalues = np.random.default_rng(0), []
    for _ in range(1000):
        A, B = rng.normal(size=(40, 5)), rng.normal(size=(40, 3))
        B[:, 0] += 10 * A[:, 0]
        pvalues.append(CCA().fit(A, B).summary().sequential_tests["p"][1])
    assert np.mean(np.less(pvalues, 0.05)) == pytest.approx(0.05, abs=0.02)


@pytest.mark.parametrize("model", [CCA(2), ORCCA(2, scale=True), ORKCCA(2)], ids=repr)
def test_tables(model):
    report = model.fit(X[:150], Y[:150]).summary(X[150:], Y[150:])
    assert ("tests" in report.tables) == isinstance(model, CCA)
    for prefix, rows, column in [
        ("", slice(150), "training"),
        ("held_out_", slice(150, None), "held-out"),
    ]:
        U, V = model.transform(X[rows], Y[rows])
        own, cross = (np.corrcoef(X[rows].T, variates.T)[:6, 6:] for variates in (U, V))
        assert_allclose(report.correlations[column], np.corrcoef(U.T, V.T).diagonal(2), atol=1e-8)
        assert_allclose(report.tables[f"{prefix}x_loadings"], own, atol=1e-8)
        assert_allclose(report.tables[f"{prefix}x_cross_loadings"], cross, atol=1e-8)
        assert_allclose(
            report.tables[f"{prefix}variance"]["X explained"], (own**2).mean(axis=0), atol=1e-8
        )
        assert_allclose(
            report.tables[f"{prefix}variance"]["X redundancy"], (cross**2).mean(axis=0), atol=1e-8
        )
        assert f"X loadings ({column})" in str(report)
    if not isinstance(model, ORKCCA):
        standard = (X[:150] - X[:150].mean(axis=0)) / X[:150].std(axis=0, ddof=1)
        U = model.transform(X[:150])
        assert_allclose(standard @ report.x_weights.values, U / U.std(axis=0, ddof=1), atol=1e-10)


@pytest.mark.filterwarnings("ignore::orkcca.OverfitWarning")
@pytest.mark.parametrize(
    "model", [ORCCA(2, regularization=1e-6), ORKCCA(), ORKCCA(max_rank=20)], ids=repr
)
def test_training_rows_are_not_called_held_out(model):
    noise = np.random.default_rng(0).normal(size=(4, 30, 50))
    A, B, *new = (noise - noise.mean(axis=1, keepdims=True)) / noise.std(axis=1, keepdims=True)
    report = model.fit(A, B).summary(A[::-1], B[::-1])
    assert "held-out" not in str(report)
    assert "those training rows" in report.title
    assert [line.get_label() for line in plot.correlations(model, A, B).lines[:-1]] == ["training"]
    assert f"{model.correlations_[0]:.3f}" in plot.variates(model, A, B).get_title()
    plt.close("all")
    for others in (new, (A, B[::-1])):
        assert "held-out" in model.summary(*others).correlations.columns


def test_names_are_kept_and_stay_text():
    report = CCA().fit(pd.DataFrame(X, columns=HOSTILE), Y).summary()
    assert list(report.to_frames()["x_loadings"].index) == HOSTILE
    assert "<script>" not in report._repr_html_()
    assert "&lt;script&gt;" in report._repr_html_()
    assert "\x1b" not in str(report)


def test_perfect_correlation_is_reported():
    assert CCA().fit(X, X).summary().tests["p"][0] == 0

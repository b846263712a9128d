"""Sparse views give the models of their dense forms, and are never made dense."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

import orkcca
from orkcca import CCA, ORCCA, ORCCACV, ORKCCA, ORKCCACV, MultiCCA, bootstrap, permutation_test
from orkcca._runtime import forcing
from study_oracle import assert_same_model, study

pytestmark = pytest.mark.filterwarnings("ignore::orkcca.OverfitWarning")


def counts(n, p, q, words=12, seed=0):
    """Documents on four topics of unequal strength, each of which has a stretch of the columns."""
    rng = np.random.default_rng(seed)
    topic = rng.choice(4, (n, 1), p=[0.4, 0.3, 0.2, 0.1])

    def view(cols):
        own = topic * (cols // 4) + (rng.random((n, words)) ** 2 * min(cols // 4, 50)).astype(int)
        columns = np.where(
            rng.random((n, words)) < 0.2 + topic / 8, own, rng.integers(cols, size=own.shape)
        )
        places = np.repeat(np.arange(n), words), columns.ravel()
        return sparse.csr_array((np.ones(columns.size), places), shape=(n, cols))

    return view(p), view(q)


def assert_as_dense(model, X, Y, weighted=False, confounded=False, solver=None):
    _, _, weights, frame, _ = study(X.shape[0], 1, 1)
    given = {"confounds": frame} if confounded else {}
    dense = tuple(A.toarray() if sparse.issparse(A) else A for A in (X, Y))

    def fit(views):
        return clone(model).fit(*views, sample_weight=weights if weighted else None, **given)

    found = fit((X, Y))
    with forcing(""):
        expected = fit(dense)
    assert solver in (None, found.solver_)
    assert_same_model(found, expected, (X, Y), dense, **given)
    # Either model takes rows in the other form.
    assert_same_model(found, expected, dense, (X, Y), **given)
    assert_same_model(pickle.loads(pickle.dumps(found)), found, (X, Y), tolerance=0, **given)


STUDIES = pytest.mark.parametrize(
    ("weighted", "confounded"), [(False, False), (True, False), (True, True)]
)


@STUDIES
@pytest.mark.parametrize(
    "shape", [(1500, 400, 300), (300, 20, 30), (150, 900, 700), (150, 900, 40)]
)
@pytest.mark.parametrize("scale", [False, True])
def test_linear(shape, scale, weighted, confounded):
    assert_as_dense(ORCCA(3, scale=scale), *counts(*shape), weighted, confounded, "linear")


def test_classical():
    X, Y = counts(3000, 300, 200)
    assert_as_dense(CCA(3), X, Y)
    assert_allclose(
        CCA().fit(X, Y).summary().tests.values,
        CCA().fit(X.toarray(), Y.toarray()).summary().tests.values,
        rtol=1e-8,
    )


@STUDIES
@pytest.mark.parametrize(
    "options", [{}, {"scale": True}, {"regularization": 1e-3}, {"orthogonal": True}]
)
def test_iteration_on_products(options, weighted, confounded):
    with forcing("iterative"):
        assert_as_dense(
            ORCCA(3, **options), *counts(1500, 1200, 100), weighted, confounded, "iterative"
        )


def test_a_factorisation_takes_over_from_a_stalled_iteration():
    X, Y = counts(4250, 2150, 2150, words=3)
    assert ORCCA(1).fit(X, Y).solver_ == "iterative"
    assert ORCCA(1, regularization=1e-9).fit(X, Y).solver_ == "linear"


def test_iteration_beside_a_dense_view_and_among_many():
    X, Y = counts(900, 1200, 1100)
    labels = np.eye(4)[np.add.reduceat(Y.toarray(), [0, 275, 550, 825], axis=1).argmax(axis=1)]
    expected = MultiCCA(3).fit_transform([X.toarray(), Y.toarray(), labels])
    with forcing("iterative"):
        assert_as_dense(ORCCA(3), X, labels, solver="iterative")
        assert_allclose(MultiCCA(3).fit_transform([X, Y, labels]), expected, atol=1e-4)
        with pytest.raises(ValueError, match="Y has rank 3"):
            ORCCA(4).fit(X, labels)


@STUDIES
@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "cosine", "poly", ("linear", "rbf")])
@pytest.mark.parametrize("options", [{}, {"scale": True}, {"max_rank": 60}])
def test_kernels(kernel, options, weighted, confounded):
    assert_as_dense(ORKCCA(kernel=kernel, **options), *counts(250, 400, 300), weighted, confounded)


@pytest.mark.parametrize("penalty", ["coefficients", "rkhs"])
def test_every_kernel_route(route, penalty):
    X, Y = counts(500, 400, 300)
    X = sparse.vstack([X[:470], X[:20], sparse.csr_array((10, 400))])
    assert_as_dense(ORKCCA(3, penalty=penalty), X, Y, solver=route)


def test_both_forms_draw_the_same_sample():
    assert_as_dense(ORKCCA(max_rank=50), *counts(3000, 400, 300))


@pytest.mark.parametrize(
    ("model", "rows", "route"),
    [(CCA(2), 2500, ""), (ORCCA(2), 200, ""), (ORCCA(2), 900, "iterative"), (ORKCCA(), 200, "")],
)
def test_a_full_column_with_a_large_offset(model, rows, route):
    X, Y = counts(rows, 1100 if route else 500, 300)
    X = sparse.hstack([X, 1e7 + Y[:, :70].sum(axis=1)[:, None], np.full((rows, 1), 0.1)])
    with forcing(route):
        assert_as_dense(model, X, Y)


@pytest.mark.parametrize(
    "model", [ORCCA(2), ORKCCA(), ORKCCA(kernel="cosine", max_rank=50)], ids=repr
)
def test_a_dense_copy_would_not_fit(model, tmp_path):
    """It would take 36 GB a view."""
    X, Y = counts(1500, 3_000_000, 400)
    used = np.unique(X.indices)
    found, expected = clone(model).fit(X, Y), clone(model).fit(X[:, used], Y)
    if model.get_params().get("max_rank") is None:
        assert_allclose(found.transform(X), expected.transform(X[:, used]), atol=1e-5)
    assert found.score(X, Y) == pytest.approx(expected.score(X[:, used], Y), abs=0.1)


@pytest.mark.parametrize(
    "form", ["csc_array", "coo_matrix", "lil_array", "dok_array", "csr_matrix"]
)
@pytest.mark.parametrize("dtype", [bool, np.int16, np.float32])
def test_any_format(form, dtype):
    X, Y = (A.astype(dtype) for A in counts(200, 40, 30))
    assert_as_dense(ORCCA(2), getattr(sparse, form)(X), Y.toarray())


def test_unsorted_and_repeated_entries_are_left_as_they_were():
    X, Y = counts(200, 40, 30)
    messy = sparse.csr_array(
        (
            np.repeat(X.data[::-1], 2) / 2,
            np.repeat(X.indices[::-1], 2),
            2 * (X.nnz - X.indptr[::-1]),
        ),
        shape=X.shape,
    )
    before = messy.indices.copy()
    assert_allclose(ORCCA(2).fit(messy, Y[::-1]).eigenvalues_, ORCCA(2).fit(X, Y).eigenvalues_)
    assert_array_equal(messy.indices, before)


def test_streams():
    X, Y = counts(2000, 300, 200)
    stream = ORCCA(3)
    for rows in np.split(np.arange(2000), [1, 30, 1200]):
        stream.partial_fit(X[rows], Y[rows].toarray() if len(rows) == 29 else Y[rows])
    assert_same_model(stream, ORCCA(3).fit(X.toarray(), Y.toarray()), (X, Y), tolerance=1e-9)


@pytest.mark.parametrize(
    ("search", "route"), [(ORCCACV, ""), (ORCCACV, "iterative"), (ORKCCACV, "")]
)
def test_tuning(search, route):
    X, Y = counts(200, 1100, 40)
    confounds = study(200, 1, 1)[3]
    model = search(2, regularizations=[0.01, 0.1], cv=3)
    expected = clone(model).fit(X.toarray(), Y.toarray(), confounds=confounds).cv_results_
    with forcing(route):
        found = model.fit(X, Y, confounds=confounds).cv_results_
    assert_allclose(found["mean_test_score"], expected["mean_test_score"], atol=1e-5)


@pytest.mark.parametrize("model", [ORCCA(2), ORKCCA()], ids=repr)
def test_inference_and_reports(model):
    X, Y = counts(120, 400, 300)
    options = {"confounds": study(120, 1, 1)[3], "random_state": 0}
    for function, name, count in [
        (permutation_test, "null_distribution", "n_permutations"),
        (bootstrap, "x_loadings_se", "n_resamples"),
    ]:
        found, expected = (
            function(model, *views, **options, **{count: 10})
            for views in [(X, Y), (X.toarray(), Y.toarray())]
        )
        assert_allclose(getattr(found, name), getattr(expected, name), atol=1e-5)
    model.fit(X[:80], Y[:80])
    found, expected = (
        model.summary(X[80:], Y[80:]),
        model.summary(X[80:].toarray(), Y[80:].toarray()),
    )
    assert_allclose(
        found.held_out_x_loadings.values, expected.held_out_x_loadings.values, atol=1e-9
    )


@pytest.mark.parametrize("model", [ORCCA(2), ORKCCA(), ORKCCA(max_rank=20)], ids=repr)
@pytest.mark.parametrize("rows", [200, 2000])
def test_a_missing_value_is_named(model, rows, tmp_path):
    X, Y = counts(rows, 400, 300)
    model.fit(X, Y).save(tmp_path / "model")
    X.data[X.indptr[197]] = np.nan
    message = f"X contains NaN at row 197, column {X.indices[X.indptr[197]]};"
    with pytest.raises(ValueError, match=message):
        orkcca.load(tmp_path / "model").transform(X)
    with pytest.raises(ValueError, match=message):
        model.fit(X, Y)

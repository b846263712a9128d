"""Retrieval, against the whole matrix of cosines."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.metrics.pairwise import cosine_similarity

from oracle import linked
from orkcca import CCA, ORCCA, ORKCCA, MultiCCA, Prepared, Retriever, recall_at_k, retrieve
from orkcca._runtime import INSTRUCTION_SETS, forcing

X, Y = linked(400, 12, 10)


def assert_best(found, cosines):
    indices, similarities = found
    assert_allclose(similarities, -np.sort(-cosines)[:, : indices.shape[1]], rtol=0, atol=1e-14)
    assert_allclose(similarities, np.take_along_axis(cosines, indices, 1), rtol=0, atol=1e-14)
    assert (np.diff(np.sort(indices)) > 0).all()


@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
@pytest.mark.parametrize("columns", [1, 3, 40, 701])
@pytest.mark.parametrize("kind", ["normal", "binary", "skewed", "float32", "clustered"])
def test_every_kind_of_vector(kind, columns, instruction_set):
    rows = np.random.default_rng(columns).normal(size=(1100, columns))
    rows = {
        "binary": rows > 0.8,
        "skewed": np.exp(5 * rows),
        "float32": rows.astype(np.float32),
        "clustered": 1 + 1e-4 * rows,  # Single precision cannot order these.
    }.get(kind, rows)
    U, V = rows[:101], rows[101:]
    with forcing(instruction_set=instruction_set):
        for k in (1, 7, len(V)):
            assert_best(retrieve(U, V, k), cosine_similarity(U.astype(float), V.astype(float)))


@pytest.mark.parametrize(("queries", "candidates"), [(1, 200_000), (2000, 900)])
def test_ties_go_to_the_earliest(queries, candidates):
    rng = np.random.default_rng(0)
    U, V = rng.normal(size=(queries, 13)), rng.normal(size=(candidates // 3, 13))
    best = cosine_similarity(U, V).argmax(axis=1)
    assert_array_equal(retrieve(U, np.tile(V, (3, 1)), 2)[0], np.c_[best, best + len(V)])


def test_scales_zeros_and_errors():
    U, V = X[:, :10], np.r_[np.zeros((1, 10)), Y[1:]]
    cosines = cosine_similarity(U, V)
    assert_best(retrieve(U * 1e200, V * 1e-200, 300), cosines)
    assert_array_equal(retrieve(V[:1], V, 2), [[[0, 1]], [[0, 0]]])
    own = np.argsort(-cosines)[:, :30] == np.arange(400)[:, None]
    assert recall_at_k(U, V, 30) == own.sum() / 400
    for call, message in [
        (lambda: retrieve(U, V, 401), "k must be"),
        (lambda: retrieve(U, V[:, :2], 1), "columns"),
        (lambda: retrieve(U * np.nan, V, 1), "U contains only NaN"),
        (lambda: retrieve(U[:0], V, 1), "U is empty"),
        (lambda: recall_at_k(U, V[:9], 1), "rows"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.parametrize("power", [0, 0.5, 2])
@pytest.mark.parametrize(
    "model",
    [CCA(), ORCCA(4).set_output(transform="polars"), ORKCCA(5), Prepared(CCA(), SimpleImputer())],
    ids=repr,
)
def test_a_retriever_weighs_the_variates(model, power):
    model = clone(model).fit(X[:200], Y[:200])
    U, V = (np.asarray(own) * model.correlations_**power for own in model.transform(X, Y))
    retriever = Retriever(model, power=power).fit(Y)
    found = retriever.query(X, 5)
    assert_best(found, cosine_similarity(U, V))
    products = retriever.query_vectors(X) @ retriever.vectors_.T
    assert_array_equal(products.argmax(axis=1), found[0][:, 0])
    assert not retriever.vectors_.flags.writeable
    assert_array_equal(clone(retriever).fit(Y).query(X, 5), found)
    model.fit(X[200:], -Y[200:])
    for same in (retriever, pickle.loads(pickle.dumps(retriever, 0))):
        assert_array_equal(same.query(X, 5), found)


def test_weak_pairs_stop_drowning_strong_ones():
    rng = np.random.default_rng(0)
    A, B = rng.normal(size=(2, 3000, 40))
    B[:, :6] = A[:, :6] + 0.1 * B[:, :6]
    model, own = CCA().fit(A[:2000], B[:2000]), np.arange(1000)
    plain, weighted = (
        (own == Retriever(model, power=power).fit(B[2000:]).query(A[2000:], 1)[0].T).mean()
        for power in (0, 2)
    )
    assert plain < 0.1 < 0.8 < weighted


def test_confounds_and_many_views():
    Z = pd.Series(["a", "b"] * 200)
    model = CCA(3).fit(X, Y, confounds=Z)
    found = Retriever(model, power=0).fit(Y, confounds=Z).query(X, 3, confounds=Z)
    assert_best(found, cosine_similarity(*model.transform(X, Y, confounds=Z)))

    views = {"a": X[:, :6], "b": X[:, 6:], "c": Y}
    model = MultiCCA(3).fit(views)
    weights = model.summary().correlations["training"] ** 2
    variates = model.transform(views)
    retriever = Retriever(model).fit({"c": Y})
    cosines = cosine_similarity(variates["b"] * weights, variates["c"] * weights)
    assert_best(retriever.query({"b": views["b"]}, 3), cosines)
    with pytest.raises(ValueError, match="a dict of one view"):
        retriever.query(views, 3)


def test_a_retriever_refuses():
    model = CCA().fit(X, Y)
    for call, error, message in [
        (lambda: Retriever(CCA()).fit(Y), NotFittedError, "CCA is not fitted"),
        (lambda: Retriever(model).query(X, 1), NotFittedError, "Retriever"),
        (lambda: Retriever(SimpleImputer()).fit(Y), TypeError, "one of orkcca's"),
        (lambda: Retriever(model).fit(X, Y), TypeError, "candidates alone"),
        (lambda: Retriever(model, power=np.nan).fit(Y), ValueError, "power must be"),
        (lambda: Retriever(model).fit(X), ValueError, "Y has 12 features"),
        (lambda: Retriever(model).fit(Y).query(X, 0), ValueError, "k must be"),
    ]:
        with pytest.raises(error, match=message):
            call()

import os
import tracemalloc

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
import sklearn
from dask import delayed
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose
from sklearn.base import clone

import orkcca
from oracle import linked
from orkcca import CCA, ORCCA, ORKCCA

X, Y = linked(3000, 8, 6)


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    with (
        # How long a worker tries to reach one that has died.
        dask.config.set({"distributed.comm.timeouts.connect": "8s"}),
        LocalCluster(dashboard_address=None, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


DISTRIBUTED = [CCA(3), ORCCA(3, scale=True), ORKCCA(3, max_rank=80, whiten=True)]


@pytest.mark.parametrize("model", DISTRIBUTED, ids=repr)
def test_dask_gives_the_in_memory_answer(client, model):
    expected = clone(model).fit(X + 1e6, Y)
    A, B = da.from_array(X + 1e6, chunks=(260, 3)), da.from_array(Y, chunks=((1, 0, 1999, 1000), 6))
    U, V = model.fit(A, B).transform(A, B)
    assert isinstance(U, da.Array)
    assert_allclose(da.compute(U, V), expected.transform(X + 1e6, Y), atol=1e-7)
    assert_allclose(model.y_loadings_, expected.y_loadings_, atol=1e-8)
    assert_allclose(model.predict(A).compute(), expected.predict(X + 1e6), atol=1e-7)
    assert model.score(A, Y) == pytest.approx(expected.score(X + 1e6, Y))


def test_dask_with_unknown_sizes_and_a_flat_y(client):
    A, y = da.from_array(X, chunks=500), da.from_array(Y[:, 0], chunks=700)
    kept = X[:, 0] > 0
    model = CCA().fit(A[A[:, 0] > 0], y[kept])
    assert_allclose(model.predict(X), CCA().fit(X[kept], Y[kept, 0]).predict(X), atol=1e-10)


@pytest.mark.parametrize("model", DISTRIBUTED, ids=repr)
def test_a_worker_may_die_mid_fit(client, model, tmp_path):
    def die_once(block, block_id):
        if block_id[0] == 5 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return block

    client.wait_for_workers(2)
    A = da.from_array(X, chunks=(250, 8)).map_blocks(die_once, meta=X[:0])
    model.fit(A, Y)
    assert (tmp_path / "died").exists()
    assert_allclose(model.transform(X), clone(model).fit(X, Y).transform(X), atol=1e-8)


def test_dask_errors_come_without_gathering(client):
    untouchable = da.from_array(X, chunks=500).map_blocks(lambda block: 1 / 0, meta=X[:0])
    with pytest.raises(ValueError, match="max_rank"):
        ORKCCA().fit(untouchable, Y)
    with pytest.raises(ValueError, match="X has 3000 rows and Y has 9"):
        CCA().fit(untouchable, Y[:9])
    with pytest.raises(TypeError, match="compute"):
        orkcca.ORCCACV().fit(untouchable, Y)
    assert CCA(2).fit(X, Y).transform(untouchable).shape == (3000, 2)
    holed = X.copy()
    holed[1203, 2] = np.nan
    with pytest.raises(ValueError, match="X contains NaN at row 1203, column 2"):
        CCA().fit(da.from_array(holed, chunks=500), Y)


def test_a_lazy_transform_names_the_row_of_the_whole():
    holed = X.copy()
    holed[450, 2] = np.nan
    with pytest.raises(ValueError, match="NaN at row 450, column 2"):
        CCA().fit(X, Y).transform(da.from_array(holed, chunks=200)).compute()


@pytest.fixture
def on_threads():
    with dask.config.set(scheduler="threads"):
        yield


@pytest.mark.usefixtures("on_threads")
@pytest.mark.parametrize("source", ["delayed", "map_blocks"])
@pytest.mark.parametrize(("model", "passes"), [(CCA(2), 1), (ORKCCA(max_rank=40), 4)], ids=repr)
def test_views_of_one_array_share_each_load(model, passes, source):
    both, loads = np.c_[X, Y], []

    def load(start):
        loads.append(start)
        return np.random.default_rng(len(loads)).permutation(both[np.ravel(start)[0] :][:500])

    starts = np.arange(0, 3000, 500)
    if source == "delayed":
        table = da.vstack([da.from_delayed(delayed(load)(i), (500, 14), float) for i in starts])
    else:
        table = da.from_array(starts[:, None], 1).map_blocks(load, chunks=(500, 14), meta=both[:0])
    expected = clone(model).fit(X, Y).correlations_
    assert_allclose(model.fit(table[:, :8], table[:, 8:]).correlations_, expected, atol=1e-9)
    assert len(loads) == 6 * passes
    assert model.score(table[:, :8], table[:, 8:]) == pytest.approx(expected.mean())
    assert len(loads) == 6 * (passes + 1)


@pytest.mark.parametrize("model", DISTRIBUTED, ids=repr)
def test_a_frame_beside_a_dask_array_keeps_its_names(model):
    lazy, frame = da.from_array(X, chunks=700), pd.DataFrame(Y, columns=list("uvwxyz"))
    for fitted in (clone(model).fit(X, frame), clone(model).fit(lazy, frame)):
        assert fitted.score(lazy, frame) == pytest.approx(fitted.score(X, Y))
        with pytest.raises(ValueError, match="'z' in place of 'u'"):
            fitted.score(lazy, frame.iloc[:, ::-1])


@pytest.mark.usefixtures("on_threads")
def test_a_memory_map_beside_a_dask_array_is_not_copied(tmp_path):
    np.save(tmp_path / "x.npy", np.tile(X, (100, 1)))
    mapped, lazy = (
        np.load(tmp_path / "x.npy", mmap_mode="r"),
        da.from_array(np.tile(Y[:, 0], 100), 30_000),
    )
    tracemalloc.start()
    model = CCA().fit(mapped, lazy)
    score, (_, peak) = model.score(mapped, lazy), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert score == pytest.approx(CCA().fit(X, Y[:, 0]).correlations_[0])
    assert peak < 0.8 * mapped.nbytes


def test_pandas_output_gathers_no_dask_array():
    lazy = da.from_array(X, chunks=700)
    with sklearn.config_context(transform_output="pandas"):
        model = CCA()
        for variates in (model.fit_transform(lazy, Y)[0], model.transform(lazy)):
            assert isinstance(variates, da.Array)
        assert_allclose(model.transform(X).to_numpy(), variates.compute())

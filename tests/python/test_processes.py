"""Memory limits, interrupts, forks and threads."""

import os
import re
import subprocess
import sys
import textwrap
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from joblib import Parallel, cpu_count, delayed
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

import orkcca
from oracle import gram, linked
from orkcca import CCA, ORKCCA
from orkcca._runtime import forcing

X, Y = linked(800, 20, 20)
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits and fork")


def run_alone(code):
    prelude = "import os, numpy as np, orkcca; normal = np.random.default_rng(0).normal\n"
    command = [sys.executable, "-c", prelude + textwrap.dedent(code)]
    return subprocess.run(
        command, check=True, stdout=subprocess.PIPE, text=True, timeout=120
    ).stdout


def test_a_fit_past_the_limit_of_work_is_refused():
    rows = np.random.default_rng(0).normal(size=(600_000, 12))
    with pytest.raises(MemoryError, match=r"needs [\d.]+ GB .* max_rank"):
        ORKCCA(gamma=1).fit(rows, rows)
    with pytest.raises(MemoryError, match="GB"):
        orkcca.rbf_gram(rows, gamma=1)


SPARE = """
        import resource
        def spare(size):
            used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (used + int(size), resource.RLIM_INFINITY))
"""


@on_linux
@pytest.mark.parametrize(
    ("rows", "size", "message"),
    [(20_000, 2e8, r"needs [\d.]+ GB"), (300_000, 4e9, r"\d+ minutes .* the limit is")],
)
def test_an_address_space_limit_is_heeded(rows, size, message, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    printed = run_alone(
        SPARE
        + f"""
        X = normal(size=({rows}, 30))
        model = orkcca.ORKCCA().fit(X[:100], X[:100])
        before = model.transform(X[:5])
        spare({size})
        try:
            model.fit(X, X)
        except MemoryError as error:
            print(error, np.array_equal(model.transform(X[:5]), before))
    """
    )
    assert re.search(message + ".* max_rank.* True", printed)


@on_linux
@pytest.mark.parametrize(
    "fit", ["ORKCCA(3).fit(*views[:2])", "MultiCCA(3, kernel='rbf').fit(list(views))"]
)
def test_gram_matrices_beyond_memory_give_the_same_answer(fit, monkeypatch):
    # Two rounded Gram matrices take 0.4 GB, and the threads 0.16.
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    printed = run_alone(
        SPARE
        + f"""
        shared = normal(size=(10_000, 3)) * [3, 2, 1]
        views = shared @ normal(size=(3, 3, 25)) / 3 + normal(size=(3, 10_000, 25))
        found = []
        for size in (4.5e8, 1e12):
            spare(size)
            model = orkcca.{fit}
            rows = views[:, :500] + 0.5
            variates = model.transform(*([list(rows)] if hasattr(model, "links") else rows[:2]))
            found.append((model.eigenvalues_, np.array(variates)))
        (mu, U), (true_mu, true_U) = found
        print(abs(mu - true_mu).max(), np.max((U - true_U).std(axis=1) / true_U.std(axis=1)))
    """
    )
    value_error, variate_error = map(float, printed.split())
    assert 0 < value_error < 1e-8
    assert variate_error < 1e-5


@on_linux
def test_landmarks_on_a_memory_map_need_little_memory(tmp_path, monkeypatch):
    # The threads take 0.16 GB, and the features of all rows would take 0.8.
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    np.save(tmp_path / "rows", np.hstack(linked(100_000, 20, 20)).astype(np.float32))
    printed = run_alone(
        SPARE
        + f"""
        rows = np.load({str(tmp_path / "rows.npy")!r}, mmap_mode="r")
        spare(3.2e8)
        print(orkcca.ORKCCA(max_rank=1024).fit(rows[:, :20], rows[:, 20:]).correlations_[0])
    """
    )
    assert 0.95 < float(printed) < 1


@on_linux
def test_an_address_space_limit_counts_the_threads_in_use(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "96")
    assert (
        run_alone("""
        import resource, threadpoolctl
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 8 * 10**9,) * 2)
        with threadpoolctl.threadpool_limits(1):
            print(orkcca.rbf_gram(normal(size=(3000, 2)), gamma=1).shape)
    """)
        == "(3000, 3000)\n"
    )


@on_linux
def test_leaving_one_out_fits_in_memory_that_its_folds_would_not():
    assert (
        run_alone("""
        import resource
        from sklearn.model_selection import LeaveOneOut
        X, Y = normal(size=(2, 8000, 3))
        search = orkcca.ORCCACV(1, regularizations=[0.1], cv=LeaveOneOut())
        search.fit(X[:2000], Y[:2000])
        used = int(open("/proc/self/statm").read().split()[5]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_DATA, (used + 400 * 10**6,) * 2)
        print(search.fit(X, X + Y).best_score_ > 0.6)
    """)
        == "True\n"
    )


@pytest.mark.parametrize("kernel", ["'rbf'", "lambda A, B: np.exp(A @ B.T / 50)"])
@pytest.mark.parametrize("rows", [40, 3000])
def test_python_may_exit_while_a_daemon_thread_fits(rows, kernel):
    assert (
        run_alone(f"""
        import sys, threading, time, warnings
        warnings.simplefilter("ignore", orkcca.OverfitWarning)
        sys.stderr = sys.stdout
        X = normal(size=({rows}, 30))
        def work():
            while True:
                orkcca.ORKCCA(10, kernel={kernel}).fit(X, X)
        for _ in range(3):
            threading.Thread(target=work, daemon=True).start()
        time.sleep(0.5)
    """)
        == ""
    )


INTERRUPT = """
        import signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)  # Background jobs ignore it.
        interrupt_in = lambda s: threading.Timer(s, os.kill, (os.getpid(), signal.SIGINT)).start()
"""


@on_linux
def test_an_interrupt_under_joblibs_threads_ends_cleanly():
    assert (
        run_alone(
            INTERRUPT
            + """
        from joblib import Parallel, cpu_count, delayed
        X = normal(size=(3000, 30))
        interrupt_in(0.5)
        try:
            Parallel(2, prefer="threads")(delayed(orkcca.ORKCCA(500).fit)(X, X) for _ in range(99))
        except KeyboardInterrupt:
            print("stopped")
    """
        )
        == "stopped\n"
    )


@on_linux
def test_an_interrupt_stops_a_retrieval():
    # Uninterrupted, this would outlast run_alone's time limit.
    assert (
        run_alone(
            INTERRUPT
            + """
        rows = normal(size=(1_000_000, 16))
        interrupt_in(2)
        try:
            orkcca.retrieve(rows, rows, 5)
        except KeyboardInterrupt:
            print("stopped")
    """
        )
        == "stopped\n"
    )


def test_indices_beyond_32_bits():
    # Overlapping rows make a table of more than 2**31 entries out of little memory.
    rows, columns = 2**24 + 1000, 128
    series = np.random.default_rng(0).integers(0, 100, rows + columns, dtype=np.int8)
    table = np.lib.stride_tricks.sliding_window_view(series, columns)[:rows]
    model = CCA(1).fit(table[:1000], series[500:1500])
    assert table.size > 2**31
    assert_array_equal(model.transform(table)[-50:], model.transform(table[-50:].copy()))


@on_linux
def test_an_interrupt_stops_a_refit_and_keeps_the_model():
    # Uninterrupted, this refit would outlast run_alone's time limit.
    output = run_alone(
        INTERRUPT
        + """
        X = normal(size=(9000, 30))
        model = orkcca.ORKCCA().fit(X[:100], X[:100])
        before = model.transform(X[:5])
        interrupt_in(0.5)
        try:
            model.set_params(n_components=4000).fit(X, X)
        except KeyboardInterrupt:
            print("stopped", np.array_equal(model.transform(X[:5]), before))
    """
    )
    assert output == "stopped True\n"


def test_an_error_in_a_callable_kernel_comes_through():
    calls = []

    def kernel(A, B):
        calls.append(1)
        if len(calls) > 25:
            raise KeyError("from the kernel")
        return gram(A, B, "rbf", 0.01)

    with pytest.raises(KeyError, match="from the kernel"):
        ORKCCA(kernel=kernel).fit(X, Y)


@on_linux
def test_a_forked_child_can_fit():
    assert (
        run_alone("""
        X, Y = normal(size=(2, 900, 20))
        fit = lambda: orkcca.ORKCCA().fit(X, Y).transform(X)
        first = fit()
        if os.fork() == 0:
            os._exit(0 if np.array_equal(fit(), first) else 1)
        print(os.wait()[1])
    """)
        == "0\n"
    )


def test_joblib_workers_and_threads_agree():
    model = ORKCCA().fit(X, Y)
    expected = model.transform(X)
    before = [pool["num_threads"] for pool in threadpool_info()]
    for fitted in Parallel(2)(delayed(ORKCCA().fit)(X, Y) for _ in range(2)):
        assert_allclose(fitted.transform(X), expected, atol=1e-12)
    with ThreadPoolExecutor(6) as pool:
        found = [*pool.map(model.transform, [X] * 24)]
        found += pool.map(lambda _: ORKCCA().fit(X, Y).transform(X), range(6))
    assert all(np.array_equal(variates, expected) for variates in found)
    assert [pool["num_threads"] for pool in threadpool_info()] == before


def test_a_fit_leaves_other_libraries_threads_alone():
    counts = lambda: [pool["num_threads"] for pool in threadpool_info()]  # noqa: E731
    before, during = counts(), []

    def kernel(A, B):
        if not during:
            during.append(counts())
        return gram(A, B, "rbf", 0.01)

    ORKCCA(kernel=kernel).fit(X, Y)
    with threadpool_limits(1):
        CCA().fit(X, Y)
    assert during[0] == counts() == before


@on_linux
@pytest.mark.skipif(cpu_count() < 2, reason="needs two cores")
def test_threads_that_openmp_has_bound_use_every_allowed_core(monkeypatch):
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("OMP_PROC_BIND", "true")
    printed = run_alone("""
        cores = set()
        def kernel(A, B):
            cores.update(os.sched_getaffinity(0))
            return A @ B.T
        orkcca.ORKCCA(kernel=kernel).fit(*normal(size=(2, 3000, 20)))
        print(len(os.sched_getaffinity(0)), len(cores))
        orkcca.show_config()
    """)
    assert printed.startswith(f"1 {len(os.sched_getaffinity(0))}\n")
    assert printed.endswith(f"threads: {cpu_count()}\n")


@on_linux
def test_a_wide_fit_copies_neither_view():
    grown = run_alone("""
        import resource
        X, Y = normal(size=(2, 400, 40_000))
        peak = lambda: 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        before = peak()
        orkcca.ORCCA(3).fit(X, Y)
        print((peak() - before) / X.nbytes)
    """)
    assert float(grown) < 0.5


def test_thread_limits_are_obeyed(capsys, monkeypatch):
    seen = set()

    def kernel(A, B):
        seen.add(threading.get_ident())
        return gram(A, B, "rbf", 0.01)

    with threadpool_limits(1):
        ORKCCA(kernel=kernel).fit(X, Y)
        orkcca.show_config()
    assert seen == {threading.get_ident()}
    assert "threads: 1" in capsys.readouterr().out
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert "threads: 1" in run_alone("orkcca.show_config()")


def test_the_gil_is_released():
    # With forced switches off, this thread runs during the call only if the core lets it.
    assert (
        run_alone("""
        import sys, threading
        from orkcca import _core, _runtime, _views
        data = _views.Tables.pair(*normal(size=(2, 2000, 20))).read()
        arguments = data, orkcca.ORKCCA()._options()
        run, events = _runtime.run(), []
        sys.setswitchinterval(100)
        worker = threading.Thread(target=lambda: (_core.fit(*arguments, run), events.append("fit")))
        worker.start()
        events.append("main")
        worker.join()
        print(*events)
    """)
        == "main fit\n"
    )


def test_verbose_shows_the_time_left(capsys):
    def slow_kernel(A, B):
        time.sleep(0.002)
        return gram(A, B, "rbf", 0.01)

    with forcing("iterative", held_share=0):
        ORKCCA(kernel=slow_kernel, verbose=True).fit(X, Y)
    assert re.search(r"iterative route .* \d\d:\d\d left", capsys.readouterr().err)


def test_verbose_shows_the_route(capsys):
    model = ORKCCA(verbose=True).fit(X, Y)
    shown = capsys.readouterr().err
    assert f"{model.solver_} route" in shown
    assert "100%" in shown
    ORKCCA().fit(X, Y)
    assert capsys.readouterr() == ("", "")

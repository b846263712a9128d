"""Memory limits, interrupts, forks and threads."""

import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from joblib import Parallel, delayed
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

import orkcca
from oracle import gram, linked
from orkcca import CCA, ORKCCA

X, Y = linked(800, 20, 20)
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits and fork")


def run_alone(code):
    prelude = "import os, numpy as np, orkcca; normal = np.random.default_rng(0).normal\n"
    command = [sys.executable, "-c", prelude + textwrap.dedent(code)]
    return subprocess.run(
        command, check=True, stdout=subprocess.PIPE, text=True, timeout=120
    ).stdout


def test_a_fit_beyond_memory_is_refused():
    rows = np.random.default_rng(0).normal(size=(600_000, 12))
    with pytest.raises(MemoryError, match=r"needs [\d.]+ GB .* max_rank"):
        ORKCCA(gamma=1).fit(rows, rows)
    with pytest.raises(MemoryError, match="GB"):
        orkcca.rbf_gram(rows, gamma=1)


@on_linux
def test_an_address_space_limit_is_heeded():
    assert "max_rank" in run_alone("""
        import resource
        X = normal(size=(20_000, 30))
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 10**9, used + 10**9))
        try:
            orkcca.ORKCCA().fit(X, X)
        except MemoryError as error:
            print(error)
    """)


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
    output = run_alone("""
        import signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)  # Background jobs ignore it.
        X = normal(size=(9000, 30))
        model = orkcca.ORKCCA().fit(X[:100], X[:100])
        before = model.transform(X[:5])
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            model.set_params(n_components=4000).fit(X, X)
        except KeyboardInterrupt:
            print("stopped", np.array_equal(model.transform(X[:5]), before))
    """)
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
        from orkcca import _core, _inputs, _runtime
        arguments = *_inputs.as_views(*normal(size=(2, 2000, 20))), orkcca.ORKCCA()._options()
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


def test_verbose_shows_the_route(capsys):
    model = ORKCCA(verbose=True).fit(X, Y)
    shown = capsys.readouterr().err
    assert f"{model.solver_} route" in shown
    assert "100%" in shown
    ORKCCA().fit(X, Y)
    assert capsys.readouterr() == ("", "")

"""Other libraries on the same problems, and the latency of one row."""

import warnings
from pathlib import Path

import numpy as np
from cca_zoo.nonparametric import KCCA
from sklearn import cross_decomposition
from sklearn.exceptions import ConvergenceWarning
from statsmodels.multivariate.cancorr import CanCorr

from datasets import Views, curve, latent, mnist_halves
from measure import duration, table, timed, times
from orkcca import CCA, ORKCCA


def _pearson(U: np.ndarray, V: np.ndarray) -> np.ndarray:
    return np.corrcoef(U.T, V.T).diagonal(U.shape[1])


def _row(work: str, peer: str, theirs: float, ours: float, difference: np.ndarray) -> list[str]:
    largest = np.abs(difference).max()
    return [work, peer, duration(theirs), duration(ours), times(theirs / ours), f"{largest:.0e}"]


def _kernel(work: str, views: Views) -> list[str]:
    ours, model = timed(lambda: ORKCCA(10, penalty="rkhs", regularization=1e-3).fit(*views))
    n = len(views[0])
    ridge = 1e-3 * n / (n - 1)  # Its covariances are over n - 1.
    peer = KCCA(10, kernel="rbf", gamma=list(model.gamma_), shrinkage=ridge / (1 + ridge))
    theirs, _ = timed(lambda: peer.fit(list(views)))
    difference = _pearson(*peer.transform(list(views))) - model.correlations_
    return _row(work, "cca-zoo `KCCA`", theirs, ours, difference)


def compare(mnist: Path | None) -> str:
    warnings.simplefilter("ignore", ConvergenceWarning)  # The difference column shows it.
    rows = [_kernel("Curve, 2,000 rows", curve(2000))]
    if mnist:
        rows.append(_kernel("MNIST, 2,000 rows", mnist_halves(mnist, 2000)))
    X, Y = latent(20_000, 100, 100)
    work = "20,000 × (100 + 100)"
    ours, model = timed(lambda: CCA(10).fit(X, Y))
    theirs, peer = timed(lambda: cross_decomposition.CCA(10).fit(X, Y))
    difference = _pearson(*peer.transform(X, Y)) - model.correlations_
    rows.append(_row(work, "scikit-learn `CCA`", theirs, ours, difference))
    theirs, peer = timed(lambda: CanCorr(Y, X))
    rows.append(
        _row(work, "statsmodels `CanCorr`", theirs, ours, peer.cancorr[:10] - model.correlations_)
    )
    return table(["Work", "Peer", "Its time", "orkcca", "Speed-up", "Difference"], rows)


def latency(mnist: Path | None) -> str:
    cases = [
        ("CCA, 100 columns", CCA(10), latent(2000, 100, 100)),
        ("scikit-learn's `CCA`, 100 columns", cross_decomposition.CCA(10), latent(2000, 100, 100)),
        ("ORKCCA, curve, 4,000 training rows", ORKCCA(10, gamma=0.5), curve(4000)),
    ]
    if mnist:
        cases.append(("ORKCCA, MNIST, 4,000 training rows", ORKCCA(10), mnist_halves(mnist, 4000)))
    rows = []
    for name, model, (X, Y) in cases:
        model.fit(X, Y)
        seconds, _ = timed(lambda m=model, X=X: [m.transform(X[i : i + 1]) for i in range(200)], 1)
        rows.append([name, duration(seconds / 200)])
    return table(["Model", "One row"], rows)

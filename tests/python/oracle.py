"""Naive dense solutions of the equations in docs/method.md, and data to try them on."""

from dataclasses import dataclass

import mpmath
import numpy as np
from scipy.linalg import null_space
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics.pairwise import pairwise_kernels


def linked(n, p, q, seed=0, noise=0.5):
    """Two views that share three latent variables, one of them not linearly."""
    rng = np.random.default_rng(seed)
    latent = rng.normal(size=(n, 3))
    bent = np.c_[latent[:, :2], np.sin(2 * latent[:, 2])]
    X = latent @ rng.normal(size=(3, p)) + noise * rng.normal(size=(n, p))
    Y = bent @ rng.normal(size=(3, q)) + noise * rng.normal(size=(n, q))
    return X, Y


def curve(n, seed=0):
    rng = np.random.default_rng(seed)
    t = rng.uniform(-np.pi, np.pi, n)
    X, Y = np.c_[t, np.sin(3 * t)], np.exp(t / 4)[:, None] * np.c_[np.cos(2 * t), np.sin(2 * t)]
    return X + rng.normal(0, 0.05, X.shape), Y + rng.normal(0, 0.05, Y.shape)


def pair(value):
    return value if isinstance(value, tuple) else (value, value)


def gram(A, B, kernel, gamma, degree=3, coef0=1.0):
    if kernel == "rbf":
        return np.exp(-gamma * cdist(A, B, "sqeuclidean"))
    return pairwise_kernels(
        A, B, kernel, filter_params=True, gamma=gamma, degree=degree, coef0=coef0
    )


def median_gamma(X, kernel="rbf"):
    distances = pdist(X, "cityblock" if kernel == "laplacian" else "sqeuclidean")
    return 1 / np.median(distances[distances > 0])


@dataclass
class Truth:
    eigenvalues: np.ndarray  # One more than the pairs, if there is one.
    variates: tuple  # Of the new rows.
    training: tuple


def _pairs(features, penalties, count, orthogonal):
    """Unit directions on features whose columns are orthogonal."""
    scales = [1 / np.sqrt((F**2).sum(axis=0) + s) for F, s in zip(features, penalties, strict=True)]
    cross = (features[0] * scales[0]).T @ (features[1] * scales[1])
    found, roots = [np.empty((len(s), 0)) for s in scales], []
    left, values, right = np.linalg.svd(cross, full_matrices=False)
    for j in range(count):
        a, b, root = left[:, j], right[j], values[j]
        if orthogonal and j > 0:
            free = [null_space((W * s[:, None]).T, 0) for W, s in zip(found, scales, strict=True)]
            u, s, vt = np.linalg.svd(free[0].T @ cross @ free[1])
            a, b, root = free[0] @ u[:, 0], free[1] @ vt[0], s[0]
        if not orthogonal and root > 0:  # One power step gives the small entries their digits.
            a, b = cross @ b, cross.T @ a
        roots.append(root)
        for view, z in enumerate((a, b)):
            w = z * scales[view]
            found[view] = np.c_[found[view], w / np.linalg.norm(w)]
    beyond = [] if orthogonal else values[count : count + 1]
    return np.r_[roots, beyond] ** 2, found


def solve(
    X,
    Y,
    X_new,
    Y_new,
    n_components,
    regularization,
    kernel=None,
    gamma="median",
    degree=3,
    coef0=1.0,
    penalty="coefficients",
    orthogonal=False,
    scale=False,
    whiten=False,
):
    """ORCCA, or with a kernel ORKCCA, from full decompositions."""
    n, training, new = len(X), [], []
    for view, (A, B) in enumerate([(X, X_new), (Y, Y_new)]):
        if scale:
            A, B = ((M - A.mean(axis=0)) / A.std(axis=0, ddof=1) for M in (A, B))
        if kernel is None:
            _, values, vt = np.linalg.svd(A - A.mean(axis=0), full_matrices=False)
            to_features = vt[values > 1e-12 * values[0]].T
            training.append((A - A.mean(axis=0)) @ to_features)
            new.append((B - A.mean(axis=0)) @ to_features)
            continue
        name, width = pair(kernel)[view], pair(gamma)[view]
        width = median_gamma(A, name) if width == "median" else width
        K, K_new = (gram(M, A, name, width, pair(degree)[view], pair(coef0)[view]) for M in (A, B))
        H = np.eye(n) - 1 / n
        values, vectors = np.linalg.eigh(H @ K @ H)
        values = np.abs(values) + 1e-300
        if orthogonal and penalty != "rkhs":
            # Directions that are only rounding would be a free way to be orthogonal.
            values, vectors = (a[..., values > 1e-14 * values.max()] for a in (values, vectors))
        power = 0.5 if penalty == "rkhs" else 0
        training.append(vectors * values ** (1 - power))
        new.append((K_new - K.mean(axis=0)) @ H @ vectors / values**power)
    penalties = [n * value for value in pair(regularization)]
    eigenvalues, directions = _pairs(training, penalties, n_components, orthogonal)
    if whiten:
        directions = [
            W / (F @ W).std(axis=0, ddof=1) for F, W in zip(training, directions, strict=True)
        ]
    project = lambda features: tuple(F @ W for F, W in zip(features, directions, strict=True))  # noqa: E731
    return Truth(eigenvalues, project(new), project(training))


def errors(model, truth, X_new, Y_new):
    """The largest error of an eigenvalue, and of new rows' variates for pairs set apart."""
    count = model.n_components_
    steps = -np.diff(np.r_[np.inf, truth.eigenvalues, 0])
    apart = np.minimum(steps[:count], steps[1 : count + 1]) >= 1e-3
    U, V = model.transform(X_new, Y_new)
    signs = np.sign((U * truth.variates[0]).sum(axis=0))
    relative = [
        np.linalg.norm(found * signs - true, axis=0) / np.linalg.norm(true, axis=0)
        for found, true in zip((U, V), truth.variates, strict=True)
    ]
    value_error = np.abs(model.eigenvalues_ - truth.eigenvalues[:count]).max()
    return value_error, np.maximum(*relative)[apart].max(initial=0), apart.sum()


def assert_exact(model, truth, X_new, Y_new):
    value_error, variate_error, compared = errors(model, truth, X_new, Y_new)
    assert value_error < 1e-8
    assert variate_error < 1e-5
    assert compared > 0


def precise_correlations(X, Y, regularization=0):
    """sqrt(mu), at 80 digits."""
    with mpmath.workdps(80):
        n, whitened = len(X), []
        for view in (X, Y):
            A = mpmath.matrix(view.tolist())
            A -= mpmath.ones(n, 1) * (mpmath.ones(1, n) * A) / n
            lower = mpmath.cholesky(A.T * A + n * mpmath.mpf(regularization) * mpmath.eye(A.cols))
            whitened.append(lower**-1 * A.T)
        values = mpmath.svd_r(whitened[0] * whitened[1].T, compute_uv=False)
        return np.sort([float(value) for value in values])[::-1]

"""The dense eigenproblem over all views, and data with many views."""

import numpy as np

from oracle import gram, median_gamma


def blocks(n, columns, seed=0, noise=0.6):
    """Views of three shared variables, which every second view sees bent."""
    rng = np.random.default_rng(seed)
    latent = rng.normal(size=(n, 3)) * [1.5, 1, 0.6]
    seen = [latent, np.c_[latent[:, :2], np.sin(2 * latent[:, 2])]]
    return [
        seen[i % 2] @ rng.normal(size=(3, p)) + noise * rng.normal(size=(n, p))
        for i, p in enumerate(columns)
    ]


def _features(A, B, kernel, gamma, penalty, scale):
    """Of the training rows and of new ones, with orthogonal columns."""
    if scale:
        A, B = ((M - A.mean(axis=0)) / A.std(axis=0, ddof=1) for M in (A, B))
    if kernel is None:
        _, values, vt = np.linalg.svd(A - A.mean(axis=0), full_matrices=False)
        return [(M - A.mean(axis=0)) @ vt[values > 1e-12 * values[0]].T for M in (A, B)]
    gamma = median_gamma(A, kernel) if gamma == "median" else gamma
    K, K_new = (gram(M, A, kernel, gamma) for M in (A, B))
    H = np.eye(len(A)) - 1 / len(A)
    values, vectors = np.linalg.eigh(H @ K @ H)
    values, power = np.abs(values) + 1e-300, 0.5 if penalty == "rkhs" else 0
    return vectors * values ** (1 - power), (K_new - K.mean(axis=0)) @ H @ vectors / values**power


def solve(
    views,
    new,
    count,
    regularization,
    kernel=None,
    gamma="median",
    penalty="rkhs",
    scale=False,
    links=None,
):
    """The eigenvalues, with one more than `count`, and the variates of `new`."""
    m, n = len(views), len(views[0])
    options = [o if isinstance(o, list) else [o] * m for o in (kernel, gamma, penalty, scale)]
    training, fresh = zip(*map(_features, views, new, *options), strict=True)
    scales = [
        ((F**2).sum(axis=0) + n * value) ** -0.5
        for F, value in zip(training, np.broadcast_to(regularization, m), strict=True)
    ]
    W = [F * s for F, s in zip(training, scales, strict=True)]
    C = 1 - np.eye(m) if links is None else np.asarray(links, dtype=float)
    M = np.block([[C[i, j] * W[i].T @ W[j] for j in range(m)] for i in range(m)])
    r, Z = (part[..., ::-1] for part in np.linalg.eigh(M))
    # One power step gives the small entries their digits.
    parts = np.split(M @ Z[:, :count], np.cumsum([len(s) for s in scales])[:-1])
    size = np.sqrt(np.mean([(w @ z).var(axis=0, ddof=1) for w, z in zip(W, parts, strict=True)], 0))
    variates = [F * s @ z / size for F, s, z in zip(fresh, scales, parts, strict=True)]
    return (r[: count + 1].clip(0) / np.linalg.eigvalsh(C)[-1]) ** 2, variates


def errors(model, views, new):
    """The largest error of an eigenvalue, and of new rows' variates for components set apart."""
    count = model.n_components
    options = {name: getattr(model, name) for name in ("kernel", "gamma", "penalty", "links")}
    mu, expected = solve(views, new, count, model.regularization_, scale=model.scale_, **options)
    steps = -np.diff(np.r_[np.inf, mu])
    apart = np.minimum(steps[:-1], steps[1:]) >= 1e-3
    found = model.transform(new)
    signs = np.sign((np.vstack(found) * np.vstack(expected)).sum(axis=0))
    relative = [
        np.linalg.norm(U * signs - V, axis=0) / np.linalg.norm(V, axis=0)
        for U, V in zip(found, expected, strict=True)
    ]
    value_error = np.abs(model.eigenvalues_ - mu[:count]).max()
    return value_error, np.max(relative, axis=0)[apart].max(initial=0), apart.sum()


def assert_exact(model, views, new):
    value_error, variate_error, compared = errors(model, views, new)
    assert value_error < 1e-8
    assert variate_error < 1e-5
    assert compared > 0

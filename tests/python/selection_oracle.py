"""Sparse CCA as docs/method.md defines it, on dense cross-products, and data for it."""

import numpy as np


def planted(n, columns, active=15, strength=1.0, seed=0):
    """Views whose first `active` columns share one signal."""
    rng = np.random.default_rng(seed)
    signal = strength * rng.normal(size=(n, 1))
    return [rng.normal(size=(n, p)) + signal * (np.arange(p) < active) for p in columns]


def soft(products, keep, nonnegative=False):
    sizes = products.clip(0) if nonnegative else np.abs(products)
    threshold = np.sort(sizes)[-keep - 1] if keep < len(sizes) else 0
    shrunk = np.sign(products) * (sizes - threshold).clip(0)
    return shrunk / np.linalg.norm(shrunk)


def component(views, keeps, C, nonnegative=False, sign=1):
    """The weights, and the linked sum of the variates' products."""
    m = len(views)
    M = np.block([[C[i, j] * views[i].T @ views[j] for j in range(m)] for i in range(m)])
    start = np.split(np.linalg.eigh(M)[1][:, -1], np.cumsum([A.shape[1] for A in views])[:-1])
    weights = [sign * a / np.linalg.norm(a) for a in start]
    for _ in range(20_000):
        before = np.concatenate(weights)
        for i in range(m):
            target = sum(C[i, j] * views[j] @ weights[j] for j in range(m))
            weights[i] = soft(views[i].T @ target, keeps[i], nonnegative)
        if np.abs(np.concatenate(weights) - before).max() < 1e-13:
            break
    return weights, np.concatenate(weights) @ M @ np.concatenate(weights)


def standardized(A):
    deviations = A.std(axis=0, ddof=1)
    return (A - A.mean(axis=0)) / np.where(deviations > 0, deviations, 1)


def solve(views, count, keeps, links=None, scale=True):
    """For each view, the training variates and each component's selected columns."""
    views = [standardized(A) if scale else A - A.mean(axis=0) for A in map(np.float64, views)]
    C = 1 - np.eye(len(views)) if links is None else np.asarray(links, float)
    variates, selected = [[] for _ in views], [[] for _ in views]
    for _ in range(count):
        for i, a in enumerate(component(views, keeps, C)[0]):
            u = views[i] @ a
            variates[i].append(u)
            selected[i].append(np.flatnonzero(np.abs(a) > 1e-10).tolist())
            views[i] = views[i] - np.outer(u, u @ views[i]) / (u @ u)
    return [np.array(own).T for own in variates], selected


def assert_same_variates(found, expected, tolerance=1e-6):
    """Up to one factor for each component, which all views share."""
    found, expected = np.vstack(found), np.vstack(expected)
    factors = (found * expected).sum(axis=0) / (expected**2).sum(axis=0)
    errors = np.linalg.norm(found - expected * factors, axis=0) / np.linalg.norm(found, axis=0)
    assert errors.max() < tolerance
    return factors

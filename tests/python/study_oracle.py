"""Dense solutions with weights and confounds, as docs/method.md defines them, and data for them."""

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from scipy.linalg import eigh

from oracle import Truth, _pairs, gram, linked


def study(n, p, q, seed=0, effect=1.0):
    """Two views, whole weights from 0 to 3, and confounds as a frame and as numbers."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"age": rng.normal(40, 10, n), "site": rng.choice(list("abc"), n)})
    Z = pd.get_dummies(frame, drop_first=True).to_numpy(float)
    standard = (Z - Z.mean(axis=0)) / Z.std(axis=0)
    X, Y = (A + effect * standard @ rng.normal(size=(3, A.shape[1])) for A in linked(n, p, q, seed))
    return X, Y, rng.integers(0, 4, n), frame, Z


def total_weight(weights):
    return max(weights.sum(), weights.sum() ** 2 / (weights**2).sum())


def regression(Z, weights):
    """The function that takes from any rows what the training rows' confounds explain."""
    design = lambda rows: np.c_[np.ones(len(rows)), rows]  # noqa: E731
    roots = np.sqrt(weights)[:, None]
    solver = np.linalg.pinv(roots * design(Z)) * roots.T
    return lambda training, rows, confounds: rows - design(confounds) @ (solver @ training)


def rearranged(Y, Z, order):
    """What a penalised linear model is tested on in this order, as docs/inference.md has it."""
    n, design = len(Y), np.c_[np.ones(len(Y)), Z]
    Q, errors = np.linalg.qr(design)[0][:, 1:], regression(Z, np.ones(n))(Y, Y, Z)
    if Q.size == 0:
        return errors[order]
    for _ in range(15):
        lengths = np.linalg.norm(errors, axis=1)
        weights = 1 / (4 / Y.shape[1] + (lengths / np.sort(lengths)[n // 2]) ** 2)
        errors = regression(Z, weights)(errors, errors, Z)
    errors -= errors.mean(axis=0)
    rest = errors - Q @ (Q.T @ errors)
    share = ((errors - rest) ** 2).sum() / (rest**2).sum() * ((n - 1) / Q.shape[1] - 1)
    C = np.linalg.lstsq(np.eye(Q.shape[1]) + Q.T @ Q[order], Q.T @ rest[order], rcond=1e-8)[0]
    return errors[order] - np.sqrt(max(1 - share, 0)) * Q[order] @ C


def partial_correlations(X, Y, Z, weights):
    """By the generalized eigenproblem of the weighted covariances."""
    free = regression(Z, weights)
    S = np.cov(np.c_[free(X, X, Z), free(Y, Y, Z)].T, aweights=weights)
    p = X.shape[1]
    explained = S[:p, p:] @ np.linalg.solve(S[p:, p:], S[p:, :p])
    return np.sqrt(eigh(explained, S[:p, :p], eigvals_only=True)[::-1][: Y.shape[1]])


def solve_study(model, views, Z, weights, new_views, new_Z):
    """The truth for a fitted ORCCA or ORKCCA, at the regularization that it used."""
    n = total_weight(weights)
    weights = weights * n / weights.sum()
    roots, free = np.sqrt(weights)[:, None], regression(Z, weights)
    training, new = [], []
    for view, (A, B) in enumerate(zip(views, new_views, strict=True)):
        A, B = free(A, A, Z), free(A, B, new_Z)
        if model.scale_[view]:
            A, B = (M / np.sqrt(weights @ A**2 / (n - 1)) for M in (A, B))
        kernel = getattr(model, "kernel", "linear")
        gamma = model.gamma_[view] if kernel != "linear" else None
        K, K_new = gram(A, A, kernel, gamma), gram(B, A, kernel, gamma)
        K, K_new = free(K, K, Z), free(K, K_new, new_Z)
        K, K_new = (roots.T * free(M.T, M.T, Z).T for M in (K, K_new))
        values, vectors = np.linalg.eigh(roots * K)
        values, vectors = (a[..., values > 1e-14 * values.max()] for a in (values, vectors))
        power = 0.5 if getattr(model, "penalty", "rkhs") == "rkhs" else 0
        training.append(vectors * values ** (1 - power))
        new.append(K_new @ vectors / values**power)
    penalties = [n * value for value in model.regularization_]
    eigenvalues, found = _pairs(training, penalties, model.n_components_, model.orthogonal)
    return Truth(eigenvalues, tuple(F @ W for F, W in zip(new, found, strict=True)), ())


class Given:
    """A model whose `transform` has its confounds."""

    def __init__(self, model, confounds):
        self.n_components_, self.eigenvalues_ = model.n_components_, model.eigenvalues_
        self.transform = lambda X, Y: model.transform(X, Y, confounds=confounds)


def assert_same_model(found, expected, views, other_views=None, tolerance=1e-5, **given):
    """Of two views: every figure, and the variates with their signs."""
    assert_allclose(found.eigenvalues_, expected.eigenvalues_, atol=max(tolerance / 1000, 1e-8))
    assert found.scale_ == expected.scale_
    for name in ("regularization_", "correlations_", "x_loadings_", "y_loadings_"):
        own = np.asarray(getattr(expected, name))
        assert_allclose(getattr(found, name), own, atol=tolerance * np.abs(own).max())
    others = other_views or views
    results = [*found.transform(*views, **given), found.predict(views[0], **given)]
    truths = [*expected.transform(*others, **given), expected.predict(others[0], **given)]
    for result, truth in zip(results, truths, strict=True):
        assert_allclose(result, truth, atol=5 * tolerance * np.abs(truth).max())

"""Saves some results to the first path, and compares them with those at the second, if given."""

import sys

import numpy as np

import orkcca
from orkcca import CCA, ORCCA, ORKCCA

orkcca.show_config()
X, noise = np.random.default_rng(0).random((2, 450, 12))
Y = X * X * np.arange(12) + noise
models = CCA(2), ORCCA(2, whiten=True), ORKCCA(whiten=True), ORKCCA(max_rank=50, whiten=True)
answers = np.array([model.fit(X, Y).transform(X, Y) for model in models])
np.save(sys.argv[1], answers)
if len(sys.argv) > 2:
    np.testing.assert_allclose(answers, np.load(sys.argv[2]), rtol=0, atol=1e-9)

"""Finding the rows of one view that match a row of the other."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import assert_all_finite

from ._inputs import Array, read
from ._labels import require_aligned
from ._parameters import integer

# Ctrl-C is heard between calls into scikit-learn. These keep each to a fraction of a second.
_MOST_CANDIDATES, _MOST_PRODUCTS = 2**17, 2**31


def _on_sphere(variates: Any, name: str, spare_axis: int) -> Array:
    """Rows of length 1, between which distance ranks as the cosine does.

    A row of zeros goes to one of two spare axes, at a cosine of 0 from all rows of the other table.
    """
    rows = read(variates, name).values.astype(np.float64)
    assert_all_finite(rows, input_name=name)
    largest = np.abs(rows).max(axis=1, keepdims=True, initial=0)
    points = np.hstack([rows / np.where(largest > 0, largest, 1), np.zeros((len(rows), 2))])
    points[largest[:, 0] == 0, spare_axis] = 1
    return np.asarray(points / np.linalg.norm(points, axis=1, keepdims=True))


def _nearest(queries: Array, candidates: Array, k: int) -> tuple[Array, NDArray[np.intp]]:
    search = NearestNeighbors(n_neighbors=min(k, len(candidates))).fit(candidates)
    # Keeping a neighbour costs about as much as 2,000 products.
    step = max(_MOST_PRODUCTS // (candidates.size + 2000 * k), 1)
    parts = [search.kneighbors(queries[i : i + step]) for i in range(0, len(queries), step)]
    return np.vstack([part[0] for part in parts]), np.vstack([part[1] for part in parts])


def retrieve(U: ArrayLike, V: ArrayLike, k: int) -> tuple[NDArray[np.intp], Array]:
    """Find each query's best matches by cosine similarity.

    Parameters
    ----------
    U : array-like of shape (n_queries, n_components)
    V : array-like of shape (n_candidates, n_components)
    k : int

    Returns
    -------
    indices, similarities : ndarray of shape (n_queries, k)
        Rows of V, best first.
    """
    queries, candidates = _on_sphere(U, "U", -1), _on_sphere(V, "V", -2)
    if queries.shape[1] != candidates.shape[1]:
        raise ValueError(
            f"U has {queries.shape[1] - 2} columns and V has {candidates.shape[1] - 2}"
        )
    if not 1 <= integer("k", k) <= len(candidates):
        raise ValueError(f"k must be from 1 to the {len(candidates)} rows of V; got {k}")
    if len(queries) == 0:
        raise ValueError("U is empty: it has no rows")
    distances, indices = _nearest(queries, candidates[:_MOST_CANDIDATES], k)
    for first in range(_MOST_CANDIDATES, len(candidates), _MOST_CANDIDATES):
        more, rows = _nearest(queries, candidates[first : first + _MOST_CANDIDATES], k)
        distances, indices = np.hstack([distances, more]), np.hstack([indices, first + rows])
        best = np.argsort(distances, axis=1, kind="stable")[:, :k]
        distances, indices = (
            np.take_along_axis(distances, best, 1),
            np.take_along_axis(indices, best, 1),
        )
    return indices, np.clip(1 - distances**2 / 2, -1, 1)


def recall_at_k(U: ArrayLike, V: ArrayLike, k: int) -> float:
    """Return the share of the rows of U whose own row of V is among their k best matches."""
    require_aligned(U=U, V=V)
    queries, candidates = read(U, "U").values, read(V, "V").values
    if len(queries) != len(candidates):
        raise ValueError(f"U has {len(queries)} rows and V has {len(candidates)}; pair them")
    indices, _ = retrieve(queries, candidates, k)
    return float((indices == np.arange(len(indices))[:, None]).any(axis=1).mean())

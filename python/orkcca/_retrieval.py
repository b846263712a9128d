"""Finding the rows of one view that match a row of the other."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import assert_all_finite

from ._inputs import Array, as_array, require_aligned
from ._parameters import integer


def _on_sphere(variates: Any, name: str, spare_axis: int) -> Array:
    """Rows of length 1, between which distance ranks as the cosine does.

    A row of zeros goes to one of two spare axes, at a cosine of 0 from all rows of the other table.
    """
    rows = as_array(variates, name).astype(np.float64)
    assert_all_finite(rows, input_name=name)
    largest = np.abs(rows).max(axis=1, keepdims=True, initial=0)
    points = np.hstack([rows / np.where(largest > 0, largest, 1), np.zeros((len(rows), 2))])
    points[largest[:, 0] == 0, spare_axis] = 1
    return np.asarray(points / np.linalg.norm(points, axis=1, keepdims=True))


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
    distances, indices = NearestNeighbors(n_neighbors=k).fit(candidates).kneighbors(queries)
    return indices, np.clip(1 - distances**2 / 2, -1, 1)


def recall_at_k(U: ArrayLike, V: ArrayLike, k: int) -> float:
    """Return the share of the rows of U whose own row of V is among their k best matches."""
    require_aligned(U=U, V=V)
    queries, candidates = as_array(U, "U"), as_array(V, "V")
    if len(queries) != len(candidates):
        raise ValueError(f"U has {len(queries)} rows and V has {len(candidates)}; pair them")
    indices, _ = retrieve(queries, candidates, k)
    return float((indices == np.arange(len(indices))[:, None]).any(axis=1).mean())

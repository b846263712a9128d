"""Canonical correlation analysis: classical, regularized, kernel and sparse, of many views."""

from ._base import OverfitWarning
from ._blocks import canonical_correlations, center_gram, generalized_eigh, rbf_gram
from ._files import load
from ._fusion import Fusion
from ._inference import (
    BootstrapResult,
    MultiBootstrapResult,
    PermutationResult,
    bootstrap,
    permutation_test,
)
from ._kernel import ORKCCA
from ._linear import CCA, ORCCA
from ._multi import MultiCCA
from ._prepared import Prepared
from ._report import Report
from ._retrieval import Retriever, recall_at_k, retrieve
from ._runtime import VERSION as __version__
from ._runtime import show_config
from ._selection import SparseCCA, SparseCCACV
from ._table import Table
from ._tuning import ORCCACV, ORKCCACV

__all__ = [
    "CCA",
    "ORCCA",
    "ORCCACV",
    "ORKCCA",
    "ORKCCACV",
    "BootstrapResult",
    "Fusion",
    "MultiBootstrapResult",
    "MultiCCA",
    "OverfitWarning",
    "PermutationResult",
    "Prepared",
    "Report",
    "Retriever",
    "SparseCCA",
    "SparseCCACV",
    "Table",
    "__version__",
    "bootstrap",
    "canonical_correlations",
    "center_gram",
    "generalized_eigh",
    "load",
    "permutation_test",
    "rbf_gram",
    "recall_at_k",
    "retrieve",
    "show_config",
]

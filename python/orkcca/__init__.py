"""Canonical correlation analysis: classical (CCA), regularized (ORCCA) and kernel (ORKCCA)."""

from ._base import OverfitWarning
from ._blocks import center_gram, generalized_eigh, rbf_gram
from ._files import load
from ._fusion import Fusion
from ._inference import BootstrapResult, PermutationResult, bootstrap, permutation_test
from ._kernel import ORKCCA
from ._linear import CCA, ORCCA
from ._report import Report
from ._retrieval import recall_at_k, retrieve
from ._runtime import VERSION as __version__
from ._runtime import show_config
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
    "OverfitWarning",
    "PermutationResult",
    "Report",
    "Table",
    "__version__",
    "bootstrap",
    "center_gram",
    "generalized_eigh",
    "load",
    "permutation_test",
    "rbf_gram",
    "recall_at_k",
    "retrieve",
    "show_config",
]

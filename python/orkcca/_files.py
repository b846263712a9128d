"""Opening model files."""

from os import PathLike

from . import _core
from ._kernel import ORKCCA
from ._linear import CCA, ORCCA
from ._parameters import parameters_of

_ESTIMATORS = {_core.CcaOptions: CCA, _core.OrccaOptions: ORCCA, _core.OrkccaOptions: ORKCCA}


def load(path: str | PathLike[str]) -> CCA | ORCCA | ORKCCA:
    """Open a model saved from Python or from C++. This runs no code from the file.

    Raises
    ------
    ValueError
        If the file is truncated, altered, foreign or from a newer release.
    """
    model = _core.load(path)
    estimator: CCA | ORCCA | ORKCCA = _ESTIMATORS[type(model.options)](
        **parameters_of(model.options)
    )
    return estimator._adopt(model)

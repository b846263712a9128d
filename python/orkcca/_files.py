"""Opening model files."""

from os import PathLike

from . import _core
from ._kernel import ORKCCA
from ._linear import CCA, ORCCA
from ._multi import MultiCCA
from ._parameters import parameters_of

_ESTIMATORS = {
    _core.CcaOptions: CCA,
    _core.OrccaOptions: ORCCA,
    _core.OrkccaOptions: ORKCCA,
    _core.MultiCcaOptions: MultiCCA,
}


def load(path: str | PathLike[str]) -> CCA | ORCCA | ORKCCA | MultiCCA:
    """Open a model saved from Python or from C++. This runs no code from the file.

    Raises
    ------
    ValueError
        If the file is truncated, altered, foreign or from a newer release.
    """
    model = _core.load(path)
    estimator: CCA | ORCCA | ORKCCA | MultiCCA = _ESTIMATORS[type(model.options)](
        **parameters_of(model.options, model.view_names)
    )
    return estimator._adopt(model)

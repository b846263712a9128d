"""Opening model files."""

from os import PathLike

from . import _core
from ._kernel import ORKCCA
from ._linear import CCA, ORCCA
from ._multi import MultiCCA
from ._multi_parameters import multi_parameters
from ._parameters import parameters_of
from ._selection import SparseCCA

_ESTIMATORS = {
    _core.CcaOptions: CCA,
    _core.OrccaOptions: ORCCA,
    _core.OrkccaOptions: ORKCCA,
    _core.SparseCcaOptions: SparseCCA,
}


def load(path: str | PathLike[str]) -> CCA | ORCCA | ORKCCA | SparseCCA | MultiCCA:
    """Open a model saved from Python or from C++. This runs no code from the file.

    Raises
    ------
    ValueError
        If the file is truncated, altered, foreign or from a newer release.
    """
    model = _core.load(path)
    options = model.options
    if isinstance(options, _core.MultiCcaOptions):
        return MultiCCA(**multi_parameters(options, model.view_names))._adopt(model)
    estimator: CCA | ORCCA | ORKCCA | SparseCCA = _ESTIMATORS[type(options)](
        **parameters_of(options)
    )
    return estimator._adopt(model)

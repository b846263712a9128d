from collections.abc import Callable, Sequence
from enum import Enum
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Array: TypeAlias = NDArray[np.float64]
_Options: TypeAlias = CcaOptions | OrccaOptions | OrkccaOptions

class Data:
    rows: int
    cols: int
    names: list[str]
    def __init__(
        self, array: NDArray[Any], names: list[str], epsilons: list[float], first_row: int | None, /
    ) -> None: ...

class Run:
    def __init__(
        self,
        threads: int,
        show: Callable[[str, float], None] | None,
        route: str,
        instruction_set: str,
        /,
    ) -> None: ...

class KernelType(Enum):
    rbf = 0
    linear = 1
    poly = 2
    laplacian = 3
    cosine = 4
    precomputed = 5
    callable = 6

class Penalty(Enum):
    coefficients = 0
    rkhs = 1

class Exchange(Enum):
    within = 0
    whole = 1
    shift = 2
    auto = 3

class Kernel:
    type: KernelType
    gamma: float | None
    degree: int
    coef0: float
    def __init__(
        self, type: KernelType, gamma: float | None, degree: int, coef0: float, function: Any, /
    ) -> None: ...

class CcaOptions:
    n_components: int | None

class OrccaOptions:
    n_components: int | None
    regularization: tuple[float | None, float | None]
    orthogonal: bool
    scale: tuple[bool | None, bool | None]
    whiten: bool

class OrkccaOptions:
    n_components: int
    regularization: tuple[float | None, float | None]
    orthogonal: bool
    scale: tuple[bool | None, bool | None]
    whiten: bool
    kernel: tuple[Kernel, Kernel]
    penalty: Penalty
    max_rank: int | None
    random_state: int

class Model:
    options: _Options
    flat_y: bool
    numbered_columns: bool
    regularization: tuple[float, float]
    scale: tuple[bool, bool]
    n_components: int
    n_samples: int
    ranks: tuple[int, int]
    solver: str
    is_loose: bool
    overfit_warning: str
    gamma: tuple[float | None, float | None]
    kernel_left_out: tuple[float, float]
    correlations: _Array
    eigenvalues: _Array
    all_correlations: _Array
    x_names: list[str]
    y_names: list[str]
    x_mean: _Array
    y_mean: _Array
    x_std: _Array
    y_std: _Array
    x_variate_std: _Array
    y_variate_std: _Array
    x_loadings: _Array
    y_loadings: _Array
    x_cross_loadings: _Array
    y_cross_loadings: _Array
    x_weights: _Array
    y_weights: _Array
    def transform(self, x: Data, run: Run, /) -> _Array: ...
    def transform_y(self, y: Data, run: Run, /) -> _Array: ...
    def predict(self, x: Data, run: Run, /) -> _Array: ...
    def predict_x(self, y: Data, run: Run, /) -> _Array: ...
    def score(self, x: Data, y: Data, run: Run, /) -> float: ...
    def save(self, path: str | PathLike[str], /) -> None: ...
    def was_fitted_on(self, x: Data, y: Data, run: Run, /) -> bool: ...
    def with_containers(self, flat_y: bool, numbered_columns: bool, /) -> Model: ...

class Summary:
    def __init__(self, x: Data, y: Data, run: Run, /) -> None: ...
    def merged(self, other: Summary, run: Run, /) -> Summary: ...
    def without_rows(self, run: Run, /) -> Summary | None: ...
    def fit(self, options: _Options, run: Run, /) -> Model: ...

class Tally:
    def merged(self, other: Tally, /) -> Tally: ...

class LandmarkFit:
    def __init__(self, options: OrkccaOptions, /) -> None: ...
    def scan(self, x: Data, y: Data, run: Run, /) -> Tally: ...
    def next(self, total: Tally, run: Run, /) -> LandmarkFit: ...
    def done(self) -> bool: ...
    def model(self) -> Model: ...

def validate(options: _Options, /) -> None: ...
def fit(x: Data, y: Data, options: _Options, run: Run, /) -> Model: ...
def load(path: str | PathLike[str], /) -> Model: ...
def rbf_gram(x: Data, z: Data | None, gamma: float, run: Run, /) -> _Array: ...
def center_gram(k: Data, k_train: Data | None, run: Run, /) -> _Array: ...
def correlate(a: Data, b: Data, run: Run, /) -> _Array: ...
def generalized_eigh(a: Data, b: Data, k: int | None, run: Run, /) -> tuple[_Array, _Array]: ...
def config() -> tuple[str, str, list[str], int]: ...
def control_blas(get_threads: int | None, set_threads: int | None, /) -> None: ...
def blas_threads() -> int: ...
def cross_validate(
    x: Data,
    y: Data,
    options: _Options,
    regularizations: Sequence[tuple[float, float]],
    folds: Sequence[tuple[NDArray[np.intp], NDArray[np.intp]]],
    run: Run,
    /,
) -> tuple[_Array, int]: ...
def choose_scale(x: Data, y: Data, options: _Options, run: Run, /) -> tuple[bool, bool]: ...
def serial_span(x: Data, y: Data, run: Run, /) -> int: ...
def natural_scale(
    x: Data, y: Data, options: _Options, run: Run, /
) -> tuple[tuple[float, float], tuple[float | None, float | None], tuple[float, float]]: ...
def permutation_test(
    x: Data,
    y: Data,
    options: _Options,
    count: int,
    confounds: Data | None,
    blocks: list[int],
    exchange: Exchange,
    seed: int,
    run: Run,
    /,
) -> tuple[list[float], list[float], list[float], _Array, Exchange]: ...
def bootstrap(
    x: Data,
    y: Data,
    options: _Options,
    count: int,
    blocks: list[int],
    seed: int,
    level: float,
    run: Run,
    /,
) -> tuple[Model, tuple[_Array, _Array], tuple[_Array, _Array], _Array, int]: ...

from collections.abc import Callable, Sequence
from enum import Enum
from os import PathLike
from typing import Any, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

_Array: TypeAlias = NDArray[np.float64]
_Stack: TypeAlias = tuple[Any, list[str], list[float]]
_Folds: TypeAlias = Sequence[tuple[NDArray[np.intp], NDArray[np.intp]]]
_Options: TypeAlias = CcaOptions | OrccaOptions | OrkccaOptions | MultiCcaOptions | SparseCcaOptions

LABELS: str

class Data:
    rows: int
    cols: int
    names: list[str]
    def __init__(self, array: NDArray[Any], names: list[str], epsilons: list[float], /) -> None: ...
    @staticmethod
    def sparse(cols: int, starts: Any, columns: Any, values: Any, epsilon: float, /) -> Data: ...
    def called(self, label: str, /) -> Data: ...
    def named(self, names: list[str], /) -> Data: ...
    def starting_at(self, first_row: int, /) -> Data: ...
    def with_levels(self, levels: Sequence[list[str]], /) -> Data: ...

class Dataset:
    rows: int
    counted_rows: NDArray[np.intp]
    def __init__(
        self,
        views: list[Data],
        names: list[str],
        weights: Data | None,
        confounds: Data | None,
        labels: Data | None,
        /,
    ) -> None: ...
    def __getitem__(self, view: int, /) -> Data: ...
    def with_preparation(self, prepare: Callable[[NDArray[np.intp]], list[Data]], /) -> Dataset: ...

class Search:
    def __init__(
        self,
        regularizations: Sequence[tuple[float, float]],
        gammas: Sequence[tuple[float | None, float | None]],
        keeps: Sequence[tuple[float, float]],
        folds: _Folds,
        /,
    ) -> None: ...

class Run:
    def __init__(
        self, threads: int, show: Callable[[str, float, float | None], None] | None, /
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
    given = 4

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

class SparseCcaOptions:
    n_components: int
    keep: tuple[float | None, float | None]
    nonnegative: bool
    scale: tuple[bool, bool]
    max_iter: int

class ViewOptions:
    kernel: Kernel | None
    regularization: float | None
    penalty: Penalty
    scale: bool | None
    keep: float | None
    def __init__(
        self,
        kernel: Kernel | None,
        regularization: float | None,
        penalty: Penalty,
        scale: bool | None,
        keep: float | None,
        /,
    ) -> None: ...

class MultiCcaOptions:
    n_components: int
    views: list[ViewOptions]
    links: list[list[float]]
    max_rank: int | None
    random_state: int
    max_iter: int

class ViewModel:
    column_names: list[str]
    regularization: float
    scale: bool
    gamma: float | None
    kernel_left_out: float
    mean: _Array
    std: _Array
    variate_std: _Array
    loadings: _Array
    correlations: _Array
    weights: _Array | None
    confound_coefficients: _Array
    selected: list[list[int]]

class ViewStructure:
    view: int
    loadings: list[_Array]
    correlations: _Array
    variance: _Array

class Mapping(Enum):
    transform = ...
    predict = ...
    inverse = ...

class Model:
    options: _Options
    flat_y: bool
    numbered_columns: bool
    n_components: int
    n_samples: int
    total_weight: float
    confound_names: list[str]
    confound_means: _Array
    view_names: list[str]
    views: list[ViewModel]
    solver: str
    is_loose: bool
    overfit_warning: str
    has_labels: bool
    n_iterations: list[int]
    convergence_warning: str
    correlations: _Array
    eigenvalues: _Array
    ranks: tuple[int, int]
    regularization: tuple[float, float]
    scale: tuple[bool, bool]
    gamma: tuple[float | None, float | None]
    kernel_left_out: tuple[float, float]
    x_names: list[str]
    x_mean: _Array
    y_mean: _Array
    x_loadings: _Array
    y_loadings: _Array
    x_weights: _Array
    y_weights: _Array
    intercept: _Array
    def coefficients(self, run: Run, /) -> _Array: ...
    def retrieval_weights(self, power: float, /) -> list[float]: ...
    def apply(
        self, view: int, mapping: Mapping, rows: Data, confounds: Data | None, run: Run, /
    ) -> _Array: ...
    def score(self, data: Dataset, run: Run, /) -> float: ...
    def correlations_on(self, data: Dataset, run: Run, /) -> list[float]: ...
    def score_variates(self, variates: Dataset, run: Run, /) -> float: ...
    def save(self, path: str | PathLike[str], /) -> None: ...
    def was_fitted_on(self, data: Dataset, run: Run, /) -> bool: ...
    def with_containers(self, flat_y: bool, numbered_columns: bool, /) -> Model: ...

class Candidates:
    vectors: _Array
    def __init__(self, vectors: Data, run: Run, /) -> None: ...
    def nearest(self, queries: Data, k: int, run: Run, /) -> tuple[NDArray[np.intp], _Array]: ...

class Summary:
    view_names: list[str]
    def __init__(self, data: Dataset, run: Run, /) -> None: ...
    def merged(self, other: Summary, run: Run, /) -> Summary: ...
    @staticmethod
    def with_fit(data: Dataset, options: _Options, run: Run, /) -> tuple[Model, Summary | None]: ...
    def without_rows(self, run: Run, /) -> Summary | None: ...
    def fit(self, options: _Options, run: Run, /) -> Model: ...

class Tally:
    def merged(self, other: Tally, /) -> Tally: ...

class LandmarkFit:
    def __init__(self, options: OrkccaOptions, /) -> None: ...
    def scan(self, data: Dataset, run: Run, /) -> Tally: ...
    def next(self, total: Tally, run: Run, /) -> LandmarkFit: ...
    def done(self) -> bool: ...
    def model(self) -> Model: ...

def view_label(names: list[str], view: int, /) -> str: ...
def check_view_names(names: list[str], /) -> None: ...
def positions(known: list[str], given: list[str], /) -> list[int]: ...
def exchange_overrides(
    route: str, instruction_set: str, held_share: float | None, /
) -> tuple[str, str, float | None]: ...
def validate(options: _Options, view_names: list[str], /) -> None: ...
def fit(data: Dataset, options: _Options, run: Run, /) -> Model: ...
def load(path: str | PathLike[str], /) -> Model: ...
def rbf_gram(x: Data, z: Data | None, gamma: float, run: Run, /) -> _Array: ...
def center_gram(k: Data, k_train: Data | None, run: Run, /) -> _Array: ...
@overload
def structure(model: Model, /) -> list[ViewStructure]: ...
@overload
def structure(model: Model, data: Dataset, run: Run, /) -> list[ViewStructure]: ...
def classical_tests(model: Model, /) -> tuple[list[list[float]], list[list[float]]]: ...
def canonical_correlations(
    x: _Stack, y: _Stack, in_x: list[int], in_y: list[int], run: Run, /
) -> _Array: ...
def generalized_eigh(a: Data, b: Data, k: int | None, run: Run, /) -> tuple[_Array, _Array]: ...
def config() -> tuple[str, str, list[str], int]: ...
def cross_validate(
    data: Dataset,
    options: _Options,
    candidates: Sequence[tuple[float, float]],
    folds: _Folds,
    run: Run,
    /,
) -> tuple[_Array, int, int | None]: ...
def choose_scale(data: Dataset, options: _Options, run: Run, /) -> tuple[bool, bool]: ...
def serial_span(data: Dataset, run: Run, /) -> int: ...
def default_grid(
    data: Dataset, options: _Options, run: Run, /
) -> tuple[
    list[tuple[float, float]], list[tuple[float | None, float | None]], list[tuple[float, float]]
]: ...
def permutation_test(
    data: Dataset,
    options: _Options,
    search: Search | None,
    blocks: list[int],
    count: int,
    exchange: Exchange,
    table: NDArray[np.intp] | None,
    seed: int,
    run: Run,
    /,
) -> tuple[list[float], list[float], list[float], _Array, Exchange]: ...
def completed_by_confounds(table: Data, data: Dataset, seed: int, run: Run, /) -> _Array: ...
def bootstrap(
    data: Dataset,
    options: _Options,
    search: Search | None,
    blocks: list[int],
    count: int,
    seed: int,
    level: float,
    run: Run,
    /,
) -> tuple[
    Model, list[_Array], list[_Array], list[_Array], list[_Array], list[_Array], _Array, int
]: ...

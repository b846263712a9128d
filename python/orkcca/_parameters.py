"""Between estimators' parameters and the core's options. The core checks their ranges."""

from collections.abc import Callable, Sequence
from numbers import Integral, Real
from typing import Any, TypeAlias, TypeVar

import numpy as np
from sklearn.utils import check_random_state

from . import _core

T = TypeVar("T")
Options: TypeAlias = (
    _core.CcaOptions
    | _core.OrccaOptions
    | _core.OrkccaOptions
    | _core.MultiCcaOptions
    | _core.SparseCcaOptions
)
KernelName: TypeAlias = str | Callable[[Any, Any], Any]
PerView: TypeAlias = T | tuple[T, T]
Seed: TypeAlias = int | np.random.RandomState | np.random.Generator | None

_KERNELS = [name for name in _core.KernelType.__members__ if name != "callable"]


def number(name: str, value: Any) -> float:
    if not isinstance(value, Real) or isinstance(value, bool):
        raise TypeError(f"{name} must be a number; got {value!r}")
    return float(value)


def integer(name: str, value: Any) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool):
        raise TypeError(f"{name} must be a positive integer; got {value!r}")
    if abs(int(value)) >= 2**62:
        raise ValueError(f"{name} must be a positive integer under 2**62; got {value!r}")
    return int(value)


def optional_integer(name: str, value: Any) -> int | None:
    return None if value is None else integer(name, value)


def choice(name: str, value: Any, allowed: Sequence[str], also: str = "") -> str:
    if not isinstance(value, str) or value not in allowed:
        listed = ", ".join(map(repr, allowed))
        raise ValueError(f"{name} must be one of {listed}{also}; got {value!r}")
    return value


def seed(random_state: Seed) -> int:
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**32))
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**31 - 1))
    if not isinstance(random_state, Integral) or not 0 <= int(random_state) < 2**64:
        raise ValueError(
            "random_state must be an integer from 0 to 2**64 - 1, a NumPy generator or None; "
            f"got {random_state!r}"
        )
    return int(random_state)


def is_sequence(value: Any) -> bool:
    return isinstance(value, tuple | list | range) or np.ndim(value) > 0


def per_view(name: str, value: Any, convert: Callable[[str, Any], T]) -> tuple[T, T]:
    pair = tuple(value) if is_sequence(value) else (value, value)
    if len(pair) != 2:
        raise ValueError(f"{name} must be one value or an (x, y) pair; got {len(pair)} values")
    return convert(name, pair[0]), convert(name, pair[1])


def one_or_pair(x: T, y: T) -> T | tuple[T, T]:
    return x if x == y else (x, y)


def number_or(word: str) -> Callable[[str, Any], float | None]:
    """Converts a number, or to None the word that leaves it to the data."""

    def convert(name: str, value: Any) -> float | None:
        if isinstance(value, str):
            choice(name, value, [word], " or a number")
            return None
        return number(name, value)

    return convert


def flag(name: str, value: Any, allowed: str = "True or False") -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be {allowed}; got {value!r}")
    return bool(value)


def scale_flag(name: str, value: Any) -> bool | None:
    automatic = isinstance(value, str) and value == "auto"
    return None if automatic else flag(name, value, "True, False or 'auto'")


def keep_value(name: str, value: Any) -> float | None:
    if value == 1 and isinstance(value, Real) and not isinstance(value, Integral):
        raise ValueError(f"{name} is 1.0, which could mean two things: 1 column, or None for all")
    return None if value is None else number(name, value)


def keep_parameter(keep: float | None) -> float | None:
    return int(keep) if keep and keep >= 1 else keep


def _or_auto(pair: tuple[Any, Any]) -> Any:
    return one_or_pair(*("auto" if value is None else value for value in pair))


def kernel_type(name: str, value: Any) -> tuple[_core.KernelType, Any]:
    if callable(value):
        return _core.KernelType.callable, value
    return getattr(_core.KernelType, choice(name, value, _KERNELS, " or a callable")), None


def penalty_type(name: str, value: Any) -> _core.Penalty:
    return _core.Penalty.__members__[choice(name, value, list(_core.Penalty.__members__))]


def _set_shared(options: _core.OrccaOptions | _core.OrkccaOptions, model: Any) -> None:
    options.regularization = per_view("regularization", model.regularization, number_or("auto"))
    options.scale = per_view("scale", model.scale, scale_flag)
    options.orthogonal = flag("orthogonal", model.orthogonal)
    options.whiten = flag("whiten", model.whiten)


def cca_options(model: Any) -> _core.CcaOptions:
    options = _core.CcaOptions()
    options.n_components = optional_integer("n_components", model.n_components)
    return options


def orcca_options(model: Any) -> _core.OrccaOptions:
    options = _core.OrccaOptions()
    options.n_components = optional_integer("n_components", model.n_components)
    _set_shared(options, model)
    return options


def orkcca_options(model: Any) -> _core.OrkccaOptions:
    options = _core.OrkccaOptions()
    options.n_components = integer("n_components", model.n_components)
    _set_shared(options, model)
    x, y = (
        _core.Kernel(kind, gamma, degree, coef0, function)
        for (kind, function), gamma, degree, coef0 in zip(
            per_view("kernel", model.kernel, kernel_type),
            per_view("gamma", model.gamma, number_or("median")),
            per_view("degree", model.degree, integer),
            per_view("coef0", model.coef0, number),
            strict=True,
        )
    )
    options.kernel = (x, y)
    options.penalty = penalty_type("penalty", model.penalty)
    options.max_rank = optional_integer("max_rank", model.max_rank)
    options.random_state = seed(model.random_state)
    return options


def sparse_cca_options(model: Any) -> _core.SparseCcaOptions:
    options = _core.SparseCcaOptions()
    options.n_components = integer("n_components", model.n_components)
    options.keep = per_view("keep", model.keep, keep_value)
    options.nonnegative = flag("nonnegative", model.nonnegative)
    options.scale = per_view("scale", model.scale, flag)
    options.max_iter = integer("max_iter", model.max_iter)
    return options


def parameters_of(
    options: _core.CcaOptions | _core.OrccaOptions | _core.OrkccaOptions | _core.SparseCcaOptions,
) -> dict[str, Any]:
    """The estimator parameters that give these options."""
    parameters: dict[str, Any] = {"n_components": options.n_components}
    if isinstance(options, _core.SparseCcaOptions):
        parameters |= {
            "keep": one_or_pair(*map(keep_parameter, options.keep)),
            "nonnegative": options.nonnegative,
            "scale": one_or_pair(*options.scale),
            "max_iter": options.max_iter,
        }
    elif not isinstance(options, _core.CcaOptions):
        parameters |= {
            "regularization": _or_auto(options.regularization),
            "scale": _or_auto(options.scale),
            "orthogonal": options.orthogonal,
            "whiten": options.whiten,
        }
    if isinstance(options, _core.OrkccaOptions):
        x, y = options.kernel
        parameters |= {
            "kernel": one_or_pair(x.type.name, y.type.name),
            "gamma": one_or_pair(x.gamma or "median", y.gamma or "median"),
            "degree": one_or_pair(x.degree, y.degree),
            "coef0": one_or_pair(x.coef0, y.coef0),
            "penalty": options.penalty.name,
            "max_rank": options.max_rank,
            "random_state": options.random_state,
        }
    return parameters

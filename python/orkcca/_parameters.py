"""Between estimators' parameters and the core's options. The core checks their ranges."""

from collections.abc import Callable, Sequence
from numbers import Integral, Real
from typing import Any, TypeAlias, TypeVar

import numpy as np
from sklearn.utils import check_random_state

from . import _core
from ._labels import column_labels, has_numbered_columns, row_labels
from ._views import by_view, in_kind, positions_in

T = TypeVar("T")
Options: TypeAlias = (
    _core.CcaOptions | _core.OrccaOptions | _core.OrkccaOptions | _core.MultiCcaOptions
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


def _number_or(word: str) -> Callable[[str, Any], float | None]:
    """Converts a number, or to None the word that leaves it to the data."""

    def convert(name: str, value: Any) -> float | None:
        if isinstance(value, str):
            choice(name, value, [word], " or a number")
            return None
        return number(name, value)

    return convert


def _flag(name: str, value: Any, allowed: str = "True or False") -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be {allowed}; got {value!r}")
    return bool(value)


def _scale(name: str, value: Any) -> bool | None:
    automatic = isinstance(value, str) and value == "auto"
    return None if automatic else _flag(name, value, "True, False or 'auto'")


def _or_auto(pair: tuple[Any, Any]) -> Any:
    return one_or_pair(*("auto" if value is None else value for value in pair))


def _kernel_type(name: str, value: Any) -> tuple[_core.KernelType, Any]:
    if callable(value):
        return _core.KernelType.callable, value
    return getattr(_core.KernelType, choice(name, value, _KERNELS, " or a callable")), None


def _penalty(name: str, value: Any) -> _core.Penalty:
    return _core.Penalty.__members__[choice(name, value, list(_core.Penalty.__members__))]


def _set_shared(options: _core.OrccaOptions | _core.OrkccaOptions, model: Any) -> None:
    options.regularization = per_view("regularization", model.regularization, _number_or("auto"))
    options.scale = per_view("scale", model.scale, _scale)
    options.orthogonal = _flag("orthogonal", model.orthogonal)
    options.whiten = _flag("whiten", model.whiten)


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
            per_view("kernel", model.kernel, _kernel_type),
            per_view("gamma", model.gamma, _number_or("median")),
            per_view("degree", model.degree, integer),
            per_view("coef0", model.coef0, number),
            strict=True,
        )
    )
    options.kernel = (x, y)
    options.penalty = _penalty("penalty", model.penalty)
    options.max_rank = optional_integer("max_rank", model.max_rank)
    options.random_state = seed(model.random_state)
    return options


def _links(links: Any, names: list[str]) -> list[list[float]]:
    try:
        weights = np.asarray(links, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"links must be a square matrix of numbers: {error}") from None
    if weights.shape != (len(names), len(names)):
        raise ValueError(
            f"links must have a row and a column for each of the {len(names)} views; it has shape "
            f"{weights.shape}"
        )
    if names[0] and column_labels(links) and not has_numbered_columns(links):
        # Rows without names follow the columns.
        rows, columns = row_labels(links), column_labels(links)
        rows = columns if rows is None or rows.dtype.kind in "iu" else rows
        order = [np.argsort(positions_in("links", labels, names)) for labels in (rows, columns)]
        weights = weights[np.ix_(*order)]
    return list(weights.tolist())


def multi_options(model: Any, names: list[str]) -> _core.MultiCcaOptions:
    defaults = type(model)()

    def each(name: str, convert: Callable[[str, Any], T]) -> list[T]:
        return by_view(name, getattr(model, name), getattr(defaults, name), names, convert)

    kernels = [
        kind and _core.Kernel(kind[0], gamma, degree, coef0, kind[1])
        for kind, gamma, degree, coef0 in zip(
            each(
                "kernel", lambda name, value: None if value is None else _kernel_type(name, value)
            ),
            each("gamma", _number_or("median")),
            each("degree", integer),
            each("coef0", number),
            strict=True,
        )
    ]
    options = _core.MultiCcaOptions()
    options.n_components = integer("n_components", model.n_components)
    options.views = list(
        map(
            _core.ViewOptions,
            kernels,
            each("regularization", _number_or("auto")),
            each("penalty", _penalty),
            each("scale", _scale),
        )
    )
    options.links = [] if model.links is None else _links(model.links, names)
    options.max_rank = optional_integer("max_rank", model.max_rank)
    options.random_state = seed(model.random_state)
    return options


def _view_parameters(view: _core.ViewOptions) -> dict[str, Any]:
    kernel = view.kernel
    return {
        "kernel": kernel and kernel.type.name,
        "gamma": (kernel and kernel.gamma) or "median",
        "degree": kernel.degree if kernel else 3,
        "coef0": kernel.coef0 if kernel else 1.0,
        "regularization": "auto" if view.regularization is None else view.regularization,
        "penalty": view.penalty.name,
        "scale": "auto" if view.scale is None else view.scale,
    }


def _multi_parameters(options: _core.MultiCcaOptions, names: list[str]) -> dict[str, Any]:
    parameters = {
        name: getattr(options, name) for name in ("n_components", "max_rank", "random_state")
    }
    views = list(map(_view_parameters, options.views))
    for name in views[0] if views else []:
        values = [view[name] for view in views]
        parameters[name] = values[0] if len(set(values)) == 1 else in_kind(names, values)
    return parameters | {"links": options.links or None}


def parameters_of(options: Options, view_names: list[str]) -> dict[str, Any]:
    """The estimator parameters that give these options."""
    if isinstance(options, _core.MultiCcaOptions):
        return _multi_parameters(options, view_names)
    parameters: dict[str, Any] = {"n_components": options.n_components}
    if not isinstance(options, _core.CcaOptions):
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

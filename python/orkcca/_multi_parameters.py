"""Between MultiCCA's parameters and the core's options."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import numpy as np

from . import _core
from ._labels import column_labels, has_numbered_columns, row_labels
from ._parameters import (
    integer,
    is_sequence,
    keep_parameter,
    keep_value,
    kernel_type,
    number,
    number_or,
    optional_integer,
    penalty_type,
    scale_flag,
    seed,
)
from ._views import in_kind, labels_of

T = TypeVar("T")


def _positions_in(name: str, keys: Iterable[Any], names: list[str]) -> list[int]:
    """Where the views are that the option `name` speaks of."""
    try:
        texts = [str(key) for key in keys]
        return _core.positions(names, texts) if texts else []
    except ValueError as error:
        raise ValueError(f"in {name}, {error}") from None


def by_view(
    name: str, value: Any, default: Any, names: list[str], convert: Callable[[str, Any], T]
) -> list[T]:
    """One value for all views, a list to match them, or a dict that may leave some out."""
    if isinstance(value, Mapping):
        values = [default] * len(names)
        for at, item in zip(_positions_in(name, value, names), value.values(), strict=True):
            values[at] = item
    else:
        values = list(value) if is_sequence(value) else [value] * len(names)
    if len(values) != len(names):
        raise ValueError(
            f"{name} must be one value, or one for each of the {len(names)} views; "
            f"got {len(values)}"
        )
    pairs = zip(labels_of(names), values, strict=True)
    return [convert(f"{name} for {label}", item) for label, item in pairs]


def _links(links: Any, names: list[str], has_labels: bool) -> list[list[float]]:
    try:
        weights = np.asarray(links, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"links must be a square matrix of numbers: {error}") from None
    if has_labels and weights.shape == (len(names) + 1,) * 2:
        names = [*names, "y"]
    if weights.shape != (len(names), len(names)):
        raise ValueError(
            f"links must have a row and a column for each of the {len(names)} views"
            f"{', and may have a last one for y' * has_labels}; it has shape {weights.shape}"
        )
    if names[0] and column_labels(links) and not has_numbered_columns(links):
        # Rows without names follow the columns.
        rows, columns = row_labels(links), column_labels(links)
        rows = columns if rows is None or rows.dtype.kind in "iu" else rows
        order = [np.argsort(_positions_in("links", labels, names)) for labels in (rows, columns)]
        weights = weights[np.ix_(*order)]
    return list(weights.tolist())


def multi_options(model: Any, names: list[str], has_labels: bool = False) -> _core.MultiCcaOptions:
    defaults = type(model)()

    def each(name: str, convert: Callable[[str, Any], T]) -> list[T]:
        return by_view(name, getattr(model, name), getattr(defaults, name), names, convert)

    kernels = [
        kind and _core.Kernel(kind[0], gamma, degree, coef0, kind[1])
        for kind, gamma, degree, coef0 in zip(
            each("kernel", lambda name, value: None if value is None else kernel_type(name, value)),
            each("gamma", number_or("median")),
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
            each("regularization", number_or("auto")),
            each("penalty", penalty_type),
            each("scale", scale_flag),
            each("keep", keep_value),
        )
    )
    options.links = [] if model.links is None else _links(model.links, names, has_labels)
    options.max_rank = optional_integer("max_rank", model.max_rank)
    options.random_state = seed(model.random_state)
    options.max_iter = integer("max_iter", model.max_iter)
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
        "keep": keep_parameter(view.keep),
    }


def multi_parameters(options: _core.MultiCcaOptions, names: list[str]) -> dict[str, Any]:
    parameters = {
        name: getattr(options, name)
        for name in ("n_components", "max_rank", "max_iter", "random_state")
    }
    views = list(map(_view_parameters, options.views))
    names = [name for name in names if name != _core.LABELS]
    for name in views[0] if views else []:
        values = [view[name] for view in views]
        parameters[name] = values[0] if len(set(values)) == 1 else in_kind(names, values)
    return parameters | {"links": options.links or None}

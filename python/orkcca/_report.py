"""What `summary()` returns."""

from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np

from . import _core
from ._inputs import Array, as_data
from ._runtime import run
from ._significance import classical_tests
from ._table import Table


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """The tables that describe a fitted model. Each is also an attribute, under its key.

    Attributes
    ----------
    title : str
    tables : dict of Table
        ``correlations``, ``variance``, and with ``x_`` or ``y_`` before them ``loadings``,
        ``cross_loadings`` and, for linear models, ``weights``. For CCA, ``tests`` and
        ``sequential_tests``, and for the others ``settings``. With held-out rows, the loadings and
        the variance come again with ``held_out_`` before them.
    """

    title: str
    tables: dict[str, Table]

    def __getattr__(self, name: str) -> Table:
        if name not in vars(self).get("tables", ()):
            raise AttributeError(f"this report has no table {name!r}")
        return self.tables[name]

    def to_frames(self) -> dict[str, Any]:
        """Return every table as a pandas DataFrame."""
        return {name: table.to_frame() for name, table in self.tables.items()}

    def __repr__(self) -> str:
        return "\n\n".join([self.title, *map(repr, self.tables.values())])

    def _repr_html_(self) -> str:
        tables = "".join(table._repr_html_() for table in self.tables.values())
        return f"<div><p><b>{escape(self.title)}</b></p>{tables}</div>"


def column_labels(model: _core.Model, view: str) -> list[str]:
    count = len(getattr(model, f"{view}_mean"))
    return getattr(model, f"{view}_names") or [f"{view}{j}" for j in range(count)]


def _pair_labels(model: _core.Model) -> list[str]:
    return [f"pair {j + 1}" for j in range(model.n_components)]


def _structure(
    model: _core.Model, rows: str, loadings: dict[str, tuple[Array, Array]]
) -> dict[str, Table]:
    """The tables that follow from each view's loadings and cross-loadings."""
    pairs, tables, variance = _pair_labels(model), {}, {}
    for view, (own, cross) in loadings.items():
        name, labels = view.upper(), column_labels(model, view)
        varying = getattr(model, f"{view}_std") > 0
        variance[f"{name} explained"] = (own[varying] ** 2).mean(axis=0)
        variance[f"{name} redundancy"] = (cross[varying] ** 2).mean(axis=0)
        tables[f"{view}_loadings"] = Table(f"{name} loadings ({rows})", labels, pairs, own.copy())
        tables[f"{view}_cross_loadings"] = Table(
            f"{name} cross-loadings ({rows})", labels, pairs, cross.copy()
        )
    title = f"Share of standardised variance in own and in opposite variates ({rows})"
    shares = np.column_stack(list(variance.values()))
    return {"variance": Table(title, pairs, list(variance), shares)} | tables


def _standardized_weights(model: _core.Model, view: str) -> Table:
    weights, columns, variates = (
        getattr(model, f"{view}_{name}") for name in ("weights", "std", "variate_std")
    )
    return Table(
        f"{view.upper()} standardised weights",
        column_labels(model, view),
        _pair_labels(model),
        weights * columns[:, None] / variates,
    )


def _settings(model: _core.Model) -> Table:
    used: dict[str, Any] = {"regularization": model.regularization, "scale": model.scale}
    if any(model.gamma):
        used["gamma"] = model.gamma
    values = np.array(list(used.values()), dtype=float).T
    return Table("Settings used", ["X", "Y"], list(used), values)


def report(name: str, model: _core.Model, held_out: tuple[_core.Data, _core.Data] | None) -> Report:
    title = f"{name} on {model.n_samples} training rows"
    correlations = {"eigenvalue": model.eigenvalues, "training": model.correlations}
    tables: dict[str, Table] = {}
    if isinstance(model.options, _core.CcaOptions):
        tables |= classical_tests(model.all_correlations, model.n_samples, *model.ranks)
    else:
        tables["settings"] = _settings(model)
    if model.solver == "linear":
        tables |= {f"{view}_weights": _standardized_weights(model, view) for view in "xy"}
    training = {
        "x": (model.x_loadings, model.x_cross_loadings),
        "y": (model.y_loadings, model.y_cross_loadings),
    }
    tables |= _structure(model, "training", training)
    if held_out and model.was_fitted_on(*held_out, run()):
        title += "; the rows given are those training rows"
    elif held_out:
        x, y = held_out
        title += f", and {x.rows} held-out rows"
        model.score(x, y, run())  # Refuses rows that cannot be correlated.
        u, v = as_data(model.transform(x, run()), "U"), as_data(model.transform_y(y, run()), "V")
        correlations["held-out"] = _core.correlate(u, v, run()).diagonal()
        loadings = {
            "x": (_core.correlate(x, u, run()), _core.correlate(x, v, run())),
            "y": (_core.correlate(y, v, run()), _core.correlate(y, u, run())),
        }
        tables |= {f"held_out_{k}": t for k, t in _structure(model, "held-out", loadings).items()}
    if model.is_loose:
        title += ". Even unrelated views would correlate near 1 in training: judge it on new rows"
    values = np.column_stack(list(correlations.values()))
    first = Table("Correlations", _pair_labels(model), list(correlations), values)
    return Report(title, {"correlations": first} | tables)

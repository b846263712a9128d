"""What `summary()` returns."""

from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np

from . import _core
from ._inputs import Array
from ._runtime import run
from ._table import Table, printable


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
        the variance come again with ``held_out_`` before them. `MultiCCA` has its views' names in place
        of ``x`` and ``y``, or ``view0`` and so on, and ``between_views`` in place of cross-loadings.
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


def _keys(model: _core.Model) -> list[str]:
    """What the keys of each view's tables start with."""
    if not _is_multi(model):
        return ["x", "y"]
    return [name or f"view{view}" for view, name in enumerate(model.view_names)]


def _titles(model: _core.Model) -> list[str]:
    return [printable(name) or f"View {view}" for view, name in enumerate(model.view_names)]


def _is_multi(model: _core.Model) -> bool:
    return isinstance(model.options, _core.MultiCcaOptions)


def column_labels(model: _core.Model, key: str) -> list[str]:
    view = model.views[_keys(model).index(key)]
    prefix = f"{key}_" if _is_multi(model) else key
    return view.column_names or [f"{prefix}{j}" for j in range(len(view.mean))]


def _components(model: _core.Model) -> list[str]:
    word = "component" if _is_multi(model) else "pair"
    return [f"{word} {j + 1}" for j in range(model.n_components)]


def _tests(model: _core.Model) -> dict[str, Table]:
    overall, sequential = map(np.array, _core.classical_tests(model))
    columns = ["F", "df1", "df2", "p"]
    return {
        "tests": Table(
            "Tests that no pair is real, for independent, normal rows (Roy's F is an upper bound)",
            ["Wilks' lambda", "Pillai's trace", "Hotelling-Lawley trace", "Roy's greatest root"],
            ["value", *columns],
            overall,
        ),
        "sequential_tests": Table(
            "Tests that a pair and all after it are not real",
            [f"pair {j + 1}" for j in range(len(sequential))],
            ["Wilks", *columns],
            sequential,
        ),
    }


def _settings(model: _core.Model) -> Table:
    views = model.views
    names = ["regularization", "scale"] + ["gamma"] * any(view.gamma for view in views)
    values = np.array([[getattr(view, name) for name in names] for view in views], dtype=float)
    return Table("Settings used", _titles(model), names, values)


def _standardized_weights(model: _core.Model) -> dict[str, Table]:
    tables = {}
    for key, title, view in zip(_keys(model), _titles(model), model.views, strict=True):
        if view.weights is None:
            continue
        # A view that has no part in a component has weights of 0.
        values = view.weights * view.std[:, None] / np.where(view.variate_std, view.variate_std, 1)
        labels = column_labels(model, key), _components(model)
        tables[f"{key}_weights"] = Table(f"{title} standardised weights", *labels, values)
    return tables


def _structure(model: _core.Model, rows: str, found: list[_core.ViewStructure]) -> dict[str, Table]:
    """The tables of the views in `found`."""
    components, multi = _components(model), _is_multi(model)
    keys, titles = ([names[own.view] for own in found] for names in (_keys(model), _titles(model)))
    tables, variance, between = {}, [], []
    for i, own in enumerate(found):
        labels = column_labels(model, keys[i]), components
        loadings, shares = own.loadings, own.variance
        tables[f"{keys[i]}_loadings"] = Table(
            f"{titles[i]} loadings ({rows})", *labels, loadings[i]
        )
        variance.append((f"{titles[i]} explained", shares[:, i]))
        for j in (j for j in range(len(found)) if j != i):
            given = f" given {titles[j]}" if multi else ""
            variance.append((f"{titles[i]} redundancy{given}", shares[:, j]))
            if not multi:
                title = f"{titles[i]} cross-loadings ({rows})"
                tables[f"{keys[i]}_cross_loadings"] = Table(title, *labels, loadings[j])
            elif j > i:
                between.append((f"{titles[i]} with {titles[j]}", own.correlations[:, j]))

    def stacked(title: str, lines: list[tuple[str, Array]]) -> Table:
        names, values = [name for name, _ in lines], np.array([line for _, line in lines])
        return (
            Table(title, names, components, values)
            if multi
            else Table(title, components, names, values.T)
        )

    first = (
        {"between_views": stacked(f"Correlations between views ({rows})", between)}
        if between
        else {}
    )
    title = f"Share of standardised variance in own and in opposite variates ({rows})"
    return first | {"variance": stacked(title, variance)} | tables


def report(name: str, model: _core.Model, held_out: _core.Dataset | None) -> Report:
    title = f"{name} on {model.n_samples} training rows"
    correlations = {"eigenvalue": model.eigenvalues, "training": model.correlations}
    is_classical = isinstance(model.options, _core.CcaOptions)
    tables = _tests(model) if is_classical else {"settings": _settings(model)}
    tables |= _standardized_weights(model) | _structure(model, "training", _core.structure(model))
    if held_out and model.was_fitted_on(held_out, run()):
        title += "; the rows given are those training rows"
    elif held_out:
        title += f", and {held_out.rows} held-out rows"
        found = _core.structure(model, held_out, run())
        if not _is_multi(model):
            correlations["held-out"] = found[0].correlations[:, 1]
        tables |= {f"held_out_{k}": t for k, t in _structure(model, "held-out", found).items()}
    if model.is_loose:
        title += ". Even unrelated views would correlate near 1 in training: judge it on new rows"
    values = np.column_stack(list(correlations.values()))
    first = Table("Correlations", _components(model), list(correlations), values)
    return Report(title, {"correlations": first} | tables)

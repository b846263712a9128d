"""What `summary()` returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from itertools import combinations, product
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
        ``sequential_tests``, and for the others ``settings``. A sparse fit also has each view's
        ``selected`` columns, the weightiest first. With held-out rows, the loadings and
        the variance come again with ``held_out_`` before them. `MultiCCA` has its views' names, or
        ``view0`` and so on, for ``x`` and ``y``, and ``between_views`` for the cross-loadings.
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


def view_keys(model: _core.Model) -> list[str]:
    """What the keys of each view's tables start with."""
    if not is_multi(model):
        return ["x", "y"]
    keys = [name or f"view{view}" for view, name in enumerate(model.view_names)]
    if model.has_labels and "labels" not in keys:
        keys[-1] = "labels"
    return keys


def view_titles(model: _core.Model) -> list[str]:
    return [printable(name) or f"View {view}" for view, name in enumerate(model.view_names)]


def is_multi(model: _core.Model) -> bool:
    return isinstance(model.options, _core.MultiCcaOptions)


def column_labels(model: _core.Model, key: str) -> list[str]:
    view = model.views[view_keys(model).index(key)]
    prefix = f"{key}_" if is_multi(model) else key
    return view.column_names or [f"{prefix}{j}" for j in range(len(view.mean))]


def component_word(model: _core.Model) -> str:
    return "component" if is_multi(model) else "pair"


def _components(model: _core.Model) -> list[str]:
    return [f"{component_word(model)} {j + 1}" for j in range(model.n_components)]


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
    views = model.views[:-1] if model.has_labels else model.views
    names = ["regularization"] * any(not view.selected for view in views) + ["scale"]
    names += ["gamma"] * any(view.gamma for view in views)
    values = np.array([[getattr(view, name) for name in names] for view in views], dtype=float)
    return Table("Settings used", view_titles(model)[: len(views)], names, values)


def standardized_weights(view: _core.ViewModel) -> Array:
    assert view.weights is not None
    # A view that has no part in a component has weights of 0.
    return view.weights * view.std[:, None] / np.where(view.variate_std, view.variate_std, 1)


def _selected(title: str, weights: Table, selected: list[list[int]]) -> Table:
    values, rows = np.zeros_like(weights.values), []
    for pair, columns in enumerate(selected):
        values[columns, pair] = weights.values[columns, pair]
        rows += [columns[i] for i in np.argsort(-np.abs(values[columns, pair]), kind="stable")]
    rows = list(dict.fromkeys(rows))
    title = f"{title} selected columns, with their standardised weights"
    return Table(title, [weights.index[j] for j in rows], weights.columns, values[rows])


def _weights(model: _core.Model) -> dict[str, Table]:
    tables = {}
    for key, title, view in zip(view_keys(model), view_titles(model), model.views, strict=True):
        if view.weights is None:
            continue
        labels = column_labels(model, key), _components(model)
        weights = Table(f"{title} standardised weights", *labels, standardized_weights(view))
        if (selected := view.selected) and title != _core.LABELS:
            tables[f"{key}_selected"] = _selected(title, weights, selected)
        tables[f"{key}_weights"] = weights
    return tables


def _pair_structure(
    model: _core.Model, rows: str, found: list[_core.ViewStructure]
) -> dict[str, Table]:
    pairs, tables, variance = _components(model), {}, {}
    for view, (key, own) in enumerate(zip("xy", found, strict=True)):
        name, labels = key.upper(), (column_labels(model, key), pairs)
        variance[f"{name} explained"] = own.variance[:, view]
        variance[f"{name} redundancy"] = own.variance[:, 1 - view]
        tables[f"{key}_loadings"] = Table(f"{name} loadings ({rows})", *labels, own.loadings[view])
        tables[f"{key}_cross_loadings"] = Table(
            f"{name} cross-loadings ({rows})", *labels, own.loadings[1 - view]
        )
    title = f"Share of standardised variance in own and in opposite variates ({rows})"
    shares = np.column_stack(list(variance.values()))
    return {"variance": Table(title, pairs, list(variance), shares)} | tables


def _multi_structure(
    model: _core.Model, rows: str, found: list[_core.ViewStructure]
) -> dict[str, Table]:
    """The views are many, so they go down the side of the tables."""
    components, views = _components(model), range(len(found))
    keys, names = (
        [labels[own.view] for own in found] for labels in (view_keys(model), view_titles(model))
    )
    tables = {}
    if pairs := list(combinations(views, 2)):
        tables["between_views"] = Table(
            f"Correlations between views ({rows})",
            [f"{names[i]} with {names[j]}" for i, j in pairs],
            components,
            np.array([found[i].correlations[:, j] for i, j in pairs]),
        )
    tables["variance"] = Table(
        f"Share of standardised variance in own and in other views' variates ({rows})",
        [
            f"{names[i]} explained" if i == j else f"{names[i]} redundancy given {names[j]}"
            for i, j in product(views, views)
        ],
        components,
        np.vstack([own.variance.T for own in found]),
    )
    for i in views:
        labels = column_labels(model, keys[i]), components
        title = f"{names[i]} loadings ({rows})"
        tables[f"{keys[i]}_loadings"] = Table(title, *labels, found[i].loadings[i])
    return tables


def _title(name: str, model: _core.Model) -> str:
    title = f"{name} on {model.n_samples} training rows"
    if model.total_weight != model.n_samples:
        title += f" that count as {model.total_weight:.6g}"
    return title + (", with the confounds removed" if model.confound_names else "")


def _cautions(model: _core.Model) -> str:
    text = ""
    if model.is_loose:
        text += ". Even unrelated views would correlate near 1 in training: judge it on new rows"
    if model.convergence_warning:
        text += ". The selection did not converge"
    return text


def _correlations(model: _core.Model, held_out: Sequence[float] = ()) -> dict[str, Table]:
    columns = {"eigenvalue": model.eigenvalues, "training": model.correlations}
    if held_out:
        columns["held-out"] = np.array(held_out)
    values = np.column_stack(list(columns.values()))
    return {"correlations": Table("Correlations", _components(model), list(columns), values)}


def overview(name: str, model: _core.Model) -> Report:
    """The part of the report that an estimator shows in a notebook."""
    tables = _correlations(model)
    if not isinstance(model.options, _core.CcaOptions):
        tables["settings"] = _settings(model)
    if any(view.selected for view in model.views):
        tables |= {key: own for key, own in _weights(model).items() if key.endswith("_selected")}
    return Report(_title(name, model) + _cautions(model), tables)


def report(name: str, model: _core.Model, held_out: _core.Dataset | None) -> Report:
    title, linked = _title(name, model), []
    is_classical = isinstance(model.options, _core.CcaOptions)
    tables = _tests(model) if is_classical else {"settings": _settings(model)}
    structure = _multi_structure if is_multi(model) else _pair_structure
    tables |= _weights(model) | structure(model, "training", _core.structure(model))
    if held_out and model.was_fitted_on(held_out, run()):
        title += "; the rows given are those training rows"
    elif held_out:
        title += f", and {held_out.rows} held-out rows"
        found = _core.structure(model, held_out, run())
        linked = model.correlations_on(held_out, run())
        tables |= {f"held_out_{k}": t for k, t in structure(model, "held-out", found).items()}
    return Report(title + _cautions(model), _correlations(model, linked) | tables)

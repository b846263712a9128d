"""A labelled table that shows itself in a terminal and in a notebook."""

from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np

from ._inputs import Array

_MOST_ROWS, _MOST_COLUMNS = 30, 9


def printable(label: str, width: int = 40) -> str:
    """A user's label on one line, without control characters, shortened in the middle."""
    text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in label)
    return text if len(text) <= width else f"{text[: width // 2]}…{text[1 - (width + 1) // 2 :]}"


def _cell(value: float, column: str) -> str:
    if column.startswith("df"):
        return f"{value:.3f}".rstrip("0").rstrip(".")
    if column == "scale":
        return str(bool(value))
    if column in ("regularization", "gamma"):
        return f"{value:.4g}"
    return f"{value:.1e}" if column in ("p", "eigenvalue") and 0 < value < 1e-4 else f"{value:.4f}"


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """One table of a `Report`. ``np.asarray(table)`` gives its values.

    Attributes
    ----------
    title : str
    index, columns : list of str
    values : ndarray of shape (len(index), len(columns))
    """

    title: str
    index: list[str]
    columns: list[str]
    values: Array

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype=dtype)

    def __getitem__(self, column: str) -> Array:
        return self.values[:, self.columns.index(column)]

    def to_frame(self) -> Any:
        """Return the table as a pandas DataFrame."""
        import pandas as pd

        return pd.DataFrame(self.values, index=self.index, columns=self.columns, copy=True)

    def _shown(self) -> tuple[str, list[list[str]]]:
        """The title, and the cells with their labels, as far as there is room."""
        columns = self.columns[:_MOST_COLUMNS]
        cells = [["", *columns]]
        for label, row in zip(self.index[:_MOST_ROWS], self.values, strict=False):
            cells.append([label, *map(_cell, row, columns)])
        cut = [
            f"{most} of {len(labels)} {what}"
            for most, labels, what in [
                (_MOST_ROWS, self.index, "rows"),
                (_MOST_COLUMNS, self.columns, "columns"),
            ]
            if len(labels) > most
        ]
        return self.title + (f" [first {' and '.join(cut)}]" if cut else ""), cells

    def __repr__(self) -> str:
        title, cells = self._shown()
        cells = [[printable(label), *rest] for label, *rest in cells]
        first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
        lines = [
            "  ".join([label.ljust(first), *map(str.rjust, rest, widths)]) for label, *rest in cells
        ]
        return "\n".join([title, *lines])

    def _repr_html_(self) -> str:
        title, (header, *rows) = self._shown()

        def wrap(tag: str, texts: list[str]) -> str:
            return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)

        body = "".join(f"<tr>{wrap('th', row[:1])}{wrap('td', row[1:])}</tr>" for row in rows)
        return (
            # The classes keep MathJax from typesetting names that hold dollar signs.
            f'<table class="tex2jax_ignore mathjax_ignore">{wrap("caption", [title])}'
            f"<thead><tr>{wrap('th', header)}</tr></thead><tbody>{body}</tbody></table>"
        )

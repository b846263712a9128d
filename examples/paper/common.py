"""What the experiments share."""

from collections.abc import Sequence

from sklearn.neighbors import KNeighborsClassifier

from features import Array


def accuracy(train: Array, train_labels: Array, test: Array, test_labels: Array) -> float:
    """Of the nearest neighbour."""
    return KNeighborsClassifier(1).fit(train, train_labels).score(test, test_labels)


def table(header: Sequence[str], rows: dict[str, Sequence[float | str]]) -> str:
    """In Markdown."""
    body = [
        [name, *(c if isinstance(c, str) else f"{c:.3f}" for c in row)]
        for name, row in rows.items()
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in [header, ["---"] * len(header), *body])

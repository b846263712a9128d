"""What the defaults find in real data, beside a fixed penalty on the columns as they are."""

import warnings
from pathlib import Path

import pandas as pd

from datasets import mnist_halves
from measure import table
from orkcca import ORCCA, ORKCCA, OverfitWarning


def held_out(data: Path, mnist: Path) -> str:
    def views(*files: str) -> list[pd.DataFrame]:
        return [pd.read_csv(data / f"{file}.csv", index_col=0) for file in files]

    liver = views("liver_toxicity/gene", "liver_toxicity/clinic")
    sets = {
        "Breast tumours' mRNA and miRNA, 150 × (200 + 184), 3 pairs": (
            3,
            views("breast_tcga/train_mrna", "breast_tcga/train_mirna"),
            views("breast_tcga/test_mrna", "breast_tcga/test_mirna"),
        ),
        "Rats' genes and clinical measures, 32 × (3,116 + 10), 2 pairs": (
            2,
            [view[::2] for view in liver],
            [view[1::2] for view in liver],
        ),
        "1,000 MNIST halves, pixels 0 to 255, 10 pairs": (
            10,
            [255 * view for view in mnist_halves(mnist, 1000)],
            [255 * view for view in mnist_halves(mnist, 10_000, "test")],
        ),
    }
    rows = []
    for name, (pairs, train, test) in sets.items():
        scores = []
        for kind, fixed in [(ORCCA, 1e-3), (ORKCCA, 0.1)]:
            with warnings.catch_warnings():
                warnings.simplefilter("error")
                scores.append(kind(pairs).fit(*train).score(*test))
                warnings.simplefilter("ignore", OverfitWarning)
                scores.append(
                    kind(pairs, regularization=fixed, scale=False).fit(*train).score(*test)
                )
        rows.append([name, *(f"{score:.2f}" for score in scores)])
    return table(["Held-out correlation", "ORCCA", "at 1e-3", "ORKCCA", "at 0.1"], rows)

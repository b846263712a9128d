"""Reproduce the four experiments of Guo et al. (2018): five tables and a figure."""

import argparse
import warnings
from pathlib import Path

import numpy as np

import curve
import digits
from orkcca import OverfitWarning

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "mnist", nargs="?", type=Path, help="mnist.npz; by default, scikit-learn's digits"
)
parser.add_argument("--out", type=Path, default=Path("build/paper"), help="where the results go")
parser.add_argument("--seed", type=int, default=0)
arguments = parser.parse_args()
arguments.out.mkdir(parents=True, exist_ok=True)
# The experiments try regularizations that are too small on purpose.
warnings.simplefilter("ignore", OverfitWarning)

rngs = [np.random.default_rng([arguments.seed, experiment]) for experiment in range(4)]
correlations = curve.correlations(rngs[1])
tables = {
    "Table 1. Mean correlation of the first two pairs": curve.regularization(rngs[0]),
    "Table 2. Test correlations of ORCCA's variates": correlations["ORCCA"],
    "Table 3. Test correlations of ORKCCA's variates": correlations["ORKCCA"],
    "Table 4. Accuracy on five classes from the curve": curve.classes(
        rngs[2], arguments.out / "classes.png"
    ),
    "Table 5. Accuracy on handwritten digits": digits.fusion(arguments.mnist, rngs[3]),
}
text = "\n\n".join(f"**{title}**\n\n{table}" for title, table in tables.items())
(arguments.out / "tables.md").write_text(text + "\n", encoding="utf-8")
print(f"{text}\n\nWritten to {arguments.out}")

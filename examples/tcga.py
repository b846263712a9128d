"""Three assays of 150 breast tumours, and where 70 more belong that have only two of them.

Usage: python tcga.py FOLDER [picture.png]. FOLDER holds the tables of mixOmics' breast.TCGA, from
The Cancer Genome Atlas: train_mrna.csv, train_mirna.csv, train_protein.csv, train_subtype.csv, and
the same for test_ but for the proteins. Each has the tumours' names in its first column.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from orkcca import MultiCCA


def read(part: str, *names: str) -> dict[str, pd.DataFrame]:
    return {name: pd.read_csv(f"{sys.argv[1]}/{part}_{name}.csv", index_col=0) for name in names}


train, test = read("train", "mrna", "mirna", "protein"), read("test", "mrna", "mirna")
model = MultiCCA(3, scale=True).fit(train)
report = model.summary(test)
print(report.between_views, report.held_out_between_views, sep="\n\n")

# A tumour's place is the mean of the variates that it has. The fit has not seen the subtypes.
known, new = (np.mean(list(model.transform(views).values()), axis=0) for views in (train, test))
known_types, new_types = (read(part, "subtype")["subtype"].squeeze() for part in ("train", "test"))
accuracy = LinearDiscriminantAnalysis().fit(known, known_types).score(new, new_types)
print(f"\n{accuracy:.0%} of the {len(new)} test tumours lie among their own subtype")

figure, ax = plt.subplots(figsize=(8.5, 5.5), layout="constrained")
for number, subtype in enumerate(sorted(set(known_types))):
    colour = f"C{number}"
    ax.scatter(*known[known_types == subtype, :2].T, color=colour, alpha=0.3, label=subtype)
    ax.scatter(
        *new[new_types == subtype, :2].T, color=colour, marker="x", label=f"{subtype}, no proteins"
    )
ax.set(xlabel="component 1", ylabel="component 2")
figure.legend(loc="outside right upper")
figure.savefig(sys.argv[2] if len(sys.argv) > 2 else "tcga.png", dpi=90)

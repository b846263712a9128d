"""A signature of breast tumours' subtypes from three assays, tried on tumours that have only two.

Usage: python tcga.py FOLDER [picture.png]. FOLDER holds the tables of mixOmics' breast.TCGA, from
The Cancer Genome Atlas: train_mrna.csv, train_mirna.csv, train_protein.csv, train_subtype.csv, and
the same for test_ but for the proteins. Each has the tumours' names in its first column.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from orkcca import MultiCCA, bootstrap, plot

Views = dict[str, pd.DataFrame]
KNOWN_TO_ALL = ["mrna", "mirna"]


def read(part: str, *names: str) -> Views:
    return {name: pd.read_csv(f"{sys.argv[1]}/{part}_{name}.csv", index_col=0) for name in names}


def predict(model: MultiCCA, known: Views, subtypes: pd.Series, new: Views) -> np.ndarray:
    """From the variates of the two assays that every tumour has."""
    known_places, new_places = (
        np.hstack(list(model.transform({name: views[name] for name in KNOWN_TO_ALL}).values()))
        for views in (known, new)
    )
    classifier = LinearDiscriminantAnalysis(priors=np.ones(subtypes.nunique()) / subtypes.nunique())
    return classifier.fit(known_places, subtypes).predict(new_places)


def held_out_accuracy(keep: int, views: Views, subtypes: pd.Series) -> float:
    """Each fold selects its own columns."""
    guesses = subtypes.copy()
    for fold in StratifiedKFold(10, shuffle=True, random_state=0).split(subtypes, subtypes):
        known, new = ({name: view.iloc[rows] for name, view in views.items()} for rows in fold)
        labels = subtypes.iloc[fold[0]]
        guesses.iloc[fold[1]] = predict(MultiCCA(keep=keep).fit(known, labels), known, labels, new)
    return balanced_accuracy_score(subtypes, guesses)


train, test = read("train", *KNOWN_TO_ALL, "protein"), read("test", *KNOWN_TO_ALL)
subtypes, truth = (read(part, "subtype")["subtype"].squeeze() for part in ("train", "test"))

keep = max([5, 10, 20, 40], key=lambda keep: held_out_accuracy(keep, train, subtypes))
model = MultiCCA(2, keep=keep).fit(train, subtypes)
for name, (first, second) in model.selected_.items():
    print(f"{name}: {len({*first, *second})} of {train[name].shape[1]} columns")
print(f"\n{model.summary().protein_selected}\n")

known_columns, new_columns = (np.hstack([own[n] for n in KNOWN_TO_ALL]) for own in (train, test))
regression = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced"))
print(f"Balanced accuracy on the {len(truth)} test tumours")
for name, guesses in {
    f"the signature, with keep={keep}": predict(model, train, subtypes, test),
    "logistic regression on all columns": regression.fit(known_columns, subtypes).predict(
        new_columns
    ),
}.items():
    print(f"  {balanced_accuracy_score(truth, guesses):.3f}  {name}")

stability = bootstrap(model, train, subtypes, random_state=0)
figure = plt.figure(figsize=(14, 15), layout="constrained")
axes = [part.subplots() for part in figure.subfigures(3, 2, height_ratios=[4, 4, 5]).flat]
plot.samples(model, train, labels=subtypes, ax=axes[0]).set_title("Training tumours")
plot.samples(model, test, labels=truth, arrows=True, ax=axes[1]).set_title("Test tumours")
plot.selected(model, "mrna", top=20, bootstrap=stability, ax=axes[2])
plot.selected(model, "protein", pair=1, top=20, bootstrap=stability, ax=axes[3])
plot.correlation_circle(model, ax=axes[4])
plot.heatmap(model, ("mrna", "protein"), top=25, ax=axes[5])
figure.savefig(sys.argv[2] if len(sys.argv) > 2 else "tcga.png", dpi=80)

"""Which liver genes go with which fatty acids, in 40 mice (Martin et al., Hepatology 2007)?

Usage: python nutrimouse.py FOLDER [picture.png], where FOLDER holds gene.csv and lipid.csv.
"""

import sys

import matplotlib.pyplot as plt
import pandas as pd

from orkcca import ORCCACV, bootstrap, permutation_test, plot

genes, lipids = (pd.read_csv(f"{sys.argv[1]}/{name}.csv") for name in ("gene", "lipid"))
model = ORCCACV(3, scale=True).fit(genes, lipids)
print(f"regularization {model.regularization_}, held-out correlation {model.best_score_:.2f}")
print(model.summary())

# Both tune the model anew, in each permutation and in each resample.
test = permutation_test(model, genes, lipids, random_state=0)
intervals = bootstrap(model, genes, lipids, n_resamples=199, random_state=0)
print("p-values:", test.pvalues)

figure, axes = plt.subplots(2, 3, figsize=(16, 9), layout="constrained")
plot.tuning(model, ax=axes[0, 0])
plot.null(test, ax=axes[0, 1])
plot.variates(model, genes, lipids, ax=axes[0, 2])
plot.loadings(model, "x", bootstrap=intervals, ax=axes[1, 0])
plot.loadings(model, "y", bootstrap=intervals, ax=axes[1, 1])
plot.correlation_circle(model, ax=axes[1, 2])
figure.savefig(sys.argv[2] if len(sys.argv) > 2 else "nutrimouse.png", dpi=90)

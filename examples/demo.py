"""What do the left and right halves of a handwritten digit have in common?

Usage: python demo.py [picture.png]
"""

import sys
import time

import matplotlib.pyplot as plt
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from orkcca import CCA, ORCCA, ORKCCA, plot

digits = load_digits()
left, right = (
    half.reshape(-1, 32) / 16 for half in (digits.images[:, :, :4], digits.images[:, :, 4:])
)
X, X_test, Y, Y_test, _, labels = train_test_split(left, right, digits.target, random_state=0)

figure, axes = plt.subplots(1, 3, figsize=(10, 3.3), layout="constrained")
print(f"{'':8}{'fit':>9}   held-out correlation of each pair")
for model, ax in zip([CCA(5), ORCCA(5), ORKCCA(5)], axes, strict=True):
    name, start = type(model).__name__, time.perf_counter()
    model.fit(X, Y)
    milliseconds = 1000 * (time.perf_counter() - start)
    held_out = model.summary(X_test, Y_test).correlations["held-out"]
    print(f"{name:8}{milliseconds:6.1f} ms   {'  '.join(f'{r:.3f}' for r in held_out)}")
    plot.variates(model, X_test, Y_test, ax=ax, c=labels, cmap="tab10", vmin=-0.5, vmax=9.5)
    ax.set(title=f"{name}: held-out r = {held_out[0]:.2f}", xlabel="left half", ylabel="right half")
figure.colorbar(axes[0].collections[0], ax=axes, label="digit", ticks=range(10))

picture = sys.argv[1] if len(sys.argv) > 1 else "demo.png"
figure.savefig(picture, dpi=100)
print(f"The first pair of each model is drawn in {picture}")

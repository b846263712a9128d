"""Writes a MultiCCA for main.cpp to serve, and lines of a view's name, a row and its variates."""

from pathlib import Path

import numpy as np

from orkcca import MultiCCA

rng = np.random.default_rng(0)
shared = rng.normal(size=(210, 2))
views = {
    name: np.float32(np.sin(shared @ rng.normal(size=(2, cols))) + rng.normal(size=(210, cols)))
    for name, cols in {"genes": 30, "lipids": 7, "images": 12}.items()
}
model = MultiCCA(2, kernel={"images": "rbf"}).fit({name: own[:200] for name, own in views.items()})
model.save("views.orkcca")
lines = [
    " ".join([name, *map(str, row.tolist())])
    for name, variates in model.transform(views).items()
    for row in np.c_[views[name], variates][200:]
]
Path("rows.txt").write_text("\n".join(lines))

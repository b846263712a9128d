"""Each layer of the core includes only those before it."""

import re
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2] / "src"
LAYERS = re.search(r"set\(ORKCCA_LAYERS (.*)\)", (SOURCE / "CMakeLists.txt").read_text())[1].split()
# All that a solver may know of the features.
SOLVER_SEES = {"features/operator.hpp", "features/moments.hpp", "features/links.hpp"}


def is_allowed(layer, header):
    included = header.split("/")[0]
    if included == "orkcca" or layer == "include":
        return included == "orkcca"
    if layer == "solver" and included in ("data", "kernels", "features"):
        return header in SOLVER_SEES
    return included in LAYERS[: LAYERS.index(layer) + 1]


def trespasses(source):
    return [
        f"{path.relative_to(source).as_posix()} includes {header}"
        for path in sorted(source.rglob("*.[ch]pp"))
        for header in re.findall(r'#\s*include\s*["<]([^">]+\.[ch]pp)', path.read_text("utf-8"))
        if ".." in header or not is_allowed(path.relative_to(source).parts[0], header)
    ]


def test_no_layer_includes_a_later_one():
    assert {path.name for path in SOURCE.iterdir() if path.is_dir()} == {"include", *LAYERS}
    assert trespasses(SOURCE) == []


@pytest.mark.parametrize(
    ("layer", "header"),
    [
        ("linalg", "data/input.hpp"),
        ("fit", "io/archive.hpp"),
        ("solver", "kernels/kernel.hpp"),
        ("include", "base/types.hpp"),
        ("data", "data/../fit/fit.hpp"),
    ],
)
def test_the_check_notices(layer, header, tmp_path):
    (tmp_path / layer).mkdir()
    (tmp_path / layer / "new.cpp").write_text(f'#include "orkcca/data.hpp"\n#include "{header}"\n')
    assert trespasses(tmp_path) == [f"{layer}/new.cpp includes {header}"]

"""The manual's code and the examples run, without warnings, and its links lead somewhere."""

import re
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
import pytest

import orkcca
from multi_oracle import blocks
from oracle import linked

ROOT = Path(__file__).parents[2]
PAGES = {page: page.read_text("utf-8") for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}


def each_page(pages):
    return pytest.mark.parametrize("page", sorted(pages), ids=lambda page: page.name)


@each_page(page for page, text in PAGES.items() if "```python" in text)
def test_code(page, tmp_path, monkeypatch):
    for other in set(re.findall(r"from (cca_zoo|usearch)", PAGES[page])):
        pytest.importorskip(other)
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", PAGES[page], re.DOTALL)), {})
    plt.close("all")


@each_page(PAGES)
def test_links(page):
    prose = re.sub(r"```.*?```", "", PAGES[page], flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            assert f"# {anchor.replace('-', ' ')}\n" in path.read_text("utf-8").lower()


def test_each_question_leads_to_an_example_with_a_picture():
    pages = re.findall(r"\?\]\((.*?)\)", PAGES[ROOT / "README.md"])
    assert len(pages) == 5
    assert all("```\n\n![" in PAGES[ROOT / page] for page in pages)


def test_the_reference_has_every_public_name():
    missing = [name for name in orkcca.__all__ if name not in PAGES[ROOT / "docs/python.md"]]
    assert missing == ["__version__"]


def run_example(script, *arguments):
    command = [sys.executable, ROOT / "examples" / script, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "OverfitWarning" not in done.stderr
    return done.stdout


def test_demo(tmp_path):
    assert re.search(r"ORKCCA .* ms +0\.9", run_example("demo.py", tmp_path / "demo.png"))
    assert (tmp_path / "demo.png").exists()


def test_nutrimouse_on_made_up_mice(tmp_path):
    for name, view in zip(("gene", "lipid"), linked(40, 120, 21, noise=2), strict=True):
        pd.DataFrame(view).add_prefix(name).to_csv(tmp_path / f"{name}.csv", index=False)
    assert "p-values: [0.001" in run_example("nutrimouse.py", tmp_path, tmp_path / "mice.png")


def test_tcga_on_made_up_tumours(tmp_path):
    views = dict(zip(("mrna", "mirna", "protein"), blocks(220, [200, 184, 142]), strict=True))
    views["subtype"] = pd.qcut(views["protein"] @ views["protein"][0], 3, ["A", "B", "C"])
    for name, view in views.items():
        pd.DataFrame(view)[:150].to_csv(tmp_path / f"train_{name}.csv")
        if name != "protein":
            pd.DataFrame(view)[150:].to_csv(tmp_path / f"test_{name}.csv")
    printed = run_example("tcga.py", tmp_path, tmp_path / "tumours.png")
    assert float(re.search(r"(\S+)  the signature", printed)[1]) > 0.75
    assert (tmp_path / "tumours.png").exists()


def test_the_papers_experiments_run_small(tmp_path):
    run_example("paper/run.py", "--out", tmp_path)
    tables = (tmp_path / "tables.md").read_text("utf-8")
    assert tables.count("**Table") == 5
    assert tables.count(" + ") == 6
    assert (tmp_path / "classes.png").exists()

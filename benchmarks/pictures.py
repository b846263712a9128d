"""The manual's pictures, from its own code."""

import re
from contextlib import redirect_stdout
from pathlib import Path

import matplotlib.pyplot as plt


def draw(docs: Path) -> str:
    """A picture that directly follows a block of code is that code's last figure."""
    drawn = []
    for page in sorted(docs.glob("*.md")):
        text = page.read_text("utf-8")
        if picture := re.search(r"```\n\n!\[[^\]]*\]\((\w+\.png)\)", text):
            blocks = re.findall(r"```python\n(.*?)```", text[: picture.end()], re.DOTALL)
            with redirect_stdout(None):
                exec("\n".join(blocks), {})
            plt.savefig(docs / picture[1], dpi=90)
            plt.close("all")
            drawn.append(picture[1])
    return ", ".join(drawn)

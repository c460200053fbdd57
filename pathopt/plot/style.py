"""One look for the figures that the commands write."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from pathopt.core.files import replacing

# Okabe and Ito's palette, which survives colour blindness.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, GREY = "#CC79A7", "#56B4E9", "#666666"
COLORS = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY)

_STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
}


def plain(text: str) -> str:
    """A user's words, which matplotlib is not to read as a formula."""
    return text.replace("$", r"\$")


@contextmanager
def figure(size: tuple[float, float], *files: Path) -> Iterator[Figure]:
    """A figure of this many inches that is saved, once drawn, to each file. It needs no screen."""
    with matplotlib.rc_context(_STYLE):
        canvas = Figure(figsize=size, layout="constrained")
        yield canvas
        for file in files:
            with replacing(file) as draft:
                canvas.savefig(draft)

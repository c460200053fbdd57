"""The figure of length against calls, with a panel for each robot and resolution."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes

from pathopt.core.tables import Row
from pathopt.experiments.benchmarks.checkers.contenders import DEFAULT, OMPL
from pathopt.plot.style import GREEN, GREY, RED, figure, label_point


def plot(rows: Sequence[Row], file: Path) -> None:
    settings = groupby(rows, lambda row: f"{row['Robot']}, at {row['Resolution']} of the extent")
    panels = {title: list(part) for title, part in settings}
    with figure((2.5 * len(panels), 3.1), file) as canvas:
        for axes, title in zip(canvas.subplots(1, len(panels)), panels, strict=True):
            _draw(axes, panels[title])
            axes.set(title=title, xlabel="Mean checker calls", ylabel="Mean length, radians")
        canvas.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)


def _draw(axes: Axes, rows: Sequence[Row]) -> None:
    points: dict[object, Any] = {row["Smoother"]: (row["Calls"], row["Length"]) for row in rows}
    capped = [point for name, point in points.items() if name not in (OMPL, DEFAULT)]
    axes.plot(*zip(*capped, strict=True), ".-", color=GREEN, label="pathopt, by max_state_checks")
    axes.plot(*points[DEFAULT], "*", color=GREEN, markersize=11, label="pathopt, by default")
    axes.plot(*points[OMPL], "D", color=RED, label=OMPL)
    for row in rows:
        if row["Raised"]:
            text = f"{row['Raised']} raised"
            label_point(axes, points[row["Smoother"]], text, (5, 3), color=GREY, size="small")
    axes.margins(0.1)
    axes.set_xlim(left=0)

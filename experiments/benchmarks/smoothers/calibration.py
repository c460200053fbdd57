"""How well the model and the paper's estimator predict tests, in worlds that neither has seen."""

import math
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from pathopt.core.arrays import Vector
from pathopt.core.budget import Budget
from pathopt.core.progress import Track
from pathopt.core.tables import Table
from pathopt.cspaces import Space
from pathopt.experiments.benchmarks.smoothers.suites import PathSet, Suite
from pathopt.plot.style import BLUE, GREEN, GREY, figure
from pathopt.shortcut import Features, Greedy, Learned, Model
from pathopt.shortcut.beliefs.histogram import HistogramBelief
from pathopt.shortcut.methods.method import Task
from pathopt.shortcut.training.samples import TrainingPath, record_run

_ESTIMATORS = {"learned": GREEN, "paper's": BLUE}
_PATHS = 20  # of each case
_CHECKS = 100


def run(suites: Sequence[Suite], folder: Path, track: Track) -> Table:
    """Each estimator chooses legs to test. Both are then scored on both sets of legs."""
    rows, pooled = [], {name: np.empty((3, 0)) for name in _ESTIMATORS}
    for suite, chooser in track(list(product(suites, _ESTIMATORS)), "Calibrating"):
        tests = suite.gather(lambda case: _tests(case, chooser))  # noqa: B023
        free, *chances = tests
        scores = {
            f"Brier, {name}": round(float(np.mean((p - free) ** 2)), 3)
            for name, p in zip(_ESTIMATORS, chances, strict=True)
        }
        rows.append({"World": suite.name, "Legs chosen by": chooser, "Tests": len(free), **scores})
        pooled[chooser] = np.hstack([pooled[chooser], tests])
    _plot(pooled, folder / "smoothers-reliability.png")
    table = Table("Calibration", rows, "Lower is better; always saying ½ scores 0.25.")
    table.save(folder / "smoothers-calibration.csv")
    return table


def _papers_belief(space: Space) -> HistogramBelief:
    task = Task(space, np.empty((0, space.dimension)), Budget(), None)
    belief = Greedy().rule(task).utility.belief
    assert isinstance(belief, HistogramBelief)
    return belief


def _tests(case: PathSet, chooser: str) -> Any:
    """Three rows: whether each leg was free, and the chance that each estimator gave it."""
    model, papers = Model.default(), _papers_belief(case.space)

    def estimate(features: Features, move: str, a: Vector, b: Vector) -> float:
        length = math.dist(a, b)
        return papers.estimate(length, features.collision * length)

    method = Learned(model=model if chooser == "learned" else estimate, draws=12)
    examples = [TrainingPath(case.space, path) for path in case.paths[:_PATHS]]
    samples = np.concatenate([record_run(e, method, 0, _CHECKS).samples for e in examples])
    rows = []
    for values, move, length, _, free in samples.tolist():
        features = Features(*values)
        gap = features.collision * length
        rows.append((free, model(features, move), papers.estimate(length, gap)))
    return np.array(rows).reshape(-1, 3).T


def _plot(pooled: dict[str, Any], file: Path) -> None:
    with figure((6.0, 3.1), file) as canvas:
        for axes, (chooser, tests) in zip(canvas.subplots(1, 2), pooled.items(), strict=True):
            free, *chances = tests
            axes.plot([0, 1], [0, 1], "--", color=GREY, linewidth=1)
            for (name, color), p in zip(_ESTIMATORS.items(), chances, strict=True):
                bins = np.minimum(10 * p, 9).astype(np.int64)
                used = [bins == i for i in range(10) if (bins == i).sum() >= 20]
                x, y = [p[rows].mean() for rows in used], [free[rows].mean() for rows in used]
                axes.plot(x, y, "o-", color=color, label=f"{name.capitalize()} estimator")
            title = f"Legs that the {chooser} estimator chose"
            axes.set(title=title, xlabel="Chance given", ylabel="Share free", aspect="equal")
        axes.legend(loc="lower right")

"""The two methods that Hauser (2009) compares: random shortcuts, and the greedy rule."""

import reprlib
from dataclasses import dataclass

import numpy as np

from pathopt.core import inputs
from pathopt.core.errors import PathoptError
from pathopt.shortcut.beliefs.belief import LegBelief
from pathopt.shortcut.beliefs.histogram import Histogram, HistogramBelief
from pathopt.shortcut.methods.method import Task
from pathopt.shortcut.moves import UniformChord, WaypointChord
from pathopt.shortcut.selection.discount import FailureDiscount
from pathopt.shortcut.selection.prices import Prices
from pathopt.shortcut.selection.rule import Rule
from pathopt.shortcut.selection.threshold import AcceptanceThreshold
from pathopt.shortcut.selection.utility import Utility


@dataclass(frozen=True, kw_only=True)
class RandomShortcuts:
    """Join two uniform points of the path; keep the segment if it is free.

    Two points on one edge gain nothing. They are drawn again, and cost no check.

    Args:
        iterations: how many segments to test.
        cost_rate: c_s, the price of checking a unit of length. It only enters the trace.
    """

    iterations: int = 1000
    cost_rate: float = 0.01

    def __post_init__(self) -> None:
        inputs.count("iterations", self.iterations)
        inputs.non_negative("cost_rate", self.cost_rate)

    def rule(self, task: Task) -> Rule:
        """Build the decision rule for one thread."""
        utility = Utility(
            LegBelief(), Prices(length=self.cost_rate, ignored=True), FailureDiscount(1)
        )
        threshold = AcceptanceThreshold.best_of(1, patience=1000)
        metric = task.space.geometry.metric
        return Rule([UniformChord()], utility, threshold, metric=metric, most_tests=self.iterations)


@dataclass(frozen=True, kw_only=True)
class Greedy:
    """Hauser (2009), section 5: test the segment with the best p·(l − d) − c_s·d, while above 0.

    A segment of length d replaces a stretch of length l, and is free with probability
    p = p₀(d)·(1 − e^(−α·d′)), where d′ is its distance from the nearest known collision.

    Args:
        cost_rate: c_s.
        alpha: α, with distances measured in the bounds' longest side.
        candidates: the maximum is taken over this many segments, drawn afresh for each test.
        iterations: the most segments to test. In the plane it stops by itself long before. In many
            dimensions a collision rules out too little, and it would go on for minutes.
        histogram: p₀. By default it is learned once for each space, from 100,000 segments. No
            budget could pay for that through a callback, so there a budgeted run takes p₀ = 1.
    """

    cost_rate: float = 0.01
    alpha: float = 20.0
    candidates: int = 1000
    iterations: int = 2000
    histogram: Histogram | None = None

    def __post_init__(self) -> None:
        inputs.positive("cost_rate", self.cost_rate)
        inputs.positive("alpha", self.alpha)
        inputs.count("iterations", self.iterations)
        inputs.count("candidates", self.candidates, least=1)
        if not isinstance(self.histogram, Histogram | None):
            raise PathoptError(
                "histogram must be a Histogram, as from Histogram.learn(space) or "
                f"Histogram(width, rates); got {reprlib.repr(self.histogram)}"
            )

    def rule(self, task: Task) -> Rule:
        """Build the decision rule for one thread."""
        space, metric = task.space, task.space.geometry.metric
        if self.histogram is not None:
            histogram = self.histogram
        elif task.budget.limited and space.calls_python:
            histogram = Histogram(space.diagonal, np.ones(1))
        else:
            histogram = Histogram.of(space)
        belief = HistogramBelief(histogram, self.alpha / space.extent, task.infeasible, metric)
        utility = Utility(belief, Prices(length=self.cost_rate), FailureDiscount(2))
        threshold = AcceptanceThreshold.best_of(self.candidates, patience=self.candidates)
        moves = UniformChord(9), WaypointChord(1)
        return Rule(moves, utility, threshold, metric=metric, most_tests=self.iterations)

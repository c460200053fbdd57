"""The belief of Hauser (2009), section 5.2: p = p₀(d)·(1 − e^(−α·d′)).

d is a segment's length, p₀ the rate at which random segments of that length are free, and d′ its
distance from the nearest known collision.
"""

import math
import reprlib
import weakref
from dataclasses import dataclass

import numpy as np

from pathopt.core import inputs
from pathopt.core.arrays import Matrix, Vector
from pathopt.core.budget import Budget
from pathopt.core.errors import PathoptError
from pathopt.core.jit import inline
from pathopt.cspaces.checker import COARSE, Checker
from pathopt.cspaces.metric import Metric
from pathopt.cspaces.space import Space, require_space
from pathopt.shortcut.beliefs.belief import LegBelief
from pathopt.shortcut.beliefs.collisions import Collisions
from pathopt.shortcut.path import Candidate, Polyline

_BINS = 64


@dataclass(frozen=True, eq=False)
class Histogram:
    """The paper's p₀: how often a segment of each length is free.

    Attributes:
        width: of a bin, in the space's distance.
        rates: (bins,). Entry i is for the segments with a length of i to i + 1 widths.
    """

    width: float
    rates: Vector

    def __post_init__(self) -> None:
        inputs.positive("width", self.width)
        rates = np.array(inputs.floats("rates", self.rates))
        if rates.ndim != 1 or not len(rates) or not ((rates >= 0) & (rates <= 1)).all():
            raise PathoptError(f"rates must list probabilities, got {reprlib.repr(self.rates)}")
        vars(self)["rates"] = rates

    @classmethod
    def learn(cls, space: Space, *, segments: int = 100_000, seed: int = 0) -> "Histogram":
        """Estimate the rates by testing random segments that start at free configurations.

        Each goes a uniform part of the way to a second uniform point. Between two uniform points
        there would be no short segments, except in very few dimensions.
        """
        rng = np.random.default_rng(inputs.count("seed", seed))
        starts = require_space(space).sample(rng, inputs.count("segments", segments))
        starts = starts[space.valid(starts)]
        ends = space.interpolate(starts, space.sample(rng, len(starts)), rng.random(len(starts)))
        checker, free = Checker(space.geometry, Budget()), np.empty(len(starts), np.bool_)
        checker.check_motions(starts, ends, COARSE, free, starts[:0])
        width = space.diagonal / _BINS
        bins = np.minimum(space.distances(starts, ends) // width, _BINS - 1).astype(np.int64)
        # Laplace's rule of succession, so that no length is thought impossible.
        rates = (np.bincount(bins, free, _BINS) + 1) / (np.bincount(bins, None, _BINS) + 2)
        return cls(width, np.minimum.accumulate(rates))

    @classmethod
    def of(cls, space: Space) -> "Histogram":
        """The space's own histogram, learned at the first call."""
        if space not in _LEARNED:
            _LEARNED[space] = cls.learn(space)
        return _LEARNED[space]


_LEARNED: weakref.WeakKeyDictionary[Space, Histogram] = weakref.WeakKeyDictionary()


class HistogramBelief(LegBelief):
    """The compiled form of that belief."""

    rates: Vector
    width: float
    alpha: float
    given: Matrix
    collisions: Collisions

    def __init__(
        self, histogram: Histogram, alpha: float, infeasible: Matrix, metric: Metric
    ) -> None:
        self.rates, self.width, self.alpha = histogram.rates, histogram.width, alpha
        self.given = infeasible
        self.collisions = Collisions(metric)

    def begin(self, path: Polyline) -> None:
        self.collisions.clear(path)
        for i in range(len(self.given)):
            self.collisions.add(self.given[i])

    def chance(self, path: Polyline, candidate: Candidate, leg: int) -> float:
        length = candidate.legs[leg].length
        gap = self.collisions.gap(candidate.points[leg], candidate.points[leg + 1])
        return self.estimate(length, gap)

    @inline
    def estimate(self, length: float, gap: float) -> float:
        baseline = self.rates[int(min(length / self.width, len(self.rates) - 1))]
        return float(baseline * (1.0 - math.exp(-self.alpha * gap)))

    def observe(self, path: Polyline, candidate: Candidate, leg: int, checker: Checker) -> None:
        if candidate.legs[leg].free:
            return
        self.collisions.add(candidate.hit)
        if self.collisions.metric.parts_may_stray:
            self.collisions.add_middle(candidate.points[leg], candidate.points[leg + 1])

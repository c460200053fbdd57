"""What the optimiser is given, and what it returns."""

from typing import NamedTuple

import numpy as np

from pathopt.core.arrays import Flags, Matrix, Vector
from pathopt.trajectory.jerk.cubic import Cubic
from pathopt.trajectory.jerk.cuts import CutFinder
from pathopt.trajectory.jerk.proof import Prover
from pathopt.trajectory.limits import is_arm

# Of each limit. What is left lets a later trajectory take over from any state of this one.
USED = 0.998


class Problem(NamedTuple):
    """What is the same for every part of a path. Coordinates are multiplied by ``weights``."""

    limits: Matrix  # (3, d): of velocity, acceleration and jerk
    bounds: Matrix  # (2, d)
    weights: Vector
    finder: CutFinder | None = None  # with none, nothing is checked
    prover: Prover | None = None

    def on_lines(self, points: Matrix) -> Flags:
        """Which points are on one of an arm's `Straight` lines?"""
        if self.prover is None or not is_arm(arm := self.prover.space):
            return np.zeros(len(points), np.bool_)
        return arm.on_lines(points / self.weights)

    def centred(self, points: Matrix) -> Matrix:
        """The points, moved well inside the space's constraints."""
        assert self.finder is not None
        self.finder.centre(points := points.copy())
        return points

    def unweighted(self, cubic: Cubic) -> Cubic:
        return Cubic(cubic.spans, cubic.powers / self.weights)

    def contains(self, cubic: Cubic) -> bool:
        """Is it within the bounds, but for rounding?"""
        (low, high), (least, most) = self.bounds, cubic.extent()
        rounding = 1e-14 * np.abs([least, most]).max()
        return bool((least >= low - rounding).all() and (most <= high + rounding).all())


class Solution(NamedTuple):
    cubic: Cubic
    chords: Matrix  # a free polyline along it, in the space's own units

    @property
    def duration(self) -> float:
        return float(self.cubic.spans.sum())

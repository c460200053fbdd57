"""Discounts the gains of a move that keeps failing.

That ends a search even if its belief is wrong, and stops one move from starving the others.
"""

import math

import numpy as np

from pathopt.core.arrays import Vector
from pathopt.core.jit import Struct, inline

_UNLOCATED = 4  # a failure that does not say where teaches little, so it counts as this many


class FailureDiscount(Struct):
    """A move's gains are multiplied by 1 / (1 + level²/2)², where its level starts at 0.

    Args:
        moves: how many there are.
        failures: so many failures of a move raise its level by 1.
        missed_gain: so does this much expected gain that did not come, as a part of the cost.
    """

    failures: float
    missed_gain: float
    levels: Vector

    def __init__(
        self, moves: int, failures: float = math.inf, missed_gain: float = math.inf
    ) -> None:
        self.failures, self.missed_gain, self.levels = failures, missed_gain, np.zeros(moves)

    @inline
    def clear(self) -> None:
        for move in range(len(self.levels)):
            self.levels[move] = 0.0

    @inline
    def factor(self, move: int) -> float:
        return float(1.0 / (1.0 + self.levels[move] ** 2 / 2) ** 2)

    @inline
    def add_failure(self, move: int, expected_gain: float, located: bool) -> None:
        self.levels[move] += (1 if located else _UNLOCATED) / self.failures
        self.levels[move] += expected_gain / self.missed_gain

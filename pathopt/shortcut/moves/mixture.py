"""Several moves, each drawn in proportion to its weight."""

from collections.abc import Sequence

import numpy as np

from pathopt.core.arrays import Flags, Vector
from pathopt.core.jit import Struct, inline
from pathopt.core.random import Stream
from pathopt.cspaces.metric import Metric
from pathopt.shortcut.moves.guarded import prepare
from pathopt.shortcut.moves.move import Move
from pathopt.shortcut.path import Candidate, Polyline


class Mixture(Struct):
    """The moves of one run, in one thread."""

    each: tuple[Move, ...]
    pace: float
    applies: Flags  # in this space
    cumulative: Vector  # of their weights, for now

    def __init__(self, moves: Sequence[Move], metric: Metric, pace: float) -> None:
        self.pace = pace
        self.each = tuple(prepare(move, metric) for move in moves)
        self.applies = np.array([move.least_dimension <= len(metric.low) for move in moves])
        self.cumulative, self.names = np.empty(len(moves)), [move.name for move in self.each]

    def begin(self) -> None:
        for i in range(len(self.each)):
            self.each[i].begin()

    @inline
    def weigh(self, tests: int) -> None:
        """Give each move the weight that it has after so many tests."""
        total = 0.0
        for i in range(len(self.each)):
            total += self.each[i].weight_after(tests * self.pace) if self.applies[i] else 0.0
            self.cumulative[i] = total

    @inline
    def propose(self, path: Polyline, stream: Stream, out: Candidate) -> bool:
        """Draw a move, and let it propose a candidate."""
        index, last = 0, len(self.cumulative) - 1
        drawn = stream.random() * self.cumulative[last]
        for i in range(last):
            index += drawn >= self.cumulative[i]
        out.move_index = index
        return self.applies[index] and self.each[index].propose(path, stream, out)

    def failed(self, path: Polyline, candidate: Candidate) -> None:
        for i in range(len(self.each)):
            self.each[i].failed(path, candidate)

    def follow(self, candidate: Candidate) -> None:
        for i in range(len(self.each)):
            self.each[i].follow(candidate)

"""Moving the end of an arm's path, within a pose goal."""

import numpy as np

from pathopt.core.arrays import Vector
from pathopt.core.jit import lanes
from pathopt.core.jit.lanes import SINGLE_WIDTH
from pathopt.core.random import Stream
from pathopt.cspaces.arms import ArmSpace, PoseGoal
from pathopt.cspaces.arms.ik import Solver
from pathopt.cspaces.space import Space
from pathopt.planners.solutions import solver_for
from pathopt.shortcut.moves.move import Move
from pathopt.shortcut.path import Candidate, Polyline

_STEPS = 6  # of the solver
_FARTHEST, _OCTAVES = 1.5, 5  # a seed, in lengths of the part that is replaced; and how far below
_AT_RANDOM, _FROM_A_WAYPOINT = 0.25, 0.5  # how often


class Slide(Move):
    """A straight line from the path to another solution of the goal, which is nearer to it.

    Sixteen are worked out at once, and proposed in turn until the path changes.
    """

    name = "slide"
    moves_the_end = True
    solver: Solver
    starts: Vector  # places on the path, for each lane
    left: int  # the lanes that are solved, and not yet proposed
    seed: Vector

    def __init__(self, space: Space, goal: PoseGoal, weight: float) -> None:
        """The solver has working memory, so the move serves only one thread."""
        super().__init__(weight)
        assert isinstance(space, ArmSpace)
        self.solver = solver_for(space, goal)
        self.starts = np.zeros(SINGLE_WIDTH)
        self.seed = np.zeros(space.dimension)

    def begin(self) -> None:
        self.left = 0

    def follow(self, candidate: Candidate) -> None:
        self.left = 0

    def propose(self, path: Polyline, stream: Stream, out: Candidate) -> bool:
        if not path.ends_freely:
            return False
        if not self.left:
            self._solve(path, stream)
        if not self.left:
            return False
        lane, self.left = lanes.first_lane(self.left), self.left & (self.left - 1)
        out.span(path, min(self.starts[lane], path.size - 1.001), path.size - 1.0, 1)
        self.solver.take(lane, out.points[1])
        path.metric.normalise(out.points[1])
        return True

    def _solve(self, path: Polyline, stream: Stream) -> None:
        seed, end = self.seed, path.points[path.size - 1]
        for lane in range(SINGLE_WIDTH):
            place = path.place_at(path.length() * (1.0 - stream.octaves(_OCTAVES)))
            self.starts[lane] = float(int(place)) if stream.random() < _FROM_A_WAYPOINT else place
            path.point_at(self.starts[lane], seed)
            share, is_random = _FARTHEST * stream.octaves(_OCTAVES), stream.random() < _AT_RANDOM
            size = path.metric.distance(seed, end) / len(seed)
            for k in range(len(seed)):
                toward = size * stream.bell() if is_random else path.metric.offset(end, seed, k)
                seed[k] = end[k] + share * toward * self.solver.moves[k]
            self.solver.put(lane, seed, seed)
        self.left = self.solver.converge(0, _STEPS)

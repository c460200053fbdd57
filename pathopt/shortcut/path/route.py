"""The whole path, which is searched one stretch at a time."""

import numpy as np

from pathopt.core.arrays import Flags, Matrix
from pathopt.core.jit import Struct
from pathopt.cspaces.metric import Metric, copy
from pathopt.shortcut.path.corridor import NO_CORRIDOR, Corridor
from pathopt.shortcut.path.objective import Objective
from pathopt.shortcut.path.polyline import Polyline


class Route(Struct):
    """A sweep copies each stretch out of ``whole``, and appends it to ``swept`` once shortened."""

    whole: Polyline
    stretch: Polyline
    swept: Polyline
    corridor: Corridor
    stretch_end: int  # as a waypoint of the whole path; or 0, between sweeps

    def __init__(self, metric: Metric, corridor: Corridor = NO_CORRIDOR) -> None:
        self.corridor = corridor
        self.whole, self.stretch, self.swept = (Polyline(metric, 128) for _ in range(3))

    def load(
        self, points: Matrix, kept: Flags, objective: Objective, status: int, vouched: bool
    ) -> None:
        """Take in an input path, without its repeated points."""
        path = self.whole
        path.begin(points[0])
        for i in range(1, len(points)):
            a, b = points[i - 1], points[i]
            length = path.metric.distance(a, b)
            if length > 0.0:
                path.add(b, length, objective.cost(a, b, length), status)
                path.marks[path.size - 1].vouched = vouched
                path.match(path.size - 1, self.corridor.place_of(i))
            elif path.size > 1:
                copy(b, path.points[path.size - 1])  # −π and π are no distance apart
            path.marks[path.size - 1].kept |= kept[i]
        if path.size == 1 and len(points) > 1:
            goal = points[len(points) - 1]
            path.add(goal, 0.0, objective.cost(points[0], goal, 0.0), status)

    def begin_sweep(self) -> None:
        self.swept.begin(self.whole.points[0])

    def next_stretch(self, most_edges: int) -> bool:
        """Copy out the next stretch, which ends early at a kept waypoint. False at the end."""
        first, goal = self.stretch_end, self.whole.size - 1
        if first == goal:
            return False
        last = first + 1
        while last < min(first + most_edges, goal) and not self.whole.marks[last].kept:
            last += 1
        self.stretch.take(self.whole, first, last)
        self.stretch.ends_freely = last == goal and not self.whole.marks[last].kept
        self.stretch_end = last
        return True

    def part_ahead(self) -> float:
        """The part of the path's length that lies beyond this stretch."""
        path, last = self.whole, self.stretch_end
        return 1.0 - float(path.marks[last].arc) / path.length() if last < path.size - 1 else 0.0

    def end_stretch(self) -> None:
        self.swept.extend(self.stretch, 0, self.stretch.size - 1)

    def end_sweep(self) -> None:
        self.whole.take(self.swept, 0, self.swept.size - 1)
        self.stretch_end = 0

    def to_array(self) -> Matrix:
        """The path as it is now, even in the middle of a sweep."""
        whole = self.whole.to_array()
        if not self.stretch_end:
            return whole
        parts = self.swept.to_array()[:-1], self.stretch.to_array(), whole[self.stretch_end + 1 :]
        return np.concatenate(parts)

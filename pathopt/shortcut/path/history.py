"""Earlier states of a path, so that shortcuts which were trusted wrongly can be undone."""

import numpy as np

from pathopt.core.arrays import Indices, Vector
from pathopt.core.jit import Struct, inline
from pathopt.cspaces.metric import copy, squared_distance
from pathopt.shortcut.path.polyline import VERIFIED, Polyline
from pathopt.shortcut.path.splicer import Splicer

_SHORT = 64  # waypoints; a longer path is saved only once between audits


class History(Struct):
    """A stack of paths, laid end to end."""

    growing = ("firsts",)
    splicer: Splicer
    paths: Polyline
    firsts: Indices  # the waypoint at which each begins
    size: int
    audited: bool  # the path has not changed since its last audit
    a: Vector  # the ends of the edge to be undone
    b: Vector

    def __init__(self, splicer: Splicer) -> None:
        metric, self.splicer = splicer.objective.metric, splicer
        self.paths, self.firsts = Polyline(metric, 1024), np.empty(128, np.int64)
        self.a, self.b = np.empty((2, len(metric.low)))

    @inline
    def clear(self) -> None:
        self.size, self.audited = 0, True

    @inline
    def mark_audited(self) -> None:
        self.audited = True

    def before_change(self, path: Polyline) -> None:
        if not (self.audited or path.size <= _SHORT):
            return
        if self.size == len(self.firsts):
            self.enlarge(self.size + 1)
        if self.size == 0:
            self.paths.begin(path.points[0])
        else:
            self.paths.add(path.points[0], 0.0, 0.0, VERIFIED)
        self.firsts[self.size] = self.paths.size - 1
        self.paths.extend(path, 0, path.size - 1)
        self.size, self.audited = self.size + 1, False

    def undo_edge(self, path: Polyline, edge: int) -> bool:
        """Go back to the latest state that lacks this edge. False if there is no earlier one."""
        copy(path.points[edge - 1], self.a)
        copy(path.points[edge], self.b)
        while self.size:
            self.size -= 1
            first, last = self.firsts[self.size], self.paths.size - 1
            self.paths.size = first
            if self.size == 0 or not self._has_edge(first, last):
                self.splicer.restore(path, self.paths, first, last)
                return True
        return False

    def _has_edge(self, first: int, last: int) -> bool:
        points = self.paths.points
        for i in range(first, last):
            if squared_distance(points[i], self.a) + squared_distance(points[i + 1], self.b) == 0.0:
                return True
        return False

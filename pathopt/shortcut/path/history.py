"""Earlier states of a path, so that shortcuts which were trusted wrongly can be undone."""

import numpy as np

from pathopt.core.arrays import Indices
from pathopt.core.jit import Struct, inline
from pathopt.cspaces.metric import squared_distance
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

    def __init__(self, splicer: Splicer) -> None:
        metric, self.splicer = splicer.objective.metric, splicer
        self.paths, self.firsts = Polyline(metric, 1024), np.empty(128, np.int64)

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
        self.paths.match(self.paths.size - 1, path.marks[0].place)
        self.paths.extend(path, 0, path.size - 1)
        self.size, self.audited = self.size + 1, False

    def undo_edge(self, path: Polyline, edge: int, most_cost: float) -> bool:
        """Go back to the latest state that lacks this edge, if there is one of no greater cost."""
        paths, state, last = self.paths, self.size - 1, self.paths.size - 1
        while state > 0 and self._has_edge(self.firsts[state], last, path, edge):
            state, last = state - 1, self.firsts[state] - 1
        if state < 0:
            return False
        if paths.marks[last].cost - paths.marks[self.firsts[state]].cost > most_cost:
            return False
        self.size = state + 1
        paths.truncate(last + 1)
        return self.undo(path)

    def undo(self, path: Polyline) -> bool:
        """Go back to the latest state, if there is one."""
        if self.size == 0:
            return False
        self.size -= 1
        self.splicer.restore(path, self.paths, self.firsts[self.size], self.paths.size - 1)
        self.paths.truncate(self.firsts[self.size])
        return True

    def _has_edge(self, first: int, last: int, path: Polyline, edge: int) -> bool:
        points, a, b = self.paths.points, path.points[edge - 1], path.points[edge]
        for i in range(first, last):
            if squared_distance(points[i], a) + squared_distance(points[i + 1], b) == 0.0:
                return True
        return False

"""The one place where a search changes the path."""

from pathopt.core.jit import Struct, inline
from pathopt.shortcut.path.candidate import MOST_LEGS, Candidate
from pathopt.shortcut.path.corridor import Corridor
from pathopt.shortcut.path.objective import Objective
from pathopt.shortcut.path.polyline import Polyline
from pathopt.shortcut.recording.trace import TraceLog


class Splicer(Struct):
    """Replaces a part of a path by ``patch``, and enters the change in the trace."""

    objective: Objective
    trace: TraceLog
    corridor: Corridor
    patch: Polyline
    room: int  # for more waypoints; a user's cost may reward splitting edges without end

    def __init__(self, objective: Objective, trace: TraceLog, corridor: Corridor) -> None:
        self.objective, self.trace, self.corridor = objective, trace, corridor
        self.patch = Polyline(objective.metric, MOST_LEGS + 3)

    def begin_path(self, path: Polyline) -> None:
        self.room = 4 * path.size + 64

    @inline
    def has_room_for(self, candidate: Candidate) -> bool:
        return candidate.waypoints_saved() >= -self.room

    @inline
    def matches(self, path: Polyline, first: int, last: int) -> bool:
        """Match the patch to the corridor, between two waypoints. False if it leaves that."""
        corridor, start, end = self.corridor, path.marks[first].place, path.marks[last].place
        return not corridor.is_active or corridor.match(self.patch, start, end)

    def splice(self, path: Polyline, first: int, last: int) -> None:
        """Put the patch, which has been matched, between two waypoints."""
        length, cost = path.length(), path.cost()
        self.room -= self.patch.size - 1 - (last - first)
        path.splice(first, last, self.patch)
        self.trace.change(path.length() - length, path.cost() - cost)

    def restore(self, path: Polyline, earlier: Polyline, first: int, last: int) -> None:
        """Go back to an earlier state of the path, which lies between two waypoints of another."""
        length, cost = path.length(), path.cost()
        self.room -= last - first - (path.size - 1)
        path.take(earlier, first, last)
        self.trace.change(path.length() - length, path.cost() - cost)

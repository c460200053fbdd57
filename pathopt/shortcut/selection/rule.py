"""The decision rule: all that distinguishes one shortcutting method from another."""

from collections.abc import Sequence

from pathopt.core.budget import UNLIMITED
from pathopt.core.jit import Struct, inline
from pathopt.cspaces.checker import Checker
from pathopt.cspaces.metric import Metric
from pathopt.shortcut.moves import Move
from pathopt.shortcut.moves.mixture import Mixture
from pathopt.shortcut.path import Candidate, Polyline
from pathopt.shortcut.selection.push_out import PushOut
from pathopt.shortcut.selection.threshold import AcceptanceThreshold
from pathopt.shortcut.selection.utility import Utility


class Phase(Struct):
    """How candidates are scored and accepted, until none is worth testing any more.

    Args:
        push_outs: how often in a row a failed candidate may be pushed out and tested again.
    """

    utility: Utility
    threshold: AcceptanceThreshold
    push_outs: int

    def __init__(
        self, utility: Utility, threshold: AcceptanceThreshold, push_outs: int = 0
    ) -> None:
        self.utility, self.threshold, self.push_outs = utility, threshold, push_outs

    def begin(self, path: Polyline) -> None:
        self.utility.begin(path)
        self.threshold.begin(path.cost())


class Rule(Struct):
    """Moves, and one or more phases, each of which starts when the one before has stopped.

    Args:
        most_tests: the search of a stretch stops after so many, in any case.
        window: a path that ends with more waypoints is also smoothed this many at a time.
    """

    moves: Mixture
    phases: tuple[Phase, ...]
    phase_index: int
    push_out: PushOut
    most_tests: int
    window: int

    def __init__(
        self,
        moves: Sequence[Move],
        *phases: Phase,
        metric: Metric,
        most_tests: int = UNLIMITED,
        window: int = UNLIMITED,
    ) -> None:
        self.moves, self.push_out = Mixture(moves, metric), PushOut(len(metric.low))
        self.phases, self.most_tests, self.window = phases, most_tests, window

    @inline
    def phase(self) -> Phase:
        return self.phases[self.phase_index]

    def begin(self, path: Polyline) -> None:
        """Start on a stretch of path."""
        self.phase_index = 0
        self.phase().begin(path)
        self.forget_path()

    def forget_path(self) -> None:
        """Drop all that refers to places on the path, which has been changed outside the loop."""
        self.push_out.forget()
        self.moves.begin()

    @inline
    def next_phase(self, path: Polyline) -> bool:
        """Start the next phase. Returns False if this was the last."""
        if self.phase_index + 1 == len(self.phases):
            return False
        self.phase_index += 1
        self.phase().begin(path)
        return True

    @inline
    def observe(self, path: Polyline, candidate: Candidate, leg: int, checker: Checker) -> None:
        """Learn from a leg that has just been tested."""
        self.phase().utility.observe(path, candidate, leg, checker)
        if not candidate.legs[leg].free:
            self.moves.each[candidate.move_index].failed(path, candidate)
            if self.push_out.count < self.phase().push_outs:
                self.push_out.note_failure(leg, checker)

    def finish(self) -> None:
        """Forget this path, so that the next one's result does not depend on it."""
        self.phase_index = 0
        for i in range(len(self.phases)):
            self.phases[i].utility.belief.finish()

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


class Rule(Struct):
    """The moves, how their candidates are scored, and which of them are tested.

    Args:
        pace: what a test counts for, toward the onsets of the moves.
        push_outs: how often in a row a failed candidate may be pushed out and tested again.
        most_tests: the search of a stretch stops after so many, in any case.
        window: a path that ends with more waypoints is also smoothed this many at a time.
    """

    moves: Mixture
    utility: Utility
    threshold: AcceptanceThreshold
    push_out: PushOut
    most_tests: int
    window: int
    moves_the_end: bool

    def __init__(
        self,
        moves: Sequence[Move],
        utility: Utility,
        threshold: AcceptanceThreshold,
        *,
        metric: Metric,
        pace: float = 1.0,
        push_outs: int = 0,
        most_tests: int = UNLIMITED,
        window: int = UNLIMITED,
    ) -> None:
        self.moves, self.utility, self.threshold = Mixture(moves, metric, pace), utility, threshold
        self.push_out = PushOut(len(metric.low), push_outs)
        self.most_tests, self.window = most_tests, window
        self.moves_the_end = any(move.moves_the_end for move in moves)

    def begin(self, path: Polyline) -> None:
        """Start on a stretch of path."""
        self.utility.begin(path)
        self.threshold.begin(path.cost())
        self.forget_path()

    def forget_path(self) -> None:
        """Drop all that refers to places on the path, which has been changed outside the loop."""
        self.push_out.forget()
        self.moves.begin()

    @inline
    def observe(self, path: Polyline, candidate: Candidate, leg: int, checker: Checker) -> None:
        """Learn from a leg that has just been tested."""
        self.utility.observe(path, candidate, leg, checker)
        if not candidate.legs[leg].free:
            self.moves.failed(path, candidate)
            self.push_out.note_failure(checker)

    def finish(self) -> None:
        """Forget this path, so that the next one's result does not depend on it."""
        self.utility.belief.finish()

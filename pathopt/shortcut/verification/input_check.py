"""The check of the input's own edges, which is made only for those that the search leaves.

A planner's path often grazes an obstacle between its samples. Such an edge is mended where it is
found. Only if that fails is the input said to collide, and handed to a planner for repair.
"""

import math

from pathopt.core.budget import UNLIMITED, Budget
from pathopt.core.jit import Struct, inline
from pathopt.cspaces.checker import COARSE, FULL
from pathopt.shortcut.path.polyline import PROVISIONAL, UNCHECKED, Polyline
from pathopt.shortcut.verification.confirm import Confirmer
from pathopt.shortcut.verification.mend import BRIEFLY, THOROUGHLY, Mender
from pathopt.shortcut.verification.reserve import WORTH_MENDING, Reserve
from pathopt.shortcut.verification.sampler import BEFORE_A_FULL_CHECK
from pathopt.shortcut.verification.tester import Tester

_TESTS_BEFORE_EARLY_CHECK = 60


class InputCheck(Struct):
    """Checks and mends the unchecked edges of one path."""

    tester: Tester
    mender: Mender
    confirmer: Confirmer
    reserve: Reserve
    budget: Budget
    checked_early: bool  # in this stretch
    collides: bool  # in a way that could not be mended
    mended: bool

    def __init__(self, confirmer: Confirmer, reserve: Reserve) -> None:
        self.confirmer, self.tester, self.mender = confirmer, confirmer.tester, confirmer.mender
        self.reserve, self.budget = reserve, reserve.budget

    def begin_path(self) -> None:
        self.collides = self.mended = False

    @inline
    def begin_stretch(self) -> None:
        self.checked_early = False

    @inline
    def is_due_early(self, path: Polyline, tests: int) -> bool:
        """Input edges that outlast many tests may collide, and then a repair needs the budget."""
        if self.checked_early or tests % 8 < 7:
            return False
        if tests < _TESTS_BEFORE_EARLY_CHECK and self.budget.spent() < 0.2:
            return False
        edges = path.count(UNCHECKED, 0, path.size - 1)
        checks = 4 * edges + 20 + self.reserve.checks()
        return edges <= 8 + tests // 4 and self.budget.affords(checks)

    def check_early(self, path: Polyline, defers: bool) -> bool:
        """Check the input edges up to the first that collides, and mend it. True if one does."""
        sampled, edge = self.tester.checker.geometry.sampled, 1
        while edge < path.size:
            if path.marks[edge].status == UNCHECKED:
                if not self._passes(path, edge, COARSE if sampled else FULL):
                    break
                if not sampled:
                    path.mark_verified(edge)
            edge += 1
        self.checked_early = edge == path.size or self.budget.exhausted()
        if not self.checked_early:
            self._mend(path, edge, self.reserve.checks(), defers)
        self.reserve.update(path)
        return not self.checked_early

    def mend_doubtful(self, path: Polyline) -> int:
        """Probe the input edges and mend those that collide. Gives one that remains, or 0.

        This comes before any edge is confirmed, because a mend may move the edges beside it.
        """
        edge = 1
        while edge < path.size:
            a, b, sampler = path.points[edge - 1], path.points[edge], self.tester.sampler
            is_due = path.marks[edge].status == UNCHECKED
            if is_due and not sampler.probe(path, a, b, BEFORE_A_FULL_CHECK):
                if not self.tester.checker.located:
                    break
                if not self.mender.mend(path, edge, THOROUGHLY, 0):
                    return edge
                self.mended, edge = True, self.mender.first
            edge += 1
        return 0

    def passes(self, path: Polyline) -> bool:
        """Check the input edges that remain, which no budget limits. Are all edges verified now?"""
        edge, left = 1, path.count(UNCHECKED, 0, path.size - 1)
        while left and not self.collides:
            while path.marks[edge].status != UNCHECKED:
                edge += 1
            self.budget.release(math.inf)
            left -= 1
            moves = path.metric.distance(path.points[edge - 1], path.points[edge]) > 0.0
            if not moves or self._passes(path, edge, FULL):
                path.mark_verified(edge)
                continue
            self.reserve.release_for_verifying()
            self._mend(path, edge, left, False)
            edge, left = 1, path.count(UNCHECKED, 0, path.size - 1)
        return not self.collides and path.count(PROVISIONAL, 0, path.size - 1) == 0

    def _mend(self, path: Polyline, edge: int, reserved: int, defers: bool) -> None:
        """Mend an edge that has just failed, and confirm the new ones unless that is deferred."""
        # Many attempts pay where point checks can screen them, and a planner would cost too much.
        is_tight = WORTH_MENDING <= self.budget.max_checks < UNLIMITED
        insists = self.tester.sampler.by_points or (is_tight and self.mender.screens)
        effort, self.mended = THOROUGHLY if insists else BRIEFLY, True
        self.collides = not self.mender.mend(path, edge, effort, reserved)
        if not (self.collides or defers):
            edge = self.mender.first + 1
            self.collides = self.confirmer.confirm_or_mend(path, edge, effort, reserved) > 0

    def _passes(self, path: Polyline, edge: int, kind: int) -> bool:
        return self.tester.test(path, path.points[edge - 1], path.points[edge], kind)

"""The one shortcutting loop, which every method and every space shares."""

from pathopt.core.arrays import Vector
from pathopt.core.compile import inline
from pathopt.core.points import PointList
from pathopt.core.random import Stream
from pathopt.core.struct import Struct
from pathopt.cspaces.checker import Checker
from pathopt.cspaces.metric import distance
from pathopt.shortcut.candidate import MOST_LEGS, Candidate
from pathopt.shortcut.objective import Objective
from pathopt.shortcut.polyline import SURE, UNSURE, Polyline
from pathopt.shortcut.rule import NO_CHOICE, Rule
from pathopt.shortcut.trace import TraceLog

STOP_REASONS = ("converged", "iterations", "max_checks", "time_limit")
CONVERGED, ITERATIONS, MAX_CHECKS, TIME_LIMIT = range(len(STOP_REASONS))

_MOST_REFUSALS = 3  # of candidates that need more checks than are left


class Search(Struct):
    rule: Rule
    objective: Objective
    checker: Checker
    stream: Stream
    trace: TraceLog
    infeasible: PointList
    patch: Polyline
    careful: bool  # check what is left of a trimmed edge at once, instead of at the end
    owed: int  # checks put off till the end, for which the budget must leave room

    def __init__(self, rule: Rule, objective: Objective, checker: Checker, checks: int) -> None:
        """``checks`` is a guess at how many there will be."""
        self.rule, self.objective, self.checker = rule, objective, checker
        self.stream = Stream(0)
        self.trace = TraceLog(checks)
        self.infeasible = PointList(len(checker.witness), checks)
        self.patch = Polyline(len(checker.witness), MOST_LEGS + 3)

    def shorten(self, path: Polyline) -> int:
        """Test the best candidate, again and again. Returns why that stopped."""
        rule, budget = self.rule, self.checker.budget
        rule.begin(path)
        refusals = 0
        for _ in range(rule.most_tests):
            if not budget.affords(1 + self.owed):
                return self.exhausted()
            choice = rule.choose(path, self.objective, self.stream, self.checker)
            if choice == NO_CHOICE:
                return TIME_LIMIT if budget.late else CONVERGED
            candidate = rule.candidates[choice]
            stubs = 0 if self.checker.geometry.exact else candidate.stubs()
            if not budget.affords(candidate.size + stubs + self.owed):
                refusals += 1
                if refusals == _MOST_REFUSALS:
                    return self.exhausted()
            elif self._test(path, candidate):
                self._apply(path, candidate)
        return ITERATIONS

    def exhausted(self) -> int:
        return TIME_LIMIT if self.checker.budget.late else MAX_CHECKS

    @inline
    def check(self, path: Polyline, a: Vector, b: Vector) -> bool:
        """One motion check, entered in the trace."""
        free, length = self.checker.is_visible(a, b), distance(a, b)
        self.trace.check(length, self.rule.prices.of(path, length), free)
        if self.checker.located:
            self.infeasible.append(self.checker.witness)
        return free

    def _test(self, path: Polyline, candidate: Candidate) -> bool:
        legs, points = candidate.legs, candidate.points
        for i in range(candidate.size):
            legs[i].free = legs[i].known
        for n in range(candidate.size):
            i = legs[n].turn
            if not legs[i].known:
                legs[i].free = self.check(path, points[i], points[i + 1])
                self.trace.attribute(candidate.kind, legs[i].chance)
                self.rule.observe(path, candidate, i, self.checker)
            if not legs[i].free or self.checker.budget.late:
                return False
        return True

    def _apply(self, path: Polyline, candidate: Candidate) -> None:
        patch, exact = self.patch, self.checker.geometry.exact
        candidate.lay_out(path, self.objective, SURE if exact else UNSURE, patch)
        if self.careful and not self.confirm(patch, path):
            return
        if not exact:
            self.owed += patch.count(UNSURE, 0, patch.size - 1)
            self.owed -= path.count(UNSURE, candidate.first, candidate.last)
        length, cost = path.length(), path.cost()
        path.splice(candidate.first, candidate.last, patch)
        self.trace.change(path.length() - length, path.cost() - cost)
        self.rule.follow(candidate)

    def confirm(self, stretch: Polyline, path: Polyline) -> bool:
        """Check the edges that are not sure, at the prices of ``path``."""
        for i in range(1, stretch.size):
            if stretch.marks[i].status == UNSURE:
                if not self.checker.budget.affords(1):
                    return False
                if not self.check(path, stretch.points[i - 1], stretch.points[i]):
                    return False
                stretch.marks[i].status = SURE
        return True

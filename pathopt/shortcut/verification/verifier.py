"""Deferred checks.

Every edge of a result must have passed a full check. But most edges are replaced before the search
ends, so three kinds of check are deferred, and made only for the edges that remain:

- Input edges are checked last, in every space.
- An inexact checker may pass an edge and refuse a part of it, so a trimmed edge is checked again.
- Where motions are sampled, a new leg gets a few samples at first, and the fine ones at the end.
"""

import math

from pathopt.core.budget import UNLIMITED, Budget
from pathopt.core.jit import Struct, inline
from pathopt.cspaces.checker import COARSE, FULL, STRICT, Checker, Geometry
from pathopt.shortcut.path import Candidate
from pathopt.shortcut.path.polyline import PROVISIONAL, UNCHECKED, VERIFIED, Polyline
from pathopt.shortcut.verification.audit import UNCHANGED, Auditor
from pathopt.shortcut.verification.mend import Effort, Mender
from pathopt.shortcut.verification.reserve import Reserve
from pathopt.shortcut.verification.sampler import BEFORE_A_FULL_CHECK, FOR_AN_AUDIT, SPARSE
from pathopt.shortcut.verification.tester import Tester

# Which checks of new edges are deferred.
DEFER_FINE = 0  # fine sampling of new legs, and trimmed edges
DEFER_TRIMMED = 1  # only trimmed edges
DEFER_NOTHING = 2

# Of the remaining budget, what a search may use when it defers checks.
_SEARCH_SHARE, _SEARCH_SHARE_BY_POINTS = 0.8, 0.9
_WORTH_A_SHARE = 100  # checks; below that, the remaining 20% cannot pay for a second search
_TESTS_BEFORE_EARLY_CHECK = 60
# A small collision is mended in a few attempts. An edge of the input gets many more where point
# checks can screen them, unless a planner would be cheaper, or the budget is too small for either.
_BRIEFLY, _THOROUGHLY = Effort(12, 0.025), Effort(400, 0.4)
_LEAST_TO_INSIST = 20  # motion checks
_COSTLY_MENDS = 5e-3  # of the cost, after which a stretch is searched again


class Verifier(Struct):
    """Chooses the kind of each check, and makes those that were deferred."""

    tester: Tester
    mender: Mender
    reserve: Reserve
    auditor: Auditor
    checker: Checker
    geometry: Geometry
    budget: Budget
    by_points: bool
    deferral: int
    kind_for_vouched: int  # of check, for what is left of an edge that is assumed valid
    is_whole: bool  # the current stretch is the whole path
    checked_early: bool  # the input edges of this stretch have been checked early
    input_collides: bool
    input_mended: bool

    def __init__(self, tester: Tester, mender: Mender) -> None:
        self.tester, self.mender, self.checker = tester, mender, tester.checker
        self.geometry, self.budget = tester.checker.geometry, tester.checker.budget
        self.reserve, self.by_points = Reserve(tester.sampler), tester.sampler.by_points
        self.auditor = Auditor(mender, self.reserve)

    def begin_path(self, path: Polyline) -> None:
        self.input_collides = self.input_mended = False
        self.tester.sampler.begin(path, True)
        self.mender.begin()
        self.reserve.begin_path(path)

    # Before a search: what to defer.

    def most_deferral(self) -> int:
        if self.geometry.exact:
            return DEFER_NOTHING
        return DEFER_FINE if self.geometry.sampled else DEFER_TRIMMED

    def defer(self, deferral: int, path: Polyline) -> float:
        """Defer these checks in the next search. Returns its share of the budget."""
        budget, share = self.budget, _SEARCH_SHARE
        self.deferral, self.kind_for_vouched = deferral, FULL
        self.reserve.begin_search(path)
        is_small = budget.max_checks < _WORTH_A_SHARE and not budget.timed
        if deferral == DEFER_NOTHING or (is_small and not self.geometry.sampled):
            return 1.0
        if self.by_points:  # the reserve counts the samples, but not the checks after a mend
            share = _SEARCH_SHARE_BY_POINTS if budget.max_checks < UNLIMITED else 1.0
        return min(budget.spent(), 1.0) * (1 - share) + share

    # During a search: what the loop may do.

    def begin_stretch(self, path: Polyline, is_whole: bool) -> None:
        self.checked_early, self.is_whole = False, is_whole
        self.reserve.begin_stretch(path)
        if self.by_points:
            self.tester.sampler.begin(path, False)
            self.auditor.begin(path)

    @inline
    def review(self, path: Polyline, tests: int) -> bool:
        """Audit the path, or check its input edges early, if that is due. True if it changes."""
        if self.by_points and self.deferral == DEFER_FINE and self.auditor.is_due(path):
            return self.auditor.audit(path, FOR_AN_AUDIT, _BRIEFLY) != UNCHANGED
        is_time = tests % 8 == 7 and not self.checked_early
        return is_time and self._is_early_check_due(path, tests) and self._check_input_early(path)

    @inline
    def allows_test(self) -> bool:
        """Is there budget for one more test, and is the input not known to collide?"""
        has_samples = not self.reserve.counts_samples or self.reserve.leaves_samples()
        has_checks = self.budget.affords(1 + self.reserve.checks())
        return has_samples and has_checks and not self.input_collides

    @inline
    def before_splice(self, path: Polyline) -> None:
        if self.by_points and self.deferral == DEFER_FINE:
            self.auditor.history.before_change(path)

    def last_audit_passes(self, path: Polyline) -> bool:
        """Look for what a full check would find, while a failure still costs few calls.

        False if that has lost so much that the stretch is worth searching again.
        """
        if not (self.by_points and self.deferral == DEFER_FINE):
            return True
        cost = path.cost()
        self.auditor.audit(path, BEFORE_A_FULL_CHECK, _BRIEFLY)
        return path.cost() <= cost * (1 + _COSTLY_MENDS)

    @inline
    def has_samples_for(self, path: Polyline, candidate: Candidate) -> bool:
        return not self.reserve.counts_samples or self.reserve.leaves_samples_for(path, candidate)

    @inline
    def affords(self, path: Polyline, candidate: Candidate) -> bool:
        """Is there budget to test this candidate, and for the checks that it would defer?"""
        more = 0
        if not self.geometry.exact:
            legs = candidate.size if self.deferral == DEFER_FINE else 0
            replaced = path.count(PROVISIONAL, candidate.first, candidate.last)
            more = max(candidate.trimmed_edges() + legs - replaced, 0)
        return self.budget.affords(candidate.size + more + self.reserve.checks())

    @inline
    def kind_for_legs(self) -> int:
        if self.deferral == DEFER_FINE:
            return SPARSE if self.by_points else COARSE
        return STRICT if self.geometry.exact else FULL

    @inline
    def new_statuses(self) -> tuple[int, int]:
        """The status of a leg that has passed, and of what is left of a checked edge."""
        tested = PROVISIONAL if self.deferral == DEFER_FINE else VERIFIED
        return tested, VERIFIED if self.geometry.exact else PROVISIONAL

    @inline
    def accepts(self, path: Polyline, candidate: Candidate, patch: Polyline) -> bool:
        """Make the checks of a candidate's patch that may not be deferred."""
        is_due = self.deferral == DEFER_NOTHING and not self.geometry.exact
        for edge in range(1, patch.size if is_due else 0):
            if not self._confirm(patch, edge, path, 0):
                return False
        return self.has_samples_for(path, candidate)  # the test has shown how slow the checker is

    def _is_early_check_due(self, path: Polyline, tests: int) -> bool:
        """Input edges that outlast many tests may collide, and then a repair needs the budget."""
        if tests < _TESTS_BEFORE_EARLY_CHECK and self.budget.spent() < 0.2:
            return False
        edges = path.count(UNCHECKED, 0, path.size - 1)
        checks = 4 * edges + 20 + self.reserve.checks()
        return edges <= 8 + tests // 4 and self.budget.affords(checks)

    def _check_input_early(self, path: Polyline) -> bool:
        """Check the input edges up to the first that collides, and mend it. True if one does."""
        self.checked_early, sampled, edge = True, self.geometry.sampled, 1
        while edge < path.size:
            if path.marks[edge].status == UNCHECKED:
                if not self._passes(path, edge, path, COARSE if sampled else FULL):
                    break
                if not sampled:
                    path.mark_verified(edge)
            edge += 1
        collides = edge < path.size and not self.budget.exhausted()
        if collides:
            mended = self._mend_input(path, edge, self.reserve.checks())
            self.input_collides, self.checked_early = not mended, False
        self.reserve.update(path)
        return collides

    # After a search: the deferred checks.

    def verify(self, path: Polyline) -> int:
        """Check every provisional edge, and mend those that fail. Gives one that remains, or 0."""
        self.reserve.release(1.0)
        self.kind_for_vouched = FULL if self.reserve.leaves_all_samples(path) else COARSE
        return self._confirm_or_mend(path, 1, _BRIEFLY, 0)

    def undo(self, path: Polyline, edge: int) -> bool:
        """Undo the shortcuts that made an edge which collides, if the history goes back so far."""
        may_undo = self.by_points and self.is_whole and self.checker.located
        return may_undo and self.auditor.history.undo_edge(path, edge)

    def verify_input(self, path: Polyline) -> bool:
        """Check the input edges that remain, which no budget limits, and mend those that fail."""
        edge, left = 1, path.count(UNCHECKED, 0, path.size - 1)
        while left:
            while path.marks[edge].status != UNCHECKED:
                edge += 1
            self.budget.release(math.inf)
            left -= 1
            moves = path.metric.distance(path.points[edge - 1], path.points[edge]) > 0.0
            if not moves or self._passes(path, edge, path, FULL):
                path.mark_verified(edge)
                continue
            self.reserve.release(1.0)
            self.budget.extend(self.reserve.input_edges, 0.0, 0.0)
            self.deferral = DEFER_NOTHING
            if not self._mend_input(path, edge, left):
                return False
            edge, left = 1, path.count(UNCHECKED, 0, path.size - 1)
        return True

    def _mend_input(self, path: Polyline, edge: int, reserved: int) -> bool:
        """Mend an input edge that has just failed. A planner takes over if this cannot."""
        is_tight = _LEAST_TO_INSIST <= self.budget.max_checks < UNLIMITED
        insists = self.by_points or (is_tight and self.mender.screens)
        effort, self.input_mended = _THOROUGHLY if insists else _BRIEFLY, True
        if not (self.checker.located and self.mender.mend(path, edge, effort, reserved)):
            return False
        is_deferred = self.deferral != DEFER_NOTHING
        return (
            is_deferred or self._confirm_or_mend(path, self.mender.first + 1, effort, reserved) == 0
        )

    def _confirm_or_mend(self, path: Polyline, edge: int, effort: Effort, reserved: int) -> int:
        """Confirm the edges from this one on, with checks reserved. Gives one that fails, or 0."""
        mends = 2 * path.size + 8
        while edge < path.size:
            if self.auditor.passes(path, edge, BEFORE_A_FULL_CHECK) and self._confirm(
                path, edge, path, reserved
            ):
                edge += 1
            elif mends and self.checker.located and self.mender.mend(path, edge, effort, reserved):
                edge, mends = self.mender.first + 1, mends - 1
            else:
                return edge
        return 0

    def _confirm(self, stretch: Polyline, edge: int, path: Polyline, reserved: int) -> bool:
        """Check an edge of a stretch if it is provisional, at the prices of ``path``."""
        if stretch.marks[edge].status == PROVISIONAL:
            self.checker.located = False
            kind = self.kind_for_vouched if stretch.marks[edge].vouched else FULL
            if not (self.budget.affords(1 + reserved) and self._passes(stretch, edge, path, kind)):
                return False
            stretch.mark_verified(edge)
        return True

    def _passes(self, stretch: Polyline, edge: int, path: Polyline, kind: int) -> bool:
        return self.tester.test(path, stretch.points[edge - 1], stretch.points[edge], kind)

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
from pathopt.cspaces.checker import COARSE, FULL, STRICT, Geometry
from pathopt.shortcut.path import Candidate
from pathopt.shortcut.path.polyline import PROVISIONAL, UNCHECKED, VERIFIED, Polyline
from pathopt.shortcut.verification.audit import UNCHANGED, Auditor
from pathopt.shortcut.verification.confirm import Confirmer
from pathopt.shortcut.verification.input_check import InputCheck
from pathopt.shortcut.verification.mend import BRIEFLY, THOROUGHLY, Mender
from pathopt.shortcut.verification.reserve import Reserve
from pathopt.shortcut.verification.sampler import BEFORE_A_FULL_CHECK, FOR_AN_AUDIT, SPARSE, Sampler

# Which checks of new edges are deferred.
DEFER_FINE = 0  # fine sampling of new legs, and trimmed edges
DEFER_TRIMMED = 1  # only trimmed edges
DEFER_NOTHING = 2

# Of the remaining budget, what a search may use when it defers checks.
_SEARCH_SHARE = 0.8
_WORTH_A_SHARE = 100  # checks; below that, the remaining 20% cannot pay for a second search
_COSTLY_MENDS = 5e-3  # of the cost, after which a stretch is searched again


class Verifier(Struct):
    """Chooses the kind of each check, and makes those that were deferred."""

    sampler: Sampler
    reserve: Reserve
    auditor: Auditor
    confirmer: Confirmer
    input: InputCheck
    geometry: Geometry
    budget: Budget
    by_points: bool
    deferral: int
    is_whole: bool  # the current stretch is the whole path

    def __init__(self, mender: Mender) -> None:
        self.sampler, self.by_points = mender.sampler, mender.sampler.by_points
        self.geometry, self.budget = self.sampler.checker.geometry, self.sampler.checker.budget
        self.reserve = Reserve(self.sampler)
        self.auditor = Auditor(mender, self.reserve)
        self.confirmer = Confirmer(self.auditor)
        self.input = InputCheck(self.confirmer, self.reserve)

    def begin_path(self, path: Polyline) -> None:
        self.sampler.begin(path, True)
        self.auditor.mender.begin()
        self.reserve.begin_path(path)
        self.input.begin_path()

    # Before a search: what to defer.

    def most_deferral(self) -> int:
        if self.geometry.exact:
            return DEFER_NOTHING
        return DEFER_FINE if self.geometry.sampled else DEFER_TRIMMED

    def defer(self, deferral: int, path: Polyline) -> float:
        """Defer these checks in the next search. Returns its share of the budget."""
        budget = self.budget
        self.deferral = deferral
        self.confirmer.trust_vouched(False)
        self.reserve.begin_search(path)
        is_small = budget.max_checks < _WORTH_A_SHARE and not budget.limits_work()
        if deferral == DEFER_NOTHING or (is_small and not self.geometry.sampled):
            return 1.0
        if self.by_points and budget.max_checks == UNLIMITED:
            return 1.0  # the reserve counts the samples
        return min(budget.spent(), 1.0) * (1 - _SEARCH_SHARE) + _SEARCH_SHARE

    # During a search: what the loop may do.

    def begin_stretch(self, path: Polyline, is_whole: bool) -> None:
        self.is_whole = is_whole
        self.input.begin_stretch()
        self.reserve.begin_stretch(path)
        if self.by_points:
            self.sampler.begin(path, False)
            self.auditor.begin(path)

    @inline
    def review(self, path: Polyline, tests: int) -> bool:
        """Audit the path, or check its input edges early, if that is due. True if it changes."""
        if self.by_points and self.deferral == DEFER_FINE and self.auditor.is_due(path):
            return self.auditor.audit(path, FOR_AN_AUDIT, BRIEFLY) != UNCHANGED
        defers = self.deferral != DEFER_NOTHING
        return self.input.is_due_early(path, tests) and self.input.check_early(path, defers)

    @inline
    def allows_test(self) -> bool:
        """Is there budget for one more test, and is the input not known to collide?"""
        has_samples = not self.reserve.counts_samples or self.reserve.leaves_samples()
        has_checks = self.budget.affords(1 + self.reserve.checks())
        return has_samples and has_checks and not self.input.collides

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
        while self.reserve.is_overdrawn() and self.auditor.history.undo(path):
            self.reserve.update(path)
        self.auditor.audit(path, BEFORE_A_FULL_CHECK, BRIEFLY)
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
            if not self.confirmer.confirm(patch, edge, path, 0):
                return False
        return self.has_samples_for(path, candidate)  # the test has shown how slow the checker is

    # After a search: the deferred checks.

    def verify(self, path: Polyline) -> int:
        """Check every provisional edge, and mend those that fail. Gives one that remains, or 0."""
        self.reserve.release_for_verifying()
        self.confirmer.trust_vouched(not self.reserve.leaves_all_samples(path))
        failed = self.input.mend_doubtful(path) if self.by_points else 0
        effort = THOROUGHLY if self.input.mended and self.by_points else BRIEFLY
        unchecked = path.count(UNCHECKED, 0, path.size - 1)
        return failed or self.confirmer.confirm_or_mend(path, 1, effort, unchecked)

    def undo(self, path: Polyline, edge: int) -> bool:
        """Undo the shortcuts that made an edge which collides, if the history goes back so far."""
        may_undo = self.by_points and self.is_whole and self.sampler.checker.located
        return may_undo and self.auditor.history.undo_edge(path, edge, math.inf)

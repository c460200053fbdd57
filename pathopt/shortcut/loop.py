"""The shortcutting loop of Hauser (2009), section 5, which every method and every space shares.

A candidate shortcut replaces a part of the path by a few straight *legs*. If they are free it
gains some length, and the belief gives the probability p of that. Checking them has a price.

    repeat
        propose   draw candidates from the moves
        score     utility = p·gain − price, for each check that the candidate is expected to take
        stop      if many draws in a row find no positive utility, or the budget is spent
        test      check the legs of a candidate with a high utility
        update    tell the belief the outcome; if the legs are free, splice them into the path

A `Rule` holds what differs between methods. It also discounts the gains of a move that keeps
failing. The `Verifier` decides how thoroughly a leg is checked now, and keeps enough of the budget
for the checks that it defers.
"""

from pathopt.core.budget import UNLIMITED, Budget
from pathopt.core.jit import Struct, inline
from pathopt.core.random import Stream
from pathopt.cspaces.checker import Checker
from pathopt.shortcut.path import Candidate, Objective, Polyline, Splicer
from pathopt.shortcut.recording.smoothed import (
    CONVERGED,
    ITERATIONS,
    MAX_CHECKS,
)
from pathopt.shortcut.selection.rule import Rule
from pathopt.shortcut.verification.tester import Tester
from pathopt.shortcut.verification.verifier import Verifier

_MOST_UNAFFORDABLE = 3  # candidates that need more checks than are left


class Loop(Struct):
    """Shortens one stretch of a path, whose ends stay where they are unless there is a goal."""

    rule: Rule
    objective: Objective
    stream: Stream
    tester: Tester
    verifier: Verifier
    splicer: Splicer
    checker: Checker
    budget: Budget
    candidates: tuple[Candidate, ...]  # two: the best so far, and the one being drawn
    best: int  # which of the two is the best
    rounds: int  # of drawing, on this stretch

    def __init__(
        self, tester: Tester, splicer: Splicer, stream: Stream, verifier: Verifier
    ) -> None:
        self.tester, self.splicer, self.stream, self.verifier = tester, splicer, stream, verifier
        self.rule, self.objective = tester.rule, splicer.objective
        self.checker, self.budget = tester.checker, tester.checker.budget
        self.candidates = tuple(Candidate(len(self.checker.witness)) for _ in range(2))

    def shorten(self, path: Polyline) -> int:
        """Shorten the path in place, and return the reason for stopping."""
        self.rule.begin(path)
        self.best = self.rounds = unaffordable = 0
        for tests in range(self.rule.most_tests):
            if self.verifier.review(path, tests):
                self.rule.forget_path()
            if not self.verifier.allows_test():
                return self.verifier.reserve.limit_reached(MAX_CHECKS)
            if not self._choose(path):
                return self.verifier.reserve.limit_reached(CONVERGED)
            candidate = self.candidates[self.best]
            if not self.verifier.affords(path, candidate):
                unaffordable += 1
                if unaffordable == _MOST_UNAFFORDABLE:
                    return MAX_CHECKS
            elif self._test(path, candidate):
                self._update(path, candidate)
        return ITERATIONS

    def _choose(self, path: Polyline) -> bool:
        """Find a candidate that is worth testing. Returns False if there is none."""
        if path.size == 2 and not (self.objective.is_priced or self.rule.moves_the_end):
            return False  # a straight line is already the shortest
        return self._retry(path, self.candidates[self.best]) or self._propose_and_score(path)

    @inline
    def _propose_and_score(self, path: Polyline) -> bool:
        """Draw candidates until the threshold accepts the best of them, or gives up."""
        moves, utility, threshold = self.rule.moves, self.rule.utility, self.rule.threshold
        price, found, highest, drawn = utility.prices.charged(path, 0.0), False, 0.0, 0
        moves.weigh(self.rounds)
        self.rounds += 1
        threshold.begin_round()
        while threshold.wants_more(found, price) and not self.budget.exhausted():
            self.budget.step(1)
            if threshold.begins_to_run_out():
                moves.weigh(UNLIMITED)  # so that moves with a late onset are tried before it stops
            candidate = self.candidates[drawn]
            if moves.propose(path, self.stream, candidate) and self._admits(path, candidate):
                bar = max(highest, threshold.level)
                score = utility.score(path, candidate, bar + price)
                if score > bar and self._is_in_corridor(path, candidate):
                    found, highest, self.best, drawn = True, score, drawn, 1 - drawn
        return found

    def _test(self, path: Polyline, candidate: Candidate) -> bool:
        """Check the legs, the least likely first, and update the belief after each."""
        legs, points, kind = candidate.legs, candidate.points, self.verifier.kind_for_legs()
        candidate.clear_outcomes()
        if self.verifier.by_points and candidate.size > 1:
            self._order_by_samples(path, candidate)
        for n in range(candidate.size):
            i = legs[n].order
            if not legs[i].known:
                free = self.tester.test(path, points[i], points[i + 1], kind)
                candidate.record_outcome(i, free, self.checker)
                self.tester.trace.attribute(candidate.move_index, legs[i].chance)
                self.rule.observe(path, candidate, i, self.checker)
            if not legs[i].free or self.budget.late:
                return False
        return True

    def _order_by_samples(self, path: Polyline, candidate: Candidate) -> None:
        """A point checker's answers tell best which leg is likeliest to fail."""
        for i in range(candidate.size):
            a, b = candidate.points[i], candidate.points[i + 1]
            candidate.set_rank(i, self.tester.sampler.chance(path, a, b))
        candidate.order_legs()

    def _update(self, path: Polyline, candidate: Candidate) -> None:
        """Splice a candidate whose legs are free into the path."""
        if self._lay_out(path, candidate) and self.verifier.accepts(
            path, candidate, self.splicer.patch
        ):
            self.verifier.before_splice(path)
            self.splicer.splice(path, candidate.first, candidate.last)
            self.verifier.reserve.update(path)
            self.rule.moves.follow(candidate)

    @inline
    def _retry(self, path: Polyline, failed: Candidate) -> bool:
        """Push the candidate that has just failed out of its collision, if that still pays."""
        push_out, utility = self.rule.push_out, self.rule.utility
        if push_out.apply(path, failed, self.stream, self.checker.geometry):
            failed.measure(path, self.objective)
            price = failed.size * utility.prices.charged(path, 0.0)
            pays = self._fits(path, failed) and utility.gain(path, failed) > price
            if pays and self._is_in_corridor(path, failed):
                return True
        push_out.forget()
        return False

    @inline
    def _admits(self, path: Polyline, candidate: Candidate) -> bool:
        """Measure a candidate, and say whether it is within the bounds and the limits."""
        if not candidate.is_inside(self.checker.geometry):
            return False
        candidate.measure(path, self.objective)
        return self._fits(path, candidate)

    @inline
    def _fits(self, path: Polyline, candidate: Candidate) -> bool:
        return self.splicer.has_room_for(candidate) and self.verifier.has_samples_for(
            path, candidate
        )

    @inline
    def _is_in_corridor(self, path: Polyline, candidate: Candidate) -> bool:
        return not self.splicer.corridor.is_active or self._lay_out(path, candidate)

    def _lay_out(self, path: Polyline, candidate: Candidate) -> bool:
        """Make the candidate the splicer's patch, and say whether it is in the corridor."""
        tested, trimmed = self.verifier.new_statuses()
        candidate.lay_out(path, self.objective, tested, trimmed, self.splicer.patch)
        return self.splicer.matches(path, candidate.first, candidate.last)

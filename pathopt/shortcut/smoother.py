"""From an input path to a verified result: the loop on each stretch, then the last checks."""

import math
from typing import Any

from pathopt.core.arrays import Flags, Indices, Matrix
from pathopt.core.budget import UNLIMITED, Budget
from pathopt.core.jit import Struct, kernel
from pathopt.core.points import PointList
from pathopt.core.random import Stream
from pathopt.cspaces.checker import Checker
from pathopt.shortcut.loop import Loop
from pathopt.shortcut.path import Objective, Route, Splicer
from pathopt.shortcut.path.corridor import Corridor
from pathopt.shortcut.path.polyline import PROVISIONAL, UNCHECKED, VERIFIED, Polyline
from pathopt.shortcut.recording.smoothed import CONVERGED, ITERATIONS, MAX_CHECKS, Reports
from pathopt.shortcut.recording.trace import TraceLog
from pathopt.shortcut.recording.watcher import Watch, Watcher
from pathopt.shortcut.selection.rule import Rule
from pathopt.shortcut.verification.laps import may_be_lap
from pathopt.shortcut.verification.mend import Mender
from pathopt.shortcut.verification.tester import Tester
from pathopt.shortcut.verification.verifier import DEFER_FINE, DEFER_NOTHING, Verifier

# The verdict on an input path.
FREE, COLLIDES, INFINITE_COST = range(3)

# What is known of its edges. The user's word is trusted less for a part of an edge.
NOT_CHECKED, COARSELY_CHECKED, FULLY_CHECKED, ASSUMED_VALID = range(4)
_EDGE_STATUS = (UNCHECKED, PROVISIONAL, VERIFIED, VERIFIED)

_USUAL_CHECKS, _USUAL_WAYPOINTS = 128, 16  # of a path; these only size arrays
_CHEAP_MENDS, _COSTLY_MENDS = 2e-4, 1e-3  # of the cost: of new edges, and of the input's
_MOST_ROLLBACKS = 6  # at the end of a stretch, after which it is not searched again
_WORTH_A_SWEEP = 2e-3  # the relative gain for which a long path is swept once more


class Smoother(Struct):
    """Smooths a batch of paths in one space, in one thread."""

    loop: Loop
    verifier: Verifier
    budget: Budget
    trace: TraceLog
    route: Route
    fallback: Polyline  # the path before a search whose deferred checks may yet fail
    searched_cost: float  # of the path that the last search left, before it was verified
    input_status: int
    is_vouched: bool
    results: PointList

    def __init__(
        self,
        rule: Rule,
        objective: Objective,
        checker: Checker,
        corridor: Corridor,
        *,
        paths: int,
        watch: Watch | None,
    ) -> None:
        metric, stream, self.budget = checker.geometry.metric, Stream(0), checker.budget
        self.route, self.fallback = Route(metric, corridor), Polyline(metric, 128)
        self.trace = TraceLog(paths * min(self.budget.max_checks + 16, _USUAL_CHECKS))
        tester = Tester(checker, rule, self.trace, Watcher(watch, self.route.to_array))
        splicer = Splicer(objective, self.trace, corridor)
        self.verifier = Verifier(Mender(tester, splicer, stream))
        self.loop = Loop(tester, splicer, stream, self.verifier)
        self.results = PointList(len(metric.weights), paths * _USUAL_WAYPOINTS)

    @kernel
    def smooth(
        self, points: Matrix, kept: Flags, ends: Indices, known: int, seed: int, reports: Reports
    ) -> None:
        """Smooth paths that are laid end to end. Path i stops before row ``ends[i]``."""
        tester, path, start = self.loop.tester, self.route.whole, 0
        self.input_status, self.is_vouched = _EDGE_STATUS[known], known == ASSUMED_VALID
        self.results.clear()
        tester.clear()
        for i in range(len(ends)):
            report = reports[i]
            self._smooth(points[start : ends[i]], kept[start : ends[i]], seed, report)
            self.loop.rule.finish()
            for waypoint in range(path.size):
                self.results.append(path.points[waypoint])
            report.length, report.cost = path.length(), path.cost()
            report.motion_checks = self.budget.checks
            report.state_checks = self.budget.states
            report.path_end, report.trace_end = self.results.size, self.trace.size
            report.infeasible_end = tester.infeasible.size
            start = ends[i]

    def _smooth(self, points: Matrix, kept: Flags, seed: int, report: Any) -> None:
        loop, verifier, path = self.loop, self.verifier, self.route.whole
        self.budget.restart()
        self.route.load(points, kept, loop.objective, self.input_status, self.is_vouched)
        report.may_be_lap = not loop.splicer.corridor.is_active and may_be_lap(path)
        verifier.begin_path(path)
        loop.splicer.begin_path(path)
        self.trace.begin(path.length())
        if path.cost() == math.inf:
            report.verdict = INFINITE_COST
            return
        self._seed_stream(seed)
        report.stop = self._search_and_verify()
        report.seconds = self.budget.elapsed
        passes = self._input_passes()
        has_lost = verifier.input.mended and path.cost() > self.searched_cost * (1 + _COSTLY_MENDS)
        if passes and has_lost and report.stop < MAX_CHECKS:
            self.budget.release(1.0)
            report.stop = self._search_and_verify()
        report.verdict, report.repaired = FREE if passes else COLLIDES, verifier.input.mended

    def _input_passes(self) -> bool:
        path = self.route.whole
        if path.length() > 0.0:
            return self.verifier.input.passes(path)
        return self.input_status == VERIFIED or self.loop.checker.allows(path.points[0])

    def _seed_stream(self, seed: int) -> None:
        """Give different paths different random numbers from one seed, whatever their scale."""
        path, stream = self.route.whole, self.loop.stream
        stream.seed(seed)
        stream.absorb(path.size)
        if path.length() > 0.0:
            stream.absorb(int(999_983 * path.marks[path.size // 2].arc / path.length() + 0.3))

    def _search_and_verify(self) -> int:
        """Search with checks deferred, then make them. If that goes badly, defer fewer."""
        verifier, path, fallback = self.verifier, self.route.whole, self.fallback
        deferral = verifier.most_deferral()
        if deferral < DEFER_NOTHING:
            fallback.take(path, 0, path.size - 1)
        while deferral < DEFER_NOTHING:
            stop = self._search(verifier.defer(deferral, path))
            if verifier.input.collides:
                return stop
            failed_edge = verifier.verify(path)
            is_worse = path.cost() > fallback.cost() * (1 + 1e-14) and not verifier.input.mended
            if failed_edge or is_worse:
                deferral = self._fall_back(deferral, failed_edge)
                continue
            # Another search pays if it can use a reserve, or win back what mending has cost.
            has_lost = deferral == DEFER_FINE and path.cost() > self.searched_cost * (
                1 + _CHEAP_MENDS
            )
            if verifier.by_points or not (stop >= MAX_CHECKS or has_lost):
                return stop
            fallback.take(path, 0, path.size - 1)
            deferral = DEFER_NOTHING if stop >= MAX_CHECKS else deferral + 1
        return self._search(verifier.defer(DEFER_NOTHING, path))

    def _fall_back(self, deferral: int, failed_edge: int) -> int:
        """Give up a result that could not be verified, and say what the next search may defer."""
        path, fallback = self.route.whole, self.fallback
        tries_again = deferral == DEFER_FINE and self.verifier.sampler.distrust()
        if not (tries_again and failed_edge and self.verifier.undo(path, failed_edge)):
            self.loop.splicer.restore(path, fallback, 0, fallback.size - 1)
        return deferral if tries_again else deferral + 1

    def _search(self, share: float) -> int:
        """Shorten the whole path on this share of the budget, and then in windows if it is long."""
        path, window = self.route.whole, self.loop.rule.window
        stop = self._sweep(UNLIMITED, UNLIMITED, share)
        sweeps, again = 0, path.size > window
        while again and stop < MAX_CHECKS:
            size, cost = path.size, path.cost()
            shifted = sweeps % 2 == 1 and size > window  # so that no waypoint is always an end
            stop = self._sweep(window // 2 if shifted else window, window, share)
            sweeps += 1
            again = size > window and (sweeps < 2 or path.cost() < (1 - _WORTH_A_SWEEP) * cost)
        self.searched_cost = path.cost()
        return stop

    def _sweep(self, first_width: int, width: int, share: float) -> int:
        """Shorten one stretch after another, each of at most so many edges."""
        route, budget = self.route, self.budget
        spent, stop = min(budget.spent(), share), CONVERGED
        route.begin_sweep()
        while route.next_stretch(width if route.stretch_end else first_width):
            # Each stretch gets its part of the budget, and what the earlier ones left.
            budget.release(share - (share - spent) * route.part_ahead())
            stop = max(stop, self._shorten(route.stretch))
            route.end_stretch()
        route.end_sweep()
        return stop

    def _shorten(self, stretch: Polyline) -> int:
        start, end = stretch.points[0], stretch.points[stretch.size - 1]
        if stretch.metric.distance(start, end) > 0.0 or not self._may_stay(stretch):
            self.verifier.begin_stretch(stretch, stretch.size == self.route.whole.size)
            stop = CONVERGED
            for _ in range(_MOST_ROLLBACKS):
                rollbacks, stop = self.verifier.auditor.rollbacks, self.loop.shorten(stretch)
                # A search of so many iterations has wasted those that were undone.
                is_cut_short = stop == ITERATIONS and self.verifier.auditor.rollbacks > rollbacks
                if self.verifier.last_audit_passes(stretch) and not is_cut_short:
                    break
            return stop
        # It ends where it starts, so the best way is to stay, unless the cost charges for that.
        cost = self.loop.objective.cost(start, end, 0.0)
        if cost <= stretch.cost():
            self.trace.change(-stretch.length(), cost - stretch.cost())
            stretch.collapse(cost, self.input_status)
        return CONVERGED

    def _may_stay(self, stretch: Polyline) -> bool:
        """Would staying at the start of a closed stretch keep to the corridor?"""
        splicer = self.loop.splicer
        splicer.patch.begin(stretch.points[0])
        splicer.patch.add(stretch.points[0], 0.0, 0.0, VERIFIED)
        return splicer.matches(stretch, 0, stretch.size - 1)

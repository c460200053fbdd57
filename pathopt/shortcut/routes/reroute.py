"""Rerouting: a priced move that plans anew between two waypoints of a smoothed path.

    repeat
        choose    the span whose rerouting is expected to gain the most
        stop      if that is less than the price of the checks that an attempt takes
        plan      by RRT-Connect, inside the set of points that could shorten the span
        tighten   the plan briefly; and if it then looks promising, the whole path with it
        update    keep the path if it is better, and otherwise discount the span

A budget that is more than a usual run needs lowers the price, as it does in the loop. What the
attempts leave of it is spent on tightening the best path at that price.
"""

import numpy as np

from pathopt.core.arrays import Flags, Matrix
from pathopt.core.budget import UNLIMITED, Budget, Limits
from pathopt.core.jit import working_time
from pathopt.planners.trees import plan_within
from pathopt.shortcut.job import Batch, Job, positions
from pathopt.shortcut.methods.learned import Auto
from pathopt.shortcut.methods.settings import TIGHT_BUDGET, Effort
from pathopt.shortcut.recording.ledger import Ledger
from pathopt.shortcut.recording.smoothed import CONVERGED, MAX_CHECKS, STOP_REASONS, Smoothed
from pathopt.shortcut.routes import spans
from pathopt.shortcut.routes.spans import Span
from pathopt.shortcut.smoother import COARSELY_CHECKED, FREE, FULLY_CHECKED

# The motion checks that an attempt usually takes: in many dimensions, and in two.
_FEWEST_CHECKS, _IN_THE_PLANE = 300, 800
_SAMPLED = 8  # an attempt is so many times dearer where its plan must be sampled finely
_PERSISTENCE = 1.5  # a plan may take this multiple of the checks that its expected gain pays for
_MOST_FOR_A_PLAN = 5000  # motion checks
_BRIEFLY = 50  # motion checks, for the first tightening of a plan
_PROMISING = 1.2  # a plan is dropped if it is then longer than the span by this factor
_SHARE = 0.85  # of a budget, after which no plan goes on
_LAST_SHARE = 0.96  # and no tightening, since setting one up takes time too
# In the plane: the first ellipse's excess over the direct line, and the planner's step.
_ROOM, _STEP = 0.06, 0.06
_MOST_STEP = 2.5  # times that, in many dimensions
_MOST_ATTEMPTS = 200


def smooth_and_reroute(job: Job, batch: Batch, budget: Budget | None) -> list[Smoothed]:
    if job.limits.max_checks is not None and job.limits.max_checks <= TIGHT_BUDGET:
        return job.run(batch, budget)
    assert isinstance(job.method, Auto)
    effort = Effort.of(job.space, job.limits, job.method.price)
    usual = job._replace(aim=UNLIMITED)
    checks = max(2 * _IN_THE_PLANE / job.space.dimension, _FEWEST_CHECKS)
    price = effort.price * checks * (_SAMPLED if job.space.geometry.sampled else 1)
    if job.limits.time_limit is not None and len(batch.ends) > 1:  # each path has its own clock
        return [result for one in batch.split() for result in smooth_and_reroute(job, one, budget)]
    began = working_time()
    results = usual.run(batch, budget)
    for i, first in enumerate(results):
        is_open = STOP_REASONS.index(first.stop_reason) < MAX_CHECKS and len(first.path) > 2
        if is_open and (
            effort.is_high or spans.most_gain(job.space, first.path, first.length) > price
        ):
            rows = batch.rows(i)
            stops = batch.points[rows][batch.kept[rows]]
            results[i] = _Rerouting(usual, first, stops, effort, budget).run(price, began)
    return results


class _Rerouting:
    """The attempts on one path, which has been smoothed once."""

    def __init__(
        self, job: Job, first: Smoothed, stops: Matrix, effort: Effort, budget: Budget | None
    ) -> None:
        self.ledger = Ledger.after(first, job.space, job.watch)
        self.job = job._replace(watch=job.watch and self.ledger.watch_run)
        self.stops, self.effort, self.budget = stops, effort, budget
        self.repaired = first.repaired
        self.failed: list[Span] = []
        self.stop = CONVERGED

    def run(self, price: float, began: float) -> Smoothed:
        ledger, self.began = self.ledger, began
        for attempt in range(_MOST_ATTEMPTS):
            span = spans.best_span(
                self.job.space, ledger.path, self._kept(ledger.path), self.failed
            )
            if not span.gain > price or self._is_spent(_SHARE):
                break
            before = ledger.cost
            self._attempt(span, attempt, round(_PERSISTENCE * span.gain / self.effort.price))
            if before - ledger.cost < price * before:
                self.failed.append(span)
        if self.effort.is_high and not self._is_spent(_LAST_SHARE):
            self._offer(ledger.path, self.job._replace(aim=self.effort.aim))
        return ledger.result(self.stop, repaired=self.repaired)

    def _attempt(self, span: Span, attempt: int, affordable: int) -> None:
        job, path = self.job._replace(seed=self.job.seed + 1 + attempt), self.ledger.path
        plan = self._plan(job, span, affordable)
        if plan is None:
            return
        brief = job._replace(aim=_BRIEFLY, input_status=FULLY_CHECKED, cost=None, goal=None)
        checks = _BRIEFLY
        if job.space.geometry.sampled:  # the plan's edges are still to be confirmed
            brief, checks = brief._replace(input_status=COARSELY_CHECKED), checks + 2 * len(plan)
        piece = self._smooth(plan, np.zeros(len(plan), np.bool_), brief, checks + len(plan))
        if piece is not None and piece.length < _PROMISING * span.length:
            self._offer(np.vstack([path[: span.first], piece.path, path[span.last + 1 :]]), job)

    def _plan(self, job: Job, span: Span, affordable: int) -> Matrix | None:
        """A thin ellipse and short steps find the gaps near the direct line. Failures widen it."""
        ledger, size, excess = self.ledger, job.space.dimension / 2, span.length - span.direct
        room = _ROOM * size**2 * max(span.direct, excess) * 2 ** min(span.failures, 30)
        longest = span.direct + min(room, excess)
        step = _STEP * min(size, _MOST_STEP) * longest
        limits = self._left(_SHARE, min(affordable, _MOST_FOR_A_PLAN))
        ends = ledger.path[span.first], ledger.path[span.last]
        tried = plan_within(job.space, *ends, (longest, span.length), step, job.seed, limits)
        ledger.add_checks(
            tried.starts, tried.ends, tried.free, "reroute", self.effort.price * ledger.cost
        )
        ledger.add_states(tried.state_checks, tried.infeasible)
        return tried.path

    def _offer(self, path: Matrix, job: Job) -> None:
        """Tighten a free path, and keep it if it is then the best."""
        found = self._smooth(path, self._kept(path), job._replace(input_status=FULLY_CHECKED))
        if found is not None and found.cost < self.ledger.cost:
            self.ledger.improve(found.path, found.length, found.cost)

    def _smooth(
        self, path: Matrix, kept: Flags, job: Job, most: int | None = None
    ) -> Smoothed | None:
        job = job._replace(limits=self._left(_LAST_SHARE, most))
        found = job.search(Batch.of(path, kept), self.budget)
        result = Smoothed(found, 0)
        self.ledger.add_run(result)
        if most is None:
            self.stop = max(self.stop, int(found.reports["stop"][0]))
        return result if found.reports["verdict"][0] == FREE else None

    def _kept(self, path: Matrix) -> Flags:
        kept = np.zeros(len(path), np.bool_)
        kept[positions(path, self.stops)] = True
        return kept

    def _left(self, share: float, most_checks: int | None = None) -> Limits:
        """What is left of this share of the limits."""
        ledger, seconds = self.ledger, working_time() - self.began
        left = self.job.limits.share(share).less(ledger.motion_checks, seconds, ledger.state_checks)
        if most_checks is None or (left.max_checks is not None and left.max_checks < most_checks):
            return left
        return left._replace(max_checks=most_checks)

    def _is_spent(self, share: float) -> bool:
        """Note which limit it is, if one has been reached."""
        for name, left in self._left(share)._asdict().items():
            if left == 0:
                self.stop = STOP_REASONS.index(name)
                return True
        return False

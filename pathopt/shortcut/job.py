"""The settings of one call, and the Python side of running a batch of paths under them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pathopt.core.arrays import Flags, Indices, Matrix, Vector
from pathopt.core.budget import UNLIMITED, Budget, Limits
from pathopt.core.errors import PathoptError
from pathopt.cspaces.checker import Checker
from pathopt.cspaces.costs import NO_PENALTY, Penalty
from pathopt.cspaces.reuse import ReusePool
from pathopt.cspaces.space import Space
from pathopt.shortcut.beliefs.model import Model
from pathopt.shortcut.methods import ALL_METHODS
from pathopt.shortcut.methods.method import Method, Task
from pathopt.shortcut.moves.guarded import blame
from pathopt.shortcut.path.corridor import NO_CORRIDOR, Corridor
from pathopt.shortcut.path.objective import Cost, Objective
from pathopt.shortcut.recording.smoothed import REPORT, BatchResult, Smoothed
from pathopt.shortcut.recording.watcher import Watch
from pathopt.shortcut.smoother import COLLIDES, FREE, FULLY_CHECKED, NOT_CHECKED, Smoother
from pathopt.shortcut.verification.laps import refuse_laps
from pathopt.shortcut.verification.repair import NEW, Repair, no_way_round, repair
from pathopt.shortcut.verification.reserve import WORTH_MENDING

if TYPE_CHECKING:
    from pathopt.cspaces.arms import PoseGoal

# Building a smoother takes longer than a quick run. Each is kept with the settings that it serves.
_IDLE_SMOOTHERS = ReusePool[dict[tuple[object, ...], Smoother]]()
_MOST_IDLE = 4  # for one space; rerouting takes turns with three
_NO_LIMITS = Limits()
_EXTRA_FOR_A_REPAIR = 3000  # motion checks
_MOST_TO_KEEP = 10_000  # waypoints and checks, after which a smoother holds too much memory


class Batch(NamedTuple):
    """Paths laid end to end. Path i stops before row ``ends[i]``."""

    points: Matrix
    kept: Flags
    ends: Indices
    first: int | None = None  # the number of its first path, if errors are to give one

    def rows(self, i: int) -> slice:
        return slice(self.ends[i - 1] if i else 0, self.ends[i])

    def split(self) -> Iterator["Batch"]:
        """Each path as a batch of its own."""
        for i in range(len(self.ends)):
            rows, number = self.rows(i), None if self.first is None else self.first + i
            yield Batch.of(self.points[rows], self.kept[rows], number)

    def stops(self) -> list[int]:
        """For a single path: the rows of its ends, and of the kept waypoints between them."""
        return [0, *(np.flatnonzero(self.kept[1:-1]) + 1).tolist(), len(self.points) - 1]

    def replaced_by(self, pieces: Sequence[Matrix]) -> "Batch":
        """For a single path: another, given as one piece from each stop to the next."""
        path = np.concatenate([self.points[:1], *(piece[1:] for piece in pieces)])
        kept = np.zeros(len(path), np.bool_)
        kept[np.cumsum([len(piece) - 1 for piece in pieces])] = True
        return Batch.of(path, kept, self.first)

    @classmethod
    def of(cls, path: Matrix, kept: Flags, number: int | None = None) -> "Batch":
        return cls(path, kept, np.array([len(path)]), number)


class Job(NamedTuple):
    """The arguments of ``smooth``, once they have been checked."""

    space: Space
    method: Method
    seed: int
    limits: Limits
    cost: Cost | Penalty | None
    infeasible: Matrix
    input_status: int  # what is known of the input's edges
    corridor: float | None
    watch: Watch | None = None
    aim: int | None = None  # see Task; by default max_checks
    goal: "PoseGoal | None" = None

    @property
    def is_unchecked(self) -> bool:
        return self.input_status == NOT_CHECKED

    @property
    def penalty(self) -> Penalty:
        """The compiled penalty in the cost, which may be none."""
        return self.cost if isinstance(self.cost, Penalty) else NO_PENALTY

    def run(self, batch: Batch, budget: Budget | None = None) -> list[Smoothed]:
        """Smooth every path. With a budget of the caller's, another thread can cancel the run."""
        if self.corridor is None:
            found = self.search(batch, budget)
        elif len(batch.ends) > 1:  # each path has a corridor of its own
            return [result for one in batch.split() for result in self.run(one, budget)]
        else:
            budget = budget or Budget()
            found = self.search(batch, budget, self._corridor_around(batch.points, budget))
        results = [Smoothed(found, i) for i in range(len(batch.ends))]
        verdicts, laps = found.reports["verdict"].tolist(), found.reports["may_be_lap"].tolist()
        for i, (verdict, may_be_lap) in enumerate(zip(verdicts, laps, strict=True)):
            if verdict == FREE and not may_be_lap:
                continue
            path, kept = batch.points[batch.rows(i)], batch.kept[batch.rows(i)]
            try:
                if may_be_lap:
                    refuse_laps(path, kept, self.space)
                if verdict == COLLIDES:
                    results[i] = self._repair(path, kept, found.reports[i])
                elif verdict != FREE:
                    raise PathoptError("cost is infinite on an edge of the path")
            except PathoptError as error:
                if batch.first is not None:
                    error.args = (f"path {batch.first + i}: {error}",)
                raise
        return results

    def search(
        self, batch: Batch, budget: Budget | None, corridor: Corridor = NO_CORRIDOR
    ) -> BatchResult:
        """Run the loop and verify its results, but repair nothing."""
        checks, seconds, states = self.limits
        aim = self.aim if self.aim is not None else UNLIMITED if checks is None else checks
        # A rule depends on its aim, but only on whether the limits are set.
        are_unset = checks is None, seconds is None, states is None
        settings = (self.method, self.cost, self.goal, aim, *are_unset)
        reusable = budget is None and not corridor.is_active and self._is_reusable()
        idle = (_IDLE_SMOOTHERS.take(self.space) if reusable else None) or {}
        smoother = (idle.pop(settings, None) if reusable else None) or self._smoother(
            batch, budget, corridor, aim
        )
        if self.limits != _NO_LIMITS or budget is not None:
            smoother.budget.limit(checks, seconds, states)
        reports, loop = np.zeros(len(batch.ends), REPORT), smoother.loop
        try:
            smoother.smooth(
                batch.points, batch.kept, batch.ends, self.input_status, self.seed % 2**63, reports
            )
        except Exception as error:
            blame(loop.rule.moves.each, error)
            raise
        paths, trace = smoother.results.to_array(), smoother.trace.to_array()
        infeasible = loop.tester.infeasible.to_array()
        found = BatchResult(
            reports, paths, trace, infeasible, loop.rule.moves.names, self.space.certifies
        )
        if reusable and len(batch.points) + len(found.trace) <= _MOST_TO_KEEP:
            idle[settings] = smoother
        if len(idle) > _MOST_IDLE:
            del idle[next(iter(idle))]
        if idle:
            _IDLE_SMOOTHERS.put(self.space, idle)
        return found

    def _is_reusable(self) -> bool:
        """Is everything that a smoother is built from immutable, and no function of the user's?"""
        model = getattr(self.method, "model", None)
        frozen = type(self.method) in ALL_METHODS.values() and (
            model is None or type(model) is Model
        )
        return (
            frozen and not callable(self.cost) and self.watch is None and not len(self.infeasible)
        )

    def _smoother(
        self, batch: Batch, budget: Budget | None, corridor: Corridor, aim: int
    ) -> Smoother:
        geometry, budget = self.space.geometry, budget or Budget()
        budget.limit(*self.limits)
        task = Task(self.space, self.infeasible, budget, self.cost, int(aim), self.goal)
        return Smoother(
            self.method.rule(task),
            Objective(self.cost, self.space, budget),
            Checker(geometry, budget),
            corridor,
            paths=len(batch.ends),
            watch=self.watch,
        )

    def _corridor_around(self, path: Matrix, budget: Budget) -> Corridor:
        if self.corridor is None:
            return NO_CORRIDOR
        return Corridor.around(path, self.corridor, self.space.geometry.metric, budget)

    def _extra_checks(self) -> int:
        """A planner that shares a point checker can jump a thin obstacle, which no mend undoes.

        So that such a path is not refused, its repair may go beyond a usual ``max_checks``.
        """
        is_usual = (self.limits.max_checks or 0) >= WORTH_MENDING
        return _EXTRA_FOR_A_REPAIR if is_usual and self.space.geometry.knows_only_points else 0

    def _repair(self, path: Matrix, kept: Flags, failed: Any) -> Smoothed:
        """Repair a path whose own edges collide, and smooth it with what is left of the budget."""
        # The check that found the collision was of an input edge, which no limit covers.
        checks, states = int(failed["motion_checks"]) - 1, int(failed["state_checks"])
        left = self.limits.less(checks, float(failed["seconds"]), states)
        extra = self._extra_checks()
        repaired = repair(
            path, kept, self.space, seed=self.seed, limits=left.with_more_checks(extra)
        )
        if self.corridor is not None:
            repaired = self._tighten_ways_round(repaired)
        budget = Budget()
        corridor = self._corridor_around(path, budget)
        if corridor.is_active:
            corridor.places = self._match(repaired, path, corridor)
        rest = self._replace(limits=repaired.left.less(extra, 0.0, 0), input_status=FULLY_CHECKED)
        found = rest.search(Batch.of(repaired.path, repaired.kept), budget, corridor)
        report = found.reports[0]
        if report["verdict"] != FREE:
            raise PathoptError("the path collides, and cost is infinite on the way round")
        report["repaired"] = repaired.changed
        report["motion_checks"] += failed["motion_checks"] + repaired.motion_checks
        report["state_checks"] += failed["state_checks"] + repaired.state_checks
        return Smoothed(found, 0)

    def _tighten_ways_round(self, repaired: Repair) -> Repair:
        """Shorten what the planner has added, which would seldom be in the corridor as it is."""
        job = self._replace(limits=repaired.left, input_status=FULLY_CHECKED, cost=None, watch=None)
        is_old = repaired.rows != NEW
        found = job.search(Batch.of(repaired.path, is_old), Budget())
        report, rows = found.reports[0], np.full(len(found.path), NEW)
        old = positions(found.path, repaired.path[is_old])
        rows[old], kept = repaired.rows[is_old], np.zeros(len(rows), np.bool_)
        np.logical_or.at(kept, old, repaired.kept[is_old])
        checks, states = int(report["motion_checks"]), int(report["state_checks"])
        left = repaired.left.less(checks, float(report["seconds"]), states)
        checks, states = checks + repaired.motion_checks, states + repaired.state_checks
        return Repair(found.path, kept, rows, repaired.changed, checks, states, left)

    def _match(self, repaired: Repair, path: Matrix, corridor: Corridor) -> Vector:
        """The places on the input that the waypoints of its repair are matched to."""
        places, metric = repaired.rows.astype(np.float64), self.space.geometry.metric
        for a, b in pairwise(np.flatnonzero(repaired.rows != NEW).tolist()):
            if b - a > 1 or places[b] - places[a] > 1:
                found = corridor.places_along(
                    repaired.path[a : b + 1], places[a], places[b], metric
                )
                if found is None:
                    cause = f"the way round that was found leaves the corridor of {self.corridor:g}"
                    raise no_way_round(path, self.space, repaired.rows[a], cause)
                places[a : b + 1] = found
        return places


def positions(path: Matrix, waypoints: Matrix) -> Indices:
    """The rows of a path at which it passes these waypoints, as it does exactly and in order."""
    rows, row, points = [], 0, path.tolist()
    for waypoint in waypoints.tolist():
        with suppress(ValueError):  # −π and π are one waypoint
            row = points.index(waypoint, row)
        rows.append(row)
    return np.array(rows, np.int64)

"""The settings of one call, and the Python side of running a batch of paths under them."""

import math
from typing import Any, NamedTuple

import numpy as np

from pathopt.core.arrays import Flags, Indices, Matrix
from pathopt.core.budget import Budget, Limits
from pathopt.core.errors import PathoptError
from pathopt.cspaces.checker import Checker
from pathopt.cspaces.reuse import ReusePool
from pathopt.cspaces.space import Space
from pathopt.shortcut.beliefs.model import Model
from pathopt.shortcut.methods import METHODS
from pathopt.shortcut.methods.method import Method, Task
from pathopt.shortcut.moves.guarded import blame
from pathopt.shortcut.path.objective import Cost, Objective
from pathopt.shortcut.recording.smoothed import REPORT, BatchResult, Smoothed
from pathopt.shortcut.recording.watcher import Watch
from pathopt.shortcut.smoother import COLLIDES, FREE, Smoother
from pathopt.shortcut.verification.laps import refuse_laps
from pathopt.shortcut.verification.repair import repair
from pathopt.shortcut.verification.reserve import WORTH_MENDING

# Building a smoother takes longer than a quick run. Each is kept with the settings that it serves.
_IDLE_SMOOTHERS = ReusePool[tuple[tuple[object, ...], Smoother]]()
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


class Job(NamedTuple):
    """The arguments of ``smooth``, once they have been checked."""

    space: Space
    method: Method
    seed: int
    limits: Limits
    cost: Cost | None
    infeasible: Matrix
    assume_valid: bool
    watch: Watch | None = None

    def run(self, batch: Batch, budget: Budget | None = None) -> list[Smoothed]:
        """Smooth every path. With a budget of the caller's, another thread can cancel the run."""
        found = self._smooth(batch, budget)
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

    def _smooth(self, batch: Batch, budget: Budget | None) -> BatchResult:
        reusable = budget is None and self._is_reusable()
        # A rule depends on max_checks, but only on whether the other limits are set.
        checks, seconds, states = self.limits
        settings = (
            self.method,
            checks,
            seconds in (None, math.inf),
            states is None,
            self.assume_valid,
        )
        idle = _IDLE_SMOOTHERS.take(self.space) if reusable else None
        smoother = idle[1] if idle and idle[0] == settings else self._smoother(batch, budget)
        if seconds is not None or states is not None:
            smoother.budget.limit(*self.limits)
        reports, loop = np.zeros(len(batch.ends), REPORT), smoother.loop
        try:
            smoother.smooth(batch.points, batch.kept, batch.ends, self.seed % 2**63, reports)
        except Exception as error:
            blame(loop.rule.moves.each, error)
            raise
        paths, trace = smoother.results.to_array(), smoother.trace.to_array()
        infeasible = loop.tester.infeasible.to_array()
        found = BatchResult(
            reports, paths, trace, infeasible, loop.rule.moves.names, self.space.certifies
        )
        if reusable and len(batch.points) + len(found.trace) <= _MOST_TO_KEEP:
            _IDLE_SMOOTHERS.put(self.space, (settings, smoother))
        return found

    def _is_reusable(self) -> bool:
        """Is everything that a smoother is built from immutable, and no function of the user's?"""
        model = getattr(self.method, "model", None)
        frozen = type(self.method) in METHODS.values() and (model is None or type(model) is Model)
        return frozen and self.cost is None and self.watch is None and not len(self.infeasible)

    def _smoother(self, batch: Batch, budget: Budget | None) -> Smoother:
        geometry, budget = self.space.geometry, budget or Budget(*self.limits)
        return Smoother(
            self.method.rule(Task(self.space, self.infeasible, budget, self.cost is not None)),
            Objective(self.cost, geometry.metric, budget),
            Checker(geometry, budget),
            paths=len(batch.ends),
            assume_valid=self.assume_valid,
            watch=self.watch,
        )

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
        repaired = repair(path, kept, self.space, seed=self.seed, limits=left.less(-extra, 0.0, 0))
        rest = self._replace(limits=repaired.left.less(extra, 0.0, 0), assume_valid=True)
        batch = Batch(repaired.path, repaired.kept, np.array([len(repaired.path)]))
        found = rest._smooth(batch, Budget(*rest.limits))
        report = found.reports[0]
        if report["verdict"] != FREE:
            raise PathoptError("the path collides, and cost is infinite on the way round")
        report["repaired"] = repaired.changed
        report["motion_checks"] += failed["motion_checks"] + repaired.motion_checks
        report["state_checks"] += failed["state_checks"] + repaired.state_checks
        return Smoothed(found, 0)

"""The settings of one call, and the Python side of running a batch of paths under them."""

import math
from dataclasses import dataclass, replace

import numpy as np

from pathopt.core.arrays import Flags, Indices, Matrix
from pathopt.core.budget import Budget
from pathopt.core.errors import PathoptError
from pathopt.cspaces.checker import Checker
from pathopt.cspaces.space import Space
from pathopt.shortcut.methods import Method, Task
from pathopt.shortcut.objective import Cost, Objective
from pathopt.shortcut.repair import repair
from pathopt.shortcut.result import Smoothed
from pathopt.shortcut.search import STOP_REASONS, Search
from pathopt.shortcut.smoother import COLLIDES, FREE, REPORT, Smoother
from pathopt.shortcut.trace import Trace

_USUAL_CHECKS = 128  # for a path; only to size arrays
_RESULT_COLUMNS = [name for name in REPORT.names or () if name not in ("verdict", "seconds")]


@dataclass(frozen=True)
class Batch:
    """Paths laid end to end. Path i stops before row ``ends[i]``."""

    points: Matrix
    kept: Flags
    ends: Indices
    first: int | None = None  # the number of its first path, if errors are to give one

    def rows(self, i: int) -> slice:
        return slice(self.ends[i - 1] if i else 0, self.ends[i])


@dataclass(frozen=True)
class Job:
    space: Space
    method: Method
    seed: int
    max_checks: int | None
    time_limit: float | None
    cost: Cost | None
    infeasible: Matrix
    assume_valid: bool

    def budget(self) -> Budget:
        return Budget(self.max_checks, self.time_limit)

    def run(self, batch: Batch, budget: Budget) -> list[Smoothed]:
        smoother = self._smoother(batch, budget)
        reports = np.zeros(len(batch.ends), REPORT)
        smoother.smooth(batch.points, batch.kept, batch.ends, reports)
        results = self._results(smoother, reports)
        for i in np.flatnonzero(reports["verdict"] != FREE).tolist():
            try:
                if reports[i]["verdict"] != COLLIDES:
                    raise PathoptError("cost is infinite on an edge of the path")
                rows, seconds = batch.rows(i), reports[i]["seconds"]
                results[i] = self._repair(batch.points[rows], batch.kept[rows], results[i], seconds)
            except PathoptError as error:
                if batch.first is not None:
                    error.args = (f"path {batch.first + i}: {error}",)
                raise
        return results

    def _smoother(self, batch: Batch, budget: Budget) -> Smoother:
        search = Search(
            self.method.rule(Task(self.space, self.infeasible, budget, self.cost is not None)),
            Objective(self.cost, budget),
            Checker(self.space.geometry, budget),
            checks=len(batch.ends) * min(budget.max_checks + 16, _USUAL_CHECKS),
        )
        return Smoother(
            search, seed=self.seed, assume_valid=self.assume_valid, waypoints=32 * len(batch.ends)
        )

    def _results(self, smoother: Smoother, reports: np.ndarray) -> list[Smoothed]:
        search, certified = smoother.search, self.space.geometry.exact
        paths, infeasible = smoother.results.points, search.infeasible.points
        traces, moves = search.trace.rows, [move.name for move in search.rule.moves]
        results = []
        p = t = i = 0
        columns = [reports[name].tolist() for name in _RESULT_COLUMNS]
        for stop, length, cost, motions, states, p_end, t_end, i_end in zip(*columns, strict=True):
            # A frozen dataclass's own constructor would take a fifth of a quick run's time.
            result = object.__new__(Smoothed)
            fields = {
                "path": paths[p:p_end],
                "length": length,
                "cost": cost,
                "motion_checks": motions,
                "state_checks": states,
                "certified": certified,
                "repaired": False,
                "stop_reason": STOP_REASONS[stop],
                "trace": Trace(traces[t:t_end], moves),
                "infeasible": infeasible[i:i_end],
            }
            object.__setattr__(result, "__dict__", fields)
            results.append(result)
            p, t, i = p_end, t_end, i_end
        return results

    def _repair(self, path: Matrix, kept: Flags, failed: Smoothed, seconds: float) -> Smoothed:
        """Mend a path whose own edges collide, and smooth it with what is left of the budget."""
        budget = self.budget()
        checks = max(budget.max_checks - failed.motion_checks + 1, 0)
        seconds = max(budget.time_limit - seconds, 0.0)
        mended = repair(
            path, kept, self.space, seed=self.seed, max_checks=checks, time_limit=seconds
        )
        rest = replace(
            self,
            max_checks=None if self.max_checks is None else checks - mended.planning_checks,
            time_limit=None if seconds == math.inf else max(seconds - mended.planning_seconds, 0.0),
            assume_valid=True,
        )
        batch = Batch(mended.path, mended.kept, np.array([len(mended.path)]))
        (result,) = rest.run(batch, rest.budget())
        checks = failed.motion_checks + mended.input_checks + mended.planning_checks
        return replace(
            result,
            repaired=mended.changed,
            motion_checks=checks + result.motion_checks,
            state_checks=failed.state_checks + mended.state_checks + result.state_checks,
        )

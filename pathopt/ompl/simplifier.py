"""A drop-in replacement for OMPL's `PathSimplifier`."""

import numbers
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from itertools import chain, pairwise, repeat
from typing import Any

import numpy as np

from pathopt.core import inputs
from pathopt.core.arrays import Matrix, Vector
from pathopt.core.errors import NoPathError, PathoptError
from pathopt.ompl.space import OmplSpace, base, geometric, ready, state_count, to_array, to_path
from pathopt.shortcut import Method, Smoothed, smooth
from pathopt.shortcut.verification.laps import refuse_laps

_ONE_PASS = 150  # motion checks, about as many as one pass of OMPL's makes
_SHORT_PASSES = (15, 50)  # so that a termination condition that fires early still finds a gain
_LEAST_GAIN = 1e-3  # the relative gain below which the passes stop

SmoothCall = Callable[..., Smoothed]


class _TerminatedError(Exception):
    """Raised inside a check to end smoothing when the termination condition holds."""

    pass


def _delegate(name: str, *, shortens: bool = True, thins: bool = False) -> Callable[..., Any]:
    """Wrap a method of OMPL's, so that it runs on a copy and only a verified result is kept.

    Args:
        shortens: the result must not cost more, and a closed loop is refused.
        thins: the result must not have more states.
    """

    def method(self: "PathSimplifier", path: Any, *args: Any, **kwargs: Any) -> bool | None:
        space = OmplSpace.of(self.si)
        before = inputs.points("path", to_array(self.si, path), space.dimension)
        if shortens and len(before):
            refuse_laps(before, np.zeros(len(before), np.bool_), space)
        draft = to_path(self.si, before)
        if len(before) > 1:  # OMPL crashes on fewer
            getattr(self._ompl_simplifier, name)(draft, *args, **kwargs)
        after = to_array(self.si, draft)
        new = None if np.array_equal(before, after) else self._verified(after, space)
        if new is None or (thins and new.getStateCount() > len(before)):
            return False if shortens else None
        if (shortens or not self._by_length) and self._is_better(path, new):
            return False if shortens else None
        path.assign(new)
        return True if shortens else None

    method.__name__ = name
    method.__doc__ = f"Run OMPL's `{name}`, and change the path only if the result is verified."
    return method


class PathSimplifier:
    """A drop-in replacement for OMPL's class of this name.

    The result passes `path.check()` and, with a state validity checker alone, a check ten times
    as fine. A path that collides is repaired. If that fails, or anything raises, it is unchanged.

    Args:
        si: the path's `SpaceInformation`.
        goal: the `Goal` for `findBetterGoal`. Every other method keeps the path's last state.
        obj: an `OptimizationObjective` whose `motionCost` is lowered instead of the length.
        method: the shortcutting method, as for `pathopt.smooth`.

    Attributes:
        result: what the last call of `simplifyMax`, `simplify` or `smooth` produced.
        reduceVertices: OMPL's method that joins random pairs of states. Like the next six, it
            takes OMPL's arguments, and changes the path only if the result passes the checks.
        collapseCloseVertices: OMPL's method that joins states that are close together.
        partialShortcutPath: OMPL's method that joins random points on the path's edges.
        ropeShortcutPath: OMPL's method that subdivides the path and pulls it tight.
        perturbPath: OMPL's method that moves random points to lower the cost.
        findBetterGoal: OMPL's method that connects the path to a better state of the goal.
        smoothBSpline: OMPL's method that subdivides the path and smooths it like a B-spline.
    """

    def __init__(
        self,
        si: Any,
        goal: Any = None,
        obj: Any = None,
        *,
        method: str | Method = "auto",
        seed: int = 0,
    ) -> None:
        self.si, self.objective, self.method, self.seed = ready(si), obj, method, seed
        if not isinstance(goal, base.Goal | None):
            raise PathoptError(f"goal must be a Goal, got {goal!r}; give an objective as obj=")
        if not isinstance(obj, base.OptimizationObjective | None):
            raise PathoptError(f"obj must be an OptimizationObjective, got {obj!r}")
        self._goal, self._frees_states = goal, True
        self._by_length = obj is None or type(obj) is base.PathLengthOptimizationObjective
        self.result: Smoothed | None = None

    reduceVertices = _delegate("reduceVertices", thins=True)  # noqa: N815
    collapseCloseVertices = _delegate("collapseCloseVertices", thins=True)  # noqa: N815
    partialShortcutPath = _delegate("partialShortcutPath")  # noqa: N815
    ropeShortcutPath = _delegate("ropeShortcutPath")  # noqa: N815
    perturbPath = _delegate("perturbPath")  # noqa: N815
    findBetterGoal = _delegate("findBetterGoal")  # noqa: N815
    smoothBSpline = _delegate("smoothBSpline", shortens=False)  # noqa: N815

    def freeStates(self, flag: bool | None = None) -> bool | None:  # noqa: N802
        """Get or set OMPL's flag. It has no effect, because only copies of states are edited."""
        if flag is None:
            return self._frees_states
        self._frees_states = flag
        return None

    def simplifyMax(self, path: Any) -> bool:  # noqa: N802
        """Shorten a path in place, until no further check is worth its price. Return True."""
        self.result = self.smooth(path) if state_count(path) else None
        return True

    def simplify(
        self,
        path: Any,
        maxTime: Any = None,  # noqa: N803
        atLeastOnce: bool = True,  # noqa: N803
        *,
        ptc: Any = None,
    ) -> bool:
        """Shorten a path in place, for `maxTime` seconds or until a termination condition holds.

        One `path.check()` of the input comes on top of the time limit. If time runs out, input
        edges that remain have had no finer check than that. If the limit allows no check at all,
        `atLeastOnce` asks for one pass of up to 150 motion checks.
        """
        limit, self.result = maxTime if ptc is None else ptc, None
        if not isinstance(limit, numbers.Real | base.PlannerTerminationCondition):
            raise PathoptError(f"simplify needs seconds or a termination condition, got {limit!r}")
        if not state_count(path):
            return True
        if isinstance(limit, base.PlannerTerminationCondition):
            return self._smooth_until(path, limit, atLeastOnce)
        result = self.smooth(path, time_limit=max(float(limit), 0.0))
        if atLeastOnce and result.stop_reason == "time_limit" and not result.motion_checks:
            self.smooth(path, max_checks=_ONE_PASS)
        return True

    def smooth(
        self,
        path: Any,
        *,
        max_checks: int | None = None,
        max_state_checks: int | None = None,
        time_limit: float | None = None,
        keep: Iterable[int] = (),
        corridor: float | None = None,
        assume_valid: bool = False,
    ) -> Smoothed:
        """Shorten a path in place, with the arguments and the result of `pathopt.smooth`."""
        space = OmplSpace.of(self.si)
        points = space.states.read_path(path)
        counts = {"max_checks": max_checks, "max_state_checks": max_state_checks}
        run = partial(self._runner(space), keep=list(keep), corridor=corridor, **counts)
        if time_limit is None or assume_valid:
            result = run(points, time_limit=time_limit, assume_valid=assume_valid)
        else:
            result = _smooth_within(run, space, points, time_limit, path.check)
        # Our checks include OMPL's own. Under a budget there may be no time to make sure of that.
        is_limited = (time_limit, max_checks, max_state_checks) != (None, None, None)
        if not is_limited and not space.states.write_path(result.path).check():
            raise PathoptError("the result fails path.check(): is the checker deterministic?")
        return self._deliver(path, result, space)

    def _smooth_until(self, path: Any, terminated: Callable[[], bool], at_least_once: bool) -> bool:
        """Smooth in passes that each end with a verified path. An interrupted pass is dropped."""
        if terminated():
            if at_least_once:
                self.smooth(path, max_checks=_ONE_PASS)
            return at_least_once or bool(path.check())
        space, points, best = OmplSpace.of(self.si), to_array(self.si, path), None

        def interrupt() -> None:
            if (best is not None or not at_least_once) and terminated():
                raise _TerminatedError

        run = self._runner(OmplSpace(self.si, before_check=interrupt))
        with suppress(_TerminatedError):
            for checks in chain(_SHORT_PASSES, repeat(_ONE_PASS)):
                last, start = best, points if best is None else best.path
                try:
                    best = run(start, max_checks=checks, assume_valid=last is not None)
                except NoPathError:  # a repair needs more checks than a pass has
                    best = run(start)
                if last and checks == _ONE_PASS and best.cost >= last.cost * (1 - _LEAST_GAIN):
                    break
        if best is not None:
            self._deliver(path, best, space, repaired=not path.check())
        return best is not None or bool(path.check())

    def _runner(self, space: OmplSpace) -> SmoothCall:
        def cost(a: Vector, b: Vector) -> float:
            return float(self.objective.motionCost(*space.states.pair(a, b)).value())

        settings: dict[str, Any] = {"method": self.method, "seed": self.seed}
        return partial(smooth, space=space, cost=None if self._by_length else cost, **settings)

    def _deliver(
        self, path: Any, result: Smoothed, space: OmplSpace, repaired: bool = False
    ) -> Smoothed:
        # An objective may combine costs in its own way, and not add them.
        may_refuse = not (self._by_length or repaired or result.repaired)
        if may_refuse and self._is_better(path, to_path(self.si, result.path)):
            points = to_array(self.si, path)
            unchanged = partial(self._runner(space), max_checks=0, assume_valid=True)
            result = unchanged(points, keep=range(len(points)))
        path.assign(space.states.write_path(result.path))
        self.result = result
        return result

    @property
    def _ompl_simplifier(self) -> Any:
        return geometric.PathSimplifier(self.si, self._goal, self.objective)

    def _verified(self, points: Matrix, space: OmplSpace) -> Any:
        """Return a path that passes our checks, repaired where OMPL's missed; or None."""
        with suppress(PathoptError):
            kept = np.flatnonzero(space.valid(points))
            return to_path(self.si, self._runner(space)(points, keep=kept, cost=None).path)
        return None

    def _is_better(self, path: Any, other: Any) -> bool:
        if self._by_length:
            return bool(path.length() < other.length() * (1 - 1e-12))
        costs = path.cost(self.objective), other.cost(self.objective)
        return bool(self.objective.isCostBetterThan(*costs))


def _smooth_within(
    run: SmoothCall, space: OmplSpace, points: Matrix, seconds: float, check: Callable[[], bool]
) -> Smoothed:
    """Smooth on the strength of OMPL's check, then recheck surviving edges while time lasts."""
    if len(points) < 2 or not space.contains(points).all() or not check():
        return run(points, time_limit=seconds)
    deadline = time.perf_counter() + inputs.non_negative("maxTime", min(seconds, 1e9))
    result = run(points, time_limit=seconds, assume_valid=True)
    given = set(pairwise(map(tuple, points.tolist())))
    for a, b in given.intersection(pairwise(map(tuple, result.path.tolist()))):
        spare = result.stop_reason != "time_limit" and time.perf_counter() < deadline
        if spare and not space.motions_valid(a, b)[0]:
            return run(points, time_limit=max(deadline - time.perf_counter(), 0))
    return result


def simplify_solution(setup: Any, seconds: Any = None, *, seed: int = 0) -> Smoothed:
    """Shorten a `SimpleSetup`'s solution in place, under its optimization objective.

    Args:
        seconds: a time limit or a termination condition. As in OMPL, 0 means no limit.
    """
    if not setup.haveSolutionPath():
        raise PathoptError("the SimpleSetup has no solution; call solve() first")
    problem, path = setup.getProblemDefinition(), setup.getSolutionPath()
    objective = problem.getOptimizationObjective() if problem.hasOptimizationObjective() else None
    simplifier = PathSimplifier(setup.getSpaceInformation(), obj=objective, seed=seed)
    if seconds is not None and seconds != 0:
        simplifier.simplify(path, seconds)
    return simplifier.result or simplifier.smooth(path)

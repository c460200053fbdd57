"""Paths to train on, and the record of the tests made while smoothing them."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core.arrays import Matrix
from pathopt.core.errors import NoPathError
from pathopt.core.points import PointList
from pathopt.cspaces.space import Space
from pathopt.planners import Plan, prm, rrt, rrt_connect
from pathopt.shortcut.api import smooth
from pathopt.shortcut.beliefs.features import Features
from pathopt.shortcut.beliefs.learned import LearnedBelief
from pathopt.shortcut.methods.learned import Learned
from pathopt.shortcut.methods.method import Task
from pathopt.shortcut.recording.smoothed import Smoothed
from pathopt.shortcut.selection.rule import Rule

SAMPLE = np.dtype(
    [
        ("features", "f8", len(Features._fields)),
        ("move", "U24"),
        ("length", "f8"),
        ("chance", "f8"),
        ("free", "?"),
    ]
)

_PLANNING_CHECKS = 3000
_TRIES = 20  # for a query that can be solved


@dataclass(frozen=True, eq=False)
class TrainingPath:
    """A path to smooth, and the collisions that its planner met."""

    space: Space
    path: ArrayLike
    infeasible: Matrix | None = None


class RecordedRun(NamedTuple):
    samples: Any  # a SAMPLE for each leg that was tested
    result: Smoothed


def plan_training_path(space: Space, rng: np.random.Generator) -> TrainingPath | None:
    """A path between random points, by any of the planners; None if that keeps failing."""
    for _ in range(_TRIES):
        points = space.sample(rng, 8)
        ends = points[space.valid(points)][:2]
        # A straight line gives few samples.
        if len(ends) == 2 and (rng.random() < 0.1 or not space.motions_valid(*ends)[0]):
            with suppress(NoPathError):
                plan = _plan(space, ends, rng)
                return TrainingPath(
                    space, plan.path, plan.infeasible if rng.random() < 0.2 else None
                )
    return None


def _plan(space: Space, ends: Matrix, rng: np.random.Generator) -> Plan:
    seed, step = int(rng.integers(2**62)), space.default_step * 2 ** rng.uniform(-3, 0)
    start, goal = ends
    if rng.random() < 0.2:
        return prm(space, start, goal, seed, max_checks=_PLANNING_CHECKS)
    planner = rrt if rng.random() < 0.5 else rrt_connect
    return planner(space, start, goal, seed, step=step, max_checks=_PLANNING_CHECKS)


def record_run(
    example: TrainingPath, method: Learned, seed: int, max_checks: int | None = None
) -> RecordedRun:
    """Smooth one path, and record each test."""
    recorder = _RecordingMethod(method)
    result = smooth(
        example.path,
        example.space,
        method=recorder,
        seed=seed,
        max_checks=max_checks,
        infeasible=example.infeasible,
    )
    trace = result.trace
    moves = trace.move
    tests = moves != ""
    samples = np.empty(tests.sum(), SAMPLE)
    samples["features"] = recorder.features.to_array()
    samples["move"], samples["length"] = moves[tests], np.diff(trace.checked, prepend=0)[tests]
    samples["chance"], samples["free"] = trace.chance[tests], trace.free[tests]
    return RecordedRun(samples, result)


@dataclass
class _RecordingMethod:
    """Tests only the legs that the model has scored, and keeps their features."""

    method: Learned
    features: PointList = field(init=False)

    def rule(self, task: Task) -> Rule:
        rule = self.method.rule(task)
        assert isinstance(rule.utility.belief, LearnedBelief)
        self.features, rule.push_out.most = rule.utility.belief.record(), 0
        return rule

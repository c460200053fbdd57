"""Trains a model on the smoother's own tests.

Each round smooths paths with the model so far, records every test and its outcome, and fits again.
So the model is most exact where it matters: on the legs that it would itself choose to test.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core.arrays import Matrix
from pathopt.core.budget import Budget
from pathopt.core.errors import NoPathError
from pathopt.cspaces.space import Space
from pathopt.planners import Plan, prm, rrt, rrt_connect
from pathopt.shortcut.api import smooth
from pathopt.shortcut.learned.belief import LESSON, LearnedBelief
from pathopt.shortcut.learned.method import Learned
from pathopt.shortcut.rule import Rule

_PLANNING_CHECKS = 3000
_MOST_CHECKS = 150  # for a path, so that no one path teaches too much


@dataclass(frozen=True, eq=False)
class Exercise:
    """A free path to practise on."""

    space: Space
    path: ArrayLike
    infeasible: Matrix | None = None


def exercises(space: Space, queries: int, rng: np.random.Generator) -> list[Exercise]:
    """Paths between random points, by each planner in turn. Hard queries are dropped."""
    points = space.sample(rng, 40 * queries)
    points = points[space.valid(points)]
    starts, goals = points[: len(points) // 2], points[len(points) // 2 :][: len(points) // 2]
    made = []
    for start, goal in zip(starts, goals, strict=True):
        if len(made) == queries:
            break
        # A straight line teaches little.
        if rng.random() < 0.1 or not space.motions_valid(start, goal)[0]:
            with suppress(NoPathError):
                plan = _plan(space, start, goal, rng)
                made.append(Exercise(space, plan.path, plan.infeasible if rng.random() < 0.2 else None))
    return made


def _plan(space: Space, start: ArrayLike, goal: ArrayLike, rng: np.random.Generator) -> Plan:
    seed, step = int(rng.integers(2**62)), space.stride * 2 ** rng.uniform(-3, 0)
    if rng.random() < 0.2:
        return prm(space, start, goal, seed, max_checks=_PLANNING_CHECKS)
    planner = rrt if rng.random() < 0.5 else rrt_connect
    return planner(space, start, goal, seed, step=step, max_checks=_PLANNING_CHECKS)


@dataclass
class _Recorder:
    method: Learned
    beliefs: list[LearnedBelief] = field(default_factory=list)

    def rule(self, space: Space, infeasible: Matrix, budget: Budget) -> Rule:
        rule = self.method.rule(space, infeasible, budget)
        assert isinstance(rule.belief, LearnedBelief)
        rule.belief.recording = True
        self.beliefs.append(rule.belief)
        return rule


def lessons(exercise: Exercise, method: Learned, *, seed: int, max_checks: int | None = None) -> Any:
    """Smooth one path, and give a LESSON record for each leg that was tested."""
    recorder = _Recorder(method)
    smooth(
        exercise.path,
        exercise.space,
        method=recorder,
        seed=seed,
        max_checks=max_checks,
        infeasible=exercise.infeasible,
    )
    return np.concatenate([b.lessons.to_array() for b in recorder.beliefs]).view(LESSON).ravel()

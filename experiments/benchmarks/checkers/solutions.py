"""OMPL's own RRTConnect solutions. At its default resolution, some of them graze obstacles."""

from collections.abc import Iterable, Iterator
from itertools import count, cycle
from typing import NamedTuple

import numpy as np

from pathopt.core.arrays import Matrix
from pathopt.cspaces import CircleSpace
from pathopt.experiments import worlds
from pathopt.experiments.benchmarks.arms.suites import ArmSuite
from pathopt.experiments.benchmarks.callbacks import collision_finder
from pathopt.experiments.benchmarks.checkers.black_box import (
    DEFAULT_RESOLUTION,
    BlackBox,
    arm_checker,
)

_LAYOUTS = range(5)  # the seeds of each disc world


class Solution(NamedTuple):
    """A path, and the checker that it was planned behind."""

    box: BlackBox
    path: Matrix


def for_arm(suite: ArmSuite) -> Iterator[Solution]:
    """Solve the robot's problems in turn, without end."""
    return _solved(
        (BlackBox(case.space.bounds, arm_checker(case.space), DEFAULT_RESOLUTION), case.ends)
        for case in cycle(suite.cases)
    )


def among_discs(world: str) -> Iterator[Solution]:
    """Solve random queries in a world's layouts in turn, without end."""
    layouts = [_queries(worlds.PLANAR[world](seed), seed) for seed in _LAYOUTS]
    return _solved(map(next, cycle(layouts)))


def _queries(space: CircleSpace, seed: int) -> Iterator[tuple[BlackBox, Matrix]]:
    find = collision_finder(space)
    box = BlackBox(space.bounds, lambda q: find(q, q) is None, DEFAULT_RESOLUTION)
    for query in worlds.queries(space, seed):
        yield box, np.array([query.start, query.goal])


def _solved(problems: Iterable[tuple[BlackBox, Matrix]]) -> Iterator[Solution]:
    """Plan each with a new seed, and pass over those on which the planner gives up."""
    for seed, (box, ends) in zip(count(1), problems):
        if (path := box.plan(ends, seed)) is not None:
            yield Solution(box, path)

"""The paths that each robot is measured on, and the timing of one call for each."""

import time
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any, NamedTuple, Protocol

import numpy as np

from pathopt.core.arrays import Matrix
from pathopt.cspaces.arms import ArmSpace
from pathopt.experiments.benchmarks.arms import porter
from pathopt.experiments.benchmarks.arms.problems import RESOLUTION, ProblemSet
from pathopt.experiments.benchmarks.arms.tasks import tasks
from pathopt.experiments.measurement import Measured

_SEED = 0  # the defaults were chosen on tasks from seed 1000


class ArmCase(NamedTuple):
    """One problem: its space with proven and with sampled motions, and a planner's path."""

    space: ArmSpace  # which proves motions free
    sampled: ArmSpace
    path: Matrix  # as a planner left it
    ends: Matrix
    vamp: dict[str, Any]  # its row of results, if it has one


class ArmSuite(NamedTuple):
    """The problems of one robot."""

    name: str
    cases: Sequence[ArmCase]

    def vamp(self, key: str) -> Any:
        return np.array([case.vamp[key] for case in self.cases])

    @property
    def has_vamp(self) -> bool:
        return bool(self.cases[0].vamp)


class _PathResult(Protocol):
    """The part of a plan or of a smoothed path that is measured."""

    @property
    def length(self) -> float: ...

    @property
    def motion_checks(self) -> int: ...


def recorded(problems: ProblemSet) -> ArmSuite:
    """Take the problems that VAMP solved, which are all those with a free start and goal."""
    cases = [
        ArmCase(space, _sampling(space), np.array(vamp["raw_path"]), ends, vamp)
        for space, ends, vamp, _ in problems.problems.values()
        if vamp["solved"]
    ]
    return ArmSuite(problems.name, cases)


def generated(count: int) -> ArmSuite:
    planned = tasks(ArmSpace(porter.porter()), porter.HOME, "hand", porter.PLACE, _SEED)
    cases = [
        ArmCase(s, _sampling(s), path, path[[0, -1]], {}) for s, path in islice(planned, count)
    ]
    return ArmSuite("porter", cases)


def measure(suite: ArmSuite, call: Callable[[ArmCase, int], _PathResult], rounds: int) -> Measured:
    """Run all cases once to warm up, and then for several rounds, each with a new seed.

    A case's time is its median over the rounds. Its checks and length are means.
    """
    table = np.empty((rounds + 1, len(suite.cases), len(Measured._fields)))
    for seed, rows in enumerate(table):
        for case, row in zip(suite.cases, rows, strict=True):
            started = time.perf_counter()
            outcome = call(case, seed)
            row[:] = time.perf_counter() - started, outcome.motion_checks, outcome.length
    seconds, checks, lengths = table[1:].T
    return Measured(np.median(seconds, axis=1), checks.mean(axis=1), lengths.mean(axis=1))


def _sampling(space: ArmSpace) -> ArmSpace:
    pairs = space.ignore_pairs
    return ArmSpace(space.robot, space.scene, ignore_pairs=pairs, resolution=RESOLUTION)

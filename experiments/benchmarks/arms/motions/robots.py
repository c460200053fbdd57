"""The hands and the limits of the benchmark's arms, and an independent judge of their motions."""

import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy.spatial.transform import Rotation

from pathopt.core.arrays import Matrix, Vector
from pathopt.cspaces.arms import ArmSpace
from pathopt.experiments.benchmarks.arms import judge
from pathopt.experiments.benchmarks.arms.problems import ProblemSet
from pathopt.trajectory import Trajectory

Result = TypeVar("Result")

HANDS = {"panda": "panda_hand", "ur5": "robotiq_85_base_link"}
PERIOD = 0.001  # of a controller


class Limits(NamedTuple):
    max_velocity: Vector
    max_acceleration: float = 15.0
    max_jerk: float = 500.0

    def keywords(self) -> dict[str, Any]:
        return self._asdict()

    def used(self, positions: Matrix) -> float:
        """The greatest part of a limit that finite differences reach, a period apart."""
        rates = (np.abs(np.diff(positions, n, axis=0)) / PERIOD**n for n in (1, 2, 3))
        limits = self.keywords().values()
        return max(float((rate / most).max()) for rate, most in zip(rates, limits, strict=True))


LIMITS = {"panda": Limits(np.array([2.175] * 4 + [2.61] * 3)), "ur5": Limits(np.full(6, np.pi))}


def valid_problems(problems: ProblemSet) -> Iterator[tuple[ArmSpace, Vector, Vector]]:
    """Each scene, with a free start and a free goal."""
    for problem in problems.problems.values():
        if problem.space.valid(problem.ends).all():
            yield problem.space, problem.ends[0], problem.ends[1]


def timing(job: Callable[..., Result], *values: Any, **keywords: Any) -> tuple[Result, float]:
    """Its result, and its milliseconds."""
    began = time.perf_counter()
    return job(*values, **keywords), 1e3 * (time.perf_counter() - began)


def commands(motion: Trajectory) -> Matrix:
    """The positions that a controller is sent, with some at rest before and after."""
    return motion.at(np.arange(-3 * PERIOD, motion.duration + 4 * PERIOD, PERIOD)).position


def collides(space: ArmSpace, points: Matrix) -> bool:
    return bool(judge.clearances(space, points).min() < 0)


def pose_errors(space: ArmSpace, link: str, one: Vector, other: Vector) -> tuple[float, float]:
    """The distance and the angle between a link's poses at two configurations."""
    a, b = space.link_poses(np.array([one, other]))[link]
    turn = Rotation.from_matrix(a[:3, :3].T @ b[:3, :3])
    return float(np.linalg.norm(a[:3, 3] - b[:3, 3])), float(turn.magnitude())

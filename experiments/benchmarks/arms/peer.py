"""OMPL's wheel on an arm. It calls our kernel, which proves each motion, through Python."""

from collections.abc import Callable, Sequence

import numpy as np

from pathopt.core.budget import Budget
from pathopt.cspaces.arms import ArmSpace
from pathopt.cspaces.checker import FULL, Checker
from pathopt.experiments.benchmarks.arms.suites import ArmCase, ArmSuite
from pathopt.experiments.benchmarks.ompl_wheel import Peer
from pathopt.experiments.measurement import Measured


def simplify(suite: ArmSuite) -> Measured:
    return _each(suite, lambda peer, case: peer.simplify("simplifyMax", [case.path]))


def plan(suite: ArmSuite) -> Measured:
    """The length is NaN where it finds no path within a second."""
    return _each(suite, lambda peer, case: peer.plan("RRTConnect", [case.ends]))


def _each(suite: ArmSuite, call: Callable[[Peer, ArmCase], Measured]) -> Measured:
    runs = [call(Peer(case.space.bounds, finder(case.space)), case) for case in suite.cases]
    return Measured(*np.concatenate(runs, axis=1))


def finder(space: ArmSpace) -> Callable[[Sequence[float], Sequence[float]], object]:
    checker, free = Checker(space.geometry, Budget()), np.empty(1, np.bool_)
    starts, ends, witnesses = np.empty((3, 1, space.dimension))

    def find(a: Sequence[float], b: Sequence[float]) -> object:
        starts[0], ends[0] = a, b
        checker.check_motions(starts, ends, FULL, free, witnesses)
        return None if free[0] else witnesses[0]

    return find

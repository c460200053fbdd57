"""The smoothers that are compared, each called as a user of OMPL would call it."""

from typing import Any

from pathopt.experiments.benchmarks.checkers.black_box import Smoother
from pathopt.experiments.benchmarks.ompl_wheel import simplifier, space, to_array, to_path
from pathopt.shortcut import smooth

OMPL, DEFAULT = "OMPL simplifyMax", "pathopt"  # their names in tables


def ompl(si: Any, path: Any) -> None:
    simplifier(si).simplifyMax(path)


def by_default(si: Any, path: Any) -> None:
    simplifier(si, ours=True).simplifyMax(path)


def within_calls(calls: int) -> Smoother:
    return lambda si, path: simplifier(si, ours=True).smooth(path, max_state_checks=calls)


def within_motions(checks: int) -> Smoother:
    return lambda si, path: simplifier(si, ours=True).smooth(path, max_checks=checks)


def within_seconds(seconds: float) -> Smoother:
    return lambda si, path: simplifier(si, ours=True).simplify(path, seconds)


def aiming_at_seconds(seconds: float) -> Smoother:
    """`smooth` itself, which may overrun by a check of the input, where the adapter may not."""

    def run(si: Any, path: Any) -> None:
        result = smooth(to_array(si, path), space(si), time_limit=seconds)
        path.assign(to_path(si, result.path))

    return run

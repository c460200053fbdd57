"""Smoothing behind a black-box point checker, beside OMPL: length for the calls and the time."""

from pathopt.core.errors import PathoptError
from pathopt.core.tables import Table
from pathopt.experiments.benchmarks import Bench, ompl_wheel
from pathopt.experiments.benchmarks.arms import suites
from pathopt.experiments.benchmarks.arms.problems import ROBOTS, ProblemSet
from pathopt.experiments.benchmarks.checkers import budgets, calls, engine


def run(bench: Bench) -> list[Table]:
    if bench.data is None:
        raise PathoptError(
            "bench checkers needs --data DIR; docs/benchmarks.md lists what is in it"
        )
    if not ompl_wheel.version():
        return [Table("Behind a point checker", [], "Needs the ompl extra.")]
    track, (each, solutions) = bench.track, (1, 4) if bench.quick else (30, 200)
    sets = [ProblemSet(bench.data / "arms" / name, each, track) for name in ROBOTS]
    robots = [_within_bounds(suites.recorded(problems)) for problems in sets]
    tables = {
        "calls": calls.run(robots, bench),
        "engine": engine.run(robots, track),
        "budgets": budgets.run(robots, solutions, track),
    }
    return bench.save_all("checkers", tables)


def _within_bounds(suite: suites.ArmSuite) -> suites.ArmSuite:
    """Clip the paths to the joint limits, which VAMP's π in single precision exceeds by 5e-8."""
    cases = [
        c._replace(path=c.path.clip(*c.space.bounds.T), ends=c.ends.clip(*c.space.bounds.T))
        for c in suite.cases
    ]
    return suite._replace(cases=cases)

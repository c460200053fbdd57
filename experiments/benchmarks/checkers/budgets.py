"""Small budgets on OMPL's own solutions: a graze must be mended within them, and not raise."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from pathopt.core.progress import Track
from pathopt.core.tables import Row, Table
from pathopt.experiments import worlds
from pathopt.experiments.benchmarks.arms.suites import ArmSuite
from pathopt.experiments.benchmarks.checkers import contenders, scores, solutions
from pathopt.experiments.benchmarks.checkers.black_box import DEFAULT_RESOLUTION, length
from pathopt.experiments.benchmarks.checkers.solutions import Solution

_BUDGETS = (25, 40, 75, 150)


def run(suites: Sequence[ArmSuite], count: int, track: Track) -> Table:
    """Smooth `count` solutions for each robot and each disc world."""
    sources = {suite.name: solutions.for_arm(suite) for suite in suites}
    sources |= {world: solutions.among_discs(world) for world in worlds.PLANAR}
    rows: list[Row] = []
    for world, source in sources.items():
        given = [next(source) for _ in track(range(count), f"Planning with OMPL: {world}")]
        rows += _rows(world, given, track)
    note = (
        f"{count * len(sources):,} solutions of OMPL's RRTConnect, {count} in each world, planned "
        f"and smoothed behind a point checker at {DEFAULT_RESOLUTION:.0%} of the extent. Length is "
        f"the mean ratio to the input's. {scores.RAISED_NOTE}"
    )
    return Table("Small budgets on OMPL's own solutions", rows, note)


def _rows(world: str, given: Sequence[Solution], track: Track) -> Iterator[Row]:
    grazing = sum(box.fails_finer(path) for box, path in given)
    for checks in _BUDGETS:
        smoother, doing = contenders.within_motions(checks), f"Smoothing: {world}, {checks} checks"
        trials = [box.run(smoother, path) for box, path in track(given, doing)]
        ratios = (trial.length / length(s.path) for trial, s in zip(trials, given, strict=True))
        yield {
            "World": world,
            "Inputs that fail finer": grazing,
            "max_checks": checks,
            **scores.faults(trials),
            "Length ÷ input's": round(fmean(ratios), 3),
        }

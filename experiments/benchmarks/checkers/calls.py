"""Length for the checker's calls: ours by default, and on shares of the calls that OMPL made."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from pathopt.core.arrays import Matrix
from pathopt.core.progress import Track
from pathopt.core.tables import Row, Table
from pathopt.cspaces.arms import ArmSpace
from pathopt.experiments.benchmarks import Bench, ompl_wheel
from pathopt.experiments.benchmarks.arms import judge
from pathopt.experiments.benchmarks.arms.suites import ArmCase, ArmSuite
from pathopt.experiments.benchmarks.checkers import contenders, curve, scores
from pathopt.experiments.benchmarks.checkers.black_box import BlackBox, Trial, arm_checker
from pathopt.experiments.benchmarks.checkers.contenders import DEFAULT, OMPL

_RESOLUTIONS = (0.005, 0.01)
_SAME_CALLS = "pathopt, OMPL's calls"
_SHARES = {  # of the calls that OMPL made on the same path
    "pathopt, 0.5 × OMPL's calls": 0.5,
    "pathopt, 0.75 × OMPL's calls": 0.75,
    _SAME_CALLS: 1.0,
    "pathopt, 1.5 × OMPL's calls": 1.5,
    "pathopt, 2.5 × OMPL's calls": 2.5,
}
_SHOWN = (OMPL, DEFAULT, _SAME_CALLS)  # in the table; the others are points of the curve
_JUDGED_WHOLE = 30  # one path in so many


def run(suites: Sequence[ArmSuite], bench: Bench) -> Table:
    rows: list[Row] = []
    shown: list[Row] = []
    for suite, resolution in product(suites, _RESOLUTIONS):
        setting = {"Robot": suite.name, "Resolution": f"{resolution:.1%}"}
        trials = _smooth_all(suite, resolution, bench.track)
        for name, own in trials.items():
            figures = {**scores.beside(own, trials[OMPL]), **scores.faults(own)}
            rows.append(row := {**setting, "Smoother": name, **figures})
            if name in _SHOWN:
                shown.append({**row, "Collide": _collisions(suite, own, bench.track)})
    bench.save("checkers-curve", Table("", rows))
    curve.plot(rows, bench.folder / "checkers-calls.png")
    counts = " and ".join(f"{len(suite.cases)} for the {suite.name}" for suite in suites)
    note = (
        f"VAMP's raw paths, {counts}. Mean length, mean calls and median ms; ratios are of means. "
        f"We and OMPL {ompl_wheel.version()} call one Python point checker, which does the "
        "counting. Fail finer is by OMPL's path.check() at a tenth of the step. Collide is by a "
        f"double-precision check at {judge.POINTS_A_UNIT} points a unit, of every edge that "
        f"ArmSpace cannot prove free and of one whole path in {_JUDGED_WHOLE}. {scores.RAISED_NOTE}"
    )
    return Table("Length and calls behind a point checker", shown, note)


def _smooth_all(suite: ArmSuite, resolution: float, track: Track) -> dict[str, list[Trial]]:
    _contest(suite.cases[0], resolution)  # compile
    cases = track(suite.cases, f"Smoothing the {suite.name}'s paths at {resolution:.1%}")
    return scores.by_smoother([_contest(case, resolution) for case in cases])


def _contest(case: ArmCase, resolution: float) -> Mapping[str, Trial]:
    box = BlackBox(case.space.bounds, arm_checker(case.space), resolution)
    theirs = box.run(contenders.ompl, case.path)
    trials = {OMPL: theirs, DEFAULT: box.run(contenders.by_default, case.path)}
    for name, share in _SHARES.items():
        trials[name] = box.run(contenders.within_calls(round(share * theirs.calls)), case.path)
    return trials


def _collisions(suite: ArmSuite, trials: Sequence[Trial], track: Track) -> int:
    pairs = track(list(zip(suite.cases, trials, strict=True)), f"Judging the {suite.name}'s paths")
    return sum(
        _collides(case.space, trial.path, whole=i % _JUDGED_WHOLE == 0)
        for i, (case, trial) in enumerate(pairs)
        if not trial.raised
    )


def _collides(space: ArmSpace, path: Matrix, *, whole: bool) -> bool:
    """Ask the judge. It is too slow for every edge, so it may skip those that are proven free."""
    if whole:
        return judge.collides(space, path)
    doubtful = np.flatnonzero(~space.motions_valid(path[:-1], path[1:]))
    return any(judge.collides(space, path[i : i + 2]) for i in doubtful)

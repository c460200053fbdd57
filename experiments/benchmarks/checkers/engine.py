"""Length for the time, behind a real engine: the arms' problems with MuJoCo as the checker."""

import importlib.metadata
import importlib.util
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from pathopt.core.progress import Track
from pathopt.core.tables import Row, Table
from pathopt.cspaces.arms import ArmSpace
from pathopt.experiments.benchmarks.arms.suites import ArmCase, ArmSuite
from pathopt.experiments.benchmarks.checkers import contenders, scores
from pathopt.experiments.benchmarks.checkers.black_box import (
    DEFAULT_RESOLUTION,
    BlackBox,
    PointChecker,
    Trial,
)
from pathopt.experiments.benchmarks.checkers.contenders import DEFAULT, OMPL

_SAME_TIME, _AIMING = "pathopt, OMPL's time", "pathopt.smooth, OMPL's time"
_VERDICTS = 100  # compared in each scene


def run(suites: Sequence[ArmSuite], track: Track) -> Table:
    title = "Length and time behind MuJoCo"
    if not importlib.util.find_spec("mujoco"):
        return Table(title, [], "Needs mujoco, which is in the dev extra.")
    rows = [row for suite in suites for row in _rows(suite, track)]
    note = (
        f"The same paths, with MuJoCo {importlib.metadata.version('mujoco')} as the point checker, "
        f"at {DEFAULT_RESOLUTION:.0%} of the extent. Time ÷ OMPL's is of the measured totals, and "
        "Most ms over is the largest excess on one path. Disagreements are between MuJoCo and "
        f"ArmSpace, at {_VERDICTS} random configurations in each scene; ArmSpace also refuses "
        f"gaps under its margin for rounding, of about 15 µm. {scores.RAISED_NOTE}"
    )
    return Table(title, rows, note)


def _rows(suite: ArmSuite, track: Track) -> Iterator[Row]:
    # Imported here, because the other tables do not need MuJoCo.
    from pathopt.experiments.benchmarks.checkers.mujoco_model import checker

    rng, disagreements, contests = np.random.default_rng(0), 0, []
    _contest(suite.cases[0], checker(suite.cases[0].space))  # compile
    for case in track(suite.cases, f"Smoothing the {suite.name}'s paths in MuJoCo"):
        is_free = checker(case.space)
        disagreements += _disagreements(case.space, is_free, rng)
        contests.append(_contest(case, is_free))
    trials = scores.by_smoother(contests)
    for name, own in trials.items():
        yield {
            "Robot": suite.name,
            "Smoother": name,
            **scores.beside(own, trials[OMPL]),
            **_time_beside(own, trials[OMPL]),
            **scores.faults(own),
            "Disagreements": disagreements,
        }


def _contest(case: ArmCase, is_free: PointChecker) -> Mapping[str, Trial]:
    box = BlackBox(case.space.bounds, is_free, DEFAULT_RESOLUTION)
    theirs = box.run(contenders.ompl, case.path)
    return {
        OMPL: theirs,
        DEFAULT: box.run(contenders.by_default, case.path),
        _SAME_TIME: box.run(contenders.within_seconds(theirs.seconds), case.path),
        _AIMING: box.run(contenders.aiming_at_seconds(theirs.seconds), case.path),
    }


def _time_beside(trials: Sequence[Trial], ompls: Sequence[Trial]) -> Row:
    own, theirs = (np.array([trial.seconds for trial in side]) for side in (trials, ompls))
    return {
        "Time ÷ OMPL's": round(own.sum() / theirs.sum(), 2),
        "Most ms over": round(1e3 * (own - theirs).max(), 1),
    }


def _disagreements(space: ArmSpace, is_free: PointChecker, rng: np.random.Generator) -> int:
    configurations = space.sample(rng, _VERDICTS)
    verdicts = [is_free(q) for q in configurations.tolist()]
    return int((space.valid(configurations) != verdicts).sum())

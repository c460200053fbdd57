"""The time that a robot saves by rounding corners; and with public data, by `fastest`."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from pathopt.core.arrays import Matrix
from pathopt.core.errors import NoPathError
from pathopt.core.tables import Row, Table
from pathopt.cspaces import ArmSpace, CircleSpace, PolygonSpace, Space
from pathopt.experiments import worlds
from pathopt.experiments.benchmarks import Bench
from pathopt.experiments.benchmarks.arms import judge, porter
from pathopt.experiments.benchmarks.arms.problems import ROBOTS, ProblemSet
from pathopt.experiments.benchmarks.arms.tasks import tasks
from pathopt.experiments.examples.household.home import FLAT
from pathopt.formats import load_space
from pathopt.planners import rrt_connect
from pathopt.shortcut import smooth
from pathopt.trajectory import round_corners, timed, unwrap

_SAMPLES = 2000  # times at which a trajectory is checked independently
_CHECKS = 5000


class _TimingSetup(NamedTuple):
    """A robot's limits, and a source of planned paths for it."""

    name: str
    velocity: float
    acceleration: float
    paths: Callable[[], Iterator[tuple[Space, Matrix]]]


def run(bench: Bench) -> list[Table]:
    flat, arm = FLAT.with_name("furnished.yaml"), ArmSpace(porter.porter())
    robots = [
        _TimingSetup("Lattice", 0.5, 1, lambda: _planned(worlds.lattice())),
        _TimingSetup("Flat, a point", 1, 1, lambda: _planned(load_space(flat))),
        _TimingSetup("Flat, a disc", 1, 1, lambda: _planned(load_space(flat, robot_radius=0.22))),
        _TimingSetup("Porter", 2, 5, lambda: tasks(arm, porter.HOME, "hand", porter.PLACE, 0)),
    ]
    paths = 3 if bench.quick else 100
    note = (
        f"Mean seconds of motion, on {paths} RRT-Connect paths that need a bend. Stopping is the "
        "closed-form optimum for each edge. Limit used is the greatest fraction of a limit that is "
        "reached, and Collide counts trajectories, both by independent code at "
        f"{_SAMPLES:,} times."
    )
    rows = [_row(robot, paths) for robot in bench.track(robots, "Timing")]
    rounding = bench.save("timing", Table("Execution time", rows, note))
    return [rounding] if bench.data is None else [rounding, *_of_arms(bench, bench.data)]


def _of_arms(bench: Bench, data: Path) -> list[Table]:
    # Imported here, because it needs MuJoCo.
    from pathopt.experiments.benchmarks.arms.motions import durations, replanning
    from pathopt.experiments.benchmarks.checkers import playback

    sets = [ProblemSet(data / "arms" / n, 1 if bench.quick else 30, bench.track) for n in ROBOTS]
    tables = {
        "fastest": durations.run(sets, bench.track),
        "replanning": replanning.run(sets, bench.track, quick=bench.quick),
        "playback": playback.run(sets, bench.track),
    }
    return bench.save_all("timing", tables)


def stopping(path: Matrix, velocity: float, acceleration: float) -> float:
    """Return the least seconds that a path takes with a stop at every waypoint."""
    moves = np.abs(np.diff(path, axis=0)).max(axis=1)
    cruises = moves > velocity**2 / acceleration
    triangle = 2 * np.sqrt(moves / acceleration)
    return float(np.where(cruises, moves / velocity + velocity / acceleration, triangle).sum())


def _row(robot: _TimingSetup, paths: int) -> Row:
    limits, rows = (robot.velocity, robot.acceleration), []
    smoothed = ((space, raw, smooth(raw, space).path) for space, raw in robot.paths())
    for space, raw, path in islice((case for case in smoothed if len(case[2]) > 2), paths):
        started = time.perf_counter()
        curve = round_corners(path, space)
        motion = timed(curve, max_velocity=robot.velocity, max_acceleration=robot.acceleration)
        taken = time.perf_counter() - started
        times = np.linspace(0, motion.duration, _SAMPLES)
        points = motion.at(times).position
        peaks = [np.abs(np.diff(points, n, axis=0)).max() / times[1] ** n for n in (1, 2)]
        used = np.divide(peaks, limits).max()
        stops = (stopping(unwrap(p, space), *limits) for p in (raw, path))
        rows.append((*stops, motion.duration, used, _collides(space, points), taken))
    planned, short, rounded, usage, collisions, seconds = np.array(rows).T
    return {
        "Robot": robot.name,
        "Planned, stopping": round(planned.mean(), 2),
        "Smoothed, stopping": round(short.mean(), 2),
        "Rounded": round(rounded.mean(), 2),
        "Saved by rounding, %": round(100 * (1 - rounded.sum() / short.sum()), 1),
        "Limit used": round(usage.max(), 4),
        "Collide": int(collisions.sum()),
        "ms to compute": round(1000 * np.median(seconds)),
    }


def _planned(space: Space) -> Iterator[tuple[Space, Matrix]]:
    rng = np.random.default_rng(0)
    for seed in count():
        ends = space.sample(rng, 2)
        if space.valid(ends).all():
            with suppress(NoPathError):
                yield space, rrt_connect(space, ends[0], ends[1], seed, max_checks=_CHECKS).path


def _collides(space: Space, points: Matrix) -> bool:
    if isinstance(space, ArmSpace):
        return bool(judge.clearances(space, points).min() < -1e-9)
    if isinstance(space, CircleSpace):
        return bool((np.linalg.norm(points[:, None] - space.centers, axis=2) < space.radii).any())
    assert isinstance(space, PolygonSpace)
    solid = shapely.union_all(space.obstacles).buffer(space.robot_radius - 1e-9, quad_segs=64)
    return bool(shapely.contains_xy(solid, *points.T).any())

"""Replanning on the move, each time that a ball is put in the hand's way."""

from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from pathopt.core.arrays import Vector
from pathopt.core.errors import CannotStopError, NoPathError
from pathopt.core.progress import Track
from pathopt.core.tables import Row, Table
from pathopt.cspaces.arms import ArmSpace, Sphere
from pathopt.experiments.benchmarks.arms.motions import robots
from pathopt.experiments.benchmarks.arms.motions.poses import short_path
from pathopt.experiments.benchmarks.arms.problems import ProblemSet
from pathopt.trajectory import Samples, Trajectory, fastest

_BETWEEN = (50, 250)  # periods from one change to the next
_AHEAD = (0.3, 0.6)  # seconds until the hand would reach the ball
_RADIUS = 0.05


class _Replan(NamedTuple):
    ms: float
    outcome: type[Exception] | None = None
    jump: float = 0.0
    used: float = 0.0
    collides: bool = False


def run(sets: Sequence[ProblemSet], track: Track, *, quick: bool) -> Table:
    rows = [_row(problems, 5 if quick else 1000, track) for problems in sets]
    note = (
        f"Every {_BETWEEN[0]}–{_BETWEEN[1]} ms, a ball of radius {_RADIUS} m is moved to where the "
        f"hand would be {_AHEAD[0]}–{_AHEAD[1]} s later. The times cover the change of the scene, "
        "planning, smoothing and fastest, and include the calls that end in an error. Jump is the "
        "worst change of position, velocity or acceleration at a switch. Limit used is by finite "
        "differences at 1 kHz, across the switch."
    )
    return Table("Replanning", rows, note)


def _row(problems: ProblemSet, count: int, track: Track) -> Row:
    every = islice(_replans(problems), count)
    replans = [next(every) for _ in track(range(count), "Replanning")]
    times, outcomes = [r.ms for r in replans], [r.outcome for r in replans]
    return {
        "Robot": problems.name,
        "Replans": count,
        "Cannot stop": outcomes.count(CannotStopError),
        "No path": outcomes.count(NoPathError),
        "Median ms": round(float(np.median(times)), 1),
        "99th percentile": round(float(np.percentile(times, 99))),
        "Jump": f"{max(r.jump for r in replans):.0e}",
        "Limit used": round(max(r.used for r in replans), 4),
        "Collide": sum(r.collides for r in replans),
    }


def _replans(problems: ProblemSet) -> Iterator[_Replan]:
    rng, cases = np.random.default_rng(0), [*robots.valid_problems(problems)]
    for space, start, goal in cycle(cases[i] for i in rng.permutation(len(cases)).tolist()):
        yield from _one_move(problems.name, space, start, goal, rng)


def _one_move(
    name: str, space: ArmSpace, start: Vector, goal: Vector, rng: np.random.Generator
) -> Iterator[_Replan]:
    limits, still = robots.LIMITS[name], space.scene.obstacles

    def replan(state: Samples, ball: Sphere) -> Trajectory | Exception:
        changed = space.with_scene([*still, ball])
        try:
            path = short_path(changed, state.position[0], goal)
            rates = {
                "start_velocity": state.velocity[0],
                "start_acceleration": state.acceleration[0],
            }
            return fastest(path, changed, **limits.keywords(), **rates)
        except (CannotStopError, NoPathError) as error:
            return error

    motion = fastest(short_path(space, start, goal), space, **limits.keywords())
    while (now := robots.PERIOD * rng.integers(*_BETWEEN)) + _AHEAD[0] < motion.duration:
        state, ahead = motion.at(now), motion.at(now + rng.uniform(*_AHEAD)).position
        ball = Sphere(_RADIUS, position=space.link_poses(ahead)[robots.HANDS[name]][0, :3, 3])
        if not (changed := space.with_scene([*still, ball])).valid([state.position[0], goal]).all():
            return
        new, ms = robots.timing(replan, state, ball)
        if isinstance(new, Exception):
            yield _Replan(ms, type(new))
            return
        jump = np.abs(np.subtract(new.at(0)[1:], state[1:])).max()
        before = motion.at(now - robots.PERIOD * np.arange(3, 0, -1)).position
        after = robots.commands(new)[3:]
        used = limits.used(np.vstack([before, after]))
        yield _Replan(ms, None, jump, used, robots.collides(changed, after))
        motion = new

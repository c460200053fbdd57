"""The Panda picks a box from a table, a bin and a shelf, and puts it down elsewhere."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from statistics import median
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from pathopt.core.arrays import Matrix, Vector
from pathopt.core.errors import NoPathError
from pathopt.core.progress import Track
from pathopt.core.tables import Row, Table
from pathopt.cspaces.arms import ArmSpace, Box, Mesh, Shape, pose
from pathopt.cspaces.arms.shapes import transform
from pathopt.experiments.benchmarks.arms.real_scenes.fcl_judge import POINTS_A_UNIT, FclJudge
from pathopt.experiments.benchmarks.arms.real_scenes.vendors import VENDORS, as_mesh
from pathopt.planners import find_path
from pathopt.shortcut import smooth

_HAND, _HOME = "panda_hand", np.array([0, -0.785, 0, -2.356, 0, 1.571, 0.785])
_SIZE = np.array([0.05, 0.074, 0.12])  # which leaves 3 mm to each open finger
_FINGERTIPS = 0.1  # metres from the hand's origin
_FROM_ABOVE = pose((0, 0, 0.04 + _FINGERTIPS), (1, 0, 0, 0))  # the hand, in the box's frame
_FROM_THE_FRONT = pose((-_FINGERTIPS, 0, 0.02), (0.5**0.5, 0, 0.5**0.5, 0))
_TABLE = Box((2.4, 2.4, 0.04), position=(0, 0, -0.02), name="table")
_SUNK = 1e-4  # metres
_TRIALS, _RESTARTS = 20, 10


class _Place(NamedTuple):
    furniture: list[Shape]
    floor: tuple[float, float, float]  # the middle of where the box may stand
    grasp: Matrix


def run(track: Track, *, quick: bool) -> Table:
    arm, trials = VENDORS["panda"].load(), 1 if quick else _TRIALS
    places = {"table": _on_the_table, "bin": _in_a_bin, "shelf": _on_a_shelf}
    rows = [
        {"From": name, **_row(arm, places[name], trials)} for name in track([*places], "Picking")
    ]
    note = (
        "The box rests exactly on its support at both ends. A job is three paths: from home to the "
        "grasp, to the table with the box, and home again; ms is the median for all three. "
        f"python-fcl judges {POINTS_A_UNIT} points a unit. Sinks counts jobs in which the box is "
        f"ever {1e3 * _SUNK:g} mm deep in anything, and Collide those in which a link touches."
    )
    return Table("Pick and place", rows, note)


def _row(arm: ArmSpace, make: Callable[[], _Place], trials: int) -> Row:
    times, sinks, collisions = [], 0, 0
    for space, grasp, release in islice(_jobs(arm, make()), trials):
        with suppress(NoPathError):
            began, laden = time.perf_counter(), space.pick("box", _HAND, grasp)
            legs = (
                (space, _HOME, grasp),
                (laden, grasp, release),
                (laden.place("box", release), release, _HOME),
            )
            there, carried, back = (smooth(find_path(*leg).path, leg[0]).path for leg in legs)
            times.append(time.perf_counter() - began)
            sinks += FclJudge(_shrunk(laden)).collides(carried)
            collisions += FclJudge(space).collides(there) or FclJudge(legs[2][0]).collides(back)
    return {
        "Done": f"{len(times)} of {trials}",
        "ms": round(1e3 * median(times)),
        "Sinks": sinks,
        "Collide": collisions,
    }


def _shrunk(laden: ArmSpace) -> ArmSpace:
    (load,) = laden.scene.attached
    box = Box(_SIZE - 2 * _SUNK).moved(load.shapes[0].pose)
    return laden.with_scene(replace(laden.scene, attached=[replace(load, shapes=[box])]))


def _jobs(arm: ArmSpace, place: _Place) -> Iterator[tuple[ArmSpace, Vector, Vector]]:
    """Scenes, each with configurations in which the arm is free at the grasp and at the release."""
    rng = np.random.default_rng(0)
    while True:
        source = _standing(place.floor, rng.uniform(-0.2, 0.2), rng)
        target = _standing((0.1, -0.6, 0.0), rng.uniform(-1.6, -1.2), rng)
        if place.grasp is _FROM_THE_FRONT:  # the hand needs room below the box
            stand = Box((0.1, 0.1, 0.25), position=(*target[:2, 3], 0.125), name="stand")
            target, more = pose((0, 0, 0.25)) @ target, [stand]
        else:
            more = []
        before, after = (
            arm.with_scene([_TABLE, *place.furniture, *more, Box(_SIZE, name="box").moved(where)])
            for where in (source, target)
        )
        grasp = _reach(before, source @ place.grasp, rng)
        release = _reach(after, target @ place.grasp, rng)
        if grasp is not None and release is not None:
            yield before, grasp, release


def _standing(floor: tuple[float, float, float], yaw: float, rng: np.random.Generator) -> Matrix:
    offset = (*rng.uniform(-0.04, 0.04, 2), _SIZE[2] / 2)
    return pose(np.add(floor, offset), (0, 0, np.sin(yaw / 2), np.cos(yaw / 2)))


def _reach(space: ArmSpace, hand: Matrix, rng: np.random.Generator) -> Vector | None:
    """A free configuration that puts the hand at a pose, by least squares."""

    def error(q: Vector) -> Vector:
        return np.asarray(space.link_poses(q)[_HAND][0] - hand)[:3].ravel()

    low, high = space.bounds.T
    for guess in (_HOME, *space.sample(rng, _RESTARTS)):
        found = least_squares(error, guess, bounds=(low, high), gtol=1e-14, max_nfev=60)
        if np.abs(found.fun).max() < 1e-7 and space.valid(found.x)[0]:
            return np.asarray(found.x)
    return None


def _on_the_table() -> _Place:
    wall = Box((0.5, 0.04, 0.3), position=(0.45, -0.25, 0.15), name="wall")
    return _Place([wall], (0.5, 0.2, 0.0), _FROM_ABOVE)


def _in_a_bin() -> _Place:
    walls = [
        Box((0.36, 0.4, 0.01), position=(0, 0, 0.005)),
        *(Box((0.01, 0.4, 0.22), position=(x, 0, 0.11)) for x in (-0.175, 0.175)),
        *(Box((0.36, 0.01, 0.22), position=(0, y, 0.11)) for y in (-0.195, 0.195)),
    ]
    return _Place([_one_mesh(walls, (0.5, 0.1, 0), "bin")], (0.5, 0.1, 0.01), _FROM_ABOVE)


def _on_a_shelf() -> _Place:
    boards = [
        *(Box((0.35, 0.7, 0.02), position=(0, 0, z)) for z in (0.01, 0.34, 0.67, 1.0)),
        *(Box((0.35, 0.02, 1.0), position=(0, y, 0.5)) for y in (-0.35, 0.35)),
    ]
    return _Place([_one_mesh(boards, (0.75, 0.1, 0), "shelf")], (0.7, 0.1, 0.35), _FROM_THE_FRONT)


def _one_mesh(boxes: list[Box], position: tuple[float, float, float], name: str) -> Mesh:
    triangles = [transform(box.pose, np.asarray(as_mesh(box).triangles)) for box in boxes]
    return Mesh(np.concatenate(triangles), position=position, name=name)

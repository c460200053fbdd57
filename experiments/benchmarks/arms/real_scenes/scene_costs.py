"""How the time of a check grows with the number of obstacles, and what a change of scene takes."""

from collections.abc import Callable
from functools import partial

import numpy as np

from pathopt.core.arrays import Matrix
from pathopt.core.progress import Track
from pathopt.core.tables import Row, Table
from pathopt.cspaces.arms import ArmSpace, Box, Mesh, PointCloud, Shape
from pathopt.experiments.benchmarks.arms.real_scenes.vendors import VENDORS
from pathopt.experiments.measurement import seconds, take_turns

_COUNTS = (10, 1000, 100_000)
_MOTIONS, _ROUNDS = 1000, 9
_SHELL = 0.7  # metres from the shoulder


def run(track: Track, *, quick: bool) -> Table:
    arm, counts = VENDORS["panda"].load(), _COUNTS[: 1 if quick else None]
    kinds = {"boxes": _boxes, "triangles": _triangles, "points": _points}
    jobs = [(kind, count) for kind in kinds for count in counts]
    rows = [
        {"Pieces": kind, "Count": count, **_row(arm.with_scene(kinds[kind](count)))}
        for kind, count in track(jobs, "Timing scenes")
    ]
    note = (
        f"The Panda's meshes, with pieces scattered on a patch of a sphere {_SHELL:g} m round the "
        "shoulder; the more there are, the smaller. Triangles are one mesh, and points one cloud. "
        "A check is of a random motion of 0.5 rad, in mean µs. Changes of scene are in median ms."
    )
    return Table("Checks and changes of scene", rows, note)


def _row(space: ArmSpace) -> Row:
    rng = np.random.default_rng(0)
    starts, steps = space.sample(rng, _MOTIONS), rng.normal(size=(_MOTIONS, space.dimension))
    ends = (starts + 0.5 * steps / np.linalg.norm(steps, axis=1, keepdims=True)).clip(
        *space.bounds.T
    )
    work: dict[str, Callable[[], object]] = {
        "Check": lambda: space.motions_valid(starts, ends),
        "Move one": lambda: space.move(space.scene.names[0], (0, 0, 0.01)),
        "Attach a box": lambda: space.attach("panda_hand", Box((0.05,) * 3, position=(0, 0, 0.1))),
    }
    times = take_turns({name: partial(seconds, one) for name, one in work.items()}, _ROUNDS)
    times["Check"] *= 1e3 / _MOTIONS
    return {name: round(1e3 * taken, 1) for name, taken in times.items()}


def _scatter(count: int) -> tuple[Matrix, float]:
    """Places on the patch, and the size of a piece at each."""
    directions = np.random.default_rng(0).uniform((1, -1, -0.5), (1, 1, 1), (count, 3))
    units = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    return _SHELL * units + (0, 0, 0.33), 0.3 / count**0.5


def _boxes(count: int) -> list[Shape]:
    places, size = _scatter(count)
    box = Box((size,) * 3)
    return [box.placed(place) for place in places]


def _triangles(count: int) -> list[Shape]:
    places, size = _scatter(count)
    return [Mesh(places[:, None] + size * np.eye(3))]


def _points(count: int) -> list[Shape]:
    places, size = _scatter(count)
    return [PointCloud(places, size / 2)]

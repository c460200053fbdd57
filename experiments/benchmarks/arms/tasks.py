"""Generated problems for any arm: reach from a home pose into a shelf, a bin or under a table."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import cycle
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core.arrays import Matrix
from pathopt.core.errors import NoPathError
from pathopt.cspaces.arms import ArmSpace, Box, Cylinder, pose
from pathopt.cspaces.arms.shapes import Primitive
from pathopt.planners import rrt_connect

_BOARD = 0.02
_POSES = 100_000  # among which a goal is sought
_STEP = 1.0  # of the planner, as in VAMP's runs


class Furniture(NamedTuple):
    """Obstacles centred on the origin and facing −x, and the box that the hand must reach."""

    shapes: list[Primitive]
    target: Box


def tasks(
    arm: ArmSpace, home: ArrayLike, hand: str, place: ArrayLike, seed: int
) -> Iterator[tuple[ArmSpace, Matrix]]:
    """Yield scenes, each with a planned path, without end. The furniture stands near `place`."""
    rng = np.random.default_rng(seed)
    poses = arm.sample(rng, _POSES)
    hands = arm.link_poses(poses)[hand][:, :3, 3]
    for number, (space, target) in enumerate(scenes(arm, place, rng)):
        goals = poses[target.depth(hands) > 0]
        goals = goals[space.valid(goals)]
        if len(goals) and space.valid(home)[0]:
            with suppress(NoPathError):
                yield space, rrt_connect(space, home, goals[0], number, step=_STEP).path


def scenes(
    arm: ArmSpace, place: ArrayLike, rng: np.random.Generator
) -> Iterator[tuple[ArmSpace, Primitive]]:
    """Yield the arm before one piece of furniture after another, with the box to reach."""
    for build in cycle((_shelf, _bin, _table)):
        shapes, target = build(rng)
        turn = pose(orientation=(0, 0, np.sin(half := rng.uniform(-0.4, 0.4)), np.cos(half)))
        placed = turn @ pose(np.add(place, rng.uniform(-0.08, 0.08, 3)))
        yield arm.with_scene([shape.moved(placed) for shape in shapes]), target.moved(placed)


def _shelf(rng: np.random.Generator) -> Furniture:
    gap, width = rng.uniform(0.24, 0.36), rng.uniform(0.6, 1.0)
    shapes: list[Primitive] = [
        *(Box((0.4, width, _BOARD), position=(0, 0, gap * z)) for z in (-1.5, -0.5, 0.5, 1.5)),
        *(Box((0.4, _BOARD, 3 * gap), position=(0, width * y, 0)) for y in (-0.5, 0.5)),
        *_cans(rng, 5, width, -gap / 2),
    ]
    return Furniture(shapes, Box((0.3, width, 2.8 * gap)))


def _bin(rng: np.random.Generator) -> Furniture:
    side = rng.uniform(0.4, 0.6)
    shapes: list[Primitive] = [
        *(Box((side, side, _BOARD), position=(0, 0, z)) for z in (-0.3, rng.uniform(0.3, 0.45))),
        *(Box((_BOARD, side, 0.3), position=(side * x, 0, -0.15)) for x in (-0.5, 0.5)),
        *(Box((side, _BOARD, 0.3), position=(0, side * y, -0.15)) for y in (-0.5, 0.5)),
        *_cans(rng, 2, side, -0.3),
    ]
    return Furniture(shapes, Box((side, side, 0.25), position=(0, 0, -0.15)))


def _table(rng: np.random.Generator) -> Furniture:
    legs = [(x, y, -0.3) for x in (-0.2, 0.4) for y in (-0.55, 0.55)]
    shapes: list[Primitive] = [
        Box((0.7, 1.2, 0.04), position=(0.1, 0, 0)),
        *(Box((0.05, 0.05, 0.6), position=leg) for leg in legs),
        *_cans(rng, 7, 1.1, 0.02),
    ]
    return Furniture(shapes, Box((0.5, 1.0, 0.4), position=(0.1, 0, 0)))


def _cans(rng: np.random.Generator, number: int, width: float, floor: float) -> list[Cylinder]:
    rows = rng.uniform((-0.15, -0.45 * width, 0.1), (0.15, 0.45 * width, 0.22), (number, 3))
    return [Cylinder(0.035, h, position=(x, y, floor + h / 2)) for x, y, h in rows.tolist()]

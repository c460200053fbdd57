"""Vehicles, and generated worlds with doors, aisles and parking bays."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import shapely
from shapely.affinity import rotate

from pathopt.core.arrays import Matrix
from pathopt.cspaces import PolygonSpace, Space, VehicleSpace

FOOTPRINT = [(0.5, 0.3), (-0.5, 0.3), (-0.5, -0.3), (0.5, -0.3)]
KINDS: dict[str, dict[str, Any]] = {
    "Differential drive": {},
    "Car": {"turning_radius": 1.0},
    "Car, forward only": {"turning_radius": 1.0, "reverse": False},
    "Holonomic base": {"holonomic": True},
}

Query = tuple[VehicleSpace, Matrix]
Scene = tuple[Space, Matrix | None]  # a world, and a goal if that is not to be random


def doors(rng: np.random.Generator) -> Scene:
    """Four rooms, with doors of 0.7 to 0.9 m between them."""
    walls = shapely.box(4.9, 0, 5.1, 10) | shapely.box(0, 4.9, 10, 5.1)
    for low in (0.6, 5.7):
        (x, y), half = low + rng.uniform(0.5, 3.2, 2), rng.uniform(0.35, 0.45)
        walls -= shapely.box(x - half, 4, x + half, 6) | shapely.box(4, y - half, 6, y + half)
    return PolygonSpace([walls, _frame(10, 10)], bounds=[(0, 10), (0, 10)]), None


def aisles(rng: np.random.Generator) -> Scene:
    """Racks with aisles of 0.8 to 1.4 m, which are too narrow to turn in, and a few pallets."""
    lefts = 1.8 + np.cumsum(0.8 + rng.uniform(0.8, 1.4, 6)) - 1.6
    racks = [shapely.box(x, y, x + 0.8, y + 4) for x in lefts for y in (2.4, 8.0)]
    pallets = [shapely.box(x, y, x + 0.5, y + 0.5) for x, y in rng.uniform(1, 14, (3, 2))]
    return PolygonSpace([*racks, *pallets, _frame(16, 14.4)], bounds=[(0, 16), (0, 14.4)]), None


def bays(rng: np.random.Generator) -> Scene:
    """A street, and a bay along it or across it with 0.15 to 0.6 m to spare. It is the goal."""
    is_along, spare = rng.random() < 0.5, rng.uniform(0.15, 0.6)
    width, depth = (1.2 + spare, 0.75) if is_along else (0.6 + spare, 1.2)
    kerb = shapely.box(0, 0, 12, 0.3 + depth) - shapely.box(6 - width / 2, 0.3, 6 + width / 2, 9)
    goal = 6, 0.3 + depth / 2, rng.choice((0, math.pi)) + (0 if is_along else math.pi / 2)
    obstacles = [kerb, _frame(12, 4.6), rotate(shapely.box(2, 3, 2.4, 3.4), rng.uniform(0, 90))]
    return PolygonSpace(obstacles, bounds=[(0, 12), (0, 4.6)]), np.array(goal)


GENERATED: dict[str, Callable[[np.random.Generator], Scene]] = {
    "Doors": doors,
    "Aisles": aisles,
    "Parking bays": bays,
}


def queries(scene: Callable[[np.random.Generator], Scene], kind: str, seed: int) -> Iterator[Query]:
    """Yield spaces, each with a free start and goal. A new scene is drawn for every fifth."""
    rng = np.random.default_rng(seed)
    while True:
        world, goal = scene(rng)
        space = VehicleSpace(world, footprint=FOOTPRINT, **KINDS[kind])
        poses = space.sample(rng, 2000)
        for ends in poses[space.valid(poses)][:10].reshape(-1, 2, 3):
            yield space, ends if goal is None else np.array([ends[0], goal])


def _frame(width: float, height: float) -> Any:
    return shapely.box(0, 0, width, height).exterior

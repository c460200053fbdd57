"""Judging a vehicle's path and its timing, by shapely and by finite differences."""

import math
from typing import Any, NamedTuple

import numpy as np
import shapely
from shapely.affinity import affine_transform

from pathopt.core.arrays import Flags, Matrix
from pathopt.cspaces import GridSpace, PolygonSpace, Space, VehicleSpace
from pathopt.trajectory import Trajectory

STEP = 0.01  # metres between the poses that are judged
_DT = 0.002


class Faults(NamedTuple):
    touches: bool
    slips: bool
    too_tight: bool


class Obstacles:
    """shapely's view of a world."""

    def __init__(self, world: Space) -> None:
        if isinstance(world, GridSpace):
            row, column = np.nonzero(np.diff(world.occupied, axis=1, prepend=False, append=False))
            runs = shapely.union_all(shapely.box(column[::2], row[::2], column[1::2], row[::2] + 1))
            x, y, yaw = world.origin
            cos, sin = world.resolution * math.cos(yaw), world.resolution * math.sin(yaw)
            self.shape: Any = affine_transform(runs, [cos, -sin, sin, cos, x, y])
        else:
            assert isinstance(world, PolygonSpace)
            self.shape = shapely.GeometryCollection(list(world.obstacles))
        self.parts = shapely.get_parts(self.shape)
        shapely.prepare(self.parts)

    def touch(self, footprint: Matrix, poses: Matrix) -> Flags:
        x, y, yaw = poses.T[..., None]
        along, across = footprint.T
        xs, ys = (
            x + along * np.cos(yaw) - across * np.sin(yaw),
            y + along * np.sin(yaw) + across * np.cos(yaw),
        )
        tree, touches = (
            shapely.STRtree(np.asarray(shapely.polygons(np.stack([xs, ys], axis=-1)))),
            np.zeros(len(poses), np.bool_),
        )
        touches[tree.query(self.parts, "intersects")[1]] = True
        return touches


def dense_poses(space: VehicleSpace, path: Matrix) -> Matrix:
    counts = np.ceil(space.distances(path[:-1], path[1:]) / STEP).astype(int) + 1
    edges = zip(path[:-1], path[1:], counts, strict=True)
    return np.vstack([*(space.interpolate(a, b, np.arange(n) / n) for a, b, n in edges), path[-1]])


def faults(space: VehicleSpace, obstacles: Obstacles, poses: Matrix) -> Faults:
    """Between poses that are at most a step apart along the way, which may turn back in between."""
    steps, turns = np.diff(poses[:, :2], axis=0), np.angle(np.exp(1j * np.diff(poses[:, 2])))
    mean = poses[:-1, 2] + turns / 2
    sideways = np.abs(steps[:, 1] * np.cos(mean) - steps[:, 0] * np.sin(mean))
    allowed = np.full(len(steps), STEP**2 / (space.turning_radius or space.size) / 2)
    if not space.turning_radius:  # it may turn anywhere in a step, but heads between the two yaws
        allowed += np.linalg.norm(steps, axis=1) * np.abs(turns) / 2
    return Faults(
        bool(obstacles.touch(space.footprint, poses).any()),
        not space.holonomic and bool((sideways > allowed).any()),
        bool(
            space.turning_radius
            and np.abs(turns).max(initial=0) > 1.0001 * STEP / space.turning_radius
        ),
    )


def limit_used(motion: Trajectory, space: VehicleSpace, limits: dict[str, float]) -> float:
    """The greatest part of any limit that is reached, the turning radius among them."""
    poses = motion.at(np.arange(0, motion.duration + 3 * _DT, _DT)).position
    velocity, change = np.diff(poses, axis=0) / _DT, np.diff(poses[:, :2], 2, axis=0) / _DT**2
    speed, mean = np.linalg.norm(velocity[:, :2], axis=1), velocity[1:, :2] + velocity[:-1, :2]
    yaw = np.arctan2(mean[:, 1], mean[:, 0]) if space.holonomic else poses[1:-1, 2]
    along = change[:, 0] * np.cos(yaw) + change[:, 1] * np.sin(yaw)
    across = change[:, 1] * np.cos(yaw) - change[:, 0] * np.sin(yaw)
    moves = speed > 2 * limits["max_acceleration"] * _DT  # so that it has not turned back
    across = across[moves[1:] & moves[:-1]]
    shares = [
        speed / limits["max_speed"],
        velocity[:, 2] / limits["max_yaw_rate"],
        along / limits["max_acceleration"],
        across / limits["max_lateral_acceleration"],
        velocity[moves, 2] / speed[moves] * space.turning_radius,
    ]
    return max(float(np.abs(share).max(initial=0)) for share in shares)


def lattice_solves(
    space: VehicleSpace, obstacles: Obstacles, ends: Matrix, most: int = 300_000
) -> bool | None:
    """Can a breadth-first search in cells of 5 cm and 5° get from the start to the goal?

    It grows from both ends, and must end on the other by one free manoeuvre. None, if it has
    neither solved the query nor run out of poses at one end within so many.
    """
    searches = [
        _Lattice(space, obstacles, ends[0], ends[1], 1),
        _Lattice(space, obstacles, ends[1], ends[0], -1),
    ]
    while (search := min(searches, key=lambda s: len(s.seen))).frontier.size and len(
        search.seen
    ) < most:
        if search.arrives():
            return True
        search.grow()
        if not search.frontier.size:
            return False
    return None


class _Lattice:
    _CELL = np.array([0.05, 0.05, math.radians(5)])
    _STEP, _SAMPLES = 0.09, 3

    def __init__(
        self, space: VehicleSpace, obstacles: Obstacles, root: Matrix, target: Matrix, time: int
    ) -> None:
        self.space, self.obstacles, self.target, self.time = space, obstacles, target, time
        self.frontier, self.seen = root[None], set[tuple[int, ...]]()
        gears, step = (1, -1) if space.reverse else (1,), self._STEP
        motions: list[tuple[float, float, float]]
        if space.turning_radius:
            motions = [
                (g * step, g * s * step / space.turning_radius, 0)
                for g in gears
                for s in (-1, 0, 1)
            ]
        else:
            motions = [
                *((g * step, 0, 0) for g in gears),
                (0, self._CELL[2], 0),
                (0, -self._CELL[2], 0),
            ]
        motions += [(0, 0, step), (0, 0, -step)] if space.holonomic else []
        self.motions = time * np.array(motions)

    def grow(self) -> None:
        x, y, yaw = self.frontier.T[..., None, None]
        drive, turn, aside = self.motions.T[..., None] * np.linspace(
            1, 0, self._SAMPLES, endpoint=False
        )
        to = (
            x
            + 1j * y
            + (drive * np.sinc(turn / math.tau) + 1j * aside) * np.exp(1j * (yaw + turn / 2))
        )
        ways = np.stack([to.real, to.imag, (yaw + turn) % math.tau], axis=-1).reshape(
            -1, self._SAMPLES, 3
        )
        cells = list(map(tuple, (ways[:, 0] // self._CELL).astype(int).tolist()))
        new = np.array([i for i, cell in enumerate(cells) if cell not in self.seen], int)
        poses = ways[new].reshape(-1, 3)
        is_free = ~self.obstacles.touch(self.space.footprint, poses) & self.space.contains(poses)
        reached = {cells[i]: i for i in new[is_free.reshape(-1, self._SAMPLES).all(axis=1)]}
        self.seen.update(reached)
        self.frontier = ways[list(reached.values()), 0]

    def arrives(self) -> bool:
        near = self.frontier[np.linalg.norm(self.frontier[:, :2] - self.target[:2], axis=1) < 1]
        starts, goals = (near, np.tile(self.target, (len(near), 1)))[:: self.time]
        lengths = self.space.distances(starts, goals)
        for i in [i for i in lengths.argsort()[:10] if lengths[i] < 1.5]:
            if not self.obstacles.touch(
                self.space.footprint, dense_poses(self.space, np.array([starts[i], goals[i]]))
            ).any():
                return True
        return False

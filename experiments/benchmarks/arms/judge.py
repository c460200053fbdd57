"""The judge: an independent checker for arms of spheres, which shares no code with the kernel.

It tests every pair of shapes in double precision, and is slow.
"""

import math
from itertools import pairwise
from typing import cast

import numpy as np
from scipy.spatial.distance import cdist

from pathopt.core.arrays import Floats, Matrix, Vector
from pathopt.cspaces.arms import ArmSpace, Box, Capsule, Cylinder, Sphere
from pathopt.cspaces.arms.shapes import Shape

POINTS_A_UNIT = 640

_ROUNDING = 1e-9  # metres


def collides(space: ArmSpace, path: Matrix) -> bool:
    for a, b in pairwise(path):
        count = math.ceil(space.length([a, b]) * POINTS_A_UNIT) + 1
        if clearances(space, space.interpolate(a, b, np.linspace(0, 1, count))).min() < -_ROUNDING:
            return True
    return False


def clearances(space: ArmSpace, configurations: Matrix) -> Vector:
    """Return the (n,) least gaps in metres between parts that must not touch; < 0 if they do."""
    poses, exempt = space.link_poses(configurations), {*space.robot.exempt, *space.ignore_pairs}
    owners, spheres = zip(
        *((link, shape) for link, shapes in space.robot.links.items() for shape in shapes),
        strict=True,
    )
    radii = np.array([cast(Sphere, sphere).radius for sphere in spheres])
    placed = [poses[link][:, :3] @ s.pose[:, 3] for link, s in zip(owners, spheres, strict=True)]
    centres = np.stack(placed, axis=1)

    tested = np.array([[a != b and {a, b} not in exempt for b in owners] for a in owners])
    least = np.where(tested, radii + radii[:, None], -np.inf)
    gaps = np.array([(cdist(one, one) - least).min() for one in centres])
    for shape in space.scene.obstacles:
        least = np.where([{link, shape.name} in exempt for link in owners], -np.inf, radii)
        gaps = np.minimum(gaps, (_distances(centres, shape) - least).min(axis=1))
    return gaps


def _distances(points: Floats, shape: Shape) -> Floats:
    rotation, position = shape.pose[:3, :3], shape.pose[:3, 3]
    local = np.abs(rotation.T @ points.reshape(-1, 3).T - (position @ rotation)[:, None])
    return _local_distances(local, shape).reshape(points.shape[:-1])


def _local_distances(columns: Matrix, shape: Shape) -> Vector:
    if isinstance(shape, Sphere):
        return _norms(*columns) - shape.radius
    if isinstance(shape, Box):
        return _norms(*np.maximum(columns - np.divide(shape.size, 2)[:, None], 0))
    assert isinstance(shape, Capsule | Cylinder)
    x, y, z = columns
    along = np.maximum(z - shape.length / 2, 0)
    if isinstance(shape, Capsule):
        return _norms(x, y, along) - shape.radius
    return _norms(np.maximum(_norms(x, y) - shape.radius, 0), along)


def _norms(*coordinates: Vector) -> Vector:
    return np.asarray(np.sqrt(sum(x * x for x in coordinates)))

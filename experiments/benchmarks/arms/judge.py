"""A slow second opinion on an arm of spheres: every pair, in double precision, with no kernel."""

import math
from itertools import pairwise
from typing import cast

import numpy as np
from scipy.spatial.distance import pdist, squareform

from pathopt.core.arrays import Floats, Matrix, Vector
from pathopt.cspaces.arms import ArmSpace, Box, Capsule, Cylinder, Sphere
from pathopt.cspaces.arms.shapes import Primitive

POINTS_A_UNIT = 640

_ROUNDING = 1e-9  # metres


def collides(space: ArmSpace, path: Matrix) -> bool:
    for a, b in pairwise(path):
        count = math.ceil(space.length([a, b]) * POINTS_A_UNIT) + 1
        if clearances(space, space.interpolate(a, b, np.linspace(0, 1, count))).min() < -_ROUNDING:
            return True
    return False


def clearances(space: ArmSpace, configurations: Matrix) -> Vector:
    """(n,): the least gap between things that must not touch; negative if they overlap."""
    poses, exempt = space.link_poses(configurations), {*space.robot.exempt, *space.ignore_pairs}
    owners, spheres = zip(
        *((link, shape) for link, shapes in space.robot.links.items() for shape in shapes),
        strict=True,
    )
    radii = np.array([cast(Sphere, sphere).radius for sphere in spheres])
    placed = [poses[link][:, :3] @ s.pose[:, 3] for link, s in zip(owners, spheres, strict=True)]
    centres = np.stack(placed, axis=1)

    tested = np.array([[a != b and {a, b} not in exempt for b in owners] for a in owners])
    least = squareform(np.where(tested, radii + radii[:, None], -np.inf), checks=False)
    gaps = np.array([(pdist(one) - least).min() for one in centres])
    for shape in space.scene.obstacles:
        least = np.where([{link, shape.name} in exempt for link in owners], -np.inf, radii)
        gaps = np.minimum(gaps, (_distances(centres, shape) - least).min(axis=1))
    return gaps


def _distances(points: Floats, shape: Primitive) -> Floats:
    local = np.abs((points - shape.pose[:3, 3]) @ shape.pose[:3, :3])
    if isinstance(shape, Sphere):
        return _norms(local) - shape.radius
    if isinstance(shape, Box):
        return _norms(np.maximum(local - np.divide(shape.size, 2), 0))
    assert isinstance(shape, Capsule | Cylinder)
    across, along = _norms(local[..., :2]), np.maximum(local[..., 2] - shape.length / 2, 0)
    if isinstance(shape, Capsule):
        return np.asarray(np.hypot(across, along) - shape.radius)
    return np.asarray(np.hypot(np.maximum(across - shape.radius, 0), along))


def _norms(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("...i,...i", vectors, vectors)))

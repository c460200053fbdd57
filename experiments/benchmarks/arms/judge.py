"""A slow second opinion on an arm of spheres: every pair, in double precision, with no kernel."""

import math
from itertools import pairwise

import numpy as np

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
    links = {}
    for name, shapes in space.robot.links.items():
        if spheres := [shape for shape in shapes if isinstance(shape, Sphere)]:
            local = np.array([sphere.pose[:, 3] for sphere in spheres]).T
            links[name] = (poses[name] @ local)[:, :3].mT, np.array([s.radius for s in spheres])
    gaps = [np.full(len(configurations), np.inf)]
    for name, (centres, radii) in links.items():
        for shape in space.scene.obstacles:
            if {name, shape.name} not in exempt:
                gaps.append((_distances(centres, shape) - radii).min(axis=1))
        for other, (others, their_radii) in links.items():
            if name < other and {name, other} not in exempt:
                apart = _norms(centres[:, :, None] - others[:, None])
                gaps.append((apart - radii[:, None] - their_radii).min(axis=(1, 2)))
    return np.asarray(np.min(gaps, axis=0))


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

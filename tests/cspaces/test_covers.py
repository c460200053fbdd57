import numpy as np
import pytest
import trimesh
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist

from pathopt.cspaces.arms import ArmSpace, Box, Capsule, Cylinder, Mesh, Robot, Sphere
from pathopt.cspaces.arms.cover import cover

from arms import pointer

TOLERANCE = 0.01


def box_distance(p, size):
    return np.linalg.norm((np.abs(p) - np.divide(size, 2)).clip(min=0), axis=1)


def rod(p, length):
    return np.hypot(p[:, 0], p[:, 1]), (np.abs(p[:, 2]) - length / 2).clip(min=0)


def cylinder_distance(p, radius, length):
    across, along = rod(p, length)
    return np.hypot((across - radius).clip(min=0), along)


def box_triangles(size):
    corners = (np.indices((2, 2, 2)).reshape(3, -1).T - 0.5) * size
    return corners[ConvexHull(corners).simplices]


SHAPES = {
    "box": (Box((0.2, 0.1, 0.05)), lambda p: box_distance(p, (0.2, 0.1, 0.05))),
    "sheet": (Box((0.1, 0.1, 0)), lambda p: box_distance(p, (0.1, 0.1, 0))),
    "cylinder": (Cylinder(0.04, 0.2), lambda p: cylinder_distance(p, 0.04, 0.2)),
    "capsule": (Capsule(0.03, 0.2), lambda p: (np.hypot(*rod(p, 0.2)) - 0.03).clip(min=0)),
    "mesh": (Mesh(box_triangles((0.2, 0.1, 0.1))), lambda p: box_distance(p, (0.2, 0.1, 0.1))),
}


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("tolerance", [TOLERANCE, None])
def test_spheres_contain_the_shape_and_stick_out_as_stated(name, tolerance):
    (shape, distance), rng = SHAPES[name], np.random.default_rng(0)
    centres, radii, inner, _, padding = cover([shape], tolerance)
    # Rounding puts many points on faces, edges and corners.
    points = (rng.uniform(-0.14, 0.14, (400_000, 3)) / 0.005).round() * 0.005
    inside = points[distance(points) < 1e-12]
    assert len(inside) > 100
    assert ((cdist(inside, centres) - radii).min(axis=1) <= 1e-12).all()

    directions = rng.normal(size=(500, 1, 3))
    skin = centres + radii[:, None] * directions / np.linalg.norm(directions, axis=2)[..., None]
    assert padding / 2 < distance(skin.reshape(-1, 3)).max() <= padding
    assert tolerance is None or padding < 1.5 * tolerance
    cores = (centres + (skin - centres) * (inner / radii)[:, None])[:, inner > 0]
    assert distance(cores.reshape(-1, 3)).max(initial=0) < 1e-6


def test_long_thin_triangles_are_covered():
    rod = trimesh.creation.cylinder(0.05, 0.8, sections=300)
    centres, radii, *_ = cover([Mesh(rod.triangles)], 0.02)
    points = trimesh.sample.sample_surface(rod, 5000, seed=0)[0]
    assert ((cdist([*points, *rod.vertices], centres) - radii).min(axis=1) <= 0).all()


def test_a_mesh_with_a_hole_is_covered_on_its_surface():
    triangles = box_triangles((0.1, 0.1, 0.1))[2:]
    centres, radii, *_ = cover([Mesh(triangles, position=(1, 0, 0))], TOLERANCE)
    weights = np.random.default_rng(0).dirichlet([0.3] * 3, 2000)
    points = (weights @ triangles).reshape(-1, 3) + np.array([1, 0, 0])
    assert ((cdist(points, centres) - radii).min(axis=1) <= 0).all()


@pytest.mark.parametrize("tolerance", [0.005, 0.03])
def test_the_tolerance_changes_the_padding_but_no_verdict(tolerance):
    robot = Robot(
        "block", {"post": [], "rod": [Box((0.1,) * 3, position=(1, 0, 0))]}, pointer().joints
    )
    near, touching = (
        ArmSpace(robot, [Sphere(1, position=(x, 0, 0))], tolerance=tolerance)
        for x in (2.0501, 2.05)
    )
    assert tolerance / 2 < near.padding["rod"] < 1.5 * tolerance
    assert (near.valid([0])[0], touching.valid([0])[0]) == (True, False)

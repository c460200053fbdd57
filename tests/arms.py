"""Arms for the tests. Each new robot is compiled, so they share these few."""

from functools import cache

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from pathopt.cspaces.arms import (
    ArmSpace,
    Box,
    Capsule,
    Cone,
    Cylinder,
    Joint,
    Mesh,
    Mimic,
    Robot,
    Sphere,
    pose,
)
from pathopt.experiments.examples import heron
from pathopt.formats import load_arm


@cache
def shelf(resolution=None):
    return load_arm(heron.URDF, srdf=heron.SRDF, scene=heron.SCENE, resolution=resolution)


@cache
def pointer():
    """One ball of radius 0.01, which a continuous joint swings round the unit circle."""
    links = {"post": [], "rod": [Sphere(0.01, position=(1, 0, 0))]}
    return Robot("pointer", links, [Joint("turn", "continuous", "post", "rod")])


@cache
def tree():
    """Two branches, skewed axes, and every kind of joint."""
    rng = np.random.default_rng(0)
    plan = [
        ("slide", "prismatic", "root", (-0.2, 0.3), None),
        ("spin", "continuous", "slide", (-np.pi, np.pi), None),
        ("weld", "fixed", "spin", (0, 0), None),
        ("left", "revolute", "weld", (-2, 2.5), None),
        ("copy", "revolute", "left", (0, 0), Mimic("left", -0.5, 0.2)),
        ("right", "revolute", "spin", (-7, 7), None),
        ("reach", "prismatic", "right", (0, 0.25), None),
    ]
    joints = [
        Joint(name, kind, parent, name, random_pose(rng, 0.3), rng.normal(size=3), limits, mimic)
        for name, kind, parent, limits, mimic in plan
    ]
    links = {
        name: [
            Sphere(rng.uniform(0.01, 0.05), position=rng.uniform(-0.1, 0.1, 3)) for _ in range(4)
        ]
        for name in (joint.child for joint in joints)
    }
    return Robot("tree", {"root": [], **links}, joints)


def random_pose(rng, reach):
    return pose(rng.uniform(-reach, reach, 3), Rotation.random(rng=rng).as_quat())


def clutter(seed, count=20):
    """The tree, among obstacles of every kind."""
    rng = np.random.default_rng(seed)
    kinds = [
        lambda: Sphere(rng.uniform(0.01, 0.1)),
        lambda: Box(rng.uniform(0.001, 0.25, 3)),
        lambda: Cylinder(rng.uniform(0.005, 0.1), rng.uniform(0.001, 0.3)),
        lambda: Capsule(rng.uniform(0.005, 0.05), rng.uniform(0.05, 0.4)),
    ]
    return ArmSpace(tree(), [kinds[i % 4]().moved(random_pose(rng, 0.9)) for i in range(count)])


def box_triangles(size, centre=(0, 0, 0)):
    return trimesh.creation.box(size).triangles + centre


def concave_meshes():
    """A ring, a pipe, a cup with no thickness, and two boxes that overlap."""
    cube = trimesh.creation.box((1.5, 1.2, 1))
    return [
        trimesh.creation.torus(1, 0.25, 24, 12).triangles,
        trimesh.creation.annulus(0.6, 0.8, 1.5, 16).triangles,
        cube.triangles[cube.face_normals[:, 2] < 0.5],
        np.concatenate([box_triangles((2, 0.5, 0.5)), box_triangles((0.4, 0.4, 2), (0.6, 0, 0))]),
    ]


@cache
def solid_tree():
    """The tree, with links of every kind of shape."""
    rng, (ring, pipe, cup, cross) = np.random.default_rng(1), concave_meshes()
    shapes = {
        "slide": [Mesh(0.05 * cross)],
        "spin": [Cylinder(0.03, 0.1), Sphere(0.03)],
        "left": [Mesh(0.06 * ring)],
        "copy": [Mesh(0.06 * cup), Capsule(0.01, 0.1)],
        "right": [Mesh(trimesh.creation.icosphere(1, 0.04).triangles)],
        "reach": [Mesh(0.05 * pipe), Box((0.02, 0.1, 0.05))],
    }
    links = {
        link: [shape.moved(random_pose(rng, 0.05)) for shape in shapes.get(link, ())]
        for link in tree().links
    }
    return Robot("solid tree", links, tree().joints)


@cache
def mesh_clutter(seed, robot=None):
    """Among concave meshes and primitives."""
    rng = np.random.default_rng(seed)
    meshes = [Mesh(0.15 * each).moved(random_pose(rng, 0.7)) for each in 2 * concave_meshes()]
    cone = Cone(0.1, 0.3).moved(random_pose(rng, 0.7))
    return ArmSpace(robot or solid_tree(), [*meshes, cone, *clutter(seed, 8).scene.obstacles])


def swinging(shape, obstacles, **options):
    """The pointer, with this shape in place of its ball."""
    return ArmSpace(_with_rod(shape), obstacles, **options)


@cache
def _with_rod(shape):
    return Robot("pointer", {"post": [], "rod": [shape.placed((1, 0, 0))]}, pointer().joints)


def free_points(space, seed, count):
    points = space.sample(np.random.default_rng(seed), 20 * count)
    return points[space.valid(points)][:count]

from dataclasses import replace

import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree

from pathopt import PathoptError, smooth
from pathopt.cspaces.arms import ArmSpace, Box, Mesh, PointCloud, Sphere, Voxels
from pathopt.cspaces.arms.shapes import transform
from pathopt.experiments.benchmarks.arms.real_scenes.clouds import touches_a_point
from pathopt.experiments.benchmarks.arms.real_scenes.vendors import as_trimesh
from pathopt.experiments.examples.heron import GOAL, START
from pathopt.planners import find_path

from arms import box_triangles, pointer, random_pose, shelf, solid_tree, swinging, tree


def scattered(seed, count):
    """Dense clumps, with repeated points and far outliers."""
    rng = np.random.default_rng(seed)
    points = rng.uniform(-0.6, 0.6, (8, 3))[rng.integers(8, size=count)]
    points += rng.normal(size=(count, 3)) * (0.06, 0.06, 0.002)
    return np.concatenate(
        [points, points[:40], np.tile(points[0], (40, 1)), [(900, 0, 0), (0, -1e6, 0)]]
    )


@pytest.mark.parametrize("count", [1, 17, 5000])
def test_every_point_counts(count):
    rng = np.random.default_rng(count)
    cloud = PointCloud(scattered(count, count), 0.004).moved(random_pose(rng, 0.1))
    empty, space = ArmSpace(tree()), ArmSpace(tree(), [cloud])
    points = empty.sample(rng, 1500)
    points = points[empty.valid(points)]
    centres, radii = space.spheres(points)
    gaps = (KDTree(transform(cloud.pose, cloud.points)).query(centres)[0] - radii).min(
        axis=1
    ) - 0.004
    free = space.valid(points)
    assert (gaps[free] > 0).all()
    assert (gaps[~free] < 1e-4).all()
    assert count < 100 or 0.1 < free.mean() < 0.9


@pytest.mark.parametrize("robot", [tree, solid_tree])
def test_points_and_voxels_are_the_balls_and_boxes_that_they_stand_for(robot):
    rng, arm, points = np.random.default_rng(0), ArmSpace(robot()), scattered(0, 60)[:60]
    sides, starts = rng.uniform(0.005, 0.05, 60), arm.sample(rng, 600)
    ends = (starts + rng.normal(0, 0.1, starts.shape)).clip(*arm.bounds.T)
    boxes = [Box((side,) * 3, position=p) for p, side in zip(points, sides, strict=True)]
    for cloud, shapes in (
        (PointCloud(points, 0.01), [Sphere(0.01, position=p) for p in points]),
        (Voxels(points, sides), boxes),
    ):
        ours, theirs = arm.with_scene([cloud]), arm.with_scene(shapes)
        assert ours.valid(starts).tolist() == theirs.valid(starts).tolist()
        free = ours.motions_valid(starts, ends)
        assert free.tolist() == theirs.motions_valid(starts, ends).tolist()
        assert free.sum() < arm.motions_valid(starts, ends).sum() - 20


def test_a_point_just_inside_a_concave_link_collides():
    parts = [box_triangles((0.1, 0.1, 0.1)), box_triangles((0.02, 0.02, 0.2))]
    link, far = Mesh(np.concatenate(parts)), scattered(0, 100) + 3
    for z, is_free in ((0.047, False), (0.053, True)):
        space = swinging(link, [PointCloud([*far, (1.03, 0.03, z)], 0.001)])
        assert space.valid([0])[0] == space.motions_valid([0], [1e-3])[0] == is_free


def test_a_smoothed_path_clears_every_point():
    surfaces = [
        transform(shape.pose, trimesh.sample.sample_surface(as_trimesh(shape), 3000, seed=0)[0])
        for shape in shelf().scene.obstacles
        if shape.name != "table" and isinstance(shape, Box)
    ]
    points = np.concatenate(surfaces)
    space = shelf().with_scene([PointCloud(points)])
    assert touches_a_point(space, np.array([START, GOAL]), points, 0.0025)
    assert not touches_a_point(
        space, smooth(find_path(space, START, GOAL).path, space).path, points, 0.0025
    )


def test_a_depth_image_may_have_holes():
    image = np.full((4, 5, 3), np.nan, np.float32)
    image[0, 0], image[1, 1], image[2, 2] = (1, 0, 0), (0, np.inf, 0), (np.nan, 1, 0)
    cloud = PointCloud(image)
    assert cloud.points.tolist() == [[1, 0, 0]]
    assert ArmSpace(pointer(), [cloud]).valid([[0], [np.pi / 2]]).tolist() == [False, True]


@pytest.mark.parametrize("points", [[], np.full((3, 3), np.nan)])
def test_an_empty_cloud_stops_nothing(points):
    space = ArmSpace(pointer(), [PointCloud(points, position=(1, 0, 0))])
    assert space.motions_valid([-1], [1])[0]
    assert not len(space.without_own_points([0]).scene.obstacles[0])


@pytest.mark.parametrize("kind", [PointCloud, lambda points: Voxels(points, 0.004)])
def test_the_robots_own_points_are_removed_and_no_others(kind):
    rng, cube = np.random.default_rng(0), Mesh(box_triangles((0.1, 0.1, 0.1)))
    points = rng.uniform(-0.1, 0.1, (4000, 3))
    gaps = np.linalg.norm((np.abs(points) - 0.05).clip(min=0), axis=1)
    cloud = replace(kind(points), position=(0, 1, 0), name="camera")
    space = swinging(cube, [cloud])
    assert space.contact([np.pi / 2]) == ("rod", "camera")
    filtered = space.without_own_points([np.pi / 2], within=0.01)
    assert (
        filtered.scene.obstacles[0].points.tolist()
        == points[gaps > 0.01 + np.max(cloud.radii)].tolist()
    )
    assert filtered.valid([[np.pi / 2], [np.pi / 2 + 0.02]]).tolist() == [True, False]


def test_a_cloud_can_be_carried():
    load = PointCloud([(0, 1, 0), (0, 1, 0.2)], 0.01, name="seen")
    space = ArmSpace(pointer(), [Sphere(0.01, position=(-1, 0, 0.2))]).attach("rod", load)
    assert space.valid([[np.pi / 2 - 0.021], [np.pi / 2 - 0.019]]).tolist() == [True, False]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: PointCloud(np.ones((3, 5))), r"shape \(n, 3\)"),
        (lambda: PointCloud([(0, 0, 1e30)]), "under 1e\\+09"),
        (lambda: PointCloud([(0, 0, 0)], -1), "radius"),
        (lambda: Voxels([(0, 0, 0)], [1, 2]), "one length"),
        (lambda: Voxels([(0, 0, np.nan)], 1), "finite"),
    ],
)
def test_bad_clouds(make, message):
    with pytest.raises(PathoptError, match=message):
        make()

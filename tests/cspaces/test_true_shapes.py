"""Arms whose links are not spheres, among meshes. python-fcl and closed forms are the judges."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import trimesh

from pathopt import PathoptError, smooth
from pathopt.core.budget import Budget
from pathopt.core.jit import Struct, kernel
from pathopt.cspaces.arms import (
    ArmSpace,
    Box,
    Capsule,
    Cone,
    Cylinder,
    Joint,
    Mesh,
    Mimic,
    Plane,
    PointCloud,
    Robot,
    Scene,
    Sphere,
    pose,
)
from pathopt.cspaces.checker import Checker
from pathopt.experiments.benchmarks.arms.real_scenes.fcl_judge import FclJudge, along
from pathopt.planners import find_path

from arms import (
    box_triangles,
    concave_meshes,
    free_points,
    mesh_clutter,
    pointer,
    solid_tree,
    swinging,
    tree,
)

CLOSE = 1e-4  # metres: a few times the margin for rounding
CUBE = Mesh(box_triangles((0.1, 0.1, 0.1)))
NOTCHED = Mesh(np.concatenate([CUBE.triangles, box_triangles((0.02, 0.02, 0.2))]))
BALL = Sphere(0.05)


class Escape(Struct):
    checker: Checker

    def __init__(self, checker):
        self.checker = checker

    @kernel
    def find(self, q, out):
        return not self.checker.allows_motion(q, q, 0) and self.checker.geometry.find_escape(out)


def edges_of_collision(space, seed, count):
    """Pairs of configurations a hair apart, of which we pass the first and fail the second."""
    points = space.sample(np.random.default_rng(seed), 40 * count)
    free, blocked = points[space.valid(points)][:count], points[~space.valid(points)][:count]
    for _ in range(24):
        middles = space.interpolate(free, blocked, np.full(count, 0.5))
        is_free = space.valid(middles)[:, None]
        free, blocked = np.where(is_free, middles, free), np.where(is_free, blocked, middles)
    return free, blocked


@pytest.mark.parametrize("robot", [solid_tree, tree])
@pytest.mark.parametrize("seed", range(2))
def test_verdicts_change_where_the_true_shapes_touch(seed, robot):
    space = mesh_clutter(seed, robot())
    judge, (free, blocked) = FclJudge(space), edges_of_collision(space, seed, 25)
    assert not judge.collisions(free).any()
    assert max(judge.least_gap(q, 1e-3) for q in blocked) < CLOSE
    points = space.sample(np.random.default_rng(seed), 400)
    assert not judge.collisions(points[space.valid(points)]).any()
    assert [space.contact(q) is None for q in points[:60]] == space.valid(points[:60]).tolist()


@pytest.mark.parametrize("robot", [solid_tree, tree])
@pytest.mark.parametrize("seed", range(2))
def test_a_proof_passes_a_graze_and_nothing_nearer(seed, robot):
    """Each motion is moved sideways until it only just passes."""
    space, rng = mesh_clutter(seed, robot()), np.random.default_rng(seed)
    free, blocked = (q.clip(*(0.8 * space.bounds.T)) for q in edges_of_collision(space, seed, 60))
    safe, spans = free_points(space, seed + 9, 60), rng.normal(0, 0.03, free.shape)

    def passes(middles):
        return space.motions_valid(middles - spans, middles + spans)

    usable = passes(safe) & ~passes(blocked)
    for _ in range(22):
        middles = (safe + blocked) / 2
        is_free = passes(middles)[:, None]
        safe, blocked = np.where(is_free, middles, safe), np.where(is_free, blocked, middles)
    judge = FclJudge(space)
    assert usable.sum() >= 12
    for middle, span in zip(safe[usable][:12], spans[usable], strict=False):
        assert not judge.collisions(along(space, middle + np.outer([-1, 1], span), 1500)).any()
    witnesses = space.find_collisions(blocked - spans, blocked + spans)[usable][:12]
    witnesses = witnesses[space.contains(np.nan_to_num(witnesses, nan=1e9))]
    assert len(witnesses) > 4
    assert max(judge.least_gap(q, 1e-3) for q in witnesses) < CLOSE


@pytest.mark.parametrize(
    "shape", [Box((0.1, 0.1, 0.1)), CUBE, NOTCHED], ids=["box", "hull", "mesh"]
)
@pytest.mark.parametrize("gap", [-1e-3, -1e-6, 1e-4, 1e-3])
def test_a_corner_grazes_between_any_samples(shape, gap):
    for angle in np.linspace(0.1, 2.9, 9):
        where = (np.hypot(1.05, 0.05) + 0.001 + gap) * np.array([np.cos(angle), np.sin(angle), 0])
        space = swinging(shape, [Sphere(0.001, position=where)])
        assert space.motions_valid([0], [3]).tolist() == [gap > 0]


@pytest.mark.parametrize("floor", [Plane(), Mesh(box_triangles((9, 9, 0)))], ids=["plane", "mesh"])
def test_a_face_slides_along_a_floor(floor):
    def is_free(gap):
        return swinging(CUBE, [floor.placed((0, 0, -0.05 - gap))]).motions_valid([0], [3])[0]

    assert (is_free(1e-4), is_free(0)) == (True, False)


@pytest.mark.parametrize(
    ("shape", "top"),
    [(Cylinder(0.05, 0.02), 0.01), (Capsule(0.01, 0.04), 0.03), (Cone(0.03, 0.1), 0.05)],
)
def test_round_links_are_exact(shape, top):
    spaces = (swinging(shape, [Plane(position=(0, 0, top + gap))]) for gap in (CLOSE, 0))
    assert [space.valid([0])[0] for space in spaces] == [True, False]


def test_a_cone_is_contained_by_its_pyramid_and_little_more():
    rng, cone = np.random.default_rng(0), Cone(0.3, 0.5)
    heights, angles = rng.uniform(0, 1, 500), rng.uniform(0, 7, 500)
    radii = 0.3 * (1 - heights)
    skin = np.column_stack([radii * np.cos(angles), radii * np.sin(angles), heights / 2 - 0.25])
    assert -1e-7 < cone.depth(skin).min() <= cone.depth(skin).max() < 6e-5


@pytest.mark.parametrize("link", [BALL, CUBE, NOTCHED], ids=["ball", "hull", "mesh"])
def test_a_link_inside_a_closed_mesh_collides(link):
    outer, inner = box_triangles((4, 4, 2)), box_triangles((3, 3, 1))
    shuffled = np.where(np.arange(12)[:, None, None] % 3, outer, outer[:, ::-1])
    meshes = {
        "closed": (Mesh(outer), False),
        "facing any way": (Mesh(shuffled), False),
        "overlapping": (Mesh(np.concatenate([outer, inner])), False),
        "two-sided": (Mesh(np.concatenate([outer, outer[:, ::-1]])), False),
        "with a fin": (Mesh([*outer, [*outer[0, :2], (9, 9, 9)], outer[3]]), False),
        "sharing an edge": (
            Mesh(np.concatenate([outer, box_triangles((3.5, 4, 3), (-0.25, 0, 0.5))])),
            False,
        ),
        "sharing a face": (Mesh(np.concatenate([outer, outer * (1, 1, -1) + (0, 0, 2)])), False),
        "half in, facing inward": (
            Mesh(np.concatenate([outer, inner[:, ::-1] * (1.5, 1, 1)])),
            False,
        ),
        "with a cavity": (Mesh(np.concatenate([outer, inner[:, ::-1]])), True),
        "with a hole": (Mesh(outer[1:]), True),
        "not solid": (Mesh(outer, solid=False), True),
    }
    for name, (mesh, is_free) in meshes.items():
        space = swinging(link, [mesh])
        assert space.valid([0])[0] == space.motions_valid([0], [2])[0] == is_free, name


@pytest.mark.parametrize("speck", [Sphere(1e-3), Mesh(box_triangles((1e-3,) * 3))])
def test_an_obstacle_just_inside_a_link_collides(speck):
    for z, is_free in ((0.047, False), (0.053, True)):
        space = swinging(NOTCHED, [speck.placed((1.045, 0.045, z))])
        assert space.valid([0])[0] == space.motions_valid([0], [1e-3])[0] == is_free


def test_a_link_passes_through_a_ring():
    ring = Mesh(0.1 * concave_meshes()[0], position=(1, 0, 0), orientation=(0.7071, 0, 0, 0.7071))
    assert swinging(Box((0.1, 0.02, 0.1)), [ring]).motions_valid([-1], [1])[0]
    assert not swinging(Box((0.11, 0.02, 0.11)), [ring]).motions_valid([-1], [1])[0]


def test_depths_are_trimeshs():
    ring = trimesh.creation.torus(1, 0.3)
    points = np.random.default_rng(0).uniform(-1.4, 1.4, (300, 3)) * (1, 1, 0.3)
    expected = trimesh.proximity.signed_distance(ring, points)
    assert Mesh(ring.triangles).depth(points) == pytest.approx(expected, abs=1e-5)


def test_triangles_with_no_area_are_points_and_segments():
    point, segment = [(1, 0, 0.06)] * 3, [(0, 1, -1), (0, 1, 1), (0, 1, 0)]
    for link in (BALL, NOTCHED):
        space = swinging(link, [Mesh([point, segment])])
        assert space.valid([[0], [np.pi / 2], [3]]).tolist() == [link is BALL, False, True]


@pytest.mark.parametrize("seed", range(2))
def test_a_smoothed_path_is_free_and_passes_again(seed):
    space = mesh_clutter(seed)
    points = free_points(space, seed, 30)
    i = np.flatnonzero(~space.motions_valid(points[:-1], points[1:]))[0]
    result = smooth(find_path(space, points[i], points[i + 1]).path, space)
    assert result.certified
    assert not FclJudge(space).collides(result.path)
    assert not smooth(result.path, space).repaired


@pytest.mark.parametrize("link", [BALL, CUBE], ids=["ball", "hull"])
@pytest.mark.parametrize("kind", [Mesh, lambda triangles: PointCloud(triangles.mean(axis=1))])
@pytest.mark.parametrize("side", [-1, 1])
def test_a_collision_has_a_place_and_a_way_out(link, kind, side):
    wall = trimesh.creation.box((0.3, 0.3, 0.3)).subdivide_to_size(0.02).triangles
    space = swinging(link, [kind(wall).placed((1, side * 0.197, 0))])
    x, y, z = space.contact_point([0])
    assert max(abs(x - 1), abs(z)) < 0.07
    assert side * y == pytest.approx(0.047, abs=1e-4)
    escape = Escape(Checker(space.geometry, Budget()))
    assert escape.find(np.zeros(1), step := np.zeros(1))
    assert 0.001 < -side * step[0] < 0.03
    assert space.contact_point([-side * 0.1]) is None


def test_sampled_motions_heed_true_shapes():
    for gap, is_free in ((1e-3, True), (-1e-3, False)):
        space = swinging(CUBE, [Plane(position=(0, 0, 0.05 + gap))], resolution=0.1)
        assert space.motions_valid([0], [3])[0] == is_free


def test_a_margin_is_kept_from_the_true_shape():
    space = swinging(CUBE, [Mesh(box_triangles((1, 1, 1)), position=(1.57, 0, 0))])
    assert [space.with_margin(m).valid([0])[0] for m in (0.0199, 0.0201)] == [True, False]


def test_a_far_scene_keeps_its_precision():
    base = pose((5e5, -4e6, 30), (0.5, 0.5, 0.5, 0.5))
    for gap, is_free in ((CLOSE, True), (0, False)):
        wall = box_triangles((1, 1, 1), (1.55 + gap, 0, 0)) @ base[:3, :3].T + base[:3, 3]
        assert swinging(CUBE, Scene([Mesh(wall)], base=base)).valid([0])[0] == is_free


def test_many_obstacles_give_the_verdicts_of_each_alone():
    rng = np.random.default_rng(0)
    places = rng.normal(ArmSpace(tree()).link_poses(np.zeros(5))["copy"][0, :3, 3], 0.08, (700, 3))
    specks = [Box((0.004,) * 3, position=place) for place in places]
    for robot in (tree(), solid_tree()):
        arm = ArmSpace(robot)
        starts = arm.sample(rng, 300)
        ends = (starts + rng.normal(0, 0.05, starts.shape)).clip(*arm.bounds.T)
        few = [arm.with_scene(specks[i : i + 50]) for i in range(0, 700, 50)]
        expected = np.all([space.motions_valid(starts, ends) for space in few], axis=0)
        assert expected.sum() < arm.motions_valid(starts, ends).sum() - 5
        assert arm.with_scene(specks).motions_valid(starts, ends).tolist() == expected.tolist()


def test_a_base_may_dip_into_its_table_but_not_hold_an_obstacle():
    links = {**pointer().links, "post": [Cylinder(0.1, 0.2, position=(0, 0, -0.1))]}
    arm = ArmSpace(Robot("bolted", links, pointer().joints))
    for top, contact in ((-0.197, None), (-0.1, ("post", "table"))):
        table = Mesh(box_triangles((1, 1, 0.5), (0, 0, top - 0.25)), name="table")
        assert arm.with_scene([table]).contact([0]) == contact


def test_a_thin_fixed_link_may_not_be_buried():
    links = {**pointer().links, "post": [Cylinder(0.004, 0.2)]}
    arm = ArmSpace(
        Robot("thin", links, pointer().joints), [Mesh(box_triangles((9, 9, 9)), name="room")]
    )
    assert "'post' hits 'room'; if that mesh is a room" in arm.describe_invalid(np.zeros(1))


def test_links_that_always_touch_are_found_and_reported(caplog):
    """A linkage: the second bar is pinned to the palm by a joint that the tree cannot hold."""
    bar = Box((0.1, 0.02, 0.02), position=(0.05, 0, 0))
    links = {"palm": [Box((0.04,) * 3)], "first": [bar], "second": [bar], "far": [BALL]}
    joints = [
        Joint("grip", "revolute", "palm", "first", limits=(0, 1)),
        Joint(
            "back",
            "revolute",
            "first",
            "second",
            pose((0.1, 0, 0), (0, 0, 1, 0)),
            limits=(0, 0),
            mimic=Mimic("grip", 0.01),
        ),
        Joint("away", "prismatic", "second", "far", limits=(0, 1)),
    ]
    space = ArmSpace(Robot("gripper", links, joints))
    assert space.always_touching == [{"palm", "second"}]
    assert "'palm' and 'second'" in caplog.text
    assert space.valid([[0.5, 0.5], [0.5, 0]]).tolist() == [True, False]
    with_srdf = Robot("gripper", links, joints, space.robot.exempt)
    assert {*ArmSpace(with_srdf).contact([0.5, 0.5])} == {"palm", "second"}


def test_copies_and_threads_agree():
    space = mesh_clutter(1)
    starts = free_points(space, 0, 100)
    ends = space.interpolate(starts, free_points(space, 1, 100), np.full(100, 0.2))
    free = space.motions_valid(starts, ends).tolist()
    assert pickle.loads(pickle.dumps(space)).motions_valid(starts, ends).tolist() == free
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda _: space.motions_valid(starts, ends).tolist(), range(8))
        assert list(answers) == [free] * 8


def test_a_mesh_keeps_its_own_triangles():
    triangles = box_triangles((0.1, 0.1, 0.1), (1, 0, 0))
    mesh = Mesh(triangles)
    triangles += 5
    assert not ArmSpace(pointer(), [mesh]).valid([0])[0]


@pytest.mark.parametrize(
    ("triangles", "message"),
    [(np.ones((4, 3)), "shape"), ([], "shape"), (np.full((1, 3, 3), np.nan), "finite")],
)
def test_bad_triangles(triangles, message):
    with pytest.raises(PathoptError, match=message):
        Mesh(triangles)

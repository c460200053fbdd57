"""The judge of true shapes: python-fcl, which shares no code with the kernel.

FCL sees only a mesh's surface, so trimesh says whether one shape is wholly inside another.
"""

import functools
import math
from collections.abc import Iterator
from itertools import combinations, pairwise, product
from typing import Any, NamedTuple

import numpy as np

from pathopt.core.arrays import Flags, Floats, Matrix, Vector
from pathopt.core.extras import require
from pathopt.cspaces.arms import ArmSpace, Box, Capsule, Cylinder, Mesh, Shape, Sphere
from pathopt.cspaces.arms.shapes import inverse, transform
from pathopt.experiments.benchmarks.arms.real_scenes.vendors import as_trimesh

POINTS_A_UNIT = 320
WORLD = ""  # the link that carries the obstacles


class _Thing(NamedTuple):
    name: str
    link: str
    shape: Shape
    body: Any  # FCL's
    centre: Vector  # of a sphere round it, in its own frame
    radius: float


class FclJudge:
    """Tests the pairs that the space must keep apart, other than those that no joint moves."""

    def __init__(self, space: ArmSpace) -> None:
        self.space, self.fcl, robot = space, require("fcl", extra="dev"), space.robot
        scene, exempt = space.scene, {*robot.exempt, *space.always_touching, *space.ignore_pairs}
        exempt |= {frozenset((a.name, link)) for a in scene.attached for link in a.touching}
        own = [_thing(link, link, s) for link, shapes in robot.links.items() for s in shapes]
        own += [_thing(load.name, load.link, s) for load in scene.attached for s in load.shapes]
        others = [_thing(n, WORLD, s) for n, s in zip(scene.names, scene.obstacles, strict=True)]

        def hinges(link: str) -> list[str]:
            joints = [] if link == WORLD else robot.carriers(link)
            return [j.name for j in joints if robot.leaders[j.name].joint in space.joints]

        self.things, rows = own + others, range(len(own))
        pairs = [*combinations(rows, 2), *product(rows, range(len(own), len(self.things)))]
        self.pairs = np.array(
            [
                (i, j)
                for i, j in pairs
                if hinges((a := self.things[i]).link) != hinges((b := self.things[j]).link)
                and frozenset((a.name, b.name)) not in exempt
            ]
        ).reshape(-1, 2)

    def poses(self, configurations: Matrix) -> Floats:
        """(n, things, 4, 4)."""
        links = self.space.link_poses(configurations)
        links[WORLD] = np.broadcast_to(np.eye(4), (len(configurations), 4, 4))
        return np.stack([links[thing.link] @ thing.shape.pose for thing in self.things], axis=1)

    def touches(self, poses: Floats) -> bool:
        """Do any surfaces meet, at one configuration's poses?"""
        request, result = self.fcl.CollisionRequest(), self.fcl.CollisionResult()
        return any(
            self.fcl.collide(a.body, b.body, request, result) for a, b in self._near(poses, 0.0)
        )

    def collisions(self, configurations: Matrix) -> Flags:
        return np.array([self.touches(poses) for poses in self.poses(configurations)], np.bool_)

    def gaps(self, poses: Floats, far: float) -> dict[tuple[str, str], float]:
        """By their names, the pairs that are nearer than this. It is 0 if one holds the other."""
        gaps: dict[tuple[str, str], float] = {}
        for a, b in self._near(poses, far):
            result = self.fcl.DistanceResult()
            gap = max(self.fcl.distance(a.body, b.body, self.fcl.DistanceRequest(), result), 0.0)
            gap = 0.0 if _holds(a, b) or _holds(b, a) else gap
            if gap < gaps.get((a.name, b.name), far):
                gaps[a.name, b.name] = gap
        return gaps

    def least_gap(self, q: Vector, far: float) -> float:
        return min(self.gaps(self.poses(q[None])[0], far).values(), default=far)

    def collides(self, path: Matrix) -> bool:
        return any(map(self.touches, self.poses(along(self.space, path, POINTS_A_UNIT))))

    def _near(self, poses: Floats, reach: float) -> Iterator[tuple[_Thing, _Thing]]:
        """The pairs whose bounding spheres are within reach, with FCL's objects put in place."""
        centres, radii = self._spheres
        centres, (ones, others) = np.einsum("nij,nj->ni", poses[:, :3], centres), self.pairs.T
        gaps = np.linalg.norm(centres[ones] - centres[others], axis=1) - radii[ones] - radii[others]
        near = self.pairs[gaps <= reach]
        for i in np.unique(near).tolist():
            self.things[i].body.setTransform(self.fcl.Transform(poses[i, :3, :3], poses[i, :3, 3]))
        for i, j in near.tolist():
            yield self.things[i], self.things[j]

    @functools.cached_property
    def _spheres(self) -> tuple[Matrix, Vector]:
        centres = [(*thing.centre, 1.0) for thing in self.things]
        return np.array(centres), np.array([thing.radius for thing in self.things])


def along(space: ArmSpace, path: Matrix, points_a_unit: float) -> Matrix:
    """Evenly spaced configurations on each edge, with its ends."""
    edges = [
        space.interpolate(a, b, np.linspace(0, 1, math.ceil(length * points_a_unit) + 1))
        for (a, b), length in zip(pairwise(path), space.distances(path[:-1], path[1:]), strict=True)
    ]
    return np.concatenate(edges)


def _thing(name: str, link: str, shape: Shape) -> _Thing:
    fcl = require("fcl", extra="dev")
    geometry, centre, radius = _geometry(shape)
    return _Thing(name, link, shape, fcl.CollisionObject(geometry), centre, radius)


@functools.lru_cache(maxsize=256)
def _geometry(shape: Shape) -> tuple[Any, Vector, float]:
    fcl, origin = require("fcl", extra="dev"), np.zeros(3)
    if isinstance(shape, Sphere):
        return fcl.Sphere(shape.radius), origin, shape.radius
    if isinstance(shape, Box):
        size = np.asarray(shape.size, np.float64)
        return fcl.Box(*size), origin, float(np.linalg.norm(size)) / 2
    if isinstance(shape, Capsule | Cylinder):
        kind = fcl.Capsule if isinstance(shape, Capsule) else fcl.Cylinder
        return kind(shape.radius, shape.length), origin, shape.radius + shape.length / 2
    assert isinstance(shape, Mesh)
    vertices, model = np.array(shape.triangles).reshape(-1, 3), fcl.BVHModel()
    model.beginModel(len(vertices), len(vertices) // 3)
    model.addSubModel(vertices, np.arange(len(vertices)).reshape(-1, 3))
    model.endModel()
    centre = (vertices.min(axis=0) + vertices.max(axis=0)) / 2
    return model, centre, float(np.linalg.norm(vertices - centre, axis=1).max())


def _holds(outer: _Thing, inner: _Thing) -> bool:
    """Is a point of one of the inner thing's shells in a closed shell of the outer one?"""
    if not (isinstance(outer.shape, Mesh) and outer.shape.solid):
        return False
    is_mesh = isinstance(inner.shape, Mesh)
    seeds = [shell.vertices[0] for shell in _shells(inner.shape)] if is_mesh else [np.zeros(3)]
    points = transform(inverse(_pose(outer)) @ _pose(inner), np.array(seeds))
    return any(s.is_watertight and s.contains(points).any() for s in _shells(outer.shape))


def _pose(thing: _Thing) -> Matrix:
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = thing.body.getRotation(), thing.body.getTranslation()
    return pose


@functools.lru_cache(maxsize=256)
def _shells(mesh: Mesh) -> list[Any]:
    return list(as_trimesh(mesh).split(only_watertight=False, repair=False))

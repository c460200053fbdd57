"""The space of a robot arm's joints."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from pathopt.core import inputs
from pathopt.core.arrays import Flags, Floats, Matrix, Vector
from pathopt.core.errors import PathoptError
from pathopt.cspaces.arms.allowed_pairs import AllowedPairs
from pathopt.cspaces.arms.always_touching import always_touching
from pathopt.cspaces.arms.assembly import Setup, assemble
from pathopt.cspaces.arms.clouds import Cloud
from pathopt.cspaces.arms.constraints import Constraint, Straight, Upright
from pathopt.cspaces.arms.geometry import ArmGeometry
from pathopt.cspaces.arms.goals import PoseGoal
from pathopt.cspaces.arms.meshes import Mesh
from pathopt.cspaces.arms.obstacles import Obstacles
from pathopt.cspaces.arms.rests import DEEPEST, SPARE, find_rests
from pathopt.cspaces.arms.robot import Robot
from pathopt.cspaces.arms.scene import Attachment, Scene, as_scene
from pathopt.cspaces.arms.shapes import Shape, inverse, transform
from pathopt.cspaces.checker import COARSE, FULL, Checker
from pathopt.cspaces.space import Space

_TOLERANCE = 0.02  # of the robot's span
_MOST_MARGIN = 0.002
_FINEST = 1e-6
_OF_SPHERES, _OF_TRUE_SHAPES = 10.0, 60.0  # what a motion check costs
_FEW_TRIALS = 30
_POINTS_AT_ONCE = 2048  # in one kernel, which Ctrl-C must wait for


class ArmSpace(Space):
    """A robot among obstacles. `pathopt.formats.load_arm` builds one from files.

    A configuration lists the values of ``joints``, in radians and metres. Motions are straight in
    those values, and continuous joints go the short way round.

    Args:
        robot: its links and joints.
        scene: obstacles, or a `Scene`.
        joints: names, or one of the robot's groups. By default, all that move by themselves.
        ignore_pairs: pairs of names, of links or objects, that may touch.
        resolution: None proves motions free. A step length samples them instead.
        tolerance: about how far the spheres that cover a link may stick out of it, in metres. It
            affects only the speed, since the true shapes decide.
        constraints: each an `Upright` or a `Straight`.

    Attributes:
        joints: the names of a configuration's coordinates.
        held: the values of the other joints that move a collision shape.
        always_touching: for a robot with no SRDF, the pairs of links that were found to touch in
            every configuration. They are not tested.
        padding: by name, the most metres that a link's or load's spheres stick out of its shapes.
        margin: things within so many metres of each other touch, to allow for rounding.
    """

    def __init__(
        self,
        robot: Robot,
        scene: Scene | Iterable[Shape] | None = None,
        *,
        joints: str | Sequence[str] | None = None,
        ignore_pairs: Iterable[Collection[str]] = (),
        resolution: float | None = None,
        tolerance: float | None = None,
        constraints: Iterable[Constraint] = (),
    ) -> None:
        if not isinstance(robot, Robot):
            raise PathoptError(f"robot must be a Robot, got {robot!r}; for a file, use load_arm")
        if resolution is not None and inputs.positive("resolution", resolution) < _FINEST:
            raise PathoptError(f"resolution must be at least {_FINEST:g}; None gives a proof")
        if not isinstance(joints, Iterable | None):
            raise PathoptError(f"joints must list names, or name a group; got {joints!r}")
        self.robot, self.scene = robot, as_scene(scene)
        self.resolution, self.tolerance, self.constraints = resolution, tolerance, (*constraints,)
        for constraint in self.constraints:
            if not isinstance(constraint, Constraint):
                raise PathoptError(
                    f"a constraint must be an Upright or a Straight, got {constraint!r}"
                )
            inputs.choice("link", constraint.link, robot.links)
        fit = (
            _TOLERANCE * robot.span
            if tolerance is None
            else inputs.positive("tolerance", tolerance)
        )
        self.always_touching = always_touching(robot, fit) if robot.may_touch is None else []
        allowed = AllowedPairs(robot, self.scene, self.always_touching, ignore_pairs or ())
        self.ignore_pairs = allowed.ignored

        group = joints if joints is None or isinstance(joints, str) else tuple(joints)
        setup = Setup(robot, group, tuple(self.scene.held.items()), fit)
        self.skeleton, body, static = assemble(setup, (*self.scene.attached,), allowed.within_arm)
        self._parts, self.joints, self.margin = body.parts, self.skeleton.joints, 2 * body.rounding
        self._require_precision()
        solid = {joint for part in self._parts for joint in robot.movers(part.link)}
        self.held = {name: value for name, value in self.skeleton.held.items() if name in solid}
        self.padding = {p.name: p.cover.padding for p in self._parts if p.cover.padding > 0}

        to_root, rules = inverse(self.scene.base), allowed.rules(self._parts)
        obstacles = Obstacles(self.scene.obstacles, to_root, rules, self.scene.margin)
        self._static_contact = static.in_obstacle(self.scene, obstacles) or static.in_itself
        self._geometry = ArmGeometry(
            self.skeleton,
            body,
            obstacles,
            resolution=resolution,
            always_collides=self._static_contact is not None,
            constraints=self.constraints,
            base=self.scene.base,
        )
        is_quick = body.is_all_spheres and not obstacles.each["pieces"].any()
        super().__init__(self._geometry, check_cost=_OF_SPHERES if is_quick else _OF_TRUE_SHAPES)
        self._step_trials = Space._step_trials if is_quick else _FEW_TRIALS
        self.allows_contact = bool(self.scene.attached or self.scene.margin)
        self._ends = np.empty((0, self.dimension))

    @cached_property
    def rate_limits(self) -> Matrix:
        """(3, d) limits on the joints' velocity, acceleration and jerk; infinite if unknown."""
        return np.array([self.robot.rates(name) for name in self.joints]).T

    def _require_precision(self) -> None:
        if self.margin > _MOST_MARGIN * self.robot.span:
            widest = self.joints[np.abs(self.skeleton.bounds).max(axis=1).argmax()]
            raise PathoptError(
                f"the limits of {widest!r} are so wide that rounding could reach "
                f"{1000 * self.margin:.3g} mm; narrow them, or make the joint continuous"
            )

    def with_scene(self, scene: Scene | Iterable[Shape] | None) -> "ArmSpace":
        """This arm in another scene, or among other obstacles. Nothing is compiled."""
        if not isinstance(scene, Scene):
            scene = replace(self.scene, obstacles=as_scene(scene).obstacles)
        if scene.obstacles is self.scene.obstacles:
            return self._edited(scene)
        # Here "obstacle 0" is another thing, so only the names that were given carry over.
        given = (shape.name for shape in scene.obstacles)
        names = {*self.robot.links, *given, *(load.name for load in scene.attached)}
        kept = [pair for pair in self.ignore_pairs if pair <= names]
        return ArmSpace(self.robot, scene, **{**self.options(), "ignore_pairs": kept})

    def _edited(self, scene: Scene) -> "ArmSpace":
        """In a scene where each name still means the same thing, if it is there at all."""
        gone = {load.name for load in self.scene.attached} - {a.name for a in scene.attached}
        kept = [pair for pair in self.ignore_pairs if not (pair & gone).difference(scene.names)]
        return ArmSpace(self.robot, scene, **{**self.options(), "ignore_pairs": kept})

    def attach(self, link: str, shape: Shape, *, touching: Collection[str] = ()) -> "ArmSpace":
        """This arm, carrying a shape that is given in a link's frame and may touch some links."""
        if not isinstance(shape, Shape):
            raise PathoptError(f"attach takes a link's name and then a shape, got {shape!r}")
        return self._carrying(self.scene, link, [shape], shape.name, touching)

    def move(
        self, name: str, position: ArrayLike, orientation: ArrayLike | None = None
    ) -> "ArmSpace":
        """This arm, with the named obstacle elsewhere. Several shapes move as their first does."""
        first, *others = self.scene.shapes_of(name)
        placed = first.placed(position, orientation)
        shapes = [
            placed,
            *(shape.moved(placed.pose @ inverse(first.pose)) for shape in others),
        ]
        return self._edited(self.scene.replacing(name, shapes))

    def pick(
        self, name: str, link: str, q: ArrayLike, *, touching: Collection[str] = ()
    ) -> "ArmSpace":
        """This arm, with the named obstacle fixed to a link as they stand at configuration q."""
        to_link = inverse(self.link_pose(link, q))
        shapes = [shape.moved(to_link) for shape in self.scene.shapes_of(name)]
        return self._carrying(self.scene.replacing(name, ()), link, shapes, name, touching)

    def place(self, name: str, q: ArrayLike) -> "ArmSpace":
        """This arm, with the named load left as an obstacle where it is at configuration q."""
        load = inputs.choice("load", name, {load.name: load for load in self.scene.attached})
        shapes = [shape.moved(self.link_pose(load.link, q)) for shape in load.shapes]
        others = [other for other in self.scene.attached if other is not load]
        return self._edited(replace(self.scene.replacing(name, shapes), attached=others))

    def with_held(self, values: Mapping[str, float]) -> "ArmSpace":
        """This arm, with some of its held joints at other values: to open a gripper, say."""
        for name in Scene(held=values).held:
            inputs.choice("held joint", name, self.skeleton.held)
        self.robot.require_within_limits(values)
        return self.with_scene(replace(self.scene, held={**self.scene.held, **values}))

    def with_constraint(self, *constraints: Constraint) -> "ArmSpace":
        """This arm, which must also keep to these along every motion."""
        options = {**self.options(), "constraints": (*self.constraints, *constraints)}
        return ArmSpace(self.robot, self.scene, **options)

    def without_constraints(self) -> "ArmSpace":
        """This arm, with none."""
        return ArmSpace(self.robot, self.scene, **{**self.options(), "constraints": ()})

    def on_lines(self, points: ArrayLike) -> Flags:
        """Tell which of (n, d) configurations have a link on one of the `Straight` lines."""
        lines = [c for c in self.constraints if isinstance(c, Straight)]
        poses = self.link_poses(points) if lines else {}
        flags = np.zeros(np.shape(points)[0], np.bool_)
        for line in lines:
            flags |= line.places(poses[line.link]) < 1
        return flags

    def pose_of(self, link: str, q: ArrayLike, **tolerances: Any) -> PoseGoal:
        """A link's pose at a configuration, as a `PoseGoal` with any of its keywords."""
        pose = self.link_pose(link, q)
        position = transform(
            pose, inputs.point("offset", tolerances.get("offset", (0, 0, 0)), 3)[None]
        )[0]
        return PoseGoal(link, position, Rotation.from_matrix(pose[:3, :3]).as_quat(), **tolerances)

    @cached_property
    def default_step(self) -> float:
        """Under `Upright`, a step is so short that it seldom sags out of the tolerance."""
        angles = [c.tolerance for c in self.constraints if isinstance(c, Upright)]
        if not self.constraints:
            return super().default_step
        return min([self.without_constraints().default_step, *(2 * math.sqrt(a) for a in angles)])

    def with_ends(self, ends: ArrayLike) -> "ArmSpace":
        """This arm, whose loads and tips may rest on obstacles as they do at (n, d) configurations.

        Near each of those they may come no nearer and go no deeper, and elsewhere nothing changes.
        The planners, `smooth` and `round_corners` do this by themselves, for the ends of a path.
        """
        points = self._batch("ends", ends)
        if not self.allows_contact:
            return self
        spare = Space(self._geometry.with_clearance((SPARE - 1) * self.margin / 2), check_cost=1)
        points = points[self.contains(points) & ~spare.motions_valid(points, points)]
        if not len(points):
            return self
        geometry = self._geometry.with_rests(find_rests(self._geometry, points))
        twin, all_ends = object.__new__(type(self)), np.concatenate([self._ends, points])
        vars(twin).update(vars(self), geometry=geometry, _geometry=geometry, _ends=all_ends)
        return twin

    def without_own_points(self, q: ArrayLike, *, within: float = 0.01) -> "ArmSpace":
        """This arm, in a scene whose clouds and voxels no longer show it or its loads.

        Args:
            q: its configuration when the camera saw it.
            within: metres. A point goes if its ball or its voxel may be this near to a true shape.
        """
        poses = self.link_poses(inputs.point("q", q, self.dimension))
        own = [shape.moved(poses[part.link][0]) for part in self._parts for shape in part.shapes]
        inputs.non_negative("within", within)
        kept = [s.without(own, within) if isinstance(s, Cloud) else s for s in self.scene.obstacles]
        return self._edited(replace(self.scene, obstacles=kept))

    def _carrying(
        self, scene: Scene, link: str, shapes: Sequence[Shape], name: str, touching: Collection[str]
    ) -> "ArmSpace":
        links = [touching] if isinstance(touching, str) else touching or ()
        load = Attachment(link, shapes, name or f"load {len(scene.attached)}", links)
        return self._edited(replace(scene, attached=(*scene.attached, load)))

    def link_pose(self, link: str, q: ArrayLike) -> Matrix:
        """One link's 4×4 pose in the world, at one configuration."""
        inputs.choice("link", link, self.robot.links)
        return self.scene.base @ self.skeleton.pose(link, inputs.point("q", q, self.dimension))

    def tube(self, radius: float) -> Space:
        metres = radius * self._geometry.probe.body.leverage
        return Space(self._geometry.with_clearance(metres, radius), check_cost=self.check_cost)

    def _widened(self, margin: float) -> Space:
        """The margin is in metres, and is kept from obstacles only."""
        return self.with_scene(replace(self.scene, margin=self.scene.margin + margin))

    def link_poses(self, configurations: ArrayLike) -> dict[str, Floats]:
        """Forward kinematics: each link's (n, 4, 4) poses in the world, for (n, d) values."""
        poses = self.skeleton.poses(self._batch("configurations", configurations))
        return {link: self.scene.base @ pose for link, pose in poses.items()}

    def spheres(self, configurations: ArrayLike) -> tuple[Floats, Vector]:
        """The collision spheres' (n, m, 3) centres in the world and (m,) radii, in metres."""
        poses = self.link_poses(configurations)
        centres = [transform(poses[part.link], part.cover.centres) for part in self._parts]
        return np.concatenate(centres, 1), np.concatenate([p.cover.radii for p in self._parts])

    def contact(self, q: ArrayLike) -> tuple[str, str] | None:
        """The names of a link and of a link or obstacle that it hits; or None if q is free."""
        geometry = self._geometry.prepared()
        if geometry.is_clear(inputs.point("q", q, self.dimension)) or self._static_contact:
            return self._static_contact
        probe = geometry.probe
        names = [self._parts[part].name for part in probe.body.spheres["part"]]
        hit = names[probe.other] if probe.other >= 0 else self.scene.names[-1 - probe.other]
        return names[probe.sphere], hit

    def contact_point(self, q: ArrayLike) -> Vector | None:
        """About where in the world the things that `contact` names meet, if one of them moves."""
        geometry, point = self._geometry.prepared(), np.empty((1, 3))
        if geometry.is_clear(inputs.point("q", q, self.dimension)) or self._static_contact:
            return None
        geometry.locate_contact(point[0])
        return np.asarray(transform(self.scene.base, point)[0])

    def _describe_invalid(self, q: Vector) -> str:
        if not self.geometry.within_limits(q):
            k = (np.abs(q - q.clip(*self.bounds.T)) > self.geometry.slack).argmax()
            name, limits = self.joints[k], self.bounds[k].tolist()
            narrowed = limits != list(self.robot.free[name].range)
            cause = ", which those of the joints that mimic it have narrowed" if narrowed else ""
            return f"outside the limits of joint {name!r}, {limits}{cause}"
        if (pair := self.contact(q)) is None:
            breaches = (c.describe_breach(self.link_pose(c.link, q)) for c in self.constraints)
            return next(filter(None, breaches), "in collision")
        cause = f"in collision: {pair[0]!r} hits {pair[1]!r}"
        if self.scene.margin and pair[1] in self.scene.names:
            cause += f", or is nearer to it than the margin of {self.scene.margin:g}"
        if pair[0] not in self.robot.links and pair[1] in self.scene.names:
            cause += (
                f"; only at an end of a path may a load dip in, by {1000 * DEEPEST:g} mm at most"
            )
        obstacles = self.scene.shapes_of(pair[1]) if pair[1] in self.scene.names else []
        if self._static_contact and any(isinstance(s, Mesh) and s.solid for s in obstacles):
            cause += "; if that mesh is a room, give it solid=False, or with --surface"
        if {*pair} <= self.robot.links.keys():
            cause += "; if they may touch, ignore that pair or list it in an SRDF"
        return cause

    def _check_points(self, checker: Checker, points: Matrix, free: Flags) -> None:
        assert isinstance(checker.geometry, ArmGeometry)
        for first in range(0, len(points), _POINTS_AT_ONCE):
            rows = slice(first, first + _POINTS_AT_ONCE)
            checker.geometry.check_points(points[rows], free[rows])

    def _check_motions(self, checker: Checker, starts: Matrix, ends: Matrix, free: Flags) -> None:
        kind = FULL if self.resolution is None else COARSE
        checker.check_motions(starts, ends, kind, free, starts[:0])

    def options(self) -> dict[str, Any]:
        """The keywords that it was made with."""
        names = ("joints", "ignore_pairs", "resolution", "tolerance", "constraints")
        return {name: getattr(self, name) for name in names}

    def __reduce__(self) -> tuple[Any, ...]:
        """Machine code cannot be pickled, so a copy is built anew."""
        return _rebuilt, (self.robot, self.scene, self.options(), self._ends)

    def __repr__(self) -> str:
        shapes = sum(len(part.shapes) for part in self._parts)
        kind = "spheres" if self._geometry.probe.body.is_all_spheres else "shapes"
        robot = f"{self.robot.name!r}: {self.dimension} joints, {shapes} {kind}"
        return f"<ArmSpace of {robot}; {len(self.scene.obstacles)} obstacles>"


def _rebuilt(robot: Robot, scene: Scene, options: dict[str, Any], ends: Matrix) -> ArmSpace:
    return ArmSpace(robot, scene, **options).with_ends(ends)

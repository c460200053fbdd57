"""What all spaces have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Flags, Matrix, Vector
from pathopt.core.budget import Budget
from pathopt.core.errors import BlockedGoalError, BlockedStartError, PathoptError
from pathopt.cspaces.checker import FULL, Checker, Geometry
from pathopt.cspaces.edge_cost import EdgeCost
from pathopt.cspaces.reuse import ReusePool

_IDLE_CHECKERS = ReusePool[Checker]()


class Space:
    """A box of configurations, some of which collide. Motions are shortest paths.

    Args:
        geometry: the compiled collision tests.
        check_cost: what a motion check costs, in units of scoring one candidate shortcut (about
            0.1 µs). It is declared, not timed, so that runs repeat exactly.

    Attributes:
        dimension: d, the number of coordinates.
        bounds: (d, 2), the lowest and highest value of each coordinate.
        extent: the longest side of that box, in the space's distance.
        diagonal: the distance across it.
        certifies: whether a motion that passes is proven free.
    """

    calls_python = False
    """Whether a check runs the user's Python code."""

    allows_contact = False
    """Whether `with_ends` can give another space."""

    own_cost: EdgeCost | None = None
    """What a motion costs by default, if that is more than its length."""

    _step_trials = 200  # random steps, by which `default_step` is chosen
    _narrow: "tuple[Space, float] | None" = None  # the space before a margin, and that margin

    def __init__(self, geometry: Geometry, *, check_cost: float) -> None:
        if not isinstance(geometry, Geometry):
            raise PathoptError(f"geometry must be a Geometry, got {type(geometry).__name__}")
        _ = geometry._address  # which is refused if a field has no value
        geometry.require_one_dimension()
        self.geometry = geometry
        self.check_cost = inputs.positive("check_cost", check_cost)
        self.bounds: Matrix = np.column_stack([geometry.low, geometry.high])
        self.bounds.flags.writeable = False
        self.dimension = len(self.bounds)
        sides = (geometry.high - geometry.low) * geometry.metric.weights
        self.extent, self.diagonal = float(sides.max()), float(np.linalg.norm(sides))
        self.certifies = geometry.exact

    def with_margin(self, margin: float) -> "Space":
        """A space in which the robot must also keep this far from the obstacles."""
        if inputs.non_negative("margin", margin) == 0:
            return self
        if (wide := self._widened(margin)) is None:
            raise PathoptError(
                "a margin needs known obstacles or a clearance function; build it into your checker"
            )
        wide._narrow = self.without_margin(), self.added_margin + margin
        return wide

    def without_margin(self) -> "Space":
        """The space as it was before `with_margin`."""
        return self._narrow[0] if self._narrow else self

    def with_ends(self, ends: ArrayLike) -> "Space":
        """The space for a path that has some of these (n, d) ends, where a load may rest."""
        return self

    def tube(self, radius: float) -> "Space | None":
        """A space in which a motion passes only if all within this distance of it is free here."""
        return self._widened(radius)

    def _widened(self, margin: float) -> "Space | None":
        """This space with its obstacles grown by a margin; or None if that cannot be done."""
        return None

    def sample(self, rng: np.random.Generator, count: int) -> Matrix:
        """Draw (count, d) uniform configurations, free or not."""
        points = rng.uniform(self.geometry.low, self.geometry.high, (count, self.dimension))
        if not self.geometry.metric.flat:
            self.geometry.metric.normalise_all(points)
        return points

    @cached_property
    def default_step(self) -> float:
        """The step that tree planners take by default, in the space's distance.

        It is a fifth of the diagonal, halved until a third of random steps are free. A user's
        checker may be too slow to sample like that, so there it is never halved.
        """
        step = self.diagonal / 5
        if self.calls_python:
            return step
        rng = np.random.default_rng(0)
        starts, targets = self.sample(rng, self._step_trials), self.sample(rng, self._step_trials)
        spans = (targets - starts) / np.linalg.norm(targets - starts, axis=1, keepdims=True)
        free = self.valid(starts)
        for _ in range(12):
            ends = (starts + step * spans).clip(*self.bounds.T)
            if self.motions_valid(starts, ends).sum() >= free.sum() / 3:
                break
            step /= 2
        return step

    def contains(self, configurations: ArrayLike) -> Flags:
        """Say which of the (n, d) configurations are in bounds, as (n,) booleans."""
        points = self._batch("configurations", configurations)
        inside = np.empty(len(points), np.bool_)
        self.geometry.mark_within_limits(points, inside)
        return inside

    def valid(self, configurations: ArrayLike) -> Flags:
        """Say which of the (n, d) configurations are in bounds and free, as (n,) booleans."""
        points = self._batch("configurations", configurations)
        free = np.empty(len(points), np.bool_)
        with self._checker() as checker:
            self._check_points(checker, points, free)
        return free

    def motions_valid(self, starts: ArrayLike, ends: ArrayLike) -> Flags:
        """Say which motions from (n, d) starts to (n, d) ends are free, as (n,) booleans."""
        a, b = self._motions(starts, ends)
        free = np.empty(len(a), np.bool_)
        with self._checker() as checker:
            self._check_motions(checker, a, b, free)
        return free

    def distances(self, starts: ArrayLike, ends: ArrayLike) -> Vector:
        """The (n,) lengths of the motions from (n, d) starts to (n, d) ends."""
        return self.geometry.metric.distances(*self._motions(starts, ends))

    def length(self, path: ArrayLike) -> float:
        """The length of an (n, d) path."""
        points = self._batch("path", path)
        return float(self.distances(points[:-1], points[1:]).sum())

    def interpolate(self, starts: ArrayLike, ends: ArrayLike, fractions: ArrayLike) -> Matrix:
        """The (n, d) points at n fractions of the way along one motion, or along n motions."""
        a, b = self._motions(starts, ends)
        t = np.array(inputs.finite("fractions", inputs.floats("fractions", fractions)), ndmin=1)
        if t.ndim > 1 or len(a) not in (1, len(t)):
            raise PathoptError(f"got {len(a)} motions, but fractions of shape {t.shape}")
        points = np.empty((len(t), self.dimension))
        self.geometry.metric.between(a, b, t, points)
        return points

    def find_collisions(self, starts: ArrayLike, ends: ArrayLike) -> Matrix:
        """Find a colliding configuration on each motion, as (n, d); NaN where none is reported."""
        a, b = self._motions(starts, ends)
        witnesses = np.full(a.shape, np.nan)
        with self._checker() as checker:
            checker.check_motions(a, b, FULL, np.empty(len(a), np.bool_), witnesses)
        return witnesses

    def find_collision(self, a: ArrayLike, b: ArrayLike) -> Vector | None:
        """Find a colliding (d,) configuration on one motion, or None if none is reported."""
        a, b = inputs.point("a", a, self.dimension), inputs.point("b", b, self.dimension)
        (witness,) = self.find_collisions(a, b)
        return None if np.isnan(witness[0]) else witness

    def endpoint_error(self, q: Vector, *, is_goal: bool) -> PathoptError:
        """The error for a start or goal that is not valid."""
        if is_goal:
            return BlockedGoalError(f"the goal {q.tolist()} is {self.describe_invalid(q)}")
        return BlockedStartError(f"the start {q.tolist()} is {self.describe_invalid(q)}")

    def describe_invalid(self, q: Vector) -> str:
        """What is wrong with a configuration that is not valid, in words that follow "it is"."""
        if self._narrow is None:
            return self._describe_invalid(q)
        narrow, margin = self._narrow
        if narrow.valid(q)[0]:
            return f"free, but nearer to an obstacle than the margin of {margin:g}"
        return narrow.describe_invalid(q)

    def describe_invalid_path(self, path: Matrix) -> str:
        """What is wrong with a path that is not valid, in words that follow "it"."""
        if self._narrow and self._narrow[0].motions_valid(path[:-1], path[1:]).all():
            return f"is free, but nearer to an obstacle than the margin of {self._narrow[1]:g}"
        return "collides"

    @property
    def added_margin(self) -> float:
        """The margin that `with_margin` gave this space, or 0."""
        return self._narrow[1] if self._narrow else 0.0

    def _describe_invalid(self, q: Vector) -> str:
        inside = self.geometry.within_limits(q)
        return "in collision" if inside else f"outside the bounds {self.bounds.tolist()}"

    @contextmanager
    def _checker(self) -> Iterator[Checker]:
        checker = _IDLE_CHECKERS.take(self) or Checker(self.geometry, Budget())
        yield checker
        _IDLE_CHECKERS.put(self, checker)

    def _check_points(self, checker: Checker, points: Matrix, free: Flags) -> None:
        checker.check_points(points, free)

    def _check_motions(self, checker: Checker, starts: Matrix, ends: Matrix, free: Flags) -> None:
        checker.check_motions(starts, ends, FULL, free, np.empty((0, self.dimension)))

    def _batch(self, name: str, value: ArrayLike) -> Matrix:
        array = inputs.floats(name, value)
        array = array[None] if array.shape == (self.dimension,) else array
        # A read-only array would make numba compile the kernel a second time.
        return np.require(inputs.points(name, array, self.dimension), requirements="W")

    def _motions(self, starts: ArrayLike, ends: ArrayLike) -> tuple[Matrix, Matrix]:
        a, b = self._batch("starts", starts), self._batch("ends", ends)
        if len(a) != len(b):
            raise PathoptError(f"got {len(a)} starts but {len(b)} ends; give equally many")
        return a, b


class ObstacleSpace(Space):
    """Known obstacles, among which a point or a round robot moves."""

    robot_radius: float

    def with_radius(self, robot_radius: float) -> "ObstacleSpace":
        """The same obstacles, for a robot of another radius."""
        raise NotImplementedError

    def corners(self) -> Matrix:
        """In the plane: the (4, 2) corners of the box that the robot stays in, anticlockwise."""
        (left, right), (bottom, top) = self.bounds
        return np.array([(left, bottom), (right, bottom), (right, top), (left, top)])

    def _widened(self, margin: float) -> Space:
        return self.with_radius(self.robot_radius + margin)


def is_known_plane(space: Space) -> bool:
    """Is it a grid, polygons or discs, in two dimensions?"""
    return isinstance(space, ObstacleSpace) and space.dimension == 2


def require_space(value: object) -> Space:
    if not isinstance(value, Space):
        raise PathoptError(
            f"space must be a pathopt space, got {type(value).__name__}; "
            "wrap a checker of your own in pathopt.cspaces.FunctionSpace"
        )
    return value

"""A space of poses (x, y, yaw), for a mobile robot with a footprint."""

import json
import math
import re
import reprlib
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Matrix, Vector
from pathopt.core.errors import PathoptError
from pathopt.cspaces.metric import Metric
from pathopt.cspaces.plane.density import Density
from pathopt.cspaces.plane.field import field_of
from pathopt.cspaces.plane.footprint import Footprint
from pathopt.cspaces.space import ObstacleSpace, Space, is_known_plane, require_space
from pathopt.cspaces.vehicles.cost import ManoeuvreCost
from pathopt.cspaces.vehicles.geometry import VehicleGeometry
from pathopt.cspaces.vehicles.steering import SteeredMetric, Steering, pose_chart

_MOST_CORNERS = 1000
_TIGHTEST, _WIDEST = 1e-3, 1e4  # turning radii, in sizes of the vehicle


class VehicleSpace(Space):
    """Poses (x, y, yaw) of a differential drive, a car or a holonomic base, with proven motions.

    A motion is the shortest manoeuvre between two poses: a turn, a straight drive and a turn; a
    Dubins or Reeds-Shepp curve; or a straight line in all three coordinates. The world's bounds
    limit the vehicle's origin.

    Args:
        world: a `GridSpace`, `PolygonSpace` or `CircleSpace` in the plane. Its ``robot_radius``
            pads the footprint.
        footprint: (n, 2) corners of a polygon in the vehicle's frame, with x forward; or Nav2's
            text for them. With None, the vehicle is the world's round robot.
        turning_radius: the least radius of the origin's path. With 0, it turns on the spot.
        reverse: whether it may drive backward.
        holonomic: whether it may slide sideways.
        reverse_cost: what a unit of length costs in reverse.
        reversal_cost: what each stretch of reversing costs on top, as a length. By default, twice
            the ``size``.

    Attributes:
        size: the distance from the origin to the farthest point of the vehicle. A radian of turning
            on the spot counts as this length.
        inner_radius: that of the largest circle round the origin that the vehicle covers.

    >>> from pathopt.cspaces import CircleSpace
    >>> world = CircleSpace([(5, 5)], [1], bounds=[(0, 10), (0, 10)])
    >>> box = [(0.5, 0.3), (-0.5, 0.3), (-0.5, -0.3), (0.5, -0.3)]
    >>> car = VehicleSpace(world, footprint=box, turning_radius=1.0)
    >>> car.valid([(5, 3.6, 0), (5, 3.6, 1.57)])
    array([ True, False])
    >>> car.interpolate((1, 1, 0), (2, 2, np.pi / 2), [0.5]).round(3)
    array([[1.707, 1.293, 0.785]])
    """

    def __init__(
        self,
        world: Space,
        *,
        footprint: ArrayLike | str | None,
        turning_radius: float = 0.0,
        reverse: bool = True,
        holonomic: bool = False,
        reverse_cost: float = 2.0,
        reversal_cost: float | None = None,
    ) -> None:
        if not (is_known_plane(require_space(world)) and isinstance(world, ObstacleSpace)):
            raise PathoptError(
                f"world must be a grid, polygons or discs in 2 dimensions, got {world!r}"
            )
        self.world, self.footprint = world, corners_of(footprint)
        self.footprint.flags.writeable = False
        reach = float(np.linalg.norm(self.footprint, axis=1).max())
        self.size = reach + world.robot_radius - world.added_margin
        self.turning_radius = inputs.non_negative("turning_radius", turning_radius)
        self.reverse, self.holonomic = bool(reverse), bool(holonomic)
        self._require_sense(inputs.positive("reverse_cost", reverse_cost))
        self.steering = Steering(
            self.turning_radius,
            self.size,
            reverses=self.reverse,
            slides=self.holonomic,
            reverse_cost=reverse_cost,
            reversal_cost=inputs.non_negative(
                "reversal_cost", 2 * self.size if reversal_cost is None else reversal_cost
            ),
        )
        anchor, inner = _anchor(self.footprint)
        self.inner_radius, self.covers_origin = inner + world.robot_radius, not anchor.any()
        self.chart = Metric(*pose_chart(self.size))
        metric = self.chart if holonomic else SteeredMetric(self.steering)
        field, outline = field_of(world, reach + world.robot_radius), Footprint(self.footprint)
        self.body = VehicleGeometry(
            world.bounds, metric, self.steering, outline, field, world.robot_radius, anchor
        )
        super().__init__(self.body, check_cost=30)
        self.certifies = True
        self.own_cost = ManoeuvreCost(self.steering, Density(world, self.footprint))

    @cached_property
    def inner_circle(self) -> ObstacleSpace:
        """The world for a robot of the ``inner_radius``, which goes wherever the vehicle can."""
        bare, margin = self.world.without_margin(), self.world.added_margin
        assert isinstance(bare, ObstacleSpace)
        circle = bare.with_radius(max(self.inner_radius - margin, 0)).with_margin(margin)
        assert isinstance(circle, ObstacleSpace)
        return circle

    @cached_property
    def sliding(self) -> "VehicleSpace":
        """The same body as a holonomic base, whose motions are straight lines between poses."""
        footprint = self.footprint if len(self.footprint) > 1 else None
        return VehicleSpace(self.world, footprint=footprint, holonomic=True)

    def outlines(self, poses: ArrayLike) -> Any:
        """The (n, corners, 2) footprints at (n, 3) poses, in the world."""
        x, y, yaw = self._batch("poses", poses).T[..., None]
        placed = x + 1j * y + np.exp(1j * yaw) * (self.footprint @ (1, 1j))
        return np.stack([placed.real, placed.imag], axis=-1)

    def ahead(self, pose: ArrayLike, distance: float) -> Vector:
        """The pose that is this far straight ahead of another; or behind, if that is negative."""
        x, y, yaw = inputs.point("pose", pose, 3)
        return np.array([x + distance * math.cos(yaw), y + distance * math.sin(yaw), yaw])

    def tube(self, radius: float) -> Space | None:
        return self._widened(math.sqrt(2) * radius)  # the origin may move, and the body turn

    def _widened(self, margin: float) -> Space:
        return VehicleSpace(
            self.world.with_margin(margin),
            footprint=self.footprint if len(self.footprint) > 1 else None,
            turning_radius=self.turning_radius,
            reverse=self.reverse,
            holonomic=self.holonomic,
            reverse_cost=self.steering.reverse_cost,
            reversal_cost=self.steering.reversal_cost,
        )

    def _require_sense(self, reverse_cost: float) -> None:
        if not self.size > 0:
            raise PathoptError("a vehicle needs a footprint, or a world with a robot_radius")
        if self.holonomic and self.turning_radius:
            raise PathoptError("a holonomic base has no turning radius; give one or the other")
        if self.turning_radius and not _TIGHTEST <= self.turning_radius / self.size <= _WIDEST:
            raise PathoptError(
                f"turning_radius must be 0, or from {_TIGHTEST:g} to {_WIDEST:g} times the "
                f"vehicle's size of {self.size:g}; got {self.turning_radius:g}"
            )
        if reverse_cost < 1:
            raise PathoptError(f"reverse_cost must be at least 1, got {reverse_cost:g}")

    def __repr__(self) -> str:
        kind = "car" if self.turning_radius else "differential drive"
        return (
            f"<VehicleSpace of a {'holonomic base' if self.holonomic else kind} in {self.world!r}>"
        )


def corners_of(footprint: ArrayLike | str | None) -> Matrix:
    """The (n, 2) corners of a footprint; or just the origin, for None."""
    if footprint is None:
        return np.zeros((1, 2))
    given: Any = footprint
    if isinstance(given, str):
        with suppress(ValueError, RecursionError):
            given = json.loads(_as_json(given))
    elif isinstance(given, shapely.Polygon):
        given = given.exterior.coords
    try:
        corners = inputs.points("footprint", given, 2).copy()
    except PathoptError:
        corners = np.empty((0, 2))
    if not 3 <= len(corners) <= _MOST_CORNERS:
        raise PathoptError(
            f"footprint must be 3 to {_MOST_CORNERS} corners, such as [[0.5, 0.3], [-0.5, 0.3], "
            f"[-0.5, -0.3], [0.5, -0.3]]; got {reprlib.repr(footprint)}"
        )
    if not shapely.Polygon(corners).is_valid:
        raise PathoptError("the footprint crosses itself or has no area; list its corners in order")
    return corners


def _as_json(text: str) -> str:
    """Nav2 also reads numbers such as .5 and +1, and people type round brackets."""
    text = text.translate(str.maketrans("()", "[]")).strip()
    text = re.sub(
        r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", lambda number: repr(float(number[0])), text
    )
    return text if re.match(r"\[\s*\[", text) else f"[{text}]"


def _anchor(corners: Matrix) -> tuple[Vector, float]:
    """A point of the footprint, the origin if possible; and the largest circle round the origin."""
    origin = shapely.Point(0, 0)
    if len(corners) == 1:
        return np.zeros(2), 0.0
    if (shape := shapely.Polygon(corners)).covers(origin):
        return np.zeros(2), float(shape.exterior.distance(origin))
    return shapely.get_coordinates(shape.representative_point())[0], 0.0

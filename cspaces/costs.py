"""Compiled costs: a price for being near obstacles, or in certain cells of a map."""

import reprlib
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Matrix
from pathopt.core.errors import PathoptError
from pathopt.cspaces.edge_cost import EdgeCost
from pathopt.cspaces.space import ObstacleSpace, Space, is_known_plane, require_space

if TYPE_CHECKING:
    from pathopt.cspaces.plane.density import Density


class Penalty:
    """A cost ∫ (1 + penalty) ds, which kernels compute. Two may be added."""

    def __add__(self, other: "Penalty") -> "Penalty":
        if not isinstance(other, Penalty):
            return NotImplemented
        return _Sum((*self.parts(), *other.parts()))

    def parts(self) -> tuple["Penalty", ...]:
        """The clearance and the cost map that it is made of."""
        return (self,)

    def density(self, world: ObstacleSpace, corners: Matrix | None = None) -> "Density":
        """What a unit of travel costs a footprint in this world, or else its round robot."""
        from pathopt.cspaces.plane.density import Density

        clearance = next((p for p in self.parts() if isinstance(p, Clearance)), None)
        cells = next((p for p in self.parts() if isinstance(p, CostMap)), None)
        density = Density(
            world, corners, *((clearance.distance, clearance.weight) if clearance else ())
        )
        if cells:
            density.add_map(np.asarray(cells.penalties), cells.resolution, np.asarray(cells.origin))
        return density

    def compiled(self, space: Space) -> EdgeCost:
        """The cost of a motion in a space, for kernels."""
        # Imported here, because a start that needs no cost should not pay for them.
        from pathopt.cspaces.arms.clearance import ArmClearance
        from pathopt.cspaces.arms.geometry import ArmGeometry
        from pathopt.cspaces.plane.density import LineCost
        from pathopt.cspaces.vehicles import VehicleSpace
        from pathopt.cspaces.vehicles.cost import ManoeuvreCost

        if isinstance(space, VehicleSpace):
            return ManoeuvreCost(space.steering, self.density(space.world, space.footprint))
        if isinstance(space, ObstacleSpace) and is_known_plane(space):
            return LineCost(self.density(space))
        if isinstance(space.geometry, ArmGeometry) and isinstance(self, Clearance):
            return ArmClearance(space.geometry, self.distance, self.weight)
        raise PathoptError(
            "Clearance and CostMap need a vehicle, or a grid, polygons or discs in the plane; "
            f"Clearance also serves an arm. For {space!r}, give cost(a, b) as a function"
        )

    def of(self, path: ArrayLike, space: Space) -> float:
        """The cost of an (n, d) path, with the price of a vehicle's reversing."""
        points = inputs.points("path", path, require_space(space).dimension).copy()
        return self.compiled(space).total(points, space.dimension)


@dataclass(frozen=True)
class Clearance(Penalty):
    """Keep clear where there is room: the penalty is weight·max(0, 1 − gap/distance)².

    The gap is from the robot's body to the obstacles. So a path stays in the middle of an aisle,
    and still passes a narrow door.

    Args:
        distance: the gap beyond which there is no penalty.
        weight: the penalty in contact, in units of length for each unit travelled.

    >>> from pathopt.cspaces import GridSpace
    >>> aisle = GridSpace([[1] * 9, [0] * 9, [1] * 9], robot_radius=0.25)
    >>> round(Clearance(0.5, weight=4).of([(1, 1.5), (8, 1.5)], aisle), 6)
    14.0
    """

    distance: float = 0.5
    weight: float = 3.0

    def __post_init__(self) -> None:
        inputs.positive("distance", self.distance)
        inputs.non_negative("weight", self.weight)


@dataclass(frozen=True, eq=False)
class CostMap(Penalty):
    """A penalty for each cell that the robot's origin passes. Beyond the map there is none.

    `pathopt.formats.load_cost_map` and `load_speed_mask` read one from Nav2's files.

    Args:
        penalties: (height, width), in units of length for each unit travelled, laid out as a
            `GridSpace` is.
        resolution: the side of a cell.
        origin: x, y and yaw of the map's corner.
    """

    penalties: ArrayLike = field(repr=False)
    resolution: float = 1.0
    origin: ArrayLike = (0.0, 0.0, 0.0)

    def __post_init__(self) -> None:
        from pathopt.cspaces.grids import origin_pose

        cells = inputs.finite("penalties", inputs.floats("penalties", self.penalties))
        if cells.ndim != 2 or not cells.size or not 0 <= cells.min() <= cells.max() < 1e30:
            raise PathoptError(
                "penalties must be a (height, width) array of numbers that are not negative, got "
                f"{reprlib.repr(self.penalties)}"
            )
        inputs.positive("resolution", self.resolution)
        vars(self).update(penalties=cells.astype(np.float32), origin=origin_pose(self.origin))


@dataclass(frozen=True)
class _Sum(Penalty):
    terms: tuple[Penalty, ...]

    def __post_init__(self) -> None:
        if len({type(term) for term in self.terms}) < len(self.terms):
            raise PathoptError("a cost may have one Clearance and one CostMap")

    def parts(self) -> tuple[Penalty, ...]:
        return self.terms


NO_PENALTY = _Sum(())

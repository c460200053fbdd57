"""Where a robot can be: spaces and their collision tests."""

from typing import TYPE_CHECKING

from pathopt.core import lazy

if TYPE_CHECKING:
    from pathopt.cspaces.arms import ArmSpace
    from pathopt.cspaces.circles import CircleSpace
    from pathopt.cspaces.functions import FunctionSpace
    from pathopt.cspaces.grids import GridSpace
    from pathopt.cspaces.polygons import PolygonSpace
    from pathopt.cspaces.space import Space
    from pathopt.cspaces.vehicles import VehicleSpace

__all__ = [
    "ArmSpace",
    "CircleSpace",
    "FunctionSpace",
    "GridSpace",
    "PolygonSpace",
    "Space",
    "VehicleSpace",
]

# The imports are lazy, because arms need SciPy and polygons need shapely.
__getattr__ = lazy.loader(
    __name__,
    {
        "arms": ["ArmSpace"],
        "circles": ["CircleSpace"],
        "functions": ["FunctionSpace"],
        "grids": ["GridSpace"],
        "polygons": ["PolygonSpace"],
        "space": ["Space"],
        "vehicles": ["VehicleSpace"],
    },
)


def __dir__() -> list[str]:
    return __all__

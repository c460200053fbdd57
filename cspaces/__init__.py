"""Where a robot can be: spaces and their collision tests."""

from pathopt.cspaces.arms import ArmSpace
from pathopt.cspaces.circles import CircleSpace
from pathopt.cspaces.functions import FunctionSpace
from pathopt.cspaces.grids import GridSpace
from pathopt.cspaces.polygons import PolygonSpace
from pathopt.cspaces.space import Space

__all__ = ["ArmSpace", "CircleSpace", "FunctionSpace", "GridSpace", "PolygonSpace", "Space"]

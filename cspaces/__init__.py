"""Where a robot can be: spaces and their collision tests."""

from pathopt.cspaces.circles import CircleSpace
from pathopt.cspaces.functions import FunctionSpace
from pathopt.cspaces.metric import path_length
from pathopt.cspaces.space import Space

__all__ = ["CircleSpace", "FunctionSpace", "Space", "path_length"]

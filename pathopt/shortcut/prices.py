"""What a check costs, in the units of the path's own cost."""

import math

from pathopt.core.compile import inline
from pathopt.core.struct import Struct
from pathopt.shortcut.polyline import Polyline


class Prices(Struct):
    """Args:
    check: the price of a check, as a fraction of the path's cost.
    length: the price of checking a unit of length, c_s.
    waypoint: what one waypoint fewer is worth, as a fraction of the path's cost.
    stamina: after n tests a check costs 1 + (n / stamina)² times as much. Each collision makes
        thinking slower, and a search must end even if its belief is wrong.
    ignored: prices are only recorded, and any gain is worth a test.
    """

    first: float
    check: float
    length: float
    waypoint: float
    stamina: float
    ignored: bool

    def __init__(
        self,
        *,
        check: float = 0.0,
        length: float = 0.0,
        waypoint: float = 0.0,
        stamina: float = math.inf,
        ignored: bool = False,
    ) -> None:
        self.first, self.length, self.waypoint = check, length, waypoint
        self.stamina, self.ignored = stamina, ignored

    @inline
    def update(self, tests: int) -> None:
        self.check = self.first * (1.0 + (tests / self.stamina) ** 2)

    @inline
    def of(self, path: Polyline, length: float) -> float:
        """The price of checking a segment of this length."""
        return path.cost() * (self.check + self.length * length / path.length())

    @inline
    def heeded(self, path: Polyline, length: float) -> float:
        return 0.0 if self.ignored else self.of(path, length)

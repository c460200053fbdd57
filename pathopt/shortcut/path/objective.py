"""What a path is charged for: its length, or a cost of the user's."""

import math
import reprlib
from collections.abc import Callable

from pathopt.core.arrays import Vector
from pathopt.core.budget import Budget
from pathopt.core.errors import PathoptError
from pathopt.core.jit import Struct, inline, interpreted
from pathopt.cspaces.costs import Penalty
from pathopt.cspaces.edge_cost import EdgeCost
from pathopt.cspaces.metric import Metric
from pathopt.cspaces.space import Space

Cost = Callable[[Vector, Vector], float]

_STEPS = 20  # of the budget, that a compiled cost takes


def has_compiled_cost(space: Space, cost: object) -> bool:
    return isinstance(cost, Penalty) or (cost is None and space.own_cost is not None)


class Objective(Struct):
    """The cost of an edge, which the search lowers."""

    is_priced: bool  # it is not just the length
    non_additive: bool  # the cost of a part of an edge does not follow from the whole edge's
    edge_cost: EdgeCost
    metric: Metric
    budget: Budget

    def __init__(self, cost: Cost | Penalty | None, space: Space, budget: Budget) -> None:
        if isinstance(cost, Penalty):
            edge_cost: EdgeCost | None = cost.compiled(space)
        else:
            edge_cost = space.own_cost if cost is None else _Function(cost, budget)
        self.metric, self.budget = space.geometry.metric, budget
        self.edge_cost, self.is_priced = edge_cost or EdgeCost(), edge_cost is not None
        self.non_additive = self.is_priced or self.metric.parts_may_stray

    @inline
    def cost(self, a: Vector, b: Vector, length: float) -> float:
        return self.evaluate(a, b) if self.is_priced else length

    def evaluate(self, a: Vector, b: Vector) -> float:
        if self.is_priced:
            self.budget.step(_STEPS)
            return self.edge_cost.of(a, b)
        self.budget.step_slowly()
        return self.metric.distance(a, b)


class _Function(EdgeCost):
    """A cost of the user's."""

    budget: Budget

    def __init__(self, function: Cost, budget: Budget) -> None:
        self.function, self.budget = function, budget

    def of(self, a: Vector, b: Vector) -> float:
        self.budget.step_slowly()
        return self._call(a, b)

    @interpreted
    def _call(self, a: Vector, b: Vector) -> float:
        answer = self.function(a, b)
        try:
            cost = float(answer)
        except (TypeError, ValueError):
            cost = math.nan
        if not cost >= 0:
            raise PathoptError(
                f"cost must return a number, not negative or NaN; got {reprlib.repr(answer)} "
                f"from {a.tolist()} to {b.tolist()}"
            )
        return cost

"""The default method."""

import math
from dataclasses import dataclass, field

import numpy as np

from pathopt.core import inputs
from pathopt.core.arrays import Matrix
from pathopt.core.budget import Budget
from pathopt.core.errors import PathoptError
from pathopt.cspaces.space import Space
from pathopt.shortcut import moves as m
from pathopt.shortcut.learned.belief import LearnedBelief
from pathopt.shortcut.learned.estimator import Estimate, Estimator, FunctionEstimator
from pathopt.shortcut.learned.model import Model
from pathopt.shortcut.rule import Rule

TUNE = dict(patience=200, worth=1.0)

def default_moves() -> tuple[m.Move, ...]:
    return (m.WaypointChord(2), m.UniformChord(1), m.CornerCut(2), m.Removal(0.5), m.Detour(3), m.Nudge(1), m.Partial(0.5))


@dataclass(frozen=True, kw_only=True)
class Learned:
    price: float = 2e-4
    draws: int = 100
    model: Model | Estimate | None = None
    moves: tuple[m.Move, ...] = field(default_factory=default_moves)

    def rule(self, space: Space, infeasible: Matrix, budget: Budget) -> Rule:
        names = [move.name for move in self.moves]
        model = self.model or Model.default()
        estimator: Estimator = (
            model.network(names) if isinstance(model, Model) else FunctionEstimator(model, names, budget)
        )
        return Rule(
            self.moves,
            LearnedBelief(estimator, np.zeros(len(names)), infeasible),
            dimension=space.dimension,
            draws=self.draws,
            patience=max(TUNE["patience"], self.draws),
            check_price=self.price,
            waypoint_worth=TUNE["worth"] * self.price,
            window=32,
        )

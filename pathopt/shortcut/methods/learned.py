"""The learned method, and the default method that builds on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Matrix
from pathopt.core.errors import PathoptError
from pathopt.shortcut.beliefs.belief import LegBelief
from pathopt.shortcut.beliefs.estimator import Estimate, Estimator, FunctionEstimator
from pathopt.shortcut.beliefs.learned import LEARNING_RATE, LearnedBelief
from pathopt.shortcut.beliefs.model import Model
from pathopt.shortcut.methods.method import Task
from pathopt.shortcut.methods.settings import FEW_PUSH_OUTS, Settings
from pathopt.shortcut.moves import Bend, CornerCut, Detour, Move, Oblique, Partial, Perturb, Removal
from pathopt.shortcut.path.objective import has_compiled_cost
from pathopt.shortcut.recording.smoothed import Smoothed
from pathopt.shortcut.selection.discount import FailureDiscount
from pathopt.shortcut.selection.prices import Prices
from pathopt.shortcut.selection.rule import Rule
from pathopt.shortcut.selection.threshold import AcceptanceThreshold
from pathopt.shortcut.selection.utility import Utility

MOVES = (
    Removal(1),
    CornerCut(2),
    Bend(4, onset=15),
    Detour(4, onset=15),
    Partial(4, onset=4),
    Oblique(5, onset=4),
)

_MODEL_FREE_PRICE, _MODEL_FREE_FAILURES, _MODEL_FREE_PATIENCE = 2e-3, 20, 20

# Under a compiled cost: the price of a check, the checks that one waypoint fewer is worth, and the
# draws after which the search stops. In many dimensions, few waypoints are much quicker to place.
_FOR_A_VEHICLE, _FOR_A_DISC, _FOR_AN_ARM = (1e-4, 3, 50), (3e-5, 3, 100), (3e-5, 80, 200)
_PRICED_FAILURES = 50

_SLIDES = 1.5  # that move's weight
_WINDOW = 32  # waypoints
_REMEMBERED = 4096  # collisions


@dataclass(frozen=True, kw_only=True, eq=False)
class Learned:
    """The method in which several moves compete by p·gain − price, with p from a model.

    Args:
        price: what a check costs, as a fraction of the path's length or cost. The run stops when
            no test is expected to gain that much. By default from 1e-4 to 3e-4, by what a check
            takes, and less in many dimensions or if ``max_checks`` is more than that would use.
        draws: about how many candidates to consider for each test. By default it grows with the
            space's ``check_cost``: 4 for a few balls, 11 for a point checker, and 57 for any
            other callback.
        model: a `Model`, or a function ``(features, move, a, b) -> probability`` for the
            leg from a to b. With None, whatever would gain more than the price (2e-3 by default)
            is tested. That takes more checks, but less time if checks are very cheap.
        moves: the kinds of move, with their weights.
        shifts: of each move's log-odds, by its name, as `after` gathers them.
        collisions: (m, d) configurations known to collide, as `after` gathers them.

    >>> from pathopt import smooth
    >>> from pathopt.cspaces import CircleSpace
    >>> space = CircleSpace([(5, 5)], [2], bounds=[(0, 10), (0, 10)])
    >>> method = Learned(price=1e-6)
    >>> result = smooth([(1, 5), (5, 9), (9, 5)], space, method=method)
    >>> round(result.length, 2)  # 4√3 + 2π/3
    9.02
    >>> method = method.after(result)
    """

    price: float | None = None
    draws: int | None = None
    model: Model | Estimate | None = field(default_factory=Model.default)
    moves: Sequence[Move] = MOVES
    shifts: Mapping[str, float] = field(default_factory=dict, repr=False)
    collisions: ArrayLike = field(default=(), repr=False)

    def __post_init__(self) -> None:
        if self.price is not None:
            inputs.positive("price", self.price)
        if self.draws is not None:
            inputs.count("draws", self.draws, least=1)
        if self.model is not None and not callable(self.model):
            raise PathoptError(
                f"model must be a function or a Model, as from Model.load(file); got {self.model!r}"
            )
        if not self.moves or not all(isinstance(move, Move) for move in self.moves):
            raise PathoptError(f"moves must list moves, such as [Detour()]; got {self.moves!r}")

    def after(self, result: Smoothed) -> Self:
        """This method with the experience of a run. Use it only while the obstacles stay put."""
        if self.model is None:
            return self
        trace, shifts = result.trace, dict(self.shifts)
        moves, surprises = trace.move, trace.free - trace.chance
        for move in {move.name for move in self.moves}:
            # One run is noisy evidence, so only half of its shift is kept.
            learned = LEARNING_RATE * float(np.nansum(surprises[moves == move]))
            shifts[move] = shifts.get(move, 0.0) + learned / 2
        known = self._known(result.infeasible)
        return replace(self, shifts=shifts, collisions=known[-_REMEMBERED:])

    def rule(self, task: Task) -> Rule:
        """Build the decision rule for one thread."""
        if self.moves is MOVES and has_compiled_cost(task.space, task.cost):
            return self._under_a_compiled_cost(task)
        if task.goal is not None:
            return replace(self, moves=(*self.moves, *_slides(task))).rule(task._replace(goal=None))
        settings = Settings.of(task, self.price, self.draws, not isinstance(self.model, Model))
        parts = self._without_model() if self.model is None else self._with_model(task, settings)
        return Rule(
            self.moves,
            *parts,
            metric=task.space.geometry.metric,
            pace=settings.pace,
            push_outs=FEW_PUSH_OUTS if self.model is None else settings.push_outs,
            window=_WINDOW,
        )

    def _under_a_compiled_cost(self, task: Task) -> Rule:
        """Scoring a candidate takes as long as checking it, so whatever would gain is tested."""
        steers = task.space.own_cost is not None
        moves = Removal(1), CornerCut(2), Perturb(4, steers=steers), *_slides(task)
        in_the_plane = _FOR_A_VEHICLE if steers else _FOR_A_DISC
        price, waypoint, patience = _FOR_AN_ARM if task.space.geometry.guides else in_the_plane
        prices = Prices(check=self.price or price, waypoint=waypoint * (self.price or price))
        utility = Utility(LegBelief(), prices, FailureDiscount(len(moves), _PRICED_FAILURES))
        threshold = AcceptanceThreshold.best_of(self.draws or 1, patience=patience)
        return Rule(moves, utility, threshold, metric=task.space.geometry.metric, window=_WINDOW)

    def _without_model(self) -> tuple[Utility, AcceptanceThreshold]:
        price = self.price or _MODEL_FREE_PRICE
        discount = FailureDiscount(len(self.moves), _MODEL_FREE_FAILURES)
        threshold = AcceptanceThreshold.best_of(self.draws or 1, patience=_MODEL_FREE_PATIENCE)
        return Utility(LegBelief(), Prices(check=price, waypoint=price), discount), threshold

    def _with_model(self, task: Task, settings: Settings) -> tuple[Utility, AcceptanceThreshold]:
        prices = Prices(check=settings.price, waypoint=settings.waypoint)
        discount = FailureDiscount(len(self.moves), settings.failures, settings.missed_gain)
        threshold = AcceptanceThreshold.adaptive(settings.draws, patience=settings.patience)
        return Utility(self._belief(task, settings.remembered), prices, discount), threshold

    def _belief(self, task: Task, remembered: int) -> LearnedBelief:
        names = [move.name for move in self.moves]
        if isinstance(self.model, Model):
            estimator: Estimator = self.model.network(tuple(names))
        else:
            assert self.model is not None
            estimator = FunctionEstimator(self.model, names, task.budget)
        shifts = np.array([self.shifts.get(name, 0.0) for name in names], np.float64)
        known = self._known(task.infeasible)
        return LearnedBelief(estimator, shifts, known, task.space.geometry.metric, remembered)

    def _known(self, more: Matrix) -> Matrix:
        return np.concatenate([inputs.points("collisions", self.collisions, more.shape[1]), more])


def _slides(task: Task) -> list[Move]:
    """The move for a pose goal, if there is one."""
    if task.goal is None:
        return []
    from pathopt.shortcut.moves.slide import Slide  # arms take long to import

    return [Slide(task.space, task.goal, _SLIDES)]


@dataclass(frozen=True, kw_only=True, eq=False)
class Auto(Learned):
    """The default method, which also chooses the route. Its arguments are those of `Learned`.

    In a known plane world, with length as the cost, it gives the shortest route through the kept
    waypoints. Elsewhere it is `Learned`, and then plans anew between two waypoints whenever that is
    expected to gain more than its price. Limits that allow more than a usual run lower the price.
    """

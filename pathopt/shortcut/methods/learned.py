"""The default method."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Matrix
from pathopt.core.budget import UNLIMITED
from pathopt.core.errors import PathoptError
from pathopt.cspaces.callbacks import Callbacks
from pathopt.cspaces.space import Space
from pathopt.shortcut.beliefs.belief import LegBelief
from pathopt.shortcut.beliefs.estimator import Estimate, Estimator, FunctionEstimator
from pathopt.shortcut.beliefs.learned import LEARNING_RATE, LearnedBelief
from pathopt.shortcut.beliefs.model import Model
from pathopt.shortcut.methods.method import Task
from pathopt.shortcut.moves import Bend, CornerCut, Detour, Move, Oblique, Partial, Removal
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


class _Defaults(NamedTuple):
    """The settings that depend on what a check takes, and on what a failed one says."""

    price: float  # the most that a check costs, as a part of the path's cost
    waypoint: float  # one fewer is worth two checks, and so many more for each dimension above 2
    draws: float  # for a test, as a part of what the space's check_cost calls for
    patience: int  # draws without a candidate; far fewer on a tight budget, which asks for speed
    failures: int  # see FailureDiscount
    remembered: int  # collisions
    usual_checks: int  # a budget of n times as many lowers the price n² times


_USUAL = _Defaults(1e-4, 0, 1.0, patience=1500, failures=120, remembered=128, usual_checks=150)
# Each check is a call of the user's code, and few are needed since each says where it fails.
_WITH_WITNESSES = _USUAL._replace(price=3e-4, failures=55)
# A motion check takes only a few calls of a point checker.
_BY_POINTS = _Defaults(1.2e-4, 1.6, 0.2, 200, failures=80, remembered=128, usual_checks=600)
# A failed check says what to try next.
_WITH_ESCAPES = _Defaults(1.2e-4, 0.4, 0.2, 30, failures=200, remembered=64, usual_checks=600)

_PRICE_BY_DIMENSION = 6e-4  # divided by the dimension, since gains come in smaller steps in many
_MISSED_GAIN = 1.3  # see FailureDiscount
_TIGHT_BUDGET = 150  # checks
_TIGHT_WAYPOINT = 1.8e-4  # a waypoint's worth at that budget, which rises as the budget falls
_FEWEST_DRAWS, _MANY_DRAWS, _MOST_DRAWS = 4, 20, 1000
_DRAWS_THROUGH_PYTHON = 12  # where scoring a candidate calls a function of the user's
_PUSH_OUTS, _FEW_PUSH_OUTS = 6, 2  # in a row: as a rule, and on a tight budget or with no model
_MODEL_FREE_PRICE, _MODEL_FREE_FAILURES, _MODEL_FREE_PATIENCE = 2e-3, 20, 20

_WINDOW = 32  # waypoints
_REMEMBERED = 4096  # collisions


@dataclass(frozen=True, kw_only=True, eq=False)
class Learned:
    """The default method, in which several moves compete by p·gain − price, with p from a model.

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
        parts = self._without_model() if self.model is None else self._with_model(task)
        # On a tight budget, a few draws are best spent on the plain shortcuts, which come first.
        effort, has_draws_to_spare = _effort(task), self._draws(task) >= _MANY_DRAWS
        return Rule(
            self.moves,
            *parts,
            metric=task.space.geometry.metric,
            pace=1.0 if has_draws_to_spare else min(effort, 1) ** 2,
            push_outs=_PUSH_OUTS if effort >= 1 and self.model else _FEW_PUSH_OUTS,
            window=_WINDOW,
        )

    def _without_model(self) -> tuple[Utility, AcceptanceThreshold]:
        price = self.price or _MODEL_FREE_PRICE
        discount = FailureDiscount(len(self.moves), _MODEL_FREE_FAILURES)
        threshold = AcceptanceThreshold.best_of(self.draws or 1, patience=_MODEL_FREE_PATIENCE)
        return Utility(LegBelief(), Prices(check=price, waypoint=price), discount), threshold

    def _with_model(self, task: Task) -> tuple[Utility, AcceptanceThreshold]:
        usual, effort = _defaults(task.space), _effort(task)
        extra = max(effort, 1)
        price = (
            self.price or min(_PRICE_BY_DIMENSION / task.space.dimension, usual.price) / extra**2
        )
        # Extra waypoints take checks to move, which a tight budget cannot afford.
        checks = 2 + usual.waypoint * max(task.space.dimension - 2, 0)
        waypoint = max(checks * price, _TIGHT_WAYPOINT / effort**2 if effort < 1 else 0)
        draws = self._draws(task)
        patience = int(5 * draws + usual.patience * min(effort, 1.5) ** 3)
        discount = FailureDiscount(len(self.moves), usual.failures * extra, _MISSED_GAIN * extra)
        utility = Utility(self._belief(task), Prices(check=price, waypoint=waypoint), discount)
        return utility, AcceptanceThreshold.adaptive(draws, patience=patience)

    def _belief(self, task: Task) -> LearnedBelief:
        names = [move.name for move in self.moves]
        if isinstance(self.model, Model):
            estimator: Estimator = self.model.network(tuple(names))
        else:
            assert self.model is not None
            estimator = FunctionEstimator(self.model, names, task.budget)
        shifts = np.array([self.shifts.get(name, 0.0) for name in names], np.float64)
        known = self._known(task.infeasible)
        remembered = int(_defaults(task.space).remembered * max(_effort(task), 1))
        return LearnedBelief(estimator, shifts, known, task.space.geometry.metric, remembered)

    def _known(self, more: Matrix) -> Matrix:
        return np.concatenate([inputs.points("collisions", self.collisions, more.shape[1]), more])

    def _draws(self, task: Task) -> float:
        return self.draws or self._usual_draws(task) * math.sqrt(max(_effort(task), 1))

    def _usual_draws(self, task: Task) -> float:
        calls_python = task.custom_cost or task.space.geometry.metric.calls_python
        if calls_python or not isinstance(self.model, Model):
            return _DRAWS_THROUGH_PYTHON
        space, budget = task.space, task.budget
        # Behind a point checker, checks are worth more thought when their number is limited.
        is_scarce = budget.max_states < UNLIMITED or budget.max_checks < _TIGHT_BUDGET
        thinks_more = space.geometry.knows_only_points and is_scarce
        part = 1.0 if thinks_more else _defaults(space).draws
        draws = 4 * math.sqrt(space.check_cost) * part
        return min(max(draws, _FEWEST_DRAWS), _MOST_DRAWS)


def _defaults(space: Space) -> _Defaults:
    if space.geometry.guides:
        return _WITH_ESCAPES
    if space.geometry.knows_only_points:
        return _BY_POINTS
    finds = isinstance(space.geometry, Callbacks) and space.geometry.finds_collisions
    return _WITH_WITNESSES if finds else _USUAL


def _effort(task: Task) -> float:
    """Below 1 on a tight budget, and above 1 on one that a usual run would not use up."""
    checks, usual = task.budget.max_checks, _defaults(task.space).usual_checks
    if checks < _TIGHT_BUDGET:
        return max(checks / _TIGHT_BUDGET, 1 / 6)
    return 1.0 if checks == UNLIMITED else min(max(checks / usual, 1.0), 6)

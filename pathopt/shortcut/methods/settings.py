"""How hard the learned method tries, given the kind of space and the budget.

The numbers were chosen on generated worlds and arm scenes that no benchmark uses.
"""

import math
from typing import NamedTuple

from pathopt.core.budget import UNLIMITED, Limits
from pathopt.cspaces.callbacks import Callbacks
from pathopt.cspaces.space import Space
from pathopt.shortcut.methods.method import Task


class _Usual(NamedTuple):
    """What suits one kind of space, when the budget is neither tight nor very large."""

    price: float = 1e-4  # the most that a check costs, as a part of the path's cost
    waypoint: float = 0.0  # one fewer is worth two checks, and so many more a dimension above 2
    draws: float = 1.0  # as a part of what the space's check_cost calls for
    patience: int = 1500
    failures: int = 120
    remembered: int = 128
    pace: float = 1.0
    checks: int = 150  # a budget of n times as many lowers the price n² times


# Each check is a call of the user's code, and few are needed since each says where it fails.
_WITH_WITNESSES = _Usual(price=3e-4, failures=55)
# A motion check takes only a few calls of a point checker.
_BY_POINTS = _Usual(price=1.2e-4, waypoint=1.6, draws=0.2, patience=200, failures=80, checks=600)
# A failed check says what to try next, so plain shortcuts go on paying for much longer.
_WITH_ESCAPES = _BY_POINTS._replace(
    waypoint=0.4, patience=5, failures=200, remembered=64, pace=0.03
)

_PRICE_BY_DIMENSION = 6e-4  # divided by the dimension, since gains come in smaller steps in many
_MISSED_GAIN = 1.3
TIGHT_BUDGET, _LEAST_EFFORT, _MOST_EFFORT = 150, 1 / 6, 6
_TIGHT_WAYPOINT = 1.8e-4  # a waypoint's worth at that budget, which rises as the budget falls
_FEWEST_DRAWS, _MANY_DRAWS, _MOST_DRAWS = 4, 20, 1000
_DRAWS_THROUGH_PYTHON = 12
_SECONDS_A_UNIT, _THINKING = 1e-7, 10  # of check_cost; and the units that choosing a check takes
_STATES_A_CHECK = 8
_PUSH_OUTS, FEW_PUSH_OUTS = 6, 2


class Settings(NamedTuple):
    """The numbers of one rule."""

    price: float  # of a check, as a part of the path's cost
    waypoint: float  # what one fewer is worth, likewise
    draws: float  # for each test
    patience: int  # draws without a candidate, after which the search stops
    failures: float  # see FailureDiscount
    missed_gain: float
    remembered: int  # collisions
    pace: float  # see Rule
    push_outs: int

    @classmethod
    def of(
        cls, task: Task, price: float | None, draws: float | None, python_model: bool
    ) -> "Settings":
        """The settings for a task. A price or a number of draws that is given is kept."""
        usual, dimension = _usual(task.space), task.space.dimension
        effort = _effort(task.aim, usual)
        extra, is_tight = max(effort, 1), effort < 1
        price = price or _price(task.space, effort)
        draws = draws or _draws(task, usual, python_model) * math.sqrt(extra)
        waypoint = (2 + usual.waypoint * max(dimension - 2, 0)) * price
        # A tight budget asks for speed. It cannot afford the checks that extra waypoints take, and
        # is best spent on the plain shortcuts, unless it has many draws in the plane.
        stays_plain = is_tight and (dimension > 2 or draws < _MANY_DRAWS)
        return cls(
            price=price,
            waypoint=max(waypoint, _TIGHT_WAYPOINT / effort**2) if is_tight else waypoint,
            draws=draws,
            patience=int(5 * draws + usual.patience * min(effort, 1.5) ** 3),
            failures=usual.failures * extra,
            missed_gain=_MISSED_GAIN * extra,
            remembered=int(usual.remembered * extra),
            pace=min(usual.pace, effort**2) if stays_plain else usual.pace,
            push_outs=FEW_PUSH_OUTS if is_tight else _PUSH_OUTS,
        )


class Effort(NamedTuple):
    """How hard ``auto`` tries under its limits, of whichever kind."""

    aim: int  # see Task
    price: float
    is_high: bool  # the limits allow more than a usual run takes

    @classmethod
    def of(cls, space: Space, limits: Limits, price: float | None) -> "Effort":
        """Time and state checks count as the motion checks that they are declared to pay for."""
        usual, (checks, seconds, states) = _usual(space), limits
        aims: list[float] = [] if checks is None else [checks]
        if seconds is not None:
            aims.append(seconds / (_SECONDS_A_UNIT * (space.check_cost + _THINKING)))
        if states is not None and space.geometry.sampled:
            aims.append(states / _STATES_A_CHECK)
        aim = min(*aims, _MOST_EFFORT * usual.checks) if aims else 0
        aim = int(aim) if aim > usual.checks else UNLIMITED
        return cls(aim, price or _price(space, _effort(aim, usual)), aim < UNLIMITED)


def _price(space: Space, effort: float) -> float:
    return min(_PRICE_BY_DIMENSION / space.dimension, _usual(space).price) / max(effort, 1) ** 2


def _usual(space: Space) -> _Usual:
    if space.geometry.guides:
        return _WITH_ESCAPES
    if space.geometry.knows_only_points:
        return _BY_POINTS
    finds = isinstance(space.geometry, Callbacks) and space.geometry.finds_collisions
    return _WITH_WITNESSES if finds else _Usual()


def _effort(checks: int, usual: _Usual) -> float:
    """Below 1 on a tight budget, and above 1 on one that a usual run would not use up."""
    if checks < TIGHT_BUDGET:
        return max(checks / TIGHT_BUDGET, _LEAST_EFFORT)
    return 1.0 if checks == UNLIMITED else min(max(checks / usual.checks, 1.0), _MOST_EFFORT)


def _draws(task: Task, usual: _Usual, python_model: bool) -> float:
    space, budget = task.space, task.budget
    if python_model or callable(task.cost) or space.geometry.metric.calls_python:
        return _DRAWS_THROUGH_PYTHON
    # Behind a point checker, checks are worth more thought when their number is limited.
    is_scarce = budget.max_states < UNLIMITED or task.aim < TIGHT_BUDGET
    part = 1.0 if space.geometry.knows_only_points and is_scarce else usual.draws
    return min(max(4 * math.sqrt(space.check_cost) * part, _FEWEST_DRAWS), _MOST_DRAWS)

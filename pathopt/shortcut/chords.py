"""The probability and utility of every chord of a path, as in Hauser (2009), section 5."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Flags, Matrix
from pathopt.core.budget import Budget
from pathopt.core.errors import PathoptError
from pathopt.core.jit import kernel
from pathopt.cspaces.space import Space, require_space
from pathopt.shortcut.methods import as_method
from pathopt.shortcut.methods.method import Method, Task
from pathopt.shortcut.path import Candidate, Objective, Route
from pathopt.shortcut.path.polyline import UNCHECKED, Polyline
from pathopt.shortcut.selection.utility import Utility

_MOST_PLACES = 2000


class Chords(NamedTuple):
    """A method's scores for the chords between n places on a path.

    Entry (i, j) of a table is for the chord from place i to place j. It is NaN unless i < j.

    Attributes:
        path: (k, d).
        infeasible: (m, d), the collisions that were known.
        places: (n, d), evenly spaced along the path.
        chance: (n, n), the probability that the chord is free.
        utility: (n, n), that probability times the length saved, less the price of the check.
    """

    path: Matrix
    infeasible: Matrix
    places: Matrix
    chance: Matrix
    utility: Matrix


def appraise_chords(
    path: ArrayLike,
    space: Space,
    *,
    method: str | Method = "learned",
    infeasible: ArrayLike = (),
    places: int = 100,
) -> Chords:
    """Score every chord between evenly spaced places on an (n, d) path, and check none.

    Args:
        infeasible: (m, d) configurations known to collide.
    """
    dimension, metric = require_space(space).dimension, space.geometry.metric
    points = inputs.points("path", path, dimension)
    known = inputs.points("infeasible", infeasible, dimension)
    if not space.length(points) > 0 or inputs.count("places", places, least=2) > _MOST_PLACES:
        raise PathoptError(f"chords need a path of some length, and up to {_MOST_PLACES} places")
    rule, chord = as_method(method).rule(Task(space, known, Budget(), None)), Candidate(dimension)
    chord.move_index = rule.moves.names.index("corner") if "corner" in rule.moves.names else 0
    route, objective = Route(metric), Objective(None, space, Budget())
    _load(route, points.copy(), np.zeros(len(points), np.bool_), objective)
    along, (chance, utility) = np.empty((places, dimension)), np.full((2, places, places), np.nan)
    _fill(rule.utility, route.whole, objective, chord, along, chance, utility)
    return Chords(points, known, along, chance, utility)


@kernel
def _load(route: Route, points: Matrix, kept: Flags, objective: Objective) -> None:
    route.load(points, kept, objective, UNCHECKED, False)


@kernel
def _fill(
    scorer: Utility,
    path: Polyline,
    objective: Objective,
    chord: Candidate,
    along: Matrix,
    chance: Matrix,
    utility: Matrix,
) -> None:
    scorer.begin(path)
    step = path.length() / (len(along) - 1)
    for i in range(len(along)):
        path.point_at(path.place_at(i * step), along[i])
        for j in range(i + 1, len(along)):
            chord.span(path, path.place_at(i * step), path.place_at(j * step), 1)
            chord.measure(path, objective)
            if chord.length > 0.0:
                chance[i, j] = scorer.belief.chance(path, chord, 0)
                utility[i, j] = chance[i, j] * chord.gain - scorer.prices.of(path, chord.length)

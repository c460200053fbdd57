"""The expected utility of testing a candidate: p·gain − price."""

import math

from pathopt.core.jit import Struct, inline
from pathopt.cspaces.checker import Checker
from pathopt.shortcut.beliefs.belief import LegBelief
from pathopt.shortcut.path import Candidate, Polyline
from pathopt.shortcut.selection.discount import FailureDiscount
from pathopt.shortcut.selection.prices import Prices

_ROUNDING = 1e-13  # of the path's cost; a smaller gain counts as none


class Utility(Struct):
    """Scores candidates by a belief and prices."""

    belief: LegBelief
    prices: Prices
    discount: FailureDiscount

    def __init__(self, belief: LegBelief, prices: Prices, discount: FailureDiscount) -> None:
        self.belief, self.prices, self.discount = belief, prices, discount

    @inline
    def begin(self, path: Polyline) -> None:
        self.discount.clear()
        self.belief.begin(path)

    @inline
    def gain(self, path: Polyline, candidate: Candidate) -> float:
        """What a candidate gains if it is free: cost and waypoints saved, then discounted."""
        saved = candidate.waypoints_saved()
        if not candidate.gain > path.cost() * (-_ROUNDING if saved > 0 else _ROUNDING):
            return -math.inf
        gain = candidate.gain + self.prices.waypoint * path.cost() * min(saved, 2)
        return gain * self.discount.factor(candidate.move_index)

    @inline
    def score(self, path: Polyline, candidate: Candidate, bar: float) -> float:
        """(p·gain − price) ÷ the expected number of checks; or −∞ if p·gain is below the bar.

        p is the probability of the least likely leg, not the product over the legs. Neighbouring
        legs tend to pass together, and a detour that fails keeps the legs that passed.
        """
        gain, p = self.gain(path, candidate), 1.0
        for i in range(candidate.size):
            if p * gain <= bar:
                return -math.inf
            leg = candidate.legs[i]
            candidate.set_chance(i, 1.0 if leg.known else self.belief.chance(path, candidate, i))
            p = min(p, leg.chance)
        candidate.order_legs()
        checks, price, reached = 0.0, 0.0, 1.0  # reached: the probability that a test is needed
        for n in range(candidate.size):
            leg = candidate.legs[candidate.legs[n].order]
            if not leg.known:
                checks += reached
                price += reached * self.prices.charged(path, leg.length)
            reached *= leg.chance
        return (p * gain - price) / checks

    @inline
    def observe(self, path: Polyline, candidate: Candidate, leg: int, checker: Checker) -> None:
        """Update the belief and the discount by a leg that has just been tested."""
        self.belief.observe(path, candidate, leg, checker)
        if not candidate.legs[leg].free:
            expected = max(candidate.gain, 0.0) * candidate.legs[leg].chance / path.cost()
            self.discount.add_failure(candidate.move_index, expected, checker.located)

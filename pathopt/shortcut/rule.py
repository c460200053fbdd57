"""The choice rule: draw candidates, and pick the one with the best p·gain − cost."""

import math

from pathopt.core.budget import UNLIMITED
from pathopt.core.compile import inline
from pathopt.core.random import Stream
from pathopt.core.struct import Struct
from pathopt.cspaces.checker import Checker
from pathopt.shortcut.belief import Belief
from pathopt.shortcut.candidate import Candidate
from pathopt.shortcut.moves import Move
from pathopt.shortcut.objective import Objective
from pathopt.shortcut.polyline import Polyline

NO_CHOICE = -1

_ROUNDING = 1e-13  # of the path's cost: a gain this small is no gain


class Rule(Struct):
    """One assembly of moves, belief and prices.

    Args:
        draws: how many candidates compete for each test.
        patience: how many draws may fail to pay before the search stops.
        most_tests: the search stops after so many, in any case.
        check_price: the price of a check, as a fraction of the path's cost.
        length_price: the price of checking a unit of length, c_s.
        waypoint_worth: what one waypoint fewer is worth, as a fraction of the path's cost.
        heeds_price: if False, prices are only recorded, and any gain is worth a test.
        window: a path that ends with more waypoints is also smoothed this many at a time.
    """

    moves: tuple[Move, ...]
    total_weight: float
    belief: Belief
    candidates: tuple[Candidate, ...]  # the best so far, and the one being drawn
    draws: int
    patience: int
    most_tests: int
    check_price: float
    length_price: float
    waypoint_worth: float
    heeds_price: bool
    window: int

    def __init__(
        self,
        moves: tuple[Move, ...],
        belief: Belief,
        *,
        dimension: int,
        draws: int,
        patience: int,
        most_tests: int = UNLIMITED,
        check_price: float = 0.0,
        length_price: float = 0.0,
        waypoint_worth: float = 0.0,
        heeds_price: bool = True,
        window: int = UNLIMITED,
    ) -> None:
        self.moves, self.total_weight = moves, sum(move.weight for move in moves)
        self.belief = belief
        self.candidates = (Candidate(dimension), Candidate(dimension))
        self.draws, self.patience, self.most_tests = draws, patience, most_tests
        self.check_price, self.length_price = check_price, length_price
        self.waypoint_worth, self.heeds_price, self.window = waypoint_worth, heeds_price, window

    @inline
    def price(self, path: Polyline, length: float) -> float:
        """What checking a segment costs, in the units of the path's cost."""
        return path.cost() * (self.check_price + self.length_price * length / path.length())

    def choose(self, path: Polyline, objective: Objective, stream: Stream, checker: Checker) -> int:
        """The index of the candidate to test next, or NO_CHOICE if none pays."""
        best, spare, bar, budget = NO_CHOICE, 0, 0.0, checker.budget
        for draw in range(max(self.draws, self.patience)):
            budget.step(1)
            if budget.late or (draw >= self.draws and best != NO_CHOICE):
                break
            candidate = self.candidates[spare]
            candidate.kind = self._draw_kind(stream)
            proposed = self.moves[candidate.kind].propose(path, stream, candidate)
            if proposed and candidate.is_inside(checker.geometry):
                candidate.measure(path, objective)
                utility = self._utility(path, candidate, bar)
                if utility > bar:
                    best, spare, bar = spare, 1 - spare, utility
        return best

    @inline
    def _draw_kind(self, stream: Stream) -> int:
        kind, rest = 0, stream.random() * self.total_weight
        for i in range(len(self.moves) - 1):
            rest -= self.moves[i].weight
            kind += rest >= 0.0
        return kind

    @inline
    def _utility(self, path: Polyline, candidate: Candidate, bar: float) -> float:
        """p·gain − expected price; or −∞ as soon as it is clear that this is below the bar."""
        saved = candidate.waypoints_saved()
        if not candidate.gain > path.cost() * (-_ROUNDING if saved > 0 else _ROUNDING):
            return -math.inf
        expected = candidate.gain + self.waypoint_worth * path.cost() * min(saved, 2)
        for i in range(candidate.size):
            if expected - self.check_price * path.cost() <= bar:
                return -math.inf
            candidate.legs[i].chance = self.belief.chance(path, candidate, i)
            expected *= candidate.legs[i].chance
        candidate.order_legs()
        reached = 1.0 if self.heeds_price else 0.0  # the chance that a leg's test is needed
        for n in range(candidate.size):
            leg = candidate.legs[candidate.legs[n].turn]
            expected -= reached * self.price(path, leg.length)
            reached *= leg.chance
        return expected

"""The choice rule: draw candidates, and pick one with a high p·gain − price."""

import math

import numpy as np

from pathopt.core.arrays import Vector
from pathopt.core.budget import UNLIMITED
from pathopt.core.compile import inline
from pathopt.core.random import Stream
from pathopt.core.struct import Struct
from pathopt.cspaces.checker import Checker
from pathopt.shortcut.belief import Belief
from pathopt.shortcut.candidate import Candidate
from pathopt.shortcut.deflector import CHANCE, Deflector
from pathopt.shortcut.fatigue import Fatigue
from pathopt.shortcut.moves import Move
from pathopt.shortcut.objective import Objective
from pathopt.shortcut.polyline import Polyline
from pathopt.shortcut.prices import Prices
from pathopt.shortcut.standard import Standard

NO_CHOICE = -1

_ROUNDING = 1e-13  # of the path's cost: a gain this small is no gain


class Rule(Struct):
    """One assembly of moves, a belief, prices and a standard that a candidate must meet.

    Args:
        bends: how often in a row a candidate that failed may be bent and tried again.
        most_tests: the search stops after so many, in any case.
        window: a path that ends with more waypoints is also smoothed this many at a time.
    """

    moves: tuple[Move, ...]
    shares: Vector  # the moves' cumulative weights, for now
    belief: Belief
    prices: Prices
    standard: Standard
    fatigue: Fatigue
    deflector: Deflector
    candidates: tuple[Candidate, ...]  # the best so far, and the one being drawn
    chosen: int  # the index of the last one tested
    tests: int  # on this stretch
    room: int  # for more waypoints; a cost may reward splitting edges without end
    reach: float  # the longest candidate that there is time to test
    most_tests: int
    window: int

    def __init__(
        self,
        moves: tuple[Move, ...],
        belief: Belief,
        prices: Prices,
        standard: Standard,
        *,
        dimension: int,
        fatigue: Fatigue | None = None,
        bends: int = 0,
        most_tests: int = UNLIMITED,
        window: int = UNLIMITED,
    ) -> None:
        self.moves = tuple(move.prepared(dimension) for move in moves)
        self.shares = np.empty(len(moves))
        self.belief, self.prices, self.standard = belief, prices, standard
        self.fatigue = fatigue or Fatigue(len(moves))
        self.deflector = Deflector(dimension, bends)
        self.candidates = (Candidate(dimension), Candidate(dimension))
        self.most_tests, self.window = most_tests, window

    def begin(self, path: Polyline) -> None:
        self.tests = 0
        self.fatigue.clear()
        self.deflector.forget()
        self.chosen = 0
        self.belief.begin(path)
        self.standard.begin(path.cost())
        for i in range(len(self.moves)):
            self.moves[i].begin()

    @inline
    def observe(self, path: Polyline, candidate: Candidate, leg: int, checker: Checker) -> None:
        """Take in a leg that has just been tested."""
        self.belief.observe(path, candidate, leg, checker)
        if not candidate.legs[leg].free:
            expected = max(candidate.gain, 0.0) * candidate.legs[leg].chance / path.cost()
            self.fatigue.fail(candidate.kind, expected, checker.located)
            self.moves[candidate.kind].failed(path, candidate)
            self.deflector.note(leg, checker)

    def follow(self, candidate: Candidate) -> None:
        for i in range(len(self.moves)):
            self.moves[i].follow(candidate)

    def choose(self, path: Polyline, objective: Objective, stream: Stream, checker: Checker) -> int:
        """The index of the candidate to test next, or NO_CHOICE if none pays."""
        if path.size == 2 and not objective.asks:
            return NO_CHOICE
        if not self._tries_again(path, objective, stream, checker):
            self.deflector.forget()
            self.chosen = self._draw(path, objective, stream, checker)
        return self.chosen

    @inline
    def _tries_again(
        self, path: Polyline, objective: Objective, stream: Stream, checker: Checker
    ) -> bool:
        """Does the candidate that has just failed still pay, once it is bent?"""
        if self.deflector.bends >= self.deflector.most:
            return False
        candidate = self.candidates[self.chosen]
        if not self.deflector.bend(path, candidate, stream):
            return False
        candidate.clamp(checker.geometry)
        candidate.measure(path, objective)
        for i in range(candidate.size):
            candidate.legs[i].chance = 1.0 if candidate.legs[i].known else CHANCE
        candidate.order_legs()
        return self._worth(path, candidate) > candidate.size * self.prices.heeded(path, 0.0)

    @inline
    def _draw(self, path: Polyline, objective: Objective, stream: Stream, checker: Checker) -> int:
        standard, budget = self.standard, checker.budget
        self._weigh_moves(self.tests)
        least_price = self.prices.heeded(path, 0.0)
        best, spare, highest = NO_CHOICE, 0, 0.0
        standard.open()
        while standard.wants_more(best != NO_CHOICE, least_price) and not budget.late:
            budget.step(1)
            if standard.starts_to_despair():
                self._weigh_moves(UNLIMITED)
            candidate = self.candidates[spare]
            candidate.kind = self._draw_kind(stream)
            proposed = self.moves[candidate.kind].propose(path, stream, candidate)
            if proposed and candidate.is_inside(checker.geometry):
                candidate.measure(path, objective)
                bar = max(highest, standard.aspiration)
                utility = self._utility(path, candidate, bar + least_price)
                if utility > bar:
                    best, spare, highest = spare, 1 - spare, utility
        self.tests += 1
        return best

    @inline
    def _weigh_moves(self, tests: int) -> None:
        total = 0.0
        for i in range(len(self.moves)):
            total += self.moves[i].weight_after(tests)
            self.shares[i] = total

    @inline
    def _draw_kind(self, stream: Stream) -> int:
        kind, last = 0, len(self.shares) - 1
        share = stream.random() * self.shares[last]
        for i in range(last):
            kind += share >= self.shares[i]
        return kind

    @inline
    def _worth(self, path: Polyline, candidate: Candidate) -> float:
        """What a candidate is counted to gain, if it is free."""
        saved = candidate.waypoints_saved()
        if saved < -self.room or candidate.length > self.reach:
            return -math.inf
        if not candidate.gain > path.cost() * (-_ROUNDING if saved > 0 else _ROUNDING):
            return -math.inf
        gain = candidate.gain + self.prices.waypoint * path.cost() * min(saved, 2)
        return gain * self.fatigue.discount(candidate.kind)

    @inline
    def _utility(self, path: Polyline, candidate: Candidate, bar: float) -> float:
        """(p·gain − price) for each check expected; or −∞ once p·gain is seen to miss the bar.

        For p, take the chance of the hardest leg, not the product over the legs. Neighbouring legs
        tend to pass together, and a detour that fails keeps the legs that passed.
        """
        gain, p = self._worth(path, candidate), 1.0
        for i in range(candidate.size):
            if p * gain <= bar:
                return -math.inf
            leg = candidate.legs[i]
            leg.chance = 1.0 if leg.known else self.belief.chance(path, candidate, i)
            p = min(p, leg.chance)
        candidate.order_legs()
        checks, price, reached = 0.0, 0.0, 1.0  # reached: the chance that a test is needed
        for n in range(candidate.size):
            leg = candidate.legs[candidate.legs[n].turn]
            if not leg.known:
                checks += reached
                price += reached * self.prices.heeded(path, leg.length)
            reached *= leg.chance
        return (p * gain - price) / checks

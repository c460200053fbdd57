"""The search as a belief MDP.

Plan(L) reveals whether L is accessible. Travel(L) needs that known; it moves the robot and looks.
The search ends when the item is found, or every unsearched place is known to be inaccessible.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from pathopt.belief import BeliefMDP, Outcome, Simulator
from pathopt.core.arrays import Indices, Matrix
from pathopt.experiments.examples.household.home import Location
from pathopt.experiments.examples.household.tour import ACCESSIBLE, UNPLANNED, Tour


class State(NamedTuple):
    """Sets of locations have a bit for each. Those in none of them have been searched."""

    here: int
    unplanned: int
    accessible: int
    inaccessible: int


FOUND = State(-1, 0, 0, 0)


@dataclass(frozen=True, eq=False)
class Action:
    verb: str
    place: int
    name: str

    def __str__(self) -> str:
        return f"{self.verb}({self.name})"


class Search(BeliefMDP[State, Action]):
    def __init__(self, locations: Sequence[Location], distances: Matrix) -> None:
        self.locations, self.distances = locations, distances.tolist()
        self.plans = [Action("Plan", i, place.name) for i, place in enumerate(locations)]
        self.travels = [Action("Travel", i, place.name) for i, place in enumerate(locations)]
        self.start = State(len(locations), 2 ** len(locations) - 1, 0, 0)
        self._mass = lru_cache(2**16)(self._add_up)

    def actions(self, belief: State) -> Sequence[Action]:
        travels = [self.travels[i] for i in members(belief.accessible)]
        return travels + [self.plans[i] for i in members(belief.unplanned)]

    def outcomes(self, belief: State, action: Action) -> Sequence[Outcome[State]]:
        here, unplanned, accessible, inaccessible = belief
        place, bit = self.locations[action.place], 1 << action.place
        if action.verb == "Plan":
            yes = State(here, unplanned - bit, accessible + bit, inaccessible)
            no = State(here, unplanned - bit, accessible, inaccessible + bit)
            p, cost = place.p_accessible, place.plan_cost
        else:
            yes, no = FOUND, State(action.place, unplanned, accessible - bit, inaccessible)
            p, cost = place.p_item / self.unsearched(belief), self.distances[here][action.place]
        return Outcome(True, yes, -cost, p), Outcome(False, no, -cost, 1 - p)

    def estimate(self, belief: State) -> float:
        """The value of going on in a fixed order. A greedy step on that can only do better."""
        tour, sought = self._tour, self.unsearched(belief)
        return -tour.cost(tour.order, belief.here, self._statuses(belief), sought) / sought

    def bounds(self, belief: State) -> tuple[float, float]:
        least = self._tour.least_cost(belief.here, self._statuses(belief))
        return self.estimate(belief), -least / self.unsearched(belief)

    def unsearched(self, belief: State) -> float:
        """The prior probability that the item has not been found by now."""
        return self._mass(belief.unplanned | belief.accessible | belief.inaccessible)

    @cached_property
    def _tour(self) -> Tour:
        return Tour(self.locations, np.array(self.distances))

    def _statuses(self, belief: State) -> Indices:
        count = len(self.locations)
        unplanned, accessible = _flags(belief.unplanned, count), _flags(belief.accessible, count)
        return UNPLANNED * unplanned + ACCESSIBLE * accessible

    def _add_up(self, places: int) -> float:
        return sum(self.locations[i].p_item for i in members(places))


class Unlucky(Simulator[State, Action]):
    """The item is found last of all, and a cost counts as far as it is likely to be paid.

    A policy's mean is the same, but varies far less, since only accessibility is left to chance.
    """

    def __init__(self, search: Search) -> None:
        self.search, self.start = search, search.start

    def actions(self, belief: State) -> Sequence[Action]:
        return self.search.actions(belief)

    def sample(self, belief: State, action: Action, rng: Generator) -> Outcome[State]:
        yes, no = self.search.outcomes(belief, action)
        lucky = rng.random() < yes.probability if action.verb == "Plan" else not no.probability
        outcome = yes if lucky else no
        return outcome._replace(reward=outcome.reward * self.search.unsearched(belief))


@lru_cache(2**16)
def members(places: int) -> tuple[int, ...]:
    return tuple(i for i in range(places.bit_length()) if places >> i & 1)


@lru_cache(2**12)
def _flags(places: int, count: int) -> Indices:
    return np.bincount(np.array(members(places), np.int64), minlength=count)

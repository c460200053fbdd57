"""The part of the budget that a search must leave, so that its result can still be verified.

A provisional edge will take one motion check. Behind a point checker, every edge that is not yet
verified will also take its fine samples, and their time. That is most of a tight budget, but it
shrinks with the path. So if even the input could not be verified within the budget, the search goes
on for as long as it lowers the total.
"""

import math

from pathopt.core.budget import UNLIMITED, Budget
from pathopt.core.jit import Struct, inline
from pathopt.cspaces.callbacks import REFINEMENT
from pathopt.shortcut.path import Candidate
from pathopt.shortcut.path.polyline import PROVISIONAL, UNCHECKED, VERIFIED, Polyline
from pathopt.shortcut.recording.smoothed import MAX_STATE_CHECKS, TIME_LIMIT
from pathopt.shortcut.verification.sampler import Sampler

_MARGIN = 1.12  # on the fine samples, for those that are wasted on an edge that must be mended
_PATIENCE = 0.25  # of the budget: how far the total may rise above its lowest, in that search
_LITTLE_PATIENCE = 0.1  # the same, if the total has only just come within the budget
_LIKELY_STRETCH = 1.4  # of a smoothed path, over the straight line
_ENOUGH_TO_TIME = 16  # state checks
_FOR_MENDING, WORTH_MENDING = 6, 20  # motion checks, and the least budget that keeps them


class Reserve(Struct):
    """Counts the edges of the whole path that are not verified, as its stretches change."""

    sampler: Sampler
    budget: Budget
    counts_samples: bool  # the state checks or the time are limited, behind a point checker
    counts_edges: bool
    samples_per_length: float
    least_overrun: float  # of the budget, by what has been used and what is needed
    fell_short: bool  # something has been refused for lack of samples
    nearest_limit: int  # as a reason for stopping
    input_edges: int  # which are checked outside the budget
    input_length: float
    likely_length: float  # of the result, at best
    provisional: int
    unchecked: int
    length: float  # of both kinds
    # The same three, for the current stretch alone.
    stretch_provisional: int
    stretch_unchecked: int
    stretch_length: float

    def __init__(self, sampler: Sampler) -> None:
        self.sampler, self.budget = sampler, sampler.checker.budget

    def begin_path(self, path: Polyline) -> None:
        budget, samples = self.budget, 0.0
        self.counts_samples = budget.limits_work() and self.sampler.pays_for_samples
        self.counts_edges = self.counts_samples or budget.max_checks < UNLIMITED
        for edge in range(1, path.size if self.counts_samples else 0):
            samples += self.sampler.full_price(path.points[edge - 1], path.points[edge])
        self.samples_per_length = samples / path.length() if samples > 0.0 else 0.0
        ends = path.points[0], path.points[path.size - 1]
        self.likely_length = _LIKELY_STRETCH * path.metric.distance(ends[0], ends[1])
        self.begin_search(path)
        self.input_edges, self.input_length = self.unchecked, self.length

    def begin_search(self, path: Polyline) -> None:
        self.begin_stretch(path)
        self.fell_short, self.least_overrun = False, math.inf
        self.provisional, self.unchecked = self.stretch_provisional, self.stretch_unchecked
        self.length = self.stretch_length

    def begin_stretch(self, stretch: Polyline) -> None:
        last = stretch.size - 1 if self.counts_edges else 0
        self.stretch_provisional = stretch.count(PROVISIONAL, 0, last)
        self.stretch_unchecked = stretch.count(UNCHECKED, 0, last)
        self.stretch_length = _unverified(stretch, 0, last) if self.counts_samples else 0.0

    @inline
    def update(self, stretch: Polyline) -> None:
        """Note that the stretch has changed."""
        if self.counts_edges:
            before = self.length
            self._add_stretch(-1)
            self.begin_stretch(stretch)
            self._add_stretch(1)
            self.least_overrun = math.inf if self.length > 1.02 * before else self.least_overrun

    @inline
    def _add_stretch(self, sign: int) -> None:
        self.provisional += sign * self.stretch_provisional
        self.unchecked += sign * self.stretch_unchecked
        self.length += sign * self.stretch_length

    @inline
    def checks(self) -> int:
        """The motion checks to leave. Input edges that are gone leave theirs for mending."""
        mends = self.unchecked > 0 and self.budget.max_checks >= WORTH_MENDING
        spare = self.input_edges - self.unchecked
        return self.provisional + (max(_FOR_MENDING - spare, 0) if mends else 0)

    def leaves_samples(self) -> bool:
        """May the search go on?"""
        overrun = self._overrun(self.length)
        is_guess = self.budget.timed and self.budget.states < _ENOUGH_TO_TIME
        self.least_overrun = overrun if is_guess else min(self.least_overrun, overrun)
        return self._allows(overrun)

    def _overrun(self, length: float) -> float:
        """The part by which the budget falls short of verifying this length. Notes the limit."""
        budget, states = self.budget, _MARGIN * self.samples_per_length * length
        seconds = budget.elapsed / budget.share + states * self.sampler.seconds_per_state()
        of_time = seconds / (budget.time_limit + 1e-12)
        of_states = (budget.states / budget.share + states) / (budget.max_states + 0.5)
        self.nearest_limit = TIME_LIMIT if of_time > of_states else MAX_STATE_CHECKS
        return max(of_time, of_states) - 1.0

    def _allows(self, overrun: float) -> bool:
        """Is this overrun tolerable? If not, note that the budget has cut the search short."""
        budget, least, tolerated = self.budget, self.least_overrun, 0.0
        if self.input_edges > 0:  # the tighter the budget is, the more a shorter path saves
            tolerated = max(min(least + _PATIENCE, 2 * least + _LITTLE_PATIENCE), 0.0)
        # Even under a strict limit, the opening may gamble on shortening the path enough.
        is_opening = self.sampler.by_points and budget.spent() < _PATIENCE * budget.share
        allows = overrun <= tolerated or (is_opening and self._overrun(self.likely_length) <= 0.0)
        self.fell_short |= not allows
        return allows

    def leaves_samples_for(self, path: Polyline, candidate: Candidate) -> bool:
        """Could the path still be verified, with this candidate in it?"""
        first, last = candidate.first, candidate.last
        head = candidate.start_arc - path.marks[first].arc
        tail = path.marks[last].arc - candidate.start_arc - candidate.replaced
        trimmed = head * _weight(path, first + 1) + tail * _weight(path, last)
        more = candidate.length + trimmed - _unverified(path, first, last)
        return self._allows(self._overrun(self.length + more))

    def is_overdrawn(self) -> bool:
        """Has the gamble of the opening been lost, so that the path cannot be verified?"""
        is_strict = self.counts_samples and self.input_edges == 0
        return is_strict and self._overrun(self.length / _MARGIN) > 0.0

    def leaves_all_samples(self, path: Polyline) -> bool:
        """Could even the edges that the user vouches for be sampled finely?"""
        return not self.counts_samples or self._overrun(path.length()) <= 0.0

    def limit_reached(self, otherwise: int) -> int:
        """The limit on time or on state checks that has stopped a search, if one has."""
        if self.budget.exhausted():
            return TIME_LIMIT if self.budget.late else MAX_STATE_CHECKS
        return self.nearest_limit if self.fell_short else otherwise

    def release_for_verifying(self) -> None:
        """Release the whole budget, and on top of it what checking the input would take."""
        self.budget.release(1.0)
        states = self.samples_per_length * self.input_length
        seconds = states * self.sampler.seconds_per_state()
        self.budget.extend(self.input_edges, math.ceil(states), seconds)


@inline
def _unverified(path: Polyline, first: int, last: int) -> float:
    """The length of the edges between two waypoints that are not verified."""
    length = 0.0
    for i in range(first + 1, last + 1):
        if path.marks[i].status != VERIFIED:
            length += (path.marks[i].arc - path.marks[i - 1].arc) * _weight(path, i)
    return length


@inline
def _weight(path: Polyline, edge: int) -> float:
    """A part of an edge that the user vouches for may make do with the coarse samples."""
    return 1 / REFINEMENT if path.marks[edge].vouched else 1.0

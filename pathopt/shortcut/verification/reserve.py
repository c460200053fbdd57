"""The part of the budget that a search must leave, so that its result can still be verified.

A provisional edge will take one motion check. Behind a point checker, every edge that is not yet
verified will also take its fine samples, and their time. That is most of a tight budget, but it
shrinks with the path, so a search starts even if the input itself could not be verified within it.
"""

import math

from pathopt.core.budget import UNLIMITED, Budget
from pathopt.core.jit import Struct, inline
from pathopt.shortcut.path import Candidate
from pathopt.shortcut.path.polyline import PROVISIONAL, UNCHECKED, VERIFIED, Polyline
from pathopt.shortcut.recording.smoothed import CONVERGED, MAX_STATE_CHECKS, TIME_LIMIT
from pathopt.shortcut.verification.sampler import Sampler

_MARGIN = 1.2  # on the fine samples, for those that are wasted on an edge that must be mended
_OPENING = 0.25  # of the budget, which a search of an unchecked input may always use
_FOR_MENDING, _WORTH_RESERVING = 4, 20  # motion checks, and the least budget that keeps them


class Reserve(Struct):
    """Counts the edges that are not verified, in the current stretch and in the rest of the path."""

    sampler: Sampler
    budget: Budget
    counts_samples: bool  # the state checks or the time are limited, behind a point checker
    counts_edges: bool
    samples_per_length: float
    short_of: int  # the limit that has last left too few samples, as a reason for stopping
    input_edges: int  # which are checked outside the budget
    input_length: float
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
        is_limited = budget.timed or budget.max_states < UNLIMITED
        self.counts_samples = is_limited and self.sampler.by_points
        self.counts_edges = self.counts_samples or budget.max_checks < UNLIMITED
        for edge in range(1, path.size if self.counts_samples else 0):
            samples += self.sampler.full_price(path.points[edge - 1], path.points[edge])
        self.samples_per_length = samples / path.length() if samples > 0.0 else 0.0
        self.begin_search(path)
        self.input_edges, self.input_length = self.unchecked, self.length

    def begin_search(self, path: Polyline) -> None:
        self.begin_stretch(path)
        self.short_of = CONVERGED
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
        self._add_stretch(-1)
        self.begin_stretch(stretch)
        self._add_stretch(1)

    @inline
    def _add_stretch(self, sign: int) -> None:
        self.provisional += sign * self.stretch_provisional
        self.unchecked += sign * self.stretch_unchecked
        self.length += sign * self.stretch_length

    @inline
    def checks(self) -> int:
        """The motion checks to leave. Input edges that are gone leave theirs for mending."""
        mends = self.unchecked > 0 and self.budget.max_checks >= _WORTH_RESERVING
        spare = self.input_edges - self.unchecked
        return self.provisional + (max(_FOR_MENDING - spare, 0) if mends else 0)

    def leaves_samples(self, more_length: float) -> bool:
        """Could the search go on, if this much more length had to be verified?"""
        budget = self.budget
        if self.input_edges > 0 and budget.spent() < _OPENING * budget.share:
            return True
        states = _MARGIN * self.samples_per_length * (self.length + more_length)
        seconds = states * self.sampler.seconds_per_state()
        if budget.elapsed >= budget.share * (budget.time_limit - seconds):
            self.short_of = TIME_LIMIT
        elif budget.states >= budget.share * (budget.max_states - states):
            self.short_of = MAX_STATE_CHECKS
        else:
            return True
        return False

    def leaves_samples_for(self, path: Polyline, candidate: Candidate) -> bool:
        """Could the path still be verified, with this candidate in it?"""
        first, last = candidate.first, candidate.last
        trimmed = path.marks[last].arc - path.marks[first].arc - candidate.replaced
        return self.leaves_samples(candidate.length + trimmed - _unverified(path, first, last))

    def limit_reached(self, otherwise: int) -> int:
        """The limit on time or on state checks that has stopped a search, if one has."""
        if self.budget.exhausted():
            return TIME_LIMIT if self.budget.late else MAX_STATE_CHECKS
        return self.short_of if self.short_of != CONVERGED else otherwise

    def release(self, share: float) -> None:
        """Release the budget for verifying, and on top of it what checking the input would take."""
        self.budget.release(share)
        states = self.samples_per_length * self.input_length
        seconds = states * self.sampler.seconds_per_state()
        self.budget.extend(0, math.ceil(states), seconds)


@inline
def _unverified(path: Polyline, first: int, last: int) -> float:
    """The length of the edges between two waypoints that are not verified."""
    length = 0.0
    for i in range(first + 1, last + 1):
        if path.marks[i].status != VERIFIED:
            length += path.marks[i].arc - path.marks[i - 1].arc
    return length

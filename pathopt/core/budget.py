"""One stopping condition for all work: so many checks, so many seconds, or Ctrl-C."""

import math
import time
from concurrent.futures import CancelledError
from typing import NamedTuple

from pathopt.core import inputs
from pathopt.core.jit import Struct, inline, interpreted

UNLIMITED = 2**60

# Work is counted in steps of about 100 ns. Reading the clock takes the GIL, so it is done seldom.
_STEPS_WITH_DEADLINE = 300
# With no deadline, readings serve only Ctrl-C, and are spaced by how long the steps prove to take.
_FIRST_STEPS, _MOST_STEPS, _SECONDS_FOR_CTRL_C = 5000, 100_000, 0.05


class Limits(NamedTuple):
    """The arguments of a `Budget`."""

    max_checks: int | None = None
    time_limit: float | None = None
    max_state_checks: int | None = None

    @classmethod
    def checked(cls, checks: int | None, seconds: float | None, states: int | None) -> "Limits":
        """The limits that a user has given. An infinite time is none."""
        is_timed = seconds is not None and seconds != math.inf
        return cls(
            None if checks is None else _count_limit("max_checks", checks),
            inputs.non_negative("time_limit", seconds) if is_timed else None,
            None if states is None else _count_limit("max_state_checks", states),
        )

    def share(self, part: float) -> "Limits":
        """This part of each limit."""
        checks, seconds, states = self
        return Limits(
            None if checks is None else int(part * checks),
            None if seconds is None else part * seconds,
            None if states is None else int(part * states),
        )

    def with_more_checks(self, checks: int) -> "Limits":
        return self.less(-checks, 0.0, 0)

    def less(self, checks: int, seconds: float, states: int) -> "Limits":
        """What is left after this much work."""
        most_checks, most_seconds, most_states = self
        return Limits(
            None if most_checks is None else max(most_checks - checks, 0),
            None if most_seconds is None else max(most_seconds - seconds, 0.0),
            None if most_states is None else max(most_states - states, 0),
        )


class Budget(Struct):
    """Limits on the motion checks, seconds and state checks of one run. None is no limit."""

    max_checks: int
    max_states: int
    time_limit: float
    timed: bool
    checks: int  # motion checks made so far
    states: int  # state checks made so far
    elapsed: float  # at the last reading
    share: float  # the part of the limits that may be used for now
    allowed_checks: float
    allowed_states: float
    allowed_seconds: float
    late: bool  # the allowed seconds have passed
    cancelled: bool
    started: float
    steps_to_reading: int
    steps_between_readings: int
    last_reading: float

    def __init__(
        self,
        max_checks: int | None = None,
        time_limit: float | None = None,
        max_state_checks: int | None = None,
    ) -> None:
        self.steps_to_reading = self.steps_between_readings = _FIRST_STEPS
        self.last_reading = time.perf_counter()
        self.limit(max_checks, time_limit, max_state_checks)
        self.restart()

    def limit(
        self, max_checks: int | None, time_limit: float | None, max_state_checks: int | None = None
    ) -> None:
        self.max_checks = _count_limit("max_checks", max_checks)
        self.max_states = _count_limit("max_state_checks", max_state_checks)
        self.timed = timed = time_limit is not None and time_limit != math.inf
        self.time_limit = inputs.non_negative("time_limit", time_limit) if timed else math.inf

    @property
    def limited(self) -> bool:
        return self.limits_work() or self.max_checks < UNLIMITED

    @inline
    def limits_work(self) -> bool:
        """Is there a limit on what the motion checks take: on time, or on state checks?"""
        return self.timed or self.max_states < UNLIMITED

    def cancel(self) -> None:
        """Stop the run that uses this budget, from another thread."""
        self.cancelled = True

    def restart(self) -> None:
        self.checks = self.states = 0
        if self.timed:
            self.started = self.clock()
        self.release(1.0)

    def release(self, share: float) -> None:
        """Allow this part of the budget to be used; infinity lifts the limits."""
        self.share = share
        self.allowed_checks = share * (self.max_checks + 0.5)
        self.allowed_states = share * (self.max_states + 0.5)
        self.allowed_seconds, self.late = share * self.time_limit, False
        if self.timed:
            self.read_clock()

    def extend(self, checks: int, states: float, seconds: float) -> None:
        """Allow this much more, until the next `release`."""
        self.allowed_checks += checks
        self.allowed_states += states
        self.allowed_seconds += seconds
        self.late = self.elapsed >= self.allowed_seconds

    def spent(self) -> float:
        """The part used, of whichever limit is nearest."""
        counted = max(self.checks / (self.max_checks + 0.5), self.states / (self.max_states + 0.5))
        return max(counted, self.elapsed / (self.time_limit + 1e-12))

    @inline
    def exhausted(self) -> bool:
        """Is there no time, or no state check, left? A check that fails then proves nothing."""
        return self.late or self.states + 1 > self.allowed_states

    @inline
    def affords(self, checks: int) -> bool:
        return not self.exhausted() and self.checks + checks <= self.allowed_checks

    @inline
    def claim_states(self, states: int) -> bool:
        """Are so many state checks left? If not, the few that are count as used up."""
        if self.states + states > self.allowed_states:
            self.allowed_states = self.states
        return not self.exhausted()

    @inline
    def count_check(self) -> None:
        self.checks += 1
        self.step(1)

    @inline
    def step(self, steps: int) -> None:
        """Note some work, and read the clock once enough has been done."""
        self.steps_to_reading -= steps
        if self.steps_to_reading <= 0:
            self.read_clock()

    @inline
    def step_slowly(self) -> None:
        """Note a call of the user's code, which may take any time at all."""
        self.step(_STEPS_WITH_DEADLINE)

    def read_clock(self) -> None:
        now = self.clock()
        if self.timed:
            self.elapsed, self.steps_to_reading = now - self.started, _STEPS_WITH_DEADLINE
            self.late = self.elapsed >= self.allowed_seconds
            return
        is_soon = now - self.last_reading < _SECONDS_FOR_CTRL_C
        steps = self.steps_between_readings * 2 if is_soon else self.steps_between_readings // 2
        self.steps_to_reading = self.steps_between_readings = min(max(steps, 1), _MOST_STEPS)
        self.last_reading = now

    @interpreted
    def clock(self) -> float:
        """Merely by running, this also lets Python raise a pending Ctrl-C."""
        if self.cancelled:
            raise CancelledError
        return time.perf_counter()


def _count_limit(name: str, value: int | None) -> int:
    return UNLIMITED if value is None else min(inputs.count(name, value), UNLIMITED)

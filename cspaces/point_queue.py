"""The way to a user's point checker: configurations are queued, and asked about together.

One entry into Python then serves many of them, whether or not the checker itself takes batches.
"""

import reprlib
from typing import Any

import numpy as np

from pathopt.core.arrays import Flags, Indices, Matrix, Vector
from pathopt.core.budget import Budget
from pathopt.core.errors import PathoptError
from pathopt.core.jit import Struct, inline, interpreted
from pathopt.core.random import scrambled
from pathopt.cspaces.checker import Checker
from pathopt.cspaces.metric import copy

_AT_ONCE, _BATCH = 64, 4096  # points in the queue, for an ordinary and a batched checker

_SECONDS_AT_ONCE = 2e-4  # between two readings of the clock
_ENOUGH_TO_TIME = 32  # points

UNKNOWN, FREE, COLLIDES = range(3)


class Answers(Struct):
    """A hash table of the checker's answers. It forgets them all when it is full."""

    points: Matrix
    free: Flags
    size: int
    slots: Indices  # 1 + a row of ``points``, or 0

    def __init__(self, dimension: int, capacity: int) -> None:
        self.points, self.free = np.empty((capacity, dimension)), np.empty(capacity, np.bool_)
        self.slots = np.zeros(2 * capacity, np.int64)

    def clear(self) -> None:
        for slot in range(len(self.slots) if self.size else 0):
            self.slots[slot] = 0
        self.size = 0

    @inline
    def about(self, q: Vector) -> int:
        row = self.slots[self._slot(q)] - 1 if self.size else -1
        return UNKNOWN if row < 0 else FREE if self.free[row] else COLLIDES

    def add(self, q: Vector, free: bool) -> None:
        if self.size == len(self.points):
            self.clear()
        copy(q, self.points[self.size])
        self.free[self.size] = free
        self.size += 1
        self.slots[self._slot(q)] = self.size

    def _slot(self, q: Vector) -> int:
        """The slot that holds q, or the empty one where it belongs."""
        key, mask = np.uint64(0), len(self.slots) - 1
        for k in range(len(q)):
            key = scrambled(key ^ np.float64(q[k]).view(np.uint64))
        slot = int(np.int64(key)) & mask
        while self.slots[slot] and not _equal(self.points[self.slots[slot] - 1], q):
            slot = (slot + 1) & mask
        return slot


_NO_ANSWERS = Answers(dimension=0, capacity=0)


@inline
def _equal(a: Vector, b: Vector) -> bool:
    same = True
    for k in range(len(a)):
        same &= a[k] == b[k]
    return same


class PointQueue(Struct):
    """One thread's questions to a point checker.

    After `flush`, the first ``free`` rows of ``points`` are free, and those from there up to
    ``asked`` collide. Points that are among the ``answers`` are never asked about again.
    """

    points: Matrix
    size: int
    free: int
    asked: int
    batched: bool
    answers: Answers  # empty, unless the queue's owner fills it
    seconds: float  # that the checker has taken, under a time limit,
    timed_calls: int  # for so many points

    def __init__(self, is_valid: Any, dimension: int, capacity: int = _AT_ONCE) -> None:
        self.is_valid, self.points = is_valid, np.empty((capacity, dimension))
        self.answers = _NO_ANSWERS

    @inline
    def clear(self) -> None:
        self.size = self.free = self.asked = 0

    def push(self, q: Vector, checker: Checker) -> bool:
        """Queue q, unless its answer is known. False if it is known to collide."""
        # A car's motion may leave the bounds.
        answer = self.answers.about(q) if checker.geometry.within_limits(q) else COLLIDES
        if answer == UNKNOWN:
            copy(q, self.points[self.size])
            self.size += 1
        elif answer == COLLIDES:
            checker.report(q)
        return answer != COLLIDES

    def add(self, q: Vector, checker: Checker) -> bool:
        """Queue q, and flush if the queue is full. False if a point is not free."""
        return self.push(q, checker) and (self.has_room(checker.budget) or self.flush(checker))

    @inline
    def has_room(self, budget: Budget) -> bool:
        """Under a time limit, the clock is read after every call that is not known to be quick."""
        is_quick = self.size * self.seconds < _SECONDS_AT_ONCE * self.timed_calls
        return self.size < len(self.points) and (is_quick or self.batched or not budget.timed)

    @inline
    def seconds_per_point(self) -> float:
        return self.seconds / max(self.timed_calls, 1)

    def forget(self) -> None:
        """Forget the answers and their times, since the obstacles may have moved."""
        self.answers.clear()
        self.seconds, self.timed_calls = 0.0, 0

    def flush(self, checker: Checker) -> bool:
        """Are all the queued points free? If one is not, report it."""
        budget, size = checker.budget, self.size
        self.clear()
        if size == 0:
            return True
        is_timed = budget.timed and (size > 1 or self.timed_calls < _ENOUGH_TO_TIME)
        started = budget.clock() if is_timed else 0.0
        if budget.exhausted():
            return False
        count = int(min(size, budget.allowed_states - budget.states))
        self.free = self.count_free(count)
        self.asked = count if self.batched else min(self.free + 1, count)
        checker.count_states(self.asked, 0)
        budget.step_slowly()
        if is_timed:
            self.seconds += budget.started + budget.elapsed - started
            self.timed_calls += self.asked
        if self.free < self.asked:
            checker.report(self.points[(self.free + self.asked) // 2])
        return self.free == size

    @interpreted
    def count_free(self, count: int) -> int:
        """Ask about so many points in turn, and count those before the first that collides."""
        is_valid, points = self.is_valid, self.points
        for i in range(count):
            answer = is_valid(points[i].copy())
            if answer is not True and answer is not np.True_ and not verdict("is_valid", answer):
                return i
        return count


class BatchQueue(PointQueue):
    """For a checker that takes (n, d) arrays."""

    def __init__(self, is_valid: Any, dimension: int) -> None:
        super().__init__(is_valid, dimension, _BATCH)
        self.batched = True

    def count_free(self, count: int) -> int:
        """Ask about so many points at once, put the free ones first, and count those."""
        free = self.ask_batch(points := self.points[:count])
        points[:] = points[np.argsort(~free, kind="stable")]
        return int(np.count_nonzero(free))

    def ask_batch(self, points: Matrix) -> Flags:
        answer = np.asarray(self.is_valid(points.copy()) if len(points) else [])
        is_boolean = answer.dtype == np.bool_ or np.isin(answer, (0, 1)).all()
        if answer.shape != (len(points),) or not is_boolean:
            raise PathoptError(
                f"a batched is_valid must return True or False for each of its {len(points)} "
                f"rows, got {reprlib.repr(answer)}"
            )
        return answer.astype(np.bool_)


def verdict(name: str, answer: object) -> bool:
    """What the user's function of this name has answered."""
    if isinstance(answer, bool | np.bool_):
        return bool(answer)
    # A clearance or a tuple would be truthy even in collision.
    array = np.asarray(answer, object)
    if array.size != 1 or array.item() not in (0, 1):
        raise PathoptError(f"{name} must return True or False, got {reprlib.repr(answer)}")
    return bool(array.item())

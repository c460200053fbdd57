"""How a motion check is carried out: by the geometry, or point by point under a belief.

With a point checker the user pays for points, so each is a priced test. The sampler asks where the
belief gives the highest odds of a collision, for as long as those odds are worth a call. A motion
that fails then takes one or two calls, and one that passes is trusted for now after a few more.
"""

import math
from typing import NamedTuple

from pathopt.core.arrays import Vector
from pathopt.core.budget import UNLIMITED
from pathopt.core.jit import Struct, inline, virtual
from pathopt.cspaces.callbacks import REFINEMENT, Callbacks
from pathopt.cspaces.checker import Checker
from pathopt.cspaces.point_queue import Answers, PointQueue
from pathopt.shortcut.beliefs.points import PLACES, PointBelief
from pathopt.shortcut.path import Polyline

SPARSE = 3  # a kind of motion check, beside those of a geometry: only the doubtful points


class Rigour(NamedTuple):
    """How much is asked about a motion before it is trusted."""

    odds: float  # of a collision, above which a point is worth a call
    widest_gap: float  # between free samples, in units of the resolution
    stride: int  # every so many of the fine samples are considered
    between: int  # and near a collision, so many places for each of those


class _Places(NamedTuple):
    """32 of a motion's fine samples: those at (first + i·stride) / steps."""

    first: int
    stride: int
    steps: int


FOR_A_LEG, FOR_AN_AUDIT, BEFORE_A_FULL_CHECK = (
    Rigour(0.06, 16.0, 80, 1),
    Rigour(0.06, 1.0, 5, 1),
    Rigour(0.015, 1.0, 1, 4),
)

_REACH = 0.1  # of the path's length: how near a collision that has not been seen is thought to be
# A leg's samples start at most this far apart, in units of the resolution; or, if the resolution is
# very fine, this part of the path's length.
_USUAL_GAP, _GAP_BY_LENGTH = 2.0, 0.012
_ZOOM = 8
_USEFUL_BATCH = 16  # points; a batched checker's price is mostly for the call
_REMEMBERED = 2048  # answers


class Sampler(Struct):
    """Leaves the choice of samples, if there are any, to the geometry."""

    checker: Checker
    by_points: bool
    pays_for_samples: bool  # a full check calls the user's point checker for each fine sample
    widest_gap: float  # in any check by points, in units of the resolution

    def __init__(self, checker: Checker) -> None:
        self.checker, geometry = checker, checker.geometry
        self.pays_for_samples = isinstance(geometry, Callbacks) and geometry.sampled

    @staticmethod
    def of(checker: Checker) -> "Sampler":
        geometry = checker.geometry
        if isinstance(geometry, Callbacks) and geometry.knows_only_points:
            return PointSampler(checker, geometry)
        return Sampler(checker)

    def distrust(self) -> bool:
        """Sample more densely from now on, since an obstacle was missed. False if it cannot."""
        if not (self.by_points and self.widest_gap > 1 / REFINEMENT):
            return False
        # Under a limit on motion checks, there may be no third try.
        factor = 2 if self.checker.budget.max_checks == UNLIMITED else 4
        self.widest_gap = min(self.widest_gap / factor, _USUAL_GAP)
        return True

    @virtual
    def begin(self, path: Polyline, whole: bool) -> None:
        """Start on a whole path, or on a stretch of it."""

    @virtual
    def allows_motion(self, path: Polyline, a: Vector, b: Vector, kind: int) -> bool:
        """Make a motion check of this kind, while smoothing ``path``."""
        return self.checker.allows_motion(a, b, kind)

    @virtual
    def allows(self, q: Vector) -> bool:
        return not self.checker.budget.exhausted() and self.checker.allows(q)

    @virtual
    def direction_to_free(self, hit: Vector, out: Vector) -> bool:
        """Write a direction that may lead out of the last collision, if one is known."""
        return self.checker.geometry.find_escape(out)

    @virtual
    def probe(self, path: Polyline, a: Vector, b: Vector, rigour: Rigour) -> bool:
        """Ask about the doubtful points of a motion. That is not counted as a motion check."""
        return True

    @virtual
    def chance(self, path: Polyline, a: Vector, b: Vector) -> float:
        """The probability that the most doubtful point of a motion is free."""
        return 1.0

    @virtual
    def full_price(self, a: Vector, b: Vector) -> float:
        """How many state checks a full check of a motion takes, if it is sampled."""
        geometry = self.checker.geometry
        return (1 + 1 / REFINEMENT) * geometry.metric.distance(a, b) / geometry.finest_step

    @virtual
    def seconds_per_state(self) -> float:
        """What a state check has taken so far, if the budget is timed."""
        return self.checker.budget.elapsed / max(self.checker.budget.states, 1)


class PointSampler(Sampler):
    """Chooses the points that a point checker is asked about, and remembers its answers."""

    geometry: Callbacks
    queue: PointQueue
    belief: PointBelief
    reach: float  # in the current probe
    worth_a_call: float  # the odds

    def __init__(self, checker: Checker, geometry: Callbacks) -> None:
        super().__init__(checker)
        self.by_points, self.geometry, self.queue = True, geometry, geometry.queue
        self.belief = PointBelief(geometry.metric)
        self.queue.answers = Answers(len(geometry.low), _REMEMBERED)

    def begin(self, path: Polyline, whole: bool) -> None:
        self.belief.begin(path)
        if whole:
            self.queue.forget()
            gap = max(_USUAL_GAP, _GAP_BY_LENGTH * path.length() / self.geometry.resolution)
            # Where motion checks are limited, a miss costs more than calls.
            self.widest_gap = gap if self.checker.budget.max_checks == UNLIMITED else 1.0

    def allows_motion(self, path: Polyline, a: Vector, b: Vector, kind: int) -> bool:
        checker = self.checker
        if not checker.begin_motion(a, b):
            return False
        if kind == SPARSE:
            return self.probe(path, a, b, FOR_A_LEG)
        if not (self.probe(path, a, b, FOR_A_LEG) and self.allows(b) and self.allows(a)):
            return False
        free = self.geometry.samples_pass(a, b, kind, checker)
        if checker.located:
            self._observe(checker.witness, False)
        return free

    def allows(self, q: Vector) -> bool:
        self.queue.clear()
        return self._ask(q, True)

    def direction_to_free(self, hit: Vector, out: Vector) -> bool:
        self.belief.direction_to_free(hit, out)
        return True

    def probe(self, path: Polyline, a: Vector, b: Vector, rigour: Rigour) -> bool:
        # The places are among the fine samples, so a full check need not ask about them again.
        span = self.geometry.span(a, b)
        steps = max(math.ceil(REFINEMENT * span), 1)
        widest = max(min(rigour.widest_gap, self.widest_gap), 1 / REFINEMENT)
        gap = widest * path.metric.distance(a, b) / max(span, 1e-9)
        # With this reach, the odds in the middle of a wider gap are worth a call.
        self.reach = min(_REACH * path.length(), gap / (2 * math.sqrt(rigour.odds)))
        self.worth_a_call, self.checker.located = rigour.odds, False
        self.queue.clear()
        whole = _Places(0, -(-steps // (PLACES - 1)), steps)
        if not (self._probe_places(path, a, b, whole) and self._flush()):
            return False
        if whole.stride > 1 and not self.queue.batched and not self._zoom(path, a, b, whole):
            return False
        stride = max(min(rigour.stride, int(REFINEMENT * widest / 2)), 1)
        if whole.stride > stride or rigour.between > 1:
            return self._probe_pieces(path, a, b, _Places(0, stride, steps), rigour.between)
        return True

    def _zoom(self, path: Polyline, a: Vector, b: Vector, probed: _Places) -> bool:
        """Look closer wherever a collision is about as near as the places are to each other."""
        stride, near = max(probed.stride // _ZOOM, 1), self.belief.places_near_collisions()
        for half in range(2):
            first = max(near[half] * probed.stride - stride * PLACES // 2, 0)
            closer = _Places(first, stride, probed.steps)
            if near[half] >= 0 and not self._probe_places(path, a, b, closer):
                return False
        return True

    def _probe_pieces(
        self, path: Polyline, a: Vector, b: Vector, places: _Places, between: int
    ) -> bool:
        """Probe all along a motion, 32 places at a time."""
        _, stride, steps = places
        # A tight path may graze an obstacle between the fine samples, which no guarantee covers.
        budget = self.checker.budget
        has_plenty = budget.max_states == UNLIMITED and budget.elapsed < budget.time_limit / 4
        can_spare = between > 1 and has_plenty and not self.queue.batched
        for first in range(0, steps, PLACES * stride):
            if not self._probe_places(path, a, b, _Places(first, stride, steps)):
                return False
            for i in range(
                between if can_spare and self.belief.has_collision(self.reach / 2) else 0
            ):
                finer = _Places(between * first + i * PLACES * stride, stride, between * steps)
                if finer.first < finer.steps and not self._probe_places(path, a, b, finer):
                    return False
        return self._flush()

    def _probe_places(self, path: Polyline, a: Vector, b: Vector, places: _Places) -> bool:
        """Ask about the most doubtful place, for as long as one is worth a call."""
        belief, queue, point = self.belief, self.queue, self.checker.scratch
        first, stride, steps = places
        pads = queue.batched and self.checker.budget.max_states == UNLIMITED
        belief.focus(path, a, b, first / steps, stride / steps, self.reach)
        for n in range(PLACES):
            place, odds = belief.most_doubtful()
            fills_batch = pads and 0 < queue.size < _USEFUL_BATCH and odds > 0.0
            if not (odds > self.worth_a_call or fills_batch):
                break
            belief.suppose_free(place)
            self.geometry.sample(a, b, min(first + place * stride, steps), steps, point)
            # Most failures come at the first point, so the rest are planned once it has passed.
            if not self._ask(point, n == 0 and not queue.batched):
                return False
        return queue.batched or self._flush()

    def _ask(self, q: Vector, at_once: bool) -> bool:
        """Queue a point, and ask at once or when the queue is full. False if one is not free."""
        if not self.queue.push(q, self.checker):
            return False
        return (self.queue.has_room(self.checker.budget) and not at_once) or self._flush()

    def _flush(self) -> bool:
        queue = self.queue
        free = queue.flush(self.checker)
        for i in range(queue.asked):
            self._observe(queue.points[i], i < queue.free)
        return free

    @inline
    def _observe(self, q: Vector, free: bool) -> None:
        self.queue.answers.add(q, free)
        self.belief.observe(q, free)

    def chance(self, path: Polyline, a: Vector, b: Vector) -> float:
        self.belief.focus(path, a, b, 0.0, 1 / (PLACES - 1), _REACH * path.length())
        return 1.0 / (1.0 + self.belief.most_doubtful()[1])

    def full_price(self, a: Vector, b: Vector) -> float:
        return (REFINEMENT + 1) * self.geometry.span(a, b)

    def seconds_per_state(self) -> float:
        return self.queue.seconds_per_point()

"""The shortest curves of a car: forward only (Dubins 1957), or not (Reeds and Shepp 1990).

Lengths are in turning radii. The car starts at the origin, heading along x. Each formula finds a
*word* that begins with a left turn, from the line between the centre of that turn and the centre of
the last one. Mirroring the goal, or driving backward, gives the other words.
"""

import math
from typing import NamedTuple

from pathopt.core.jit import inline, subroutine
from pathopt.cspaces.plane.motion import Pose, short_angle

Five = tuple[float, float, float, float, float]

# How each word steers: 1 is left, 0 straight and −1 right.
_LSL, _LSR = (1.0, 0.0, 1.0, 0.0, 0.0), (1.0, 0.0, -1.0, 0.0, 0.0)
_LRL, _LRLR = (1.0, -1.0, 1.0, 0.0, 0.0), (1.0, -1.0, 1.0, -1.0, 0.0)
_LRSL, _LRSR = (1.0, -1.0, 0.0, 1.0, 0.0), (1.0, -1.0, 0.0, -1.0, 0.0)
_LRSLR = (1.0, -1.0, 0.0, 1.0, -1.0)
_QUARTER = math.pi / 2
_ROUNDING, _TIE = 1e-6, 1e-5


class Word(NamedTuple):
    """Up to five arcs and lines."""

    lengths: Five  # negative in reverse
    steering: Five
    total: float
    is_tied: bool  # another is about as short, so another program might choose that


class _Symmetry(NamedTuple):
    gear: float  # −1 swaps forward and reverse
    hand: float  # −1 swaps left and right
    is_backward: bool  # the word is read from its end


_NO_WORD = Word(_LSL, _LSL, math.inf, False)


@inline
def _polar(x: float, y: float) -> tuple[float, float]:
    return math.sqrt(x * x + y * y), math.atan2(y, x)


@inline
def _times(factor: float, five: Five) -> Five:
    return factor * five[0], factor * five[1], factor * five[2], factor * five[3], factor * five[4]


@inline
def _reversed(five: Five) -> Five:
    return five[4], five[3], five[2], five[1], five[0]


@inline
def _better(best: Word, lengths: Five, steering: Five, symmetry: _Symmetry) -> Word:
    total = abs(lengths[0]) + abs(lengths[1]) + abs(lengths[2]) + abs(lengths[3]) + abs(lengths[4])
    return _choose(best, lengths, steering, symmetry, total) if total < best.total + _TIE else best


@subroutine
def _choose(best: Word, lengths: Five, steering: Five, symmetry: _Symmetry, total: float) -> Word:
    lengths, steering = _times(symmetry.gear, lengths), _times(symmetry.hand, steering)
    if symmetry.is_backward:
        lengths, steering = _reversed(lengths), _reversed(steering)
    is_tied = total > best.total - _TIE and (best.is_tied or _differ(best, lengths, steering))
    if total < best.total - 1e-12:
        return Word(lengths, steering, total, is_tied)
    return Word(best.lengths, best.steering, best.total, is_tied)


@subroutine
def _differ(word: Word, lengths: Five, steering: Five) -> bool:
    """Do two words of equal length begin in different ways?"""
    i = j = 0
    while i < 4 and word.lengths[i] == 0.0:
        i += 1
    while j < 4 and lengths[j] == 0.0:
        j += 1
    return word.steering[i] != steering[j] or abs(word.lengths[i] - lengths[j]) > _ROUNDING


@inline
def _forward(angle: float) -> float:
    """An arc that is driven forward. One that is negative only by rounding is no full turn."""
    return short_angle(angle + _ROUNDING - math.pi) + math.pi - _ROUNDING


@subroutine
def dubins(goal: Pose) -> Word:
    best = _NO_WORD
    for hand in (1.0, -1.0):
        x, y, yaw, symmetry = goal.x, hand * goal.y, hand * goal.yaw, _Symmetry(1.0, hand, False)
        span, angle = _polar(x - math.sin(yaw), y - 1 + math.cos(yaw))
        angle = angle if span > _ROUNDING else 0.0
        best = _better(
            best, (_forward(angle), span, _forward(yaw - angle), 0.0, 0.0), _LSL, symmetry
        )
        if span <= 4:
            middle = math.tau - 2 * math.asin(span / 4)
            first = _forward(angle + middle / 2)
            lengths = first, middle, _forward(yaw - first + middle), 0.0, 0.0
            best = _better(best, lengths, _LRL, symmetry)
        span, angle = _polar(x + math.sin(yaw), y - 1 - math.cos(yaw))
        if span >= 2 - _ROUNDING:
            line = math.sqrt(max(span * span - 4, 0.0))
            first = _forward(angle + math.atan2(2.0, line))
            best = _better(best, (first, line, _forward(first - yaw), 0.0, 0.0), _LSR, symmetry)
    is_degenerate = min(best.lengths[0], best.lengths[1] / 1000, best.lengths[2]) < _TIE
    return Word(best.lengths, best.steering, best.total, best.is_tied or is_degenerate)


@subroutine
def reeds_shepp(goal: Pose) -> Word:
    """The formulas hold for lengths of either sign, so none of their solutions is ruled out."""
    best, cos, sin = _NO_WORD, math.cos(goal.yaw), math.sin(goal.yaw)
    for is_backward in (False, True):
        x, y = goal.x, goal.y
        if is_backward:
            x, y = x * cos + y * sin, x * sin - y * cos
        for hand in (1.0, -1.0):
            yaw, symmetry = hand * goal.yaw, _Symmetry(1.0, hand, is_backward)
            best = _ending_left(best, x - hand * sin, hand * y - 1 + cos, yaw, symmetry)
            best = _ending_right(best, x + hand * sin, hand * y - 1 - cos, yaw, symmetry)
    return best


@inline
def _in_gear(
    gear: float, angle: float, yaw: float, symmetry: _Symmetry
) -> tuple[float, float, _Symmetry]:
    """Swapping forward and reverse mirrors the goal in the y axis."""
    mirrored = _Symmetry(gear, symmetry.hand, symmetry.is_backward)
    return angle if gear > 0 else short_angle(math.pi - angle), gear * yaw, mirrored


@subroutine
def _ending_left(best: Word, dx: float, dy: float, last_yaw: float, forward: _Symmetry) -> Word:
    span, bearing = _polar(dx, dy)
    middle = -2 * math.asin(span / 4) if span <= 4 else 0.0
    line = math.sqrt(max(span * span - 4, 0.0))
    slope = math.atan(2.0 / line)
    for gear in (1.0, -1.0):
        angle, yaw, symmetry = _in_gear(gear, bearing, last_yaw, forward)
        if not symmetry.is_backward:
            best = _better(best, (angle, span, short_angle(yaw - angle), 0.0, 0.0), _LSL, symmetry)
        if span <= 4:
            first = short_angle(angle + middle / 2 + math.pi)
            lengths = first, middle, short_angle(yaw - first + middle), 0.0, 0.0
            best = _better(best, lengths, _LRL, symmetry)
        if span >= 2:
            first = short_angle(angle + slope + _QUARTER)
            lengths = first, -_QUARTER, 2 - line, short_angle(yaw - _QUARTER - first), 0.0
            best = _better(best, lengths, _LRSL, symmetry)
    return best


@subroutine
def _ending_right(best: Word, dx: float, dy: float, last_yaw: float, forward: _Symmetry) -> Word:
    span, bearing = _polar(dx, dy)
    line = math.sqrt(max(span * span - 4, 0.0))
    slope = 0.0 if forward.is_backward else math.atan(2.0 / line)
    for gear in (1.0, -1.0):
        angle, yaw, symmetry = _in_gear(gear, bearing, last_yaw, forward)
        if span >= 2:
            first = short_angle(angle + _QUARTER)
            lengths = first, -_QUARTER, 2 - span, short_angle(first + _QUARTER - yaw), 0.0
            best = _better(best, lengths, _LRSR, symmetry)
        if symmetry.is_backward:  # the rest read the same from either end
            continue
        if span >= 2:
            first = short_angle(angle + slope)
            best = _better(best, (first, line, short_angle(first - yaw), 0.0, 0.0), _LSR, symmetry)
            first = short_angle(angle + slope + _QUARTER)
            lengths = first, -_QUARTER, 4 - line, -_QUARTER, short_angle(first - yaw)
            best = _better(best, lengths, _LRSLR, symmetry)
        else:
            arc = math.acos((2 + span) / 4)
            best = _better(best, _four_arcs(arc, -arc, angle, yaw), _LRLR, symmetry)
        if 4 <= span * span <= 20:
            arc = -math.acos((20 - span * span) / 16)
            best = _better(best, _four_arcs(arc, arc, angle, yaw), _LRLR, symmetry)
    return best


@subroutine
def _four_arcs(second: float, third: float, angle: float, yaw: float) -> Five:
    """Given the middle two, turn the chain of four circles so that it ends at the last centre."""
    along = math.sin(second) - math.sin(second - third)
    across = math.cos(second) - math.cos(second - third) - 1
    first = short_angle(angle - math.atan2(across, along))
    return first, second, third, short_angle(first - second + third - yaw), 0.0

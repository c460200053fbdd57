"""A spline of nearly least duration that keeps to the limits and out of the obstacles.

    repeat
        solve   for the control points and the duration: within the limits, on the free side of
                every cut, and pulled weakly toward the free path
        check   the spline; where it collides, add a cut and pull harder
        stop    once the duration has settled, and the spline is proven free

The derivatives of a spline of duration T are its control points' differences over T, T² and T³.
Each power is replaced by its tangent, which lies below it, so every solution keeps to the limits.
"""

from typing import Any, NamedTuple

import numpy as np

from pathopt.core.arrays import Matrix, Vector
from pathopt.trajectory.jerk import first_guess
from pathopt.trajectory.jerk.basis import PINNED, Basis, Forms
from pathopt.trajectory.jerk.cubic import Cubic, State
from pathopt.trajectory.jerk.problem import USED, Problem, Solution
from pathopt.trajectory.jerk.programme import PULL, ROW, Programme
from pathopt.trajectory.jerk.reference import Reference

_ORDERS = np.array([[1], [2], [3]])

# These were chosen on generated problems that no benchmark uses.
_FIRST_ROUNDS, _MORE_ROUNDS = 30, 10  # to find a spline, and to improve it
_GOOD = 1.015  # a duration, relative to a guess with no obstacles
_CONTRADICTED = 1.1  # a rise of the duration, which shows that old cuts contradict new ones
_WORTHWHILE = 1.005  # a ratio of durations
_SETTLED, _SETTLED_IF_MOVING = 0.03, 0.01  # relative changes of the duration
_SAMPLES = 3  # in each span
_PULL, _HARDER, _RELAXED = 100.0, 2.0, 6.0  # for a path of length 1; and factors on that
_ON_A_LINE = 3000.0  # a factor on the pull, where an arm must follow a straight line
_ALONG = 0.02  # the share of the pull that acts along the path
_STANDOFF, _WIDER = 2e-3, 1.2  # of the length; and its growth in each round
_WINDOW = 2.0  # spans, by which a sample's place on the path may change in a round
_SOFT_LIMIT, _SOFT_CUT = 1e-4, 1e-7
_CUT_UNIT = 0.1  # of the length


class _Cuts(NamedTuple):
    """normal·(q(time) − anchor) ≥ 0, at the time when the spline passes the anchor."""

    times: Vector
    normals: Matrix
    anchors: Matrix


class Optimiser:
    """One search, from a state at the start of a free path to rest at its end.

    Attributes:
        most: the duration at which the search is given up.
        trouble: after a failure, the place on the path near which the last collision was.
    """

    def __init__(self, problem: Problem, path: Matrix, start: State) -> None:
        self.problem, self.start, self.path = problem, start, Reference(path)
        guess = first_guess.of(self.path, start, problem.limits)
        self.basis, self.duration, self.length = Basis(guess.knots), guess.duration, guess.length
        self.control = self.path.at(guess.places(self.basis.control_times))[0]
        self.control[-PINNED:] = path[-1]
        self._pin_start()
        self.programme = Programme(self.basis.size, path.shape[1])

        numbers = np.arange(_SAMPLES * (len(guess.knots) - 1) + 1) / _SAMPLES
        self.times = np.interp(numbers, np.arange(len(guess.knots)), guess.knots)
        self.samples, self.places = self.basis.at(self.times), guess.places(self.times)
        self.pulls = np.zeros(len(self.times), PULL)
        self.pulls["first"], self.pulls["weights"] = self._free(self.samples)
        self.pulls["weight"] = _PULL * np.gradient(self.times) * guess.detail**2
        self.line_pulls = _ON_A_LINE * self.pulls["weight"]
        self.window = _WINDOW * max(np.diff(self.places[::_SAMPLES]).max(), 1e-9 * self.length)
        self.cuts = _Cuts(np.empty(0), path[:0], path[:0])
        self.limited = self._limited_forms()
        self.most, self.detail, self.rounds, self.older_cuts = guess.with_stops, guess.detail, 0, 0
        self.least, _ = first_guess.rough_timing(path[[0, -1]], start, problem.limits)
        self.is_bounded, self.trouble = False, self.path.arcs[-1] / 2

    def run(self) -> Solution | None:
        """The pull is strong at first, for a sure start, and is relaxed while that pays."""
        best = self._search(_FIRST_ROUNDS)
        last_round = self.rounds + _MORE_ROUNDS
        while best is not None and best.duration > _GOOD * self.least:
            self.pulls["weight"] /= _RELAXED
            found = self._search(last_round - self.rounds) or best
            if found.duration > best.duration / _WORTHWHILE:
                return min(best, found, key=lambda solution: solution.duration)
            best = found
        return best

    def _search(self, most_rounds: int) -> Solution | None:
        for rounds in range(most_rounds):
            self.rounds += 1
            before = self.control.copy(), self.duration
            has_settled, standoff = self._solve(), _STANDOFF / self.detail * _WIDER**rounds
            if self.older_cuts and self.duration > _CONTRADICTED * before[1]:
                self.control, self.duration = before
                self.cuts, self.older_cuts = _Cuts(*(c[self.older_cuts :] for c in self.cuts)), 0
                continue
            if self.duration > self.most:
                break
            points = self.samples.of(self.control)
            self.path.match(points, self.window, self.places)
            self._retime_cuts(points)
            if len(times := self._collisions(points)):
                self._add_cuts(times, standoff)
            elif has_settled and (cubic := self._within_limits()) is not None:
                if self.problem.prover is None:
                    return Solution(cubic, points)
                chords, doubts = self.problem.prover.check(self.problem.unweighted(cubic))
                if not len(doubts):
                    return Solution(cubic, chords)
                self._add_cuts(self._thinned(doubts / cubic.spans.sum()), standoff)
        return None

    def _solve(self) -> bool:
        """Has the duration settled?"""
        by_velocity, by_acceleration = self.basis.start_offsets(self.start, self.duration)
        slopes = np.zeros_like(self.control)  # how the pinned points move with the duration
        slopes[:PINNED] = by_velocity + 2 * by_acceleration
        rows = [self._limit_rows(slopes), self._cut_rows(slopes)]
        targets, tangents = self.path.at(self.places)
        pulls, on_lines = self.pulls.copy(), self.problem.on_lines(targets)
        pulls["along"] = _ALONG * pulls["weight"]
        if on_lines.any():
            pulls["weight"][on_lines] += self.line_pulls[on_lines]
            targets[on_lines] = self.problem.centred(targets[on_lines])
        offsets = (self.samples.of(self.control) - targets) / self.length
        change, longer = self.programme.solve(
            np.concatenate(rows, dtype=ROW), self.cuts.normals, pulls, tangents, offsets
        )
        if not np.isfinite(change.sum() + longer):
            return False
        self.control += self.length * change * self.basis.is_free[:, None]
        self.duration *= 1 + float(np.clip(longer, -0.5, 3))
        self._pin_start()
        inside = self.control[self.basis.is_free].clip(*self.problem.bounds)
        strays = np.abs(inside - self.control[self.basis.is_free]).max() > 1e-6 * self.length
        self.control[self.basis.is_free] = inside
        if strays and not self.is_bounded:
            self.is_bounded, self.limited = True, self._limited_forms(with_positions=True)
        settled = _SETTLED_IF_MOVING if self.start.is_moving else _SETTLED
        return not strays and abs(longer) < settled

    def _limited_forms(self, *, with_positions: bool = False) -> tuple[Forms, Matrix]:
        """The control points of the derivatives that free ones affect, each with its order."""
        orders = (
            [0] * with_positions + [1, 2] + [3] * bool(np.isfinite(self.problem.limits[2]).any())
        )
        parts = [self.basis.bounding(order) for order in orders]
        forms = Forms(*map(np.concatenate, zip(*parts, strict=True)))
        orders_of_rows = np.repeat(orders, [len(part.first) for part in parts])
        rows = np.flatnonzero(self._free(forms).weights.any(axis=1))
        return forms.only(rows), orders_of_rows[rows]

    def _limit_rows(self, slopes: Matrix) -> Any:
        """±form(c + L·x + θ·slopes) ≤ limit·Tⁿ·(1 + n·θ), in units of the right side at θ = 0."""
        (forms, orders), (low, high) = self.limited, self.problem.bounds
        is_position, signs = (orders == 0)[:, None], np.array([1.0, -1.0])[:, None, None]
        limits = USED * self.problem.limits * self.duration**_ORDERS
        units = np.where(is_position, _CUT_UNIT * self.length, limits[orders - 1])
        allowed = np.where(is_position, np.array([high, -low])[:, None], units)
        rows = np.empty(allowed.shape, ROW)
        rows["first"], rows["coordinate"] = forms.first[:, None], np.arange(len(low))
        scales = signs * self.length / units
        rows["weights"] = scales[..., None] * self._free(forms).weights[:, None]
        rows["duration"] = signs * forms.of(slopes) / units - orders[:, None]
        with np.errstate(invalid="ignore"):
            rows["bound"] = (allowed - signs * forms.of(self.control)) / units
        rows["softness"] = np.where(is_position, _SOFT_CUT, _SOFT_LIMIT)
        return rows[np.isfinite(rows["bound"])]

    def _cut_rows(self, slopes: Matrix) -> Any:
        times, normals, anchors = self.cuts
        forms, rows, unit = self.basis.at(times), np.zeros(len(times), ROW), _CUT_UNIT * self.length
        rows["first"], rows["weights"] = forms.first, -self._free(forms).weights / _CUT_UNIT
        rows["duration"] = -np.vecdot(normals, forms.of(slopes)) / unit
        rows["bound"] = np.vecdot(normals, forms.of(self.control) - anchors) / unit
        rows["softness"] = _SOFT_CUT
        return rows

    def _retime_cuts(self, points: Matrix) -> None:
        times, _, anchors = self.cuts
        if len(times):
            spline = Reference(points)
            places = np.interp(times, self.times, spline.arcs)
            spline.match(anchors, self.window, places)
            times[:] = np.interp(places, spline.arcs, self.times)

    def _collisions(self, points: Matrix) -> Vector:
        """Times at which the chords between the samples collide, or have gone through a wall."""
        if self.problem.finder is None:
            return np.empty(0)
        self.problem.finder.find_collisions(points, fractions := np.empty(len(points) - 1))
        times = self.times[:-1] + fractions * np.diff(self.times)
        hits = np.flatnonzero(~np.isnan(times))
        if len(hits) < 2 or self.problem.finder.checker.geometry.guides:
            return times[hits]
        between = slice(hits[0] + 1, hits[-1] + 1)
        free, hidden = self.path.at(self.places[between])[0], np.empty(hits[-1] - hits[0], np.bool_)
        self.problem.finder.find_hidden(points[between], free, hidden)
        return np.append(times[hits], self.times[between][hidden & np.isnan(times[between])])

    def _add_cuts(self, times: Vector, standoff: float) -> None:
        assert self.problem.finder is not None
        forms, places = self.basis.at(times), np.interp(times, self.times, self.places)
        steps = np.interp(times, self.times, np.gradient(self.times))[:, None]
        hits, chords = forms.of(self.control), steps / 2 * self.basis.at(times, 1).of(self.control)
        self.path.match(hits, self.window, places)
        # Near its ends, the spline can stand off only as far as free control points move it.
        heights = standoff * self.length * self._free(forms).weights.sum(axis=1)
        normals = np.empty_like(hits)
        self.problem.finder.cut(hits, chords, free := self.path.at(places)[0], normals, heights)
        new = _Cuts(times, normals, hits + heights[:, None] * normals)
        # A line's tube has no room for a standoff, so there a cut goes through its middle.
        if (on_lines := self.problem.on_lines(free)).any():
            new.anchors[on_lines] = self.problem.centred(free[on_lines])
            self.line_pulls[np.isin(self.samples.first, forms.first[on_lines])] *= _HARDER
        self.older_cuts = len(self.cuts.times)
        self.cuts = _Cuts(*map(np.concatenate, zip(self.cuts, new, strict=True)))
        is_near = np.isin(self.samples.first, forms.first)
        self.pulls["weight"][is_near] *= _HARDER
        self.trouble = float(np.median(places))

    def _thinned(self, times: Vector) -> Vector:
        """One for each chord between samples."""
        return times[np.unique(self.times.searchsorted(times), return_index=True)[1]]

    def _within_limits(self) -> Cubic | None:
        """The spline, if it keeps to all limits. From rest, it is first made to just reach one."""
        cubic = self.basis.cubic(self.control, self.duration)
        loads = cubic.peaks() / self.problem.limits
        if not self.start.is_moving:
            return cubic.slowed(float(((loads / USED) ** (1 / _ORDERS)).max()))
        return cubic if loads.max() <= 1 + 1e-9 and self.problem.contains(cubic) else None

    def _pin_start(self) -> None:
        offsets = self.basis.start_offsets(self.start, self.duration)
        self.control[:PINNED] = self.start.position + sum(offsets)

    def _free(self, forms: Forms) -> Forms:
        """With no weight on the pinned control points."""
        return Forms(forms.first, forms.weights * self.basis.is_free[forms.columns])

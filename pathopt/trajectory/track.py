"""A vehicle's way, as lines, arcs and turns on the spot."""

import math
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core.arrays import Matrix, Vector
from pathopt.core.display import summary
from pathopt.cspaces.vehicles import VehicleSpace
from pathopt.cspaces.vehicles.steering import NEGLIGIBLE
from pathopt.trajectory.curve import BLEND_SIZES, OF_AN_EDGE
from pathopt.trajectory.polylines import require_few

_SHARPEST = math.radians(120)  # sharper corners are quicker taken on the spot
FINE = 1 / 20  # of the vehicle's size


class Track:
    """A curve of poses q(s), as `round_corners` makes it for a car or a differential drive.

    The parameter s is the length so far, in which a turn on the spot counts as in the space.

    Attributes:
        poses: (n + 1, 3), where its n segments begin and end. Yaw is unwrapped.
        drives: (n,) distances; negative in reverse, and 0 for a turn on the spot.
        knots: the values of s at those poses.
        stops: those at which the vehicle must be at rest: the ends, each change of direction, and
            both ends of a turn on the spot.
        certified: whether the whole curve is proven free.
    """

    def __init__(
        self, poses: Matrix, drives: Vector, space: VehicleSpace, *, certified: bool
    ) -> None:
        self.poses, self.drives, self.certified = poses, drives, certified
        self.size, self.is_car = space.size, space.turning_radius > 0
        self._turns = np.diff(poses[:, 2])
        self._spans = np.where(drives != 0, np.abs(drives), self.size * np.abs(self._turns))
        self.knots: Vector = np.append(0, self._spans.cumsum())
        changes = np.sign(drives[1:]) != np.sign(drives[:-1])
        changes |= (drives[1:] == 0) & (self._turns[1:] * self._turns[:-1] < 0)
        self.stops: Vector = self.knots[np.concatenate([[True], changes, [True]])]
        # What rounding leaves between two segments is spread over the first, so nothing jumps.
        self._places = poses[:, 0] + 1j * poses[:, 1]
        self._drifts = np.diff(self._places) - _chords(poses[:-1, 2], drives, self._turns)

    @classmethod
    def of(cls, path: Matrix, space: VehicleSpace, *, certified: bool) -> "Track":
        """The manoeuvres between the poses of an (n, 3) path."""
        path = np.vstack([path, path[-1:]])  # so that there is an edge
        drives, turns = space.steering.segments(path)[..., :2].transpose(2, 0, 1)
        yaws = path[:-1, 2:] + turns.cumsum(axis=1) - turns
        chords = _chords(yaws, drives, turns)
        places = path[:-1, :1] + 1j * path[:-1, 1:2] + chords.cumsum(axis=1) - chords
        unwrapped = path[0, 2] + np.append(0, turns.cumsum())
        unwrapped[-1] += math.remainder(path[-1, 2] - unwrapped[-1], math.tau)
        places = np.append(places, complex(*path[-1, :2]))
        poses, drives = np.column_stack([places.real, places.imag, unwrapped]), drives.ravel()
        drives = np.where(np.abs(drives) < NEGLIGIBLE * space.size, 0, drives)
        # Turns on the spot in a row become one; and then those that are only rounding errors go.
        begins = np.flatnonzero((drives != 0) | np.append(True, drives[:-1] != 0))
        turns = np.diff(poses[[*begins, -1], 2])
        is_car = space.turning_radius > 0
        begins = begins[(drives[begins] != 0) | ((np.abs(turns) > NEGLIGIBLE) & (not is_car))]
        poses = np.vstack([path[:1], poses[begins[1:]], poses[-1:]])
        return cls(
            poses, drives[begins] if len(begins) else np.zeros(1), space, certified=certified
        )

    @property
    def end(self) -> float:
        """The value of s at the goal."""
        return float(self.knots[-1])

    @property
    def path(self) -> Matrix:
        """(n, 3) poses on the curve, at most a twentieth of the vehicle's size apart."""
        require_few(self.end / (FINE * self.size), "so long a path")
        counts = np.ceil(self._spans / (FINE * self.size)).astype(int)
        parts = map(partial(np.linspace, endpoint=False), self.knots, self.knots[1:], counts)
        return self(np.concatenate([*parts, [self.end]]))

    def __call__(self, s: ArrayLike, order: int = 0) -> Matrix:
        """Return the (n, 3) poses at (n,) values of s, or their derivatives of this `order`."""
        places = np.clip(s, 0, self.end)
        i = np.searchsorted(self.knots[1:-1], places, side="right")
        per_span, yaw = 1 / np.where(self._spans > 0, self._spans, np.inf)[i], self.poses[i, 2]
        t, drive, turn = (places - self.knots[i]) * per_span, self.drives[i], self._turns[i]
        if order == 0:
            plane = self._places[i] + _chords(yaw, t * drive, t * turn) + t * self._drifts[i]
            poses = np.stack([plane.real, plane.imag, yaw + t * turn], axis=-1)
            poses = np.where((places == 0)[..., None], self.poses[0], poses)
            return np.where((places == self.end)[..., None], self.poses[-1], poses)
        plane = drive * np.exp(1j * (yaw + t * turn)) * (1j * turn) ** (order - 1)
        parts = plane.real, plane.imag, turn * (order == 1)
        return np.stack(parts, axis=-1) * (per_span**order)[..., None]

    def rounded(self, space: VehicleSpace, most: float, through: Matrix) -> "Track":
        """Replace each turn on the spot between two lines by the widest arc that is free."""
        poses, drives, room = self.poses.copy(), self.drives.copy(), OF_AN_EDGE * self._spans
        for i in np.flatnonzero(self.drives[1:-1] == 0) + 1:
            turn, gear, here = self._turns[i], np.sign(self.drives[i - 1]), self.poses[i : i + 2]
            is_kept = (
                (np.abs(through[:, :2] - here[0, :2]) < NEGLIGIBLE * self.size).all(axis=1).any()
            )
            if is_kept or abs(turn) > _SHARPEST or gear != np.sign(self.drives[i + 1]):
                continue
            for size in gear * min(room[i - 1], room[i + 1], most) * BLEND_SIZES:
                start, arc = space.ahead(here[0], -size), size * turn / math.tan(turn / 2)
                if abs(size) > NEGLIGIBLE * self.size and space.body.allows_arc(start, arc, turn):
                    poses[i], poses[i + 1], drives[i] = start, space.ahead(here[1], size), arc
                    drives[[i - 1, i + 1]] -= size
                    break
        return Track(poses, drives, space, certified=self.certified)

    def _repr_html_(self) -> str:
        facts = {"segments": len(self.drives), "stops on the way": len(self.stops) - 2}
        return summary("Track", {**facts, "certified": self.certified})


def _chords(yaws: Matrix, drives: Matrix, turns: Matrix) -> Matrix:
    """The displacements of arcs, as complex numbers."""
    return np.asarray(drives * np.sinc(turns / math.tau) * np.exp(1j * (yaws + turns / 2)))

"""Tests sixteen configurations of an arm at once, against the obstacles and against itself.

Each lane stands for a *cell* of a motion: all times within δ of its own. A lane is *hit* if a
sphere collides at that time. It is *in doubt* if a sphere would, once grown by a *pad*.

The pad is such that a motion with no lane in doubt is free. For suppose that a sphere of radius r
collides somewhere between two free ends, and take the time when it is deepest. There its centre
moves at right angles to the nearest point y of the obstacle. If its speed is at most v, and its
acceleration at most a, then at the sample of that cell

    |centre − y|² < r² + δ²·(v² + r·a) ≤ (r + δ²·(v²/2r + a/2))².

Joints that turn through w radians in all give a ≤ 2·w·v. So with s = δ·v, which is enough in any
case, the pad is min(s, s·(s/2r + δ·w)). It falls as δ², where the clearance that Schwarzer, Saha
and Latombe (2005) ask for falls as δ, so a motion that grazes an obstacle takes few samples.

A sphere that only covers a solid is hit if its inner radius collides. Otherwise it raises no doubt,
but lists the two solids as a close pair, for `narrow_phase`. Between two samples it can overlap
something only if it does so at one of them, or is deepest in between. Either way one of the two
lanes is listed.
"""

from typing import Annotated, Any

import numpy as np

from pathopt.core.arrays import Flags, SingleVector, layout
from pathopt.core.jit import Struct, inline, lanes
from pathopt.core.jit.lanes import SINGLE_WIDTH, Lanes
from pathopt.cspaces.arms import vectors
from pathopt.cspaces.arms.body import Body
from pathopt.cspaces.arms.close_pairs import ClosePairs
from pathopt.cspaces.arms.kinematics import Kinematics
from pathopt.cspaces.arms.obstacles import APART, MAY_TOUCH, Obstacles, ObstacleSearch
from pathopt.cspaces.arms.vectors import POINTS, load, squared_distance, store

_CROWD = 64  # obstacles near one cluster


class Probe(Struct):
    """One thread's collision tests of an arm.

    A *test* is of a moving cluster against the obstacles, or of a pair of clusters.
    """

    body: Body
    obstacles: Obstacles
    search: ObstacleSearch
    kinematics: Kinematics
    middles: Annotated[Any, layout(POINTS)]  # of the clusters
    centres: Annotated[Any, layout(POINTS)]  # of the spheres, in the clusters that are placed
    placed: Flags

    # What to test.
    margin: float  # spheres this near count as touching
    deltas: SingleVector  # δ
    speeds: SingleVector  # v, for each test
    turning: float  # w
    extra: float  # added to each pad
    reaches: SingleVector  # of each test's bounding spheres, with the widest pad
    is_refining: bool  # repeat only the tests that have been in doubt
    all_lanes: bool  # go on after a hit, so that every lane gets its verdict

    # What was found.
    hit: int  # a bit for each lane
    doubt: int
    doubted: Flags  # for each test
    sphere: int  # of the last hit
    other: int  # what it hit: a sphere, or −1 − an obstacle
    close: ClosePairs  # since the last call of `prepare` that was not for refining

    def __init__(self, body: Body, obstacles: Obstacles) -> None:
        self.body, self.obstacles, self.kinematics = body, obstacles, Kinematics(body.table)
        points = lanes.aligned((len(body.clusters) + len(body.spheres),), POINTS)
        self.middles, self.centres = points[: len(body.clusters)], points[len(body.clusters) :]
        self.placed = np.zeros(len(body.clusters), np.bool_)
        self.deltas = np.zeros(SINGLE_WIDTH, np.float32)
        self.speeds, self.reaches = np.zeros((2, len(body.radii)), np.float32)
        self.doubted = np.zeros(len(body.radii), np.bool_)
        self.margin, self.search = 2 * body.rounding, ObstacleSearch(obstacles)
        self.close = ClosePairs()

    @inline
    def prepare_for_points(self, all_lanes: bool) -> None:
        """The next scans are of single configurations, and not of cells of a motion."""
        self.prepare(lanes.splat(np.float32(0.0)), self.margin, False)
        self.all_lanes = all_lanes

    @inline
    def bound_speeds(self, spans: SingleVector) -> float:
        """Bound v and w for a motion in which the axes change so much. Returns the highest v."""
        levers, fastest = self.body.levers, lanes.splat(np.float32(0.0))
        self.turning = 0.0
        for i in range(len(levers)):
            self.turning += 0.0 if self.body.drives[i].slides else abs(spans[i])
        for first in range(0, levers.shape[1], SINGLE_WIDTH):
            speeds = lanes.splat(np.float32(0.0))
            for i in range(len(levers)):
                speeds += lanes.load(levers[i][first:]) * abs(spans[i])
            lanes.store(self.speeds[first:], speeds)
            fastest = lanes.maximum(speeds, fastest)
        return lanes.greatest(fastest)

    @inline
    def prepare(self, deltas: Lanes, extra: float, is_refining: bool) -> None:
        """Set each lane's δ for the next scans, and work out the widest pads."""
        lanes.store(self.deltas, deltas)
        self.extra, self.all_lanes = extra, False
        body, delta = self.body, lanes.splat(lanes.greatest(lanes.load(self.deltas)))
        for first in range(0, len(self.reaches), SINGLE_WIDTH):
            speeds, least = lanes.load(self.speeds[first:]), lanes.load(body.smallest[first:])
            pads = self._pad(delta, speeds, least)
            lanes.store(self.reaches[first:], pads + lanes.load(body.radii[first:]))
        self.is_refining = is_refining
        if not is_refining:
            self.close.clear()
            for test in range(len(self.doubted)):
                self.doubted[test] = False

    @inline
    def place_clusters(self) -> None:
        for c in range(len(self.body.clusters)):
            cluster, self.placed[c] = self.body.clusters[c], False
            frame = vectors.load_frame(self.kinematics.frames[cluster.frame])
            store(self.middles[c], vectors.place(frame, cluster.centre))

    def scan(self) -> None:
        """Test the frames in ``kinematics``."""
        body, self.hit, self.doubt = self.body, 0, 0
        self.place_clusters()
        every_test, moving = not self.is_refining, body.moving
        for c in range(moving):
            if (every_test or self.doubted[c]) and self._meets_obstacles(c):
                return
        for k in range(len(body.pairs)):
            if every_test or self.doubted[moving + k]:
                a, b = load(self.middles[body.pairs[k].a]), load(self.middles[body.pairs[k].b])
                near = squared_distance(a, b) < self.reaches[moving + k] ** 2
                if near and self._meets_itself(k):
                    return

    @inline
    def _meets_obstacles(self, c: int) -> bool:
        """Test cluster c. Like each ``_meets`` method, it returns whether the scan is over."""
        obstacles, cluster, reach = self.obstacles, self.body.clusters[c], self.reaches[c]
        count = self.search.find_near(self.middles[c], reach, _CROWD)
        if count > _CROWD:
            return self._meets_crowd(c)
        for i in range(count):
            o, middle = self.search.found[i], load(self.middles[c])
            near = obstacles.squared_distance(o, middle) < (reach + obstacles.radius(o)) ** 2
            if near and self._meets_obstacle(c, cluster.first, cluster.size, o):
                return True
        return False

    def _meets_crowd(self, c: int) -> bool:
        """Among many small obstacles, each sphere looks up its own: first, any sure hit."""
        cluster, pad = self.place(c), self.reaches[c] - self.body.radii[c]
        for most in (1, len(self.search.found)):
            for s in range(cluster.first, cluster.first + cluster.size):
                sphere = self.body.spheres[s]
                reach = max(sphere.inner, 0.0) if most == 1 else sphere.radius + pad
                for i in range(self.search.find_near(self.centres[s], reach, most)):
                    if self._meets_obstacle(c, s, 1, self.search.found[i]):
                        return True
        return False

    @inline
    def _meets_obstacle(self, c: int, first: int, count: int, o: int) -> bool:
        """Test some of the cluster's spheres."""
        if self.obstacles.has_pieces(o):
            return self._meets_pieces(c, int(first), int(count), o)
        self.place(c)
        obstacles, pad = self.obstacles, self._pad_of(c)
        for s in range(first, first + count):
            squared = obstacles.squared_distance(o, load(self.centres[s]))
            near = _within(squared, pad + (self.body.spheres[s].radius + obstacles.radius(o)))
            if near and self._note_obstacle(c, near, squared, s, o):
                return True
        return False

    def _meets_pieces(self, c: int, first: int, count: int, o: int) -> bool:
        obstacles, search, ball = self.obstacles, self.search, self.obstacles.radius(o)
        is_near = search.reaches_pieces(o, load(self.middles[c]), self.reaches[c] + ball)
        may_enclose = obstacles.pieces(o).has_inside and not self.is_refining
        if not (is_near or may_enclose):
            return False
        self.place(c)
        pad = self._pad_of(c)
        for s in range(first, first + count):
            sphere, centre = self.body.spheres[s], load(self.centres[s])
            reach = pad + (sphere.radius + ball)
            boxed = _within(obstacles.squared_distance(o, centre), reach)
            if not boxed or obstacles.rules[sphere.part, o] == MAY_TOUCH:
                continue
            if may_enclose:
                row = self.close.add(sphere.solid, -1 - o, 0, boxed)
                self.close.note_overlap(row, s, -1 - o, -self.body.size)
            if is_near:
                hits = self._hit_within(self._inner_radius(s, o))
                squared = search.to_pieces(o, centre, reach, hits, 0.0 if self.all_lanes else hits)
                near = _within(squared, reach)
                if near and self._note_obstacle(c, near, lanes.where(near, squared, np.inf), s, o):
                    return True
        return False

    def _meets_itself(self, k: int) -> bool:
        body, pair, test = self.body, self.body.pairs[k], self.body.moving + k
        widest = self.reaches[test] - body.radii[test]
        others = self._spheres_near(pair.b, pair.a, widest)
        ones = self._spheres_near(pair.a, pair.b, widest) if others else 0
        while ones:
            i, ones = lanes.first_lane(ones), ones & (ones - 1)
            one = body.clusters[pair.a].first + i
            partners = body.partners[pair.b, body.spheres[one].part]
            if self._meets_spheres(one, body.clusters[pair.b].first, partners & others, test):
                return True
        return False

    @inline
    def _spheres_near(self, c: int, other: int, pad: float) -> int:
        """A bit for each sphere of cluster c that is near the other's bounding sphere."""
        cluster, middle, near = self.place(c), load(self.middles[other]), 0
        reach = self.body.clusters[other].radius + pad
        for i in range(cluster.size):
            squared = squared_distance(load(self.centres[cluster.first + i]), middle)
            overlaps = squared < (reach + self.body.spheres[cluster.first + i].radius) ** 2
            near |= (overlaps != 0) << i
        return near

    @inline
    def _meets_spheres(self, one: int, first: int, partners: int, test: int) -> bool:
        sphere, centre, pad = self.body.spheres[one], load(self.centres[one]), self._pad_of(test)
        while partners:
            s, partners = first + lanes.first_lane(partners), partners & (partners - 1)
            other, squared = self.body.spheres[s], squared_distance(centre, load(self.centres[s]))
            radius = sphere.radius + other.radius
            near = _within(squared, pad + radius)
            if near and self._note(test, near, squared, one, s, radius, sphere.inner + other.inner):
                return True
        return False

    @inline
    def place(self, c: int) -> Any:
        """Cluster c, with the centres of its spheres worked out."""
        cluster = self.body.clusters[c]
        if not self.placed[c]:
            self.placed[c] = True
            frame = vectors.load_frame(self.kinematics.frames[cluster.frame])
            for s in range(cluster.first, cluster.first + cluster.size):
                store(self.centres[s], vectors.place(frame, self.body.spheres[s].centre))
        return cluster

    @inline
    def _pad_of(self, test: int) -> Lanes:
        return self._pad(lanes.load(self.deltas), self.speeds[test], self.body.smallest[test])

    @inline
    def _pad(self, deltas: Lanes, speed: Any, radius: Any) -> Lanes:
        """The speed and radius are both numbers, or both lanes."""
        ratio = deltas * (speed / (radius + radius) + np.float32(self.turning))
        travel: Lanes = deltas * speed
        return travel * lanes.minimum(ratio, 1.0) + self.extra

    @inline
    def _note_obstacle(self, c: int, near: int, squared: Lanes, s: int, o: int) -> bool:
        sphere, inner = self.body.spheres[s], self._inner_radius(s, o)
        if self.obstacles.rules[sphere.part, o] == MAY_TOUCH:
            return False
        return self._note(
            c, near, squared, s, -1 - o, sphere.radius + self.obstacles.radius(o), inner
        )

    @inline
    def _inner_radius(self, s: int, o: int) -> float:
        """The sum of a sphere's and an obstacle's; or −∞, if only true shapes may decide."""
        sphere = self.body.spheres[s]
        decides = self.obstacles.rules[sphere.part, o] == APART
        return float(sphere.inner + self.obstacles.radius(o) if decides else np.float32(-np.inf))

    @inline
    def _hit_within(self, inner: float) -> float:
        return max(inner + self.margin, 0.0)

    @inline
    def _note(
        self, test: int, near: int, squared: Lanes, s: int, other: int, radius: float, inner: float
    ) -> bool:
        """Sphere s is near something in some lanes. The radii are the sums of theirs."""
        hit = squared < self._hit_within(inner) ** 2
        if hit:
            self.note_hit(hit, s, other)
            if not self.all_lanes:
                return True
        if inner == radius:
            self.doubt |= near
            self.doubted[test] = True
        elif not self.is_refining:
            spheres = self.body.spheres
            row = self.close.add(
                spheres[s].solid, spheres[other].solid if other >= 0 else other, near, near
            )
            self.close.note_overlap(
                row, s, other, (radius + max(inner, 0.0)) / 2 - np.sqrt(lanes.least(squared))
            )
        return False

    @inline
    def note_hit(self, hit: int, sphere: int, other: int) -> None:
        self.hit |= hit
        self.sphere, self.other = sphere, other


@inline
def _within(squared: Lanes, reach: Lanes) -> int:
    return squared < reach * reach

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
"""

from typing import Annotated, Any

import numpy as np

from pathopt.core import lanes
from pathopt.core.arrays import Flags, SingleVector, layout
from pathopt.core.compile import inline
from pathopt.core.lanes import SINGLE_WIDTH, Lanes
from pathopt.core.struct import Struct
from pathopt.cspaces.arms import vectors
from pathopt.cspaces.arms.body import Body
from pathopt.cspaces.arms.kinematics import Kinematics
from pathopt.cspaces.arms.obstacles import Obstacles, squared_gap
from pathopt.cspaces.arms.vectors import POINTS, Point, load, squared_distance, store

_MIDDLE_LANE = SINGLE_WIDTH // 2


class Probe(Struct):
    body: Body
    obstacles: Obstacles
    kinematics: Kinematics
    middles: Annotated[Any, layout(POINTS)]  # of the clusters
    centres: Annotated[Any, layout(POINTS)]  # of the spheres, in the clusters that are placed
    placed: Flags

    # The question.
    margin: float  # spheres this near count as touching
    deltas: SingleVector  # δ
    speeds: SingleVector  # v, for each cluster and then each couple
    turning: float  # w
    extra: float  # added to each pad
    thorough: bool  # go on after a hit

    # The answer.
    hit: int  # a bit for each lane
    doubt: int
    culprit: int  # the sphere that was last hit
    victim: int  # and by what: a sphere, or −1 − an obstacle

    def __init__(self, body: Body, obstacles: Obstacles) -> None:
        self.body, self.obstacles, self.kinematics = body, obstacles, Kinematics(body.table)
        points = lanes.aligned((len(body.clusters) + len(body.spheres),), POINTS)
        self.middles, self.centres = points[: len(body.clusters)], points[len(body.clusters) :]
        self.placed = np.zeros(len(body.clusters), np.bool_)
        self.deltas = np.zeros(SINGLE_WIDTH, np.float32)
        self.speeds = np.zeros(body.levers.shape[1], np.float32)
        self.margin = 2 * body.rounding

    def scan(self) -> None:
        """Test the configurations in ``kinematics.values``."""
        body, self.hit, self.doubt = self.body, 0, 0
        self.kinematics.update()
        for c in range(len(body.clusters)):
            cluster, self.placed[c] = body.clusters[c], False
            frame = vectors.load_frame(self.kinematics.frames[cluster.frame])
            store(self.middles[c], vectors.place(frame, cluster.centre))
        for c in range(body.moving):
            if self._meets_obstacles(c):
                return
        for k in range(len(body.couples)):
            if self._meets_itself(k):
                return

    @inline
    def _meets_obstacles(self, c: int) -> bool:
        """Each method of this kind says whether the scan is over."""
        cluster, middle = self.body.clusters[c], load(self.middles[c])
        pad = self._pad(self.speeds[c], cluster.smallest)
        reach = pad + cluster.radius
        # One sphere round all sixteen lanes is tested against sixteen obstacles.
        hub = self.middles[c]
        centre = vectors.splat(hub.x[_MIDDLE_LANE], hub.y[_MIDDLE_LANE], hub.z[_MIDDLE_LANE])
        radius = lanes.greatest(lanes.sqrt(squared_distance(middle, centre)) + reach)
        for block in range(len(self.obstacles.blocks)):
            near = self.obstacles.screen(block, centre, radius)
            while near:
                o, near = block * SINGLE_WIDTH + lanes.first_lane(near), near & (near - 1)
                obstacle = self.obstacles.each[o]
                overlaps = _within(squared_gap(middle, obstacle), reach + obstacle.ball)
                if overlaps and self._meets_obstacle(c, o, pad):
                    return True
        return False

    @inline
    def _meets_obstacle(self, c: int, o: int, pad: Lanes) -> bool:
        cluster, obstacle = self._place(c), self.obstacles.each[o]
        for s in range(cluster.first, cluster.first + cluster.size):
            sphere, squared = self.body.spheres[s], squared_gap(load(self.centres[s]), obstacle)
            radius = sphere.radius + obstacle.ball
            near = _within(squared, pad + radius)
            if not near or self.obstacles.exempt[sphere.part, o]:
                continue
            if self._note(near, squared, radius, s, -1 - o):
                return True
        return False

    @inline
    def _meets_itself(self, k: int) -> bool:
        body, couple = self.body, self.body.couples[k]
        a, b, middle = (
            body.clusters[couple.a],
            body.clusters[couple.b],
            load(self.middles[couple.b]),
        )
        pad = self._pad(self.speeds[len(body.clusters) + k], a.smallest + b.smallest)
        reach = pad + b.radius
        if not _within(squared_distance(load(self.middles[couple.a]), middle), reach + a.radius):
            return False
        self._place(couple.a)
        for i in range(a.size):
            sphere, centre = body.spheres[a.first + i], load(self.centres[a.first + i])
            near = _within(squared_distance(centre, middle), reach + sphere.radius)
            partners = body.partners[couple.first + i]
            if (
                near
                and partners
                and self._meets_spheres(a.first + i, centre, couple.b, partners, pad)
            ):
                return True
        return False

    @inline
    def _meets_spheres(self, one: int, centre: Point, c: int, partners: int, pad: Lanes) -> bool:
        first, sphere = self._place(c).first, self.body.spheres[one]
        while partners:
            s, partners = first + lanes.first_lane(partners), partners & (partners - 1)
            other, squared = self.body.spheres[s], squared_distance(centre, load(self.centres[s]))
            radius = sphere.radius + other.radius
            near = _within(squared, pad + radius)
            if near and self._note(near, squared, radius, one, s):
                return True
        return False

    @inline
    def _place(self, c: int) -> Any:
        """Cluster c, with the centres of its spheres worked out."""
        cluster = self.body.clusters[c]
        if not self.placed[c]:
            self.placed[c] = True
            frame = vectors.load_frame(self.kinematics.frames[cluster.frame])
            for s in range(cluster.first, cluster.first + cluster.size):
                store(self.centres[s], vectors.place(frame, self.body.spheres[s].centre))
        return cluster

    @inline
    def _pad(self, speed: float, radius: float) -> Lanes:
        deltas = lanes.load(self.deltas)
        ratio = deltas * (speed / (radius + radius) + np.float32(self.turning))
        return deltas * speed * lanes.minimum(ratio, 1.0) + self.extra

    @inline
    def _note(self, near: int, squared: Lanes, radius: float, culprit: int, victim: int) -> bool:
        self.doubt |= near
        hit = squared < (radius + self.margin) ** 2
        if hit:
            self.hit |= hit
            self.culprit, self.victim = culprit, victim
        return hit != 0 and not self.thorough


@inline
def _within(squared: Lanes, reach: Lanes) -> int:
    return squared < reach * reach

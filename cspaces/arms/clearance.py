"""What an arm's motion costs under `Clearance`."""

import functools
import math

import numpy as np

from pathopt.core.arrays import SingleMatrix, SingleVector, Vector
from pathopt.core.jit import inline, lanes
from pathopt.core.jit.lanes import SINGLE_WIDTH, Lanes
from pathopt.cspaces.arms.gaps import Gaps
from pathopt.cspaces.arms.geometry import ArmGeometry
from pathopt.cspaces.arms.motion import LANE_NUMBERS, Motion
from pathopt.cspaces.arms.narrow_phase import REST, NarrowPhase, TrueShapes
from pathopt.cspaces.arms.obstacles import MAY_TOUCH
from pathopt.cspaces.arms.probe import Probe
from pathopt.cspaces.arms.vectors import load
from pathopt.cspaces.edge_cost import EdgeCost

_STEP = 0.5  # of the distance: how far any point may travel between samples
_FEWEST, _MOST = 3, 1024  # samples
_POSES = 48  # at which a part's widest gap is looked for
_TOLERANCE = 0.002  # of the distance


class ArmClearance(EdgeCost):
    """∫ 1 + weight·max(0, 1 − gap/distance)² ds, by the midpoint rule.

    The gap is from the true shapes of the links that move, and their loads, to the obstacles.
    Spheres bound it from both sides, and the true shapes are asked only where that leaves doubt.

    A shoulder is always near its table, and would hide every other gap. So a part that can never
    be as far as the distance from an obstacle is credited with what it must fall short by.
    """

    probe: Probe
    narrow: NarrowPhase
    motion: Motion
    distance: float
    weight: float
    credits: SingleMatrix  # (parts, obstacles)
    gaps: SingleVector  # in each lane, to the obstacles grown by their margin

    def __init__(self, geometry: ArmGeometry, distance: float, weight: float) -> None:
        body, self.distance, self.weight = geometry.probe.body, distance, weight
        self.probe = Probe(body, geometry.probe.obstacles)
        self.motion = Motion(body, geometry.metric)
        self.gaps, self.credits = np.zeros(SINGLE_WIDTH, np.float32), _credits(geometry, distance)
        if body.is_all_spheres:
            self.narrow = NarrowPhase(self.probe)
        else:
            self.narrow = TrueShapes(self.probe, np.zeros(0, REST), _TOLERANCE * distance)

    def of(self, a: Vector, b: Vector) -> float:
        self.motion.set(a, b)
        travel, total = self.probe.bound_speeds(self.motion.spans), 0.0
        samples = min(max(math.ceil(travel / (_STEP * self.distance)), _FEWEST), _MOST)
        for first in range(0, samples, SINGLE_WIDTH):
            times = (lanes.load(LANE_NUMBERS) + (first + 0.5)) / samples
            lanes.store(self.motion.times, lanes.minimum(times, 1.0))
            self.motion.pose(self.probe.kinematics)
            self._find_gaps(times < 1.0)
            gaps = lanes.maximum(lanes.load(self.gaps) + self.probe.obstacles.margin, 0.0)
            short = lanes.maximum(gaps / -self.distance + 1.0, 0.0)
            total += lanes.total(lanes.where(times < 1.0, short * short, 0.0))
        return self.motion.metric.distance(a, b) * (1.0 + self.weight * total / samples)

    @inline
    def _find_gaps(self, wanted: int) -> None:
        """First lower the gaps to those of the inner spheres, and then list what may be nearer."""
        probe = self.probe
        farthest = lanes.splat(np.float32(self.distance - probe.obstacles.margin))
        lanes.store(self.gaps, lanes.where(wanted, farthest, -np.inf))
        probe.place_clusters()
        probe.close.clear()
        for is_listing in range(1 if probe.body.is_all_spheres else 2):
            for c in range(probe.body.moving):
                reach = probe.body.clusters[c].radius + max(
                    lanes.greatest(lanes.load(self.gaps)), 0.0
                )
                for i in range(
                    probe.search.find_near(probe.middles[c], reach, len(probe.search.found))
                ):
                    self._measure(c, probe.search.found[i], is_listing > 0)
        for i in range(probe.close.size):
            pair = probe.close.rows[i]
            credit = self.credits[probe.body.solid_parts[pair.a], -1 - pair.b]
            self.narrow.lower_gaps(i, credit, self.gaps)

    def _measure(self, c: int, o: int, is_listing: bool) -> None:
        probe, gaps = self.probe, lanes.load(self.gaps)
        if not self._gaps_to(o, probe.middles[c], probe.body.clusters[c].radius, gaps) < gaps:
            return
        cluster = probe.place(c)
        for s in range(cluster.first, cluster.first + cluster.size):
            sphere = probe.body.spheres[s]
            if probe.obstacles.rules[sphere.part, o] == MAY_TOUCH:
                continue
            centre, credit = probe.centres[s], self.credits[sphere.part, o]
            if not is_listing:
                gaps = lanes.minimum(self._gaps_to(o, centre, sphere.inner - credit, gaps), gaps)
            elif sphere.inner < sphere.radius:
                near = self._gaps_to(o, centre, sphere.radius - credit, gaps) < gaps
                if near:
                    probe.close.add(sphere.solid, -1 - o, near, 0)
        lanes.store(self.gaps, gaps)

    @inline
    def _gaps_to(self, o: int, centres: object, radius: float, known: Lanes) -> Lanes:
        """From spheres to an obstacle; or more than the known gaps, where it is no nearer."""
        obstacles, radius = self.probe.obstacles, radius + self.probe.obstacles.radius(o)
        squared = obstacles.squared_distance(o, load(centres))
        reach = lanes.maximum(known + (radius + _TOLERANCE * self.distance), 0.0)
        if obstacles.has_pieces(o) and squared < reach * reach:
            squared = self.probe.search.to_pieces(o, load(centres), reach, math.inf, 0.0)
        return lanes.sqrt(squared) - radius


@functools.lru_cache(maxsize=4)
def _credits(geometry: ArmGeometry, distance: float) -> SingleMatrix:
    """By how much each part falls short of the distance from each obstacle, at its best."""
    gaps, credits = Gaps(geometry), np.zeros(geometry.probe.obstacles.rules.shape, np.float32)
    samples = np.random.default_rng(0).uniform(
        geometry.low, geometry.high, (_POSES, len(geometry.low))
    )
    for part, _ in gaps.moving_parts():
        widest = dict.fromkeys(
            gaps.obstacles_near(part, gaps.pose(part, samples[0]), distance), 0.0
        )
        for q in samples:
            pose, solids = gaps.pose(part, q), gaps.solids(part).tolist()
            found = {o: min(gaps.gap(s, o, pose, distance) for s in solids) for o in widest}
            widest = {o: max(gap, widest[o]) for o, gap in found.items() if gap < distance}
            if not widest:
                break
        credits[part, list(widest)] = [distance - gap for gap in widest.values()]
    return credits

"""What an arm's motion costs under `Clearance`."""

import math

import numpy as np

from pathopt.core.arrays import SingleVector, Vector
from pathopt.core.jit import inline, lanes
from pathopt.core.jit.lanes import SINGLE_WIDTH, Lanes
from pathopt.cspaces.arms.geometry import ArmGeometry
from pathopt.cspaces.arms.motion import LANE_NUMBERS, Motion
from pathopt.cspaces.arms.narrow_phase import REST, NarrowPhase, TrueShapes
from pathopt.cspaces.arms.obstacles import MAY_TOUCH
from pathopt.cspaces.arms.probe import Probe
from pathopt.cspaces.arms.vectors import load
from pathopt.cspaces.edge_cost import EdgeCost

_STEP = 0.5  # of the distance: how far any point may travel between samples
_MOST_ROUNDS = 64  # of sixteen samples
_TOLERANCE = 0.002  # of the distance


class ArmClearance(EdgeCost):
    """∫ 1 + weight·max(0, 1 − gap/distance)² ds, by the midpoint rule.

    The gap is from the true shapes of the links that move, and their loads, to the obstacles.
    Spheres bound it from both sides, and the true shapes are asked only where that leaves doubt.
    """

    probe: Probe
    narrow: NarrowPhase
    motion: Motion
    distance: float
    weight: float
    gaps: SingleVector  # in each lane, to the obstacles grown by their margin

    def __init__(self, geometry: ArmGeometry, distance: float, weight: float) -> None:
        body, self.distance, self.weight = geometry.probe.body, distance, weight
        self.probe, self.motion = (
            Probe(body, geometry.probe.obstacles),
            Motion(body, geometry.metric),
        )
        self.gaps = np.zeros(SINGLE_WIDTH, np.float32)
        if body.is_all_spheres:
            self.narrow = NarrowPhase(self.probe)
        else:
            self.narrow = TrueShapes(self.probe, np.zeros(0, REST), _TOLERANCE * distance)

    def of(self, a: Vector, b: Vector) -> float:
        self.motion.set(a, b)
        travel, total = self.probe.bound_speeds(self.motion.spans), 0.0
        rounds = min(math.ceil(travel / (_STEP * self.distance * SINGLE_WIDTH)), _MOST_ROUNDS)
        samples = max(rounds, 1) * SINGLE_WIDTH
        for first in range(0, samples, SINGLE_WIDTH):
            lanes.store(self.motion.times, (lanes.load(LANE_NUMBERS) + (first + 0.5)) / samples)
            self.motion.pose(self.probe.kinematics)
            self._find_gaps()
            gaps = lanes.maximum(lanes.load(self.gaps) + self.probe.obstacles.margin, 0.0)
            short = lanes.maximum(gaps / -self.distance + 1.0, 0.0)
            total += lanes.total(short * short)
        return self.motion.metric.distance(a, b) * (1.0 + self.weight * total / samples)

    @inline
    def _find_gaps(self) -> None:
        """First lower the gaps to those of the inner spheres, and then list what may be nearer."""
        probe = self.probe
        lanes.store(self.gaps, lanes.splat(np.float32(self.distance - probe.obstacles.margin)))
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
        if probe.close.size:
            self.narrow.lower_gaps(self.gaps)

    def _measure(self, c: int, o: int, is_listing: bool) -> None:
        probe, gaps = self.probe, lanes.load(self.gaps)
        if not self._gaps_to(o, probe.middles[c], probe.body.clusters[c].radius, gaps) < gaps:
            return
        cluster = probe.place(c)
        for s in range(cluster.first, cluster.first + cluster.size):
            sphere = probe.body.spheres[s]
            if probe.obstacles.rules[sphere.part, o] == MAY_TOUCH:
                continue
            if not is_listing:
                gaps = lanes.minimum(self._gaps_to(o, probe.centres[s], sphere.inner, gaps), gaps)
            elif sphere.inner < sphere.radius:
                near = self._gaps_to(o, probe.centres[s], sphere.radius, gaps) < gaps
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

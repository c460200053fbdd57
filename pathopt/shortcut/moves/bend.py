"""Shortcuts that work outward from the straight line, round one collision after another."""

import math

import numpy as np

from pathopt.core.arrays import Blocks, Vector
from pathopt.core.random import Stream
from pathopt.cspaces.metric import copy
from pathopt.shortcut.moves.move import Move
from pathopt.shortcut.path import Polyline
from pathopt.shortcut.path.candidate import MOST_LEGS, Candidate

TUNE = np.array([16, 4, 0.5, 0.3, 0.3, 1, 0, 0.0])


class Bend(Move):
    name = "detour"
    failures: tuple[Candidate, ...]
    size: int
    step: Vector
    moved: Vector
    tune: Vector

    def prepared(self, dimension: int) -> "Bend":
        move = type(self)(self.weight, onset=self.onset)
        move.failures = tuple(Candidate(dimension) for _ in range(int(TUNE[0])))
        move.step, move.moved = np.empty((2, dimension))
        move.tune = TUNE.copy()
        return move

    def begin(self) -> None:
        self.size = 0

    def collided(self, path: Polyline, candidate: Candidate) -> None:
        slot = self.size
        if slot == len(self.failures):
            worst = math.inf
            for i in range(self.size):
                f = self.failures[i]
                f.gain *= 0.9
                if f.gain < worst:
                    slot, worst = i, f.gain
            if candidate.gain < worst:
                return
        self.size = max(self.size, slot + 1)
        self.failures[slot].take(candidate)

    def follow(self, candidate: Candidate) -> None:
        start, end = candidate.start_arc, candidate.start_arc + candidate.replaced
        longer = candidate.length - candidate.replaced
        size, self.size = self.size, 0
        for i in range(size):
            f = self.failures[i]
            a, b = f.start_arc, f.start_arc + f.replaced
            if a <= start and end <= b + 1e-12:
                f.replaced += longer
                f.gain += longer
            elif a >= end:
                f.start_arc += longer
            elif b > start:
                continue
            if f.gain > 0.0:
                if i != self.size:
                    self.failures[self.size].take(f)
                self.size += 1

    def propose(self, path: Polyline, stream: Stream, out: Candidate) -> bool:
        if self.size == 0:
            return False
        T, metric = self.tune, path.metric
        f = self.failures[stream.below(self.size)]
        end = f.start_arc + f.replaced
        end = end if end < path.length() * (1 - 1e-9) else math.inf
        out.span(path, path.place_at(f.start_arc), path.place_at(end), f.size)
        for i in range(f.size):
            if i:
                copy(f.points[i], out.points[i])
            out.set_known(i, f.legs[i].free)
        leg, step = f.failed_leg, self.step
        a, b = f.points[leg], f.points[leg + 1]
        for k in range(len(step)):
            step[k] = stream.bell()
        metric.turn_across(a, b, step)
        length = f.legs[leg].length
        room = math.sqrt(max((length + f.gain) ** 2 - length**2, 0.0)) / 2
        size = min(room, T[2] * length) * stream.octaves(int(T[1]))
        t = metric.distance(a, f.hit) / length
        point, share = (leg, 1 - t) if t < 0.5 else (leg + 1, t)
        if not 0 < point < f.size:
            point, share = 2 * leg + 1 - point, 1 - share
        if 0 < point < f.size and share > 0.3 and stream.random() < T[3]:
            for k in range(len(step)):
                step[k] *= size / share
            metric.displace(f.points[point], step)
            copy(step, out.points[point])
            out.set_known(point - 1, False)
            out.set_known(point, False)
            return True
        if f.size == MOST_LEGS:
            return False
        for k in range(len(step)):
            step[k] *= size
        metric.displace(f.hit, step)
        out.split(leg, step)
        for side in range(2):
            i = leg + 2 if side == 0 else leg
            if 0 < i < out.size and stream.random() < T[4]:
                for n in range(i, out.size):
                    copy(out.points[n + 1], out.points[n])
                    if n + 1 < out.size:
                        out.legs[n].known = out.legs[n + 1].known
                out.size -= 1
                out.set_known(i - 1, False)
        return True

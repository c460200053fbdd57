"""The learned belief: an estimator's odds, shifted by how each kind of move has fared lately."""

import math

import numpy as np

from pathopt.core.arrays import Matrix, Vector
from pathopt.core.compile import inline
from pathopt.core.points import PointList
from pathopt.cspaces.checker import Checker
from pathopt.shortcut.belief import Belief
from pathopt.shortcut.candidate import Candidate
from pathopt.shortcut.learned.estimator import Estimator
from pathopt.shortcut.learned.features import Evidence, Features
from pathopt.shortcut.polyline import Polyline

LESSON = np.dtype(
    [
        ("features", "f8", len(Features._fields)),
        ("kind", "f8"),
        ("length", "f8"),
        ("chance", "f8"),
        ("free", "f8"),
    ]
)

# A shift has a normal posterior. Its precision is capped, so that it keeps following the run.
_FIRST_PRECISION, _MOST_PRECISION = 4.0, 8.0
_THROUGH = 1e-7  # of its length: a leg this near a known collision goes through it
_MOST_GIVEN = 64  # collisions from outside the run; the nearest to the path are used


class LearnedBelief(Belief):
    estimator: Estimator
    evidence: Evidence
    given: Matrix
    given_gaps: Vector
    first_shifts: Vector
    shifts: Vector  # of the log-odds, for each kind of move
    precisions: Vector
    final_shifts: PointList  # a row for each path
    features: Vector
    recording: bool
    lessons: PointList  # rows of LESSON
    lesson: Vector

    def __init__(self, estimator: Estimator, shifts: Vector, infeasible: Matrix) -> None:
        self.estimator, self.evidence = estimator, Evidence(infeasible.shape[1])
        self.given, self.given_gaps = infeasible, np.empty(len(infeasible))
        self.first_shifts, self.shifts = shifts, shifts.copy()
        self.precisions = np.full(len(shifts), _FIRST_PRECISION)
        self.final_shifts = PointList(len(shifts), capacity=512)
        self.lesson = np.empty(LESSON.itemsize // 8)
        self.features = self.lesson[: len(Features._fields)]
        self.lessons = PointList(len(self.lesson), capacity=1)

    def begin(self, path: Polyline) -> None:
        self.evidence.clear()
        if len(self.given) == 0:
            return
        for i in range(len(self.given)):
            self.given_gaps[i] = path.squared_gap(self.given[i])
        for _ in range(min(len(self.given), _MOST_GIVEN)):
            nearest = 0
            for i in range(len(self.given)):
                if self.given_gaps[i] < self.given_gaps[nearest]:
                    nearest = i
            self.evidence.add(self.given[nearest])
            self.evidence.place_newest(self.given[nearest], path)
            self.given_gaps[nearest] = math.inf

    def chance(self, path: Polyline, candidate: Candidate, leg: int) -> float:
        features = self._describe(path, candidate, leg)
        if features.collision < _THROUGH:
            return 0.0
        a, b = candidate.points[leg], candidate.points[leg + 1]
        odds = self.estimator.log_odds(self.features, candidate.kind, a, b)
        return 1.0 / (1.0 + math.exp(-odds - self.shifts[candidate.kind]))

    def observe(
        self, path: Polyline, candidate: Candidate, leg: int, free: bool, checker: Checker
    ) -> None:
        if self.recording:
            self._record(path, candidate, leg, free)
        kind, p, evidence = candidate.kind, candidate.legs[leg].chance, self.evidence
        self.precisions[kind] = min(self.precisions[kind] + p * (1 - p), _MOST_PRECISION)
        self.shifts[kind] += (free - p) / self.precisions[kind]
        evidence.checked += candidate.legs[leg].length
        if not free:
            evidence.failures += 1
            evidence.unlocated += not checker.located
            evidence.add_failure(candidate.points[leg], candidate.points[leg + 1], checker)
            evidence.place_newest(checker.witness, path)

    def follow(self, patch: Polyline) -> None:
        self.evidence.follow(patch)

    def finish(self) -> None:
        self.final_shifts.append(self.shifts)
        for kind in range(len(self.shifts)):
            self.shifts[kind], self.precisions[kind] = self.first_shifts[kind], _FIRST_PRECISION

    @inline
    def _describe(self, path: Polyline, candidate: Candidate, leg: int) -> Features:
        features = self.evidence.describe(path, candidate, leg)
        for j in range(len(features)):
            self.features[j] = features[j]
        return features

    def _record(self, path: Polyline, candidate: Candidate, leg: int, free: bool) -> None:
        count, tested = len(self._describe(path, candidate, leg)), candidate.legs[leg]
        outcome = (float(candidate.kind), tested.length, tested.chance, 1.0 if free else 0.0)
        for j in range(len(outcome)):
            self.lesson[count + j] = outcome[j]
        self.lessons.append(self.lesson)

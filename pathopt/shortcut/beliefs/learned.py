"""The learned belief: an estimator's odds, shifted by the recent outcomes of each move."""

import math

import numpy as np

from pathopt.core.arrays import Matrix, Vector
from pathopt.core.jit import inline
from pathopt.core.points import PointList
from pathopt.cspaces.checker import Checker
from pathopt.cspaces.metric import Metric
from pathopt.shortcut.beliefs.belief import LegBelief
from pathopt.shortcut.beliefs.estimator import Estimator
from pathopt.shortcut.beliefs.features import MOST_GIVEN, Evidence, Features
from pathopt.shortcut.path import Candidate, Polyline

LEARNING_RATE = 0.1  # after a test, a shift moves by this times (outcome − p)


class LearnedBelief(LegBelief):
    """Adapts the estimator's log-odds during a run, by stochastic gradient ascent."""

    estimator: Estimator
    evidence: Evidence
    given: Matrix
    first_shifts: Vector
    shifts: Vector  # of the log-odds, for each kind of move
    learning_rate: float
    features: Vector
    recording: bool
    tested: PointList  # the features of each leg tested, if recording

    def __init__(
        self,
        estimator: Estimator,
        shifts: Vector,
        infeasible: Matrix,
        metric: Metric,
        remembered: int,
    ) -> None:
        self.estimator, self.evidence = (
            estimator,
            Evidence(metric, remembered + min(len(infeasible), MOST_GIVEN)),
        )
        self.given = infeasible
        self.first_shifts, self.shifts = shifts, shifts.copy()
        self.learning_rate = LEARNING_RATE
        self.features = np.empty(len(Features._fields))
        self.tested = PointList(len(self.features), capacity=1)

    def record(self) -> PointList:
        """From now on, keep the features of each leg that is tested, in the list returned."""
        self.recording = True
        return self.tested

    def begin(self, path: Polyline) -> None:
        self.evidence.begin(path, self.given)

    def chance(self, path: Polyline, candidate: Candidate, leg: int) -> float:
        if self._describe(path, candidate, leg).collision == 0.0:
            return 0.0
        a, b = candidate.points[leg], candidate.points[leg + 1]
        odds = self.estimator.log_odds(self.features, candidate.move_index, a, b)
        return 1.0 / (1.0 + math.exp(-odds - self.shifts[candidate.move_index]))

    def observe(self, path: Polyline, candidate: Candidate, leg: int, checker: Checker) -> None:
        if self.recording:
            self._describe(path, candidate, leg)
            self.tested.append(self.features)
        outcome = candidate.legs[leg]
        self.shifts[candidate.move_index] += self.learning_rate * (outcome.free - outcome.chance)
        self.evidence.observe(candidate, leg, checker)

    def finish(self) -> None:
        for kind in range(len(self.shifts)):
            self.shifts[kind] = self.first_shifts[kind]

    @inline
    def _describe(self, path: Polyline, candidate: Candidate, leg: int) -> Features:
        features = self.evidence.describe(path, candidate, leg)
        for j in range(len(features)):
            self.features[j] = features[j]
        return features

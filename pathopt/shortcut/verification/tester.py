"""Every motion check of a run goes through here, and is recorded."""

from pathopt.core.arrays import Vector
from pathopt.core.jit import Struct, inline
from pathopt.core.points import PointList
from pathopt.cspaces.checker import Checker
from pathopt.shortcut.path import Polyline
from pathopt.shortcut.recording.trace import TraceLog
from pathopt.shortcut.recording.watcher import Watcher
from pathopt.shortcut.selection.rule import Rule
from pathopt.shortcut.verification.sampler import Sampler


class Tester(Struct):
    """Checks motions, and records each one's price, outcome and collision."""

    checker: Checker
    sampler: Sampler
    rule: Rule  # which sets the prices
    trace: TraceLog
    watcher: Watcher
    infeasible: PointList

    def __init__(self, checker: Checker, rule: Rule, trace: TraceLog, watcher: Watcher) -> None:
        self.checker, self.rule, self.trace, self.watcher = checker, rule, trace, watcher
        self.sampler = Sampler.of(checker)
        self.infeasible = PointList(len(checker.witness), len(trace.rows))

    def clear(self) -> None:
        self.trace.clear()
        self.infeasible.clear()

    @inline
    def test(self, path: Polyline, a: Vector, b: Vector, kind: int) -> bool:
        """Make one check of this kind. Its price is a part of the cost of ``path``."""
        free, length = self.sampler.allows_motion(path, a, b, kind), path.metric.distance(a, b)
        price = self.rule.utility.prices.of(path, length)
        self.trace.check(length, price, free, self.checker.budget.states)
        if self.checker.located:
            self.infeasible.append(self.checker.witness)
        if self.watcher.is_active:
            self.watcher.show(a, b, free)
        return free

"""Looking again at edges that a point checker has passed on a few samples.

A search that trusts so few can creep into an obstacle, or jump a thin one, and then build on that.
So the path is audited each time the calls have doubled, and at the end. The shortcuts behind a
collision are undone if that loses little, and otherwise it is mended. If that fails they are undone
at any cost, and motions are sampled twice as densely from then on.
"""

import math

from pathopt.core.budget import Budget
from pathopt.core.jit import Struct, inline
from pathopt.cspaces.callbacks import REFINEMENT
from pathopt.shortcut.path.history import History
from pathopt.shortcut.path.polyline import PROVISIONAL, Polyline
from pathopt.shortcut.verification.mend import Effort, Mender
from pathopt.shortcut.verification.reserve import Reserve
from pathopt.shortcut.verification.sampler import Rigour, Sampler

# What an audit did to the path.
UNCHANGED, MENDED, ROLLED_BACK = range(3)

_CHEAP_TO_UNDO = 2e-3  # of the cost; mending would lose about as much
_BETWEEN_AUDITS = 4  # the fewest calls from one to the next, in units of what an audit takes


class Auditor(Struct):
    """Audits one stretch."""

    sampler: Sampler
    mender: Mender
    reserve: Reserve
    budget: Budget
    history: History
    rollbacks: int
    started: int  # the state checks made before this stretch
    audited: int  # and before the end of its last audit

    def __init__(self, mender: Mender, reserve: Reserve) -> None:
        self.mender, self.sampler, self.reserve = mender, mender.sampler, reserve
        self.budget = reserve.budget
        self.history = History(mender.splicer)

    def begin(self, path: Polyline) -> None:
        self.started = self.audited = self.budget.states
        self.history.clear()

    @inline
    def is_due(self, path: Polyline) -> bool:
        price = path.length() / (REFINEMENT * self.sampler.checker.geometry.finest_step)
        interval = max(_BETWEEN_AUDITS * price, self.audited - self.started)
        return self.budget.states - self.audited > interval

    @inline
    def passes(self, path: Polyline, edge: int, rigour: Rigour) -> bool:
        """Probe an edge, if it is provisional and the user does not vouch for it."""
        is_due = path.marks[edge].status == PROVISIONAL and not path.marks[edge].vouched
        return not is_due or self.sampler.probe(
            path, path.points[edge - 1], path.points[edge], rigour
        )

    def audit(self, path: Polyline, rigour: Rigour, effort: Effort) -> int:
        """Probe every provisional edge, and mend or undo those that collide."""
        outcome, edge, mends = UNCHANGED, 1, 2 * path.size + 8
        cheap = path.cost() * (1 + _CHEAP_TO_UNDO)
        while edge < path.size and not self.budget.exhausted():
            if self.passes(path, edge, rigour):
                edge += 1
                continue
            if not self.sampler.checker.located:
                break
            if self.history.undo_edge(path, edge, cheap):
                outcome, edge = max(outcome, MENDED), 1
            elif mends and self.mender.mend(path, edge, effort, self.reserve.checks()):
                outcome, edge, mends = max(outcome, MENDED), self.mender.first + 1, mends - 1
            elif self.history.undo_edge(path, edge, math.inf):
                outcome, edge = ROLLED_BACK, 1
            else:
                break
            self.reserve.update(path)
        if outcome == ROLLED_BACK:
            self.rollbacks += 1
            self.sampler.distrust()
        self.history.mark_audited()
        self.audited = self.budget.states
        return outcome

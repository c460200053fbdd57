"""One result and one trace, put together from several runs of planners and of the loop."""

import numpy as np

from pathopt.core.arrays import Flags, Matrix
from pathopt.cspaces.space import Space
from pathopt.shortcut.recording.smoothed import REPORT, BatchResult, Smoothed
from pathopt.shortcut.recording.trace import NO_MOVE, ROW
from pathopt.shortcut.recording.watcher import Frame, Watch

_TOTALS = ("checked", "cost", "states")  # the columns that only ever grow


class Ledger:
    """The best path so far, and all the checks that have been made."""

    def __init__(
        self, space: Space, path: Matrix, watch: Watch | None, cost: float | None = None
    ) -> None:
        self.space, self.path, self.watch = space, path, watch
        self.length = space.length(path)
        self.cost = self.length if cost is None else cost
        self.motion_checks = self.state_checks = 0
        self._moves: list[str] = []
        self._infeasible = [path[:0]]
        self._rows = [np.array([(self.length, 0, 0, 0, 0, np.nan, NO_MOVE, True)], ROW)]

    @classmethod
    def after(cls, run: Smoothed, space: Space, watch: Watch | None) -> "Ledger":
        """Go on from a run of the loop."""
        ledger, trace = cls(space, run.path, watch), run.trace
        ledger.length, ledger.cost, ledger._moves = run.length, run.cost, [*trace.move_names]
        ledger._rows, ledger._infeasible = [trace.rows.copy()], [run.infeasible]
        ledger.motion_checks, ledger.state_checks = run.motion_checks, run.state_checks
        return ledger

    def check(self, path: Matrix) -> Flags:
        """Check the edges of a path, and say which are free."""
        free = self.space.motions_valid(path[:-1], path[1:])
        self.add_checks(path[:-1], path[1:], free)
        return free

    def add_checks(
        self, starts: Matrix, ends: Matrix, free: Flags, move: str = "", price: float = 0.0
    ) -> None:
        """Enter motion checks that were made outside the loop."""
        if move and move not in self._moves:
            self._moves.append(move)
        rows = np.zeros(len(free), ROW)
        rows["checked"] = self.space.distances(starts, ends).cumsum()
        rows["cost"], rows["chance"] = price * np.arange(1, len(free) + 1), np.nan
        rows["free"], rows["move"] = free, self._moves.index(move) if move else NO_MOVE
        self._append(rows)
        self.motion_checks += len(free)
        if self.watch is not None:
            for a, b, passed in zip(starts, ends, free.tolist(), strict=True):
                self.watch(Frame(self.path.copy(), np.array([a, b]), passed))

    def add_states(self, count: int, infeasible: Matrix) -> None:
        self.state_checks += count
        self._rows[-1]["states"][-1] += count
        self._infeasible.append(infeasible)

    def add_run(self, run: Smoothed) -> None:
        """Enter the checks of a run on some path, which leaves the best one as it is."""
        self._append(run.trace.rows[1:].copy())
        self._infeasible.append(run.infeasible)
        self.motion_checks += run.motion_checks
        self.state_checks += run.state_checks

    def watch_run(self, frame: Frame) -> None:
        """Show a check of such a run, beside the best path."""
        assert self.watch is not None
        self.watch(frame._replace(path=self.path.copy()))

    def improve(self, path: Matrix, length: float, cost: float) -> None:
        last = self._rows[-1][-1]
        last["length"], last["gain"] = length, last["gain"] + self.cost - cost
        self.path, self.length, self.cost = path, length, cost

    def known_collisions(self) -> Matrix:
        return np.concatenate(self._infeasible)

    def result(self, stop: int, *, repaired: bool) -> Smoothed:
        rows, infeasible = np.concatenate(self._rows, dtype=ROW), self.known_collisions()
        reports = np.zeros(1, REPORT)
        report = reports[0]
        report["stop"], report["repaired"] = stop, repaired
        report["length"], report["cost"] = self.length, self.cost
        report["motion_checks"], report["state_checks"] = self.motion_checks, self.state_checks
        report["path_end"], report["trace_end"] = len(self.path), len(rows)
        report["infeasible_end"] = len(infeasible)
        certified, path = self.space.certifies, self.path.copy()
        return Smoothed(BatchResult(reports, path, rows, infeasible, self._moves, certified), 0)

    def _append(self, rows: np.ndarray) -> None:
        if len(rows):
            last = self._rows[-1][-1]
            rows["length"], rows["gain"] = last["length"], last["gain"]
            for name in _TOTALS:
                rows[name] += last[name]
            self._rows.append(rows)

"""What ``smooth`` returns."""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np

from pathopt.core.arrays import Matrix, layout
from pathopt.core.display import attributes
from pathopt.shortcut.recording.trace import Trace

# The limits of a budget come last, so that a reason of at least MAX_CHECKS is one of them.
STOP_REASONS = ("converged", "iterations", "max_checks", "max_state_checks", "time_limit")
CONVERGED, ITERATIONS, MAX_CHECKS, MAX_STATE_CHECKS, TIME_LIMIT = range(len(STOP_REASONS))

REPORT = np.dtype(
    [
        ("verdict", "i8"),
        ("may_be_lap", "i8"),
        ("stop", "i8"),
        ("repaired", "i8"),
        ("length", "f8"),
        ("cost", "f8"),
        ("motion_checks", "i8"),
        ("state_checks", "i8"),
        ("seconds", "f8"),  # known only under a time limit
        ("path_end", "i8"),  # where this path's rows end in the batch's arrays
        ("trace_end", "i8"),
        ("infeasible_end", "i8"),
    ]
)
Reports = Annotated[Any, layout(REPORT)]

_SHOWN = ("length", "motion_checks", "certified", "repaired", "stop_reason")


class BatchResult(NamedTuple):
    """The results of a batch, laid end to end."""

    reports: Reports
    path: Matrix
    trace: Any
    infeasible: Matrix
    moves: Sequence[str]
    certified: bool


class Smoothed:
    """The read-only result of `smooth`: a free path, and the work that it took."""

    # A view of its batch's arrays, since filling in a record would take a fifth of a quick run.
    __slots__ = ("_batch", "_index")

    def __init__(self, batch: BatchResult, index: int) -> None:
        self._batch, self._index = batch, index

    @property
    def path(self) -> Matrix:
        """The (n, d) waypoints."""
        return self._batch.path[self._rows("path_end")]

    @property
    def length(self) -> float:
        """The length of the path, in the space's distance."""
        return float(self._get("length"))

    @property
    def cost(self) -> float:
        """The length, or the sum of your ``cost`` over the edges."""
        return float(self._get("cost"))

    @property
    def motion_checks(self) -> int:
        """Segments tested, the input's own included."""
        return int(self._get("motion_checks"))

    @property
    def state_checks(self) -> int:
        """Single configurations tested, the samples along segments included."""
        return int(self._get("state_checks"))

    @property
    def certified(self) -> bool:
        """The path is proven free, not merely passed by a callback."""
        return self._batch.certified

    @property
    def repaired(self) -> bool:
        """The input collided, so the result may cost more than it did."""
        return bool(self._get("repaired"))

    @property
    def stop_reason(self) -> str:
        """Why it stopped: ``converged``, ``iterations``, or the name of the limit it reached."""
        return STOP_REASONS[int(self._get("stop"))]

    @property
    def trace(self) -> Trace:
        """The state after each check. After a repair, it starts from the repaired path."""
        return Trace(self._batch.trace[self._rows("trace_end")], self._batch.moves)

    @property
    def infeasible(self) -> Matrix:
        """The (m, d) colliding configurations that were met."""
        return self._batch.infeasible[self._rows("infeasible_end")]

    def __repr__(self) -> str:
        return f"Smoothed({', '.join(f'{name}={getattr(self, name)!r}' for name in _SHOWN)})"

    def _repr_html_(self) -> str:
        return attributes(self, *_SHOWN)

    def __reduce__(self) -> tuple[Any, ...]:
        """Copy and pickle this result alone, not its batch."""
        batch = self._batch
        report, parts = batch.reports[[self._index]], {}
        for name in ("path", "trace", "infeasible"):
            parts[name] = getattr(batch, name)[self._rows(f"{name}_end")]
            report[f"{name}_end"] = len(parts[name])
        return Smoothed, (batch._replace(reports=report, **parts), 0)

    def _get(self, name: str) -> Any:
        return self._batch.reports[name][self._index]

    def _rows(self, name: str) -> slice:
        ends, i = self._batch.reports[name], self._index
        return slice(ends[i - 1] if i else 0, ends[i])

"""What ``smooth`` returns."""

from dataclasses import dataclass, field

from pathopt.core.arrays import Matrix
from pathopt.shortcut.trace import Trace


@dataclass(frozen=True, eq=False)
class Smoothed:
    """A free path, and what it took.

    Attributes:
        path: (n, d).
        cost: the length, or the sum of your ``cost`` over the edges.
        motion_checks: segments tested, the input's own included.
        state_checks: single configurations tested, the samples along segments included.
        certified: the path is proven free, not merely passed by a callback.
        repaired: the input collided, so the result may cost more than it did.
        stop_reason: ``converged`` (no test pays), ``iterations``, ``max_checks`` or ``time_limit``.
        trace: the state after each check. After a repair, it starts from the repaired path.
        infeasible: (m, d), the colliding configurations met.
    """

    path: Matrix = field(repr=False)
    length: float
    cost: float
    motion_checks: int
    state_checks: int
    certified: bool
    repaired: bool
    stop_reason: str
    trace: Trace = field(repr=False)
    infeasible: Matrix = field(repr=False)

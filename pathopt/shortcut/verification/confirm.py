"""The full check of the edges that have passed only provisionally."""

from pathopt.core.jit import Struct
from pathopt.cspaces.checker import COARSE, FULL
from pathopt.shortcut.path.polyline import PROVISIONAL, Polyline
from pathopt.shortcut.verification.audit import Auditor
from pathopt.shortcut.verification.mend import Effort, Mender
from pathopt.shortcut.verification.sampler import BEFORE_A_FULL_CHECK
from pathopt.shortcut.verification.tester import Tester


class Confirmer(Struct):
    """Turns provisional edges into verified ones."""

    tester: Tester
    mender: Mender
    auditor: Auditor
    kind_for_vouched: int

    def __init__(self, auditor: Auditor) -> None:
        self.auditor, self.mender, self.tester = auditor, auditor.mender, auditor.mender.tester

    def trust_vouched(self, trusts: bool) -> None:
        """Say whether a part of an edge that is assumed valid makes do with a coarse check."""
        self.kind_for_vouched = COARSE if trusts else FULL

    def confirm(self, stretch: Polyline, edge: int, path: Polyline, reserved: int) -> bool:
        """Check an edge of a stretch if it is provisional, at the prices of ``path``."""
        mark, checker = stretch.marks[edge], self.tester.checker
        if mark.status == PROVISIONAL:
            checker.located, kind = False, self.kind_for_vouched if mark.vouched else FULL
            a, b = stretch.points[edge - 1], stretch.points[edge]
            if not (checker.budget.affords(1 + reserved) and self.tester.test(path, a, b, kind)):
                return False
            stretch.mark_verified(edge)
        return True

    def confirm_or_mend(self, path: Polyline, edge: int, effort: Effort, reserved: int) -> int:
        """Confirm the edges from this one on, with checks reserved. Gives one that fails, or 0."""
        mends = 2 * path.size + 8
        while edge < path.size:
            seems_free = self.auditor.passes(path, edge, BEFORE_A_FULL_CHECK)
            if seems_free and self.confirm(path, edge, path, reserved):
                edge += 1
            elif mends and self.mender.mend(path, edge, effort, reserved):
                edge, mends = self.mender.first + 1, mends - 1
            else:
                return edge
        return 0

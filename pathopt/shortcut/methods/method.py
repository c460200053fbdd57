"""What a method is given, and what it must provide."""

from typing import TYPE_CHECKING, NamedTuple, Protocol

from pathopt.core.arrays import Matrix
from pathopt.core.budget import UNLIMITED, Budget
from pathopt.cspaces.space import Space
from pathopt.shortcut.selection.rule import Rule

if TYPE_CHECKING:
    from pathopt.cspaces.arms import PoseGoal


class Task(NamedTuple):
    """What a method is told about the call that it serves."""

    space: Space
    infeasible: Matrix
    budget: Budget
    cost: object  # None for the space's own, a compiled penalty, or a function
    aim: int = UNLIMITED  # the number of motion checks to make the most of
    goal: "PoseGoal | None" = None  # within which the end may move


class Method(Protocol):
    """A way to choose shortcuts, such as `Learned`, `Greedy` or `RandomShortcuts`."""

    def rule(self, task: Task) -> Rule:
        """Build the decision rule for one thread."""

"""What a kind of move provides."""

from typing import ClassVar

from pathopt.core import inputs
from pathopt.core.jit import Struct, inline, virtual
from pathopt.core.random import Stream
from pathopt.shortcut.path import Candidate, Polyline


class Move(Struct):
    """A kind of shortcut. A subclass has a ``name`` and a compiled method `propose`.

    Args:
        weight: how often it is drawn, relative to the other moves.
        onset: it reaches that weight only after so many tests, or when the search is about to stop.
    """

    name: ClassVar[str]
    least_dimension: ClassVar[int] = 1  # in fewer dimensions, it is never drawn
    moves_the_end: ClassVar[bool] = False  # so a straight line may not be the shortest
    weight: float
    onset: int

    def __init__(self, weight: float = 1.0, *, onset: int = 0) -> None:
        self.weight = inputs.positive("weight", weight)
        self.onset = inputs.count("onset", onset)

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.name = getattr(cls, "name", cls.__name__)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.weight:g}, onset={self.onset})"

    @inline
    def weight_after(self, tests: float) -> float:
        """Its weight, which grows as the square of the tests made until its onset."""
        return self.weight * min((tests + 1) / (self.onset + 1), 1.0) ** 2

    @virtual
    def propose(self, path: Polyline, stream: Stream, out: Candidate) -> bool:
        """Draw a candidate into ``out``, or return False. It need be neither free nor shorter."""
        raise NotImplementedError

    # The rest is for a move that keeps state.

    def prepared(self, dimension: int) -> "Move":
        """A copy of the move with its own state, for one thread."""
        return self

    @virtual
    def begin(self) -> None:
        """Start on a new stretch of path."""

    @virtual
    def failed(self, path: Polyline, candidate: Candidate) -> None:
        """Note that a leg of a candidate, of this move or another, collides."""

    @virtual
    def follow(self, candidate: Candidate) -> None:
        """Note that a candidate, of this move or another, has become part of the path."""

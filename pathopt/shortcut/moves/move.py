"""What a kind of move provides."""

from typing import ClassVar

from pathopt.core import inputs
from pathopt.core.random import Stream
from pathopt.core.struct import Struct, virtual
from pathopt.shortcut.candidate import Candidate
from pathopt.shortcut.polyline import Polyline


class Move(Struct):
    """Args:
    weight: how often it is drawn, relative to the other moves.
    """

    name: ClassVar[str]
    weight: float

    def __init__(self, weight: float = 1.0) -> None:
        self.weight = inputs.positive("weight", weight)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.weight:g})"

    @virtual
    def propose(self, path: Polyline, stream: Stream, out: Candidate) -> bool:
        """Draw a candidate into ``out``, or return False. It need be neither free nor shorter."""
        raise NotImplementedError

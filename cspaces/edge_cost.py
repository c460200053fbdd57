"""What a motion costs, where that is not its length."""

from pathopt.core.arrays import Matrix, Vector
from pathopt.core.jit import Struct, kernel, virtual
from pathopt.cspaces.metric import require_shape


class EdgeCost(Struct):
    """The cost of a motion, as kernels ask for it."""

    @virtual
    def of(self, a: Vector, b: Vector) -> float:
        raise NotImplementedError

    @kernel
    def total(self, path: Matrix, dimension: int) -> float:
        require_shape(path, len(path), dimension)
        total = 0.0
        for i in range(1, len(path)):
            total += self.of(path[i - 1], path[i])
        return total

"""Shortest 8-connected paths between cells, as a grid search gives them."""

import math

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, dijkstra

from pathopt.core.arrays import Indices, Matrix
from pathopt.cspaces import GridSpace


class GridSearch:
    """Cells are numbered row by row. A diagonal step needs both cells beside it to be free."""

    def __init__(self, space: GridSpace) -> None:
        self.space, self.width = space, space.occupied.shape[1]
        free = np.pad(~space.occupied, ((0, 1), (0, 1)))
        here, east, north = free[:-1, :-1], free[:-1, 1:], free[1:, :-1]
        square = np.flatnonzero(here & east & north & free[1:, 1:])
        across, up = np.flatnonzero(here & east), np.flatnonzero(here & north)
        starts = np.concatenate([across, up, square, square + 1])
        counts = [len(across), len(up), len(square), len(square)]
        ends = starts + np.repeat([1, self.width, self.width + 1, self.width - 1], counts)
        lengths = np.repeat([1, 1, math.sqrt(2), math.sqrt(2)], counts)
        self.graph = coo_array((lengths, (starts, ends)), shape=(here.size, here.size)).tocsr()

    def largest_region(self) -> Indices:
        _, regions = connected_components(self.graph, directed=False)
        return np.flatnonzero(regions == np.bincount(regions).argmax())

    def path(self, start: int, goal: int) -> Matrix:
        toward = dijkstra(self.graph, False, [goal], return_predecessors=True, min_only=True)[1]
        cells = [start]
        while cells[-1] != goal:
            cells.append(int(toward[cells[-1]]))
        y, x = np.divmod(cells, self.width)
        return self.space.to_world(np.column_stack([x, y]) + 0.5)

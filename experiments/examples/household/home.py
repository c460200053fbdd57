"""A home to search: its locations, the paths between them, and its file format."""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import scipy
from pydantic import BaseModel, Field

from pathopt.belief.reasoning.background import as_distribution
from pathopt.core import inputs
from pathopt.core.arrays import Matrix, Vector
from pathopt.core.errors import BlockedGoalError, NoPathError, PathoptError
from pathopt.core.progress import Track, silently
from pathopt.cspaces import Space
from pathopt.formats import documents, load_space, source
from pathopt.formats.arms import xacros
from pathopt.planners import find_path
from pathopt.planners.plan import DEFAULT_CHECKS
from pathopt.shortcut import smooth

FLAT = Path(__file__).with_name("flat.json")
MOST_LOCATIONS = 200

_Number = Annotated[float, Field(gt=-1e12, lt=1e12)]
_Probability = Annotated[float, Field(ge=0, le=1)]


class Location(BaseModel, extra="forbid", coerce_numbers_to_str=True):
    """A place that may hold the item, and may be inaccessible."""

    name: str
    position: tuple[_Number, _Number]
    p_item: _Probability
    p_accessible: _Probability
    plan_cost: Annotated[_Number, Field(ge=0)]


class _HomeFile(BaseModel, extra="forbid"):
    """The schema of a household problem's file."""

    version: Literal[1] = 1
    start: tuple[_Number, _Number]
    locations: Annotated[list[Location], Field(min_length=1, max_length=MOST_LOCATIONS)]
    item: str | None = None
    map: str | None = None
    floor_plan: str | None = None
    robot_radius: Annotated[_Number, Field(ge=0)] = 0.0


@dataclass(frozen=True, eq=False)
class Home:
    """The start, the locations and the map. The start is numbered after the locations.

    Attributes:
        space: where Plan looks for a path. Without one, travel is in straight lines.
        floor_plan: the map that the robot knows beforehand, from which it predicts distances. By
            default it is the space.
        item: the name of the item's true location. By default that is drawn from the prior.
    """

    start: tuple[float, float]
    locations: list[Location]
    space: Space | None = None
    floor_plan: Space | None = None
    item: str | None = None

    def __post_init__(self) -> None:
        inputs.distinct([place.name for place in self.locations], "two locations are named {!r}")
        chances = {place.name: place.p_item for place in self.locations}
        as_distribution("p_item", chances)
        for space in filter(None, (self.space, self.floor_plan)):
            places = inputs.points("positions", self.places, space.dimension)
            for place in places[~space.contains(places)]:
                raise PathoptError(f"{place.tolist()} is off the map, {space.bounds.tolist()}")
        if self.item is not None:
            inputs.choice("place of the item,", self.item, chances)

    @cached_property
    def places(self) -> Matrix:
        return np.array([*(place.position for place in self.locations), self.start])

    def distances(self, track: Track = silently) -> Matrix:
        """Return all pairwise path lengths. A place with no path gets straight-line distances."""
        lengths = scipy.spatial.distance.cdist(self.places, self.places)
        if (space := self.floor_plan or self.space) is None:
            return np.asarray(lengths)
        start, others = len(self.locations), track(range(len(self.locations)), "Planning")
        open_ = [i for i in others if _way(space, self.places[start], self.places[i]) is not None]
        for i, j in track(list(combinations([*open_, start], 2)), "Measuring"):
            way = _way(space, self.places[i], self.places[j])
            lengths[i, j] = lengths[j, i] = math.inf if way is None else space.length(way)
        among = np.ix_([*open_, start], [*open_, start])
        graph = scipy.sparse.csgraph.csgraph_from_dense(lengths[among], null_value=math.inf)
        lengths[among] = scipy.sparse.csgraph.floyd_warshall(graph)
        return np.asarray(lengths)

    def way(self, first: int, last: int) -> Matrix | None:
        """Return a short, free path between two places, or None if the planner finds none."""
        ends = self.places[[first, last]]
        return ends if self.space is None else _way(self.space, *ends)


def _way(space: Space, start: Vector, goal: Vector) -> Matrix | None:
    try:
        plan = find_path(space, start, goal, max_checks=DEFAULT_CHECKS)
    except (BlockedGoalError, NoPathError):
        return None
    return smooth(plan.path, space).path


def load(file: Path) -> Home:
    """Read a home from JSON or YAML. Its maps are looked for beside the file."""
    with source.naming(file):
        text = source.read_text(file)
        if not isinstance(document := documents.parse(text), dict):
            raise PathoptError("is not a household problem, which has a start and locations")
        given = documents.validate(_HomeFile, document, text)
        xacros.refuse(given.map, given.floor_plan)
        read = partial(load_space, robot_radius=given.robot_radius)
        space = None if given.map is None else read(file.parent / given.map)
        floor_plan = None if given.floor_plan is None else read(file.parent / given.floor_plan)
        return Home(given.start, given.locations, space or floor_plan, floor_plan, given.item)


def invent(count: int, seed: int) -> Home:
    """Generate an open floor of 20 by 20, with a few likely places among many unlikely ones."""
    if inputs.count("locations", count, least=1) > MOST_LOCATIONS:
        raise PathoptError(f"there may be {MOST_LOCATIONS} locations, got {count}")
    rng = np.random.default_rng(seed)
    locations = [
        Location(
            name=f"L{i + 1}",
            position=tuple(rng.uniform(0, 20, 2)),
            p_item=p,
            p_accessible=rng.uniform(0.3, 1),
            plan_cost=rng.uniform(0.2, 2),
        )
        for i, p in enumerate(rng.dirichlet(np.ones(count)))
    ]
    return Home((10, 10), locations)

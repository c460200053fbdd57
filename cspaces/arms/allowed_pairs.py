"""Which links, loads and obstacles may touch. They go by name."""

from collections.abc import Collection, Iterable, Sequence
from itertools import permutations
from typing import Any

import numpy as np

from pathopt.core import inputs
from pathopt.core.errors import PathoptError
from pathopt.cspaces.arms.clouds import Cloud
from pathopt.cspaces.arms.clusters import Part
from pathopt.cspaces.arms.obstacles import MAY_TOUCH
from pathopt.cspaces.arms.robot import Pair, Robot
from pathopt.cspaces.arms.scene import Scene


class AllowedPairs:
    """The scene overrules the robot's own list, and the ignored pairs overrule both.

    Attributes:
        ignored: the user's pairs, once they have been checked.
        within_arm: the pairs of links and loads.
    """

    def __init__(
        self, robot: Robot, scene: Scene, always: Iterable[Pair], ignored: Iterable[Collection[str]]
    ) -> None:
        self.scene, names = scene, [*robot.links, *(load.name for load in scene.attached)]
        inputs.distinct(names, "there are two links or loads named {!r}")
        for name in (own := set(names)).intersection(scene.names):
            raise PathoptError(
                f"an obstacle and a link or load are both named {name!r}; rename one"
            )
        self.ignored = _checked(list(ignored), [*names, *scene.names])
        pairs = {*robot.exempt, *always, *map(Pair, scene.may_touch)}
        pairs -= {Pair(pair) for pair, allowed in scene.may_touch.items() if not allowed}
        for load in scene.attached:
            for link in (load.link, *load.touching):
                inputs.choice("link", link, robot.links)
                pairs.add(Pair((load.name, link)))
        pairs.update(self.ignored)
        self.within_arm = frozenset(filter(own.issuperset, pairs))
        self._others = pairs - self.within_arm

    def rules(self, parts: Sequence[Part]) -> Any:
        """(parts, obstacles), for `Obstacles`."""
        obstacles, rows = self.scene.obstacles, {part.name: row for row, part in enumerate(parts)}
        rules, columns = np.zeros((len(parts), len(obstacles)), np.int8), dict[str, list[int]]()
        for column, name in enumerate(self.scene.names if self._others else ()):
            columns.setdefault(name, []).append(column)
        for pair in self._others:
            for name, other in permutations(pair, 2):
                if name in rows and other in columns:
                    rules[rows[name], columns[other]] = MAY_TOUCH
        empty = [
            o for o, shape in enumerate(obstacles) if isinstance(shape, Cloud) and not len(shape)
        ]
        rules[:, empty] = MAY_TOUCH
        return rules


def _checked(pairs: Sequence[Collection[str]], names: Sequence[str]) -> list[Pair]:
    known = dict.fromkeys(names if pairs else ())
    for pair in pairs:
        if isinstance(pair, str) or not isinstance(pair, Collection) or len(pair) != 2:
            raise PathoptError(f"ignore_pairs must list pairs, such as [('a', 'b')]; got {pair!r}")
        for name in pair:
            inputs.choice("name in ignore_pairs,", name, known)
    return [Pair(pair) for pair in pairs]

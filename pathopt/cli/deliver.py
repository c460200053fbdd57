"""Hands over a path: to a file or standard output, with its figures and its picture."""

import json
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pathopt.cli import options
from pathopt.core.arrays import Matrix
from pathopt.cspaces import ArmSpace, Space
from pathopt.formats import paths, table


@dataclass(frozen=True)
class Delivery:
    """Built before the work, so that a slip in a file's name costs no time."""

    out: Path | None
    plot: Path | None
    as_json: bool

    def __post_init__(self) -> None:
        if self._saves:
            paths.require_suffix(str(self.out))
        options.require_writable(self.out, self.plot)

    @property
    def _saves(self) -> bool:
        return self.out is not None and str(self.out) != "-"

    def send(
        self, space: Space, stages: Mapping[str, Matrix], figures: Mapping[str, object], note: str
    ) -> None:
        """The last stage is the result."""
        *_, path = stages.values()
        if isinstance(space, ArmSpace):
            figures = {**figures, "joints": space.joints, "padding": space.padding}
            note += f"\nObstacles: {len(space.scene.obstacles)}. Columns: {', '.join(space.joints)}"
        if self._saves:
            paths.save_path(path, str(self.out))
        if self.as_json:
            print(json.dumps({**figures, "path": path.tolist()}))
        else:
            # Standard output holds the path alone, if it holds it, so that it can be piped.
            report = sys.stdout if self._saves else sys.stderr
            for name, stage in stages.items():
                print(
                    f"{name}: length {space.length(stage):.6g}, {len(stage)} waypoints", file=report
                )
            print(note, file=report)
            if not self._saves:
                sys.stdout.write(table.write(path, ","))
        if self.plot:
            _draw(space, stages, self.plot)


def _draw(space: Space, stages: Mapping[str, Matrix], file: Path) -> None:
    from pathopt.plot import plot_arm, plot_stages
    from pathopt.plot.style import figure

    if isinstance(space, ArmSpace):
        with figure((8.0, 3.0 * len(stages) + 1.4 * -(-space.dimension // 4)), file) as canvas:
            plot_arm(canvas, space, stages)
    else:
        with figure((6.4, 5.6), file) as canvas:
            plot_stages(canvas.subplots(), space, stages)

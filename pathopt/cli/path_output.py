"""Writes a path to a file or standard output, with its figures and its picture."""

import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pathopt.cli import options
from pathopt.core.arrays import Matrix
from pathopt.core.errors import PathoptError
from pathopt.cspaces import ArmSpace, Space, VehicleSpace
from pathopt.cspaces.costs import Penalty
from pathopt.cspaces.space import is_known_plane
from pathopt.formats import paths
from pathopt.formats.paths import nav_path, table, trajectory
from pathopt.shortcut import Frame
from pathopt.trajectory import Finished, Trajectory, headings


@dataclass(frozen=True)
class PathOutput:
    """Where a command's path goes. The files' names are checked before any work is done."""

    out: Path | None
    plot: Path | None
    as_json: bool
    gif: Path | None = None
    frame: str = "map"

    def __post_init__(self) -> None:
        if self._saves and not self.is_nav_path:
            paths.require_suffix(str(self.out))
        options.require_writable(self.out, self.plot)
        options.require_writable(self.gif, None)
        if self.gif and self.gif.suffix.lower() != ".gif":
            raise PathoptError(f"--animate must end in .gif, got {self.gif}")

    @property
    def _saves(self) -> bool:
        return self.out is not None and str(self.out) != "-"

    @property
    def is_nav_path(self) -> bool:
        return self.out is not None and self.out.suffix.lower() in nav_path.SUFFIXES

    def require_fit(self, space: Space) -> None:
        if self.is_nav_path and not (isinstance(space, VehicleSpace) or is_known_plane(space)):
            raise PathoptError(f"{self.out} would be a nav_msgs/Path, which is for the plane")

    def write(
        self,
        space: Space,
        stages: Mapping[str, Matrix],
        finished: Finished,
        figures: Mapping[str, object],
        note: str,
        cost: Penalty | None,
    ) -> None:
        figures, names = dict(figures), _joints(space)
        if finished.curve:
            figures |= {
                "stops": len(finished.curve.stops) - 2,
                "certified": finished.curve.certified,
            }
            note += f"\nCorners that stay sharp: {figures['stops']}"
        if finished.trajectory:
            figures["duration"] = finished.trajectory.duration
            note += f"\nDuration: {finished.trajectory.duration:.6g}"
        if isinstance(space, ArmSpace):
            figures |= {"joints": names, "padding": space.padding}
            note += f"\nObstacles: {len(space.scene.obstacles)}. Joints: {', '.join(names)}"
        plain = len(finished.columns) == 1
        if self.is_nav_path:
            times = finished.columns.get("time")
            nav_path.save_nav_path(_poses(finished), str(self.out), frame=self.frame, times=times)
        elif self._saves and plain:
            paths.save_path(finished.path, str(self.out))
        elif self._saves:
            trajectory.save(finished.columns, str(self.out), names)
        if self.as_json:
            arrays = {"path": finished.path, **({} if plain else finished.columns)}
            print(json.dumps(figures | {name: array.tolist() for name, array in arrays.items()}))
        else:
            # Standard output holds the path alone, if it holds it, so that it can be piped.
            report = sys.stdout if self._saves else sys.stderr
            for name, stage in stages.items():
                print(
                    f"{name}: length {space.length(stage):.6g}, {len(stage)} waypoints", file=report
                )
            print(note, file=report)
            if not self._saves:
                sys.stdout.write(
                    table.write(finished.path, ",")
                    if plain
                    else trajectory.write(finished.columns, ",", names)
                )
        if self.plot:
            _draw(space, stages, finished.trajectory, cost, self.plot)

    def animate(self, space: Space, frames: Sequence[Frame]) -> None:
        if self.gif:
            from pathopt.plot import animate

            animate(space, frames).save(self.gif)


def _joints(space: Space) -> Sequence[str]:
    if isinstance(space, VehicleSpace):
        return "x", "y", "yaw"
    return space.joints if isinstance(space, ArmSpace) else ()


def _poses(finished: Finished) -> Matrix:
    """A round robot faces along its course."""
    points, motion = finished.columns["position"], finished.trajectory
    if points.shape[1] == 3:
        return points
    if not np.ptp(points, axis=0).any():
        return np.pad(points, [(0, 0), (0, 1)])
    return np.column_stack(
        [points, motion.headings(finished.columns["time"]) if motion else headings(points)]
    )


def _draw(
    space: Space,
    stages: Mapping[str, Matrix],
    motion: Trajectory | None,
    cost: Penalty | None,
    file: Path,
) -> None:
    from matplotlib.figure import FigureBase

    from pathopt.plot import plot_arm, plot_cost, plot_stages, plot_timing, plot_vehicle
    from pathopt.plot.style import figure

    is_arm, timing = isinstance(space, ArmSpace), 4.5 if motion else 0
    width, height = (8, 3 * len(stages) + 1.4 * -(-space.dimension // 4)) if is_arm else (6.4, 5.6)
    with figure((width + timing, height), file) as canvas:
        panel: FigureBase = canvas
        if motion:
            grid = canvas.add_gridspec(1, 2, width_ratios=(width, timing))
            panel, beside = canvas.add_subfigure(grid[0]), canvas.add_subfigure(grid[1])
            plot_timing(beside, motion, trajectory.coordinates(space.dimension, _joints(space)))
        if isinstance(space, ArmSpace):
            plot_arm(panel, space, stages)
            return
        axes = panel.subplots()
        if isinstance(space, VehicleSpace):
            plot_vehicle(axes, space, stages)
        else:
            plot_stages(axes, space, stages)
        if cost:
            plot_cost(axes, space, cost)

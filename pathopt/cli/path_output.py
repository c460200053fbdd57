"""Writes a path to a file or standard output, with its figures and its picture."""

import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pathopt.cli import options
from pathopt.cli.finishing import FinishingOptions
from pathopt.core.arrays import Matrix
from pathopt.core.errors import PathoptError
from pathopt.cspaces import ArmSpace, Space, VehicleSpace
from pathopt.cspaces.costs import Penalty
from pathopt.cspaces.space import is_known_plane
from pathopt.formats import paths, source
from pathopt.formats.paths import nav_path, ros, table, trajectory
from pathopt.formats.paths.joint_trajectory import save_joint_trajectory
from pathopt.shortcut import Frame
from pathopt.trajectory import Finished, Finishing, Trajectory, headings
from pathopt.trajectory.limits import joint_names
from pathopt.trajectory.trajectory import DT


@dataclass(frozen=True)
class PathOutput:
    """Where a command's path goes. The files' names are checked before any work is done."""

    out: Path | None
    plot: Path | None
    as_json: bool
    gif: Path | None = None
    frame: str = "map"
    message: bool = False

    def __post_init__(self) -> None:
        if self.message and source.suffix(self.out or "") not in (*ros.SUFFIXES, ".json"):
            raise PathoptError("--message needs --out, with a .json or .yaml file")
        if self._saves and not self.is_message:
            paths.require_suffix(str(self.out))
        options.require_writable(self.out, self.plot)
        options.require_writable(self.gif, None)
        if self.gif and self.gif.suffix.lower() != ".gif":
            raise PathoptError(f"--animate must end in .gif, got {self.gif}")

    @property
    def _saves(self) -> bool:
        return self.out is not None and str(self.out) != "-"

    @property
    def is_message(self) -> bool:
        return self.message or (self.out is not None and self.out.suffix.lower() in ros.SUFFIXES)

    def finishing(
        self, given: FinishingOptions, space: Space, link: str | None, *, keeps_path: bool
    ) -> Finishing:
        """What is done to a short path in this space, before it is written.

        An arm's message is always timed. That, or an arm with limits on jerk, gets `fastest`,
        unless an option says what path to keep to.
        """
        is_arm = isinstance(space, ArmSpace)
        if self.message and not is_arm:
            raise PathoptError("--message is for an arm; a nav_msgs/Path goes to a .yaml file")
        is_planar = isinstance(space, VehicleSpace) or is_known_plane(space)
        if self.is_message and not (is_arm or is_planar):
            raise PathoptError(f"{self.out} would be a nav_msgs/Path, which is for the plane")
        finishing = given.parsed(for_nav2=self.is_message and not is_arm, link=link)
        if isinstance(space, ArmSpace) and (self.is_message or finishing.is_timed):
            keeps_path |= {given.rounded, given.max_speed, given.max_tool_speed} != {None}
            if (self.is_message or _limits_jerk(space)) and not keeps_path:
                finishing = replace(finishing, fastest=True)
            elif not finishing.is_timed:
                finishing = replace(finishing, dt=DT)
        finishing.require_limits(space)
        return finishing

    def write(
        self,
        space: Space,
        stages: Mapping[str, Matrix],
        finished: Finished,
        figures: Mapping[str, object],
        note: str,
        cost: Penalty | None,
        dt: float | None,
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
            if _limits_jerk(space) and finished.trajectory.knots is None:
                note += "\nThe limits on jerk are not kept, since the motion must keep to its path"
        if isinstance(space, ArmSpace):
            figures |= {"joints": names, "padding": space.padding}
            note += f"\nObstacles: {len(space.scene.obstacles)}. Joints: {', '.join(names)}"
        plain = len(finished.columns) == 1
        if self.is_message and isinstance(space, ArmSpace):
            assert finished.trajectory is not None
            save_joint_trajectory(finished.trajectory, str(self.out), dt=dt)
        elif self.is_message:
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


def _limits_jerk(space: Space) -> bool:
    return isinstance(space, ArmSpace) and bool(np.isfinite(space.rate_limits[-1]).any())


def _joints(space: Space) -> Sequence[str]:
    if isinstance(space, VehicleSpace):
        return "x", "y", "yaw"
    return joint_names(space)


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

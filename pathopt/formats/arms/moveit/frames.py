"""Resolving the frames that a MoveIt scene names: fixed frames, robot links and objects."""

from collections.abc import Mapping, Sequence

import numpy as np

from pathopt.core.arrays import Matrix
from pathopt.core.errors import PathoptError
from pathopt.cspaces.arms import Robot
from pathopt.formats.arms.moveit.schema import (
    CollisionObject,
    FixedFrame,
    MultiJointState,
    PlanningScene,
)

_DEEPEST = 100  # the longest chain of objects placed in each other's frames


class Frames:
    """The poses of frames in MoveIt's planning frame, which is `world` unless a scene renames it.

    Attributes:
        held: the robot's joint values.
        base: the (4, 4) pose of its root link.
    """

    def __init__(self, robot: Robot, messages: Sequence[PlanningScene]) -> None:
        self.robot, self.held, self.base = robot, dict[str, float](), np.eye(4)
        self._base_is_placed, self._fixed = False, {"": np.eye(4)}
        connections = [
            _ends(fixed) for message in messages for fixed in message.fixed_frame_transforms
        ]
        self._connected = {name for ends in connections for name in ends}
        states = [message.robot_state for message in messages]
        planning = {_bare(state.multi_dof_joint_state.header.frame_id) for state in states}
        plans_at_root = {robot.root} in connections or robot.root in planning
        if not (plans_at_root and {"world", robot.root} in connections):
            self._fixed["world"] = np.eye(4)
        if robot.parent_frame not in self._connected:
            self._fixed.setdefault(robot.parent_frame, np.eye(4))
        # Each object is stored with the frame to use if its header names none.
        self._objects = {t.id: (t, "") for m in messages for t in m.world.collision_objects}
        for item in (item for state in states for item in state.attached_collision_objects):
            if item.object.primitives or item.object.meshes:
                self._objects[item.object.id] = item.object, item.link_name

    def hold(self, values: Mapping[str, float]) -> None:
        for name, value in values.items():
            if abs(self.held.setdefault(name, value) - value) > 1e-6:
                raise PathoptError(f"has {name!r} at {value:g}, but another scene has it elsewhere")

    def place_base(self, state: MultiJointState) -> None:
        """Place the robot's root link."""
        if len(state.transforms) > 1:
            raise PathoptError("only one multi-DOF joint is supported, which places the robot")
        name = _bare(state.header.frame_id)
        if name == self.robot.root and not state.transforms:
            return
        if not self._connected:  # then it can only be the planning frame's own name
            self._fixed.setdefault(name, np.eye(4))
        if not state.transforms and not name:
            return
        matrix = state.transforms[0].matrix() if state.transforms else np.eye(4)
        base = self._fixed_frame(name) @ matrix
        if self._base_is_placed and not np.allclose(base, self.base):
            raise PathoptError("places the robot, but another scene places it elsewhere")
        self.base, self._base_is_placed = base, True

    def add_fixed(self, transforms: Sequence[FixedFrame], *, from_links: bool) -> None:
        """Add the frames that the transforms connect to known frames, and skip the others.

        MoveIt names the new frame in the header, and TF names it in the child. So whichever of the
        two is already known is taken as the parent.
        """
        todo = [t for t in transforms if from_links or not _ends(t) & self.robot.links.keys()]
        while len(left := [fixed for fixed in todo if not self._try_to_add(fixed)]) < len(todo):
            todo = left

    def _try_to_add(self, fixed: FixedFrame) -> bool:
        ends, matrix = _ends(fixed), fixed.transform.matrix()
        links = ends & self.robot.links.keys()
        if len(ends) == 1 and not links:  # MoveIt's entry for the planning frame itself
            self._fixed.setdefault(min(ends), np.eye(4))
        known = [name for name in ends if name in self._fixed or name in links]
        if not known or any(self._unheld(link) for link in links):
            return False
        first, last = self.find(known[0]), self.find(known[-1])
        for name in ends - {*known}:
            self._fixed[name] = first @ matrix
        agrees = np.allclose(first @ matrix, last) or np.allclose(last @ matrix, first)
        if len(known) == len(ends) and not agrees:
            raise PathoptError(f"{' and '.join(map(repr, known))} lie elsewhere already")
        return True

    def find(self, frame_id: str, depth: int = 0) -> Matrix:
        """Return a frame's (4, 4) pose. Links are where the scene's robot state puts them."""
        name = _bare(frame_id)
        if name in self.robot.links:
            if unknown := self._unheld(name):
                cause = f"moves, and robot_state does not give {unknown[0]!r}"
                raise PathoptError(f"frame {name!r} {cause}")
            values = {**dict.fromkeys(self.robot.free, 0.0), **self.held}
            return self.base @ self.robot.poses(values)[name]
        owner, _, subframe = (name, "", "") if name in self._objects else name.rpartition("/")
        if name in self._fixed or not owner or owner not in self._objects:
            return self._fixed_frame(name)
        if depth == _DEEPEST:
            raise PathoptError(f"the frame of {owner!r} rests on itself, or on too many others")
        body, parent = self._objects[owner]
        return self.find(body.header.frame_id or parent, depth + 1) @ _within(body, subframe)

    def _unheld(self, link: str) -> list[str]:
        return [joint for joint in self.robot.movers(link) if joint not in self.held]

    def _fixed_frame(self, name: str) -> Matrix:
        if name not in self._fixed:
            loose = sorted(self._connected - self._fixed.keys() - self.robot.links.keys())
            hint = f", which does not tie in {' and '.join(map(repr, loose))}" if loose else ""
            raise PathoptError(
                f"unknown frame {name!r}; use world, a link, an object, or a frame from "
                f"fixed_frame_transforms{hint}"
            )
        return self._fixed[name]


def _within(body: CollisionObject, subframe: str) -> Matrix:
    subframes = dict(zip(body.subframe_names, body.subframe_poses, strict=False))
    if subframe and subframe not in subframes:
        raise PathoptError(f"{body.id!r} has no subframe {subframe!r}")
    return body.frame @ subframes[subframe].matrix() if subframe else body.frame


def _bare(frame_id: str) -> str:
    return frame_id.lstrip("/")


def _ends(fixed: FixedFrame) -> set[str]:
    return {_bare(fixed.header.frame_id), _bare(fixed.child_frame_id)}

"""Reading MoveIt's `PlanningScene`. A field that affects collisions is either used or refused."""

import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from itertools import combinations
from typing import NamedTuple

import numpy as np

from pathopt.core import inputs
from pathopt.core.arrays import Matrix
from pathopt.core.errors import PathoptError
from pathopt.cspaces.arms import Attachment, Robot, Scene, Shape
from pathopt.cspaces.arms.robot import Pair
from pathopt.cspaces.arms.shapes import inverse
from pathopt.formats import documents, source
from pathopt.formats.arms.moveit import scene_text, schema, shapes
from pathopt.formats.arms.moveit.frames import Frames
from pathopt.formats.source import Text


class _ParsedScene(NamedTuple):
    """A parsed scene, with the text that error messages refer to."""

    source: Text
    message: schema.PlanningScene

    def at(self, *where: str | int) -> AbstractContextManager[None]:
        return documents.field(self.source, *where)


def read(texts: Sequence[Text], robot: Robot) -> Scene:
    """Merge the objects of all the files, which must agree on the robot's state."""
    files = [_ParsedScene(text, _message(text)) for text in texts]
    _require_complete(files)
    frames, obstacles, attached = _frames(files, robot), list[Shape](), list[Attachment]()
    for file in files:
        _refuse_the_unsupported(file, robot)
        for i, body in enumerate(file.message.world.collision_objects):
            with file.at("world", "collision_objects", i):
                obstacles += shapes.of_object(body, frames.find(body.header.frame_id))
        if (cells := file.message.world.octomap).octomap.data:
            with file.at("world", "octomap"):
                obstacles.append(shapes.of_octomap(cells, frames.find(cells.header.frame_id)))
    for file in files:
        for i, item in enumerate(file.message.robot_state.attached_collision_objects):
            with file.at("robot_state", "attached_collision_objects", i):
                attached.append(attachment(item, len(attached), frames, obstacles))
    # As in MoveIt, to attach an object is to take it out of the world.
    carried = {item.name for item in attached}
    obstacles = [shape for shape in obstacles if shape.name not in carried]
    may_touch: dict[Pair, bool] = {}
    for file in files:
        with file.at("allowed_collision_matrix"):
            matrix, parts = file.message.allowed_collision_matrix, {*robot.links, *carried}
            for pair, allowed in _may_touch(matrix, parts, obstacles).items():
                may_touch[pair] = allowed and may_touch.get(pair, True)
    _require_distinct(files, {*carried}.union(*(pair for pair in may_touch if may_touch[pair])))
    return Scene(obstacles, attached, frames.held, frames.base, may_touch)


def _message(text: Text) -> schema.PlanningScene:
    with source.naming(text.file):
        if scene_text.HEADER.match(text.text):
            return documents.validate(schema.PlanningScene, scene_text.parse(text.text), "")
        document = documents.parse(text.text)
        if isinstance(document, dict) and document.keys() == {"scene"}:  # a service's answer
            document = document["scene"]
        if not isinstance(document, dict):
            raise PathoptError("is not a MoveIt scene, which has a world with collision_objects")
        return documents.validate(schema.PlanningScene, document, text.text)


def _require_complete(files: Sequence[_ParsedScene]) -> None:
    """Refuse a mere diff with no obstacles, which is what MoveIt usually publishes."""
    if all(f.message.is_diff and f.message.world.is_empty for f in files):
        with files[0].at("is_diff"):
            raise PathoptError(
                "this is only a change to a scene, with no obstacles in it; save the whole scene, "
                "as the service /get_planning_scene gives it"
            )


def _require_distinct(files: Sequence[_ParsedScene], exempt: set[str]) -> None:
    """An object that may be touched, or is picked up, must not share its id with another."""
    first: dict[str, schema.CollisionObject] = {}
    for file in files:
        for i, body in enumerate(file.message.world.collision_objects):
            if body.id in exempt and first.setdefault(body.id, body) != body:
                with file.at("world", "collision_objects", i):
                    raise PathoptError(f"another object is named {body.id!r} too; rename one")


def _frames(files: Sequence[_ParsedScene], robot: Robot) -> Frames:
    frames = Frames(robot, [file.message for file in files])
    for file in files:
        with file.at("robot_state"):
            frames.hold(joint_values(file.message.robot_state.joint_state, robot))
    # Two passes: the base may be placed in a fixed frame, and a fixed frame relative to a link.
    for from_links in (False, True):
        for file in files:
            with file.at("fixed_frame_transforms"):
                frames.add_fixed(file.message.fixed_frame_transforms, from_links=from_links)
        for file in files if not from_links else ():
            with file.at("robot_state"):
                frames.place_base(file.message.robot_state.multi_dof_joint_state)
    return frames


def joint_values(state: schema.JointState, robot: Robot) -> dict[str, float]:
    """Return the joint values. A joint that the URDF lacks is ignored, unless it looks misspelt."""
    if len(state.name) != len(state.position):
        raise PathoptError(f"has {len(state.name)} joints but {len(state.position)} positions")
    missing = {_letters(name): name for name in robot.free.keys() - {*state.name}}
    for name in state.name:
        if name not in robot.leaders and (meant := missing.get(_letters(name))):
            raise PathoptError(f"has the joint {name!r}; is that meant to be {meant!r}?")
    held = {n: v for n, v in zip(state.name, state.position, strict=True) if n in robot.free}
    for name in (name for name, value in held.items() if not np.isfinite(value)):
        raise PathoptError(f"the position of {name!r} must be a finite number")
    return held


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _refuse_the_unsupported(file: _ParsedScene, robot: Robot) -> None:
    message = file.message
    with file.at("link_padding"):
        if any(e.padding != 0 and robot.links.get(e.link_name) for e in message.link_padding):
            raise PathoptError("only 0 is supported; use a margin instead")
    with file.at("link_scale"):
        if any(e.scale != 1 and robot.links.get(e.link_name) for e in message.link_scale):
            raise PathoptError("only 1 is supported")


def attachment(
    item: schema.AttachedObject, number: int, frames: Frames, world: Sequence[Shape]
) -> Attachment:
    """Convert an attached object. If it has no shapes, they are taken from the world."""
    body, link, links = item.object, item.link_name, frames.robot.links
    inputs.choice("link", link, links)
    frame = np.eye(4)

    def to_link() -> Matrix:
        return inverse(frames.find(link))

    if body.header.frame_id.lstrip("/") not in ("", link):
        frame = to_link() @ frames.find(body.header.frame_id)
    own = shapes.of_object(body, frame) or [
        shape.moved(to_link()) for shape in world if shape.name == body.id
    ]
    if not own:
        raise PathoptError(f"{body.id!r} has no shapes, and is not in the world")
    touching = [name for name in item.touch_links if name in links]
    return Attachment(link, own, body.id or f"load {number}", touching)


def _may_touch(
    matrix: schema.AllowedCollisions, parts: set[str], obstacles: Sequence[Shape]
) -> dict[Pair, bool]:
    """Expand the allowed collision matrix. Entries override defaults; the stricter default wins."""
    names, rows = matrix.entry_names, matrix.entry_values
    if [len(row) for row in rows] != [len(names)] * len(names):
        raise PathoptError(f"entry_values must be {len(names)}×{len(names)}, like entry_names")
    if len(matrix.default_entry_names) != len(matrix.default_entry_values):
        raise PathoptError("default_entry_names and default_entry_values differ in length")
    defaults = dict(zip(matrix.default_entry_names, matrix.default_entry_values, strict=True))
    everything = parts | {shape.name for shape in obstacles}
    may_touch = {
        Pair((name, other)): True
        for name in defaults
        for other in (everything if name in parts else parts)
        if defaults[name] and defaults.get(other, True)
    }
    for (i, a), (j, b) in combinations(enumerate(names), 2):
        may_touch[Pair((a, b))] = rows[i][j] and rows[j][i]
    return may_touch

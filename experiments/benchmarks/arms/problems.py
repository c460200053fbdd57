"""MotionBenchMaker's problems for the Panda and the UR5, with VAMP's recorded results."""

import gzip
import json
import tarfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pathopt.core.arrays import Matrix
from pathopt.core.errors import PathoptError
from pathopt.core.progress import Track
from pathopt.cspaces.arms import ArmSpace, Box, Capsule, Cylinder, Robot
from pathopt.cspaces.arms.shapes import Shape
from pathopt.formats import documents, markup
from pathopt.formats.arms import moveit, srdf, urdf
from pathopt.formats.source import Text

ROBOTS = ("panda", "ur5")
RESOLUTION = 1 / 32  # VAMP's

Key = tuple[str, int]  # a scenario, and a number in it


class RecordedProblem(NamedTuple):
    """A scene, its (2, d) start and goal, and VAMP's row of results."""

    space: ArmSpace
    ends: Matrix
    vamp: dict[str, Any]
    obstacles: Sequence[Shape]  # as they were published, before VAMP enlarges the cylinders


@dataclass(frozen=True)
class ProblemSet:
    """The problems in one robot's folder. `each` is how many to take from a scenario."""

    folder: Path
    each: int
    track: Track

    def __post_init__(self) -> None:
        if not self.urdf.is_file():
            raise PathoptError(f"there is no {self.urdf}; --data is the folder that holds arms/")

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def urdf(self) -> Path:
        return self.folder / f"{self.name}_spherized.urdf"

    @property
    def srdf(self) -> Path:
        return self.folder / f"{self.name}.srdf"

    @cached_property
    def robot(self) -> Robot:
        """The robot with its hard joint limits, which are the ones that VAMP uses."""
        root, semantics = (markup.parse_robot(file.read_text()) for file in (self.urdf, self.srdf))
        for joint in root.iter("joint"):
            joint[:] = [part for part in joint if part.tag != "safety_controller"]
        return srdf.read(semantics, urdf.read(root, self.folder))

    @cached_property
    def ignored(self) -> list[tuple[str, str]]:
        """The link pairs that the UR5's SRDF should exempt: it always collides without that."""
        links = [n for n in self.robot.links if n.startswith(("robotiq_85_", "wrist_2_link"))]
        return [("fts_robotside", link) for link in links]

    @cached_property
    def problems(self) -> dict[Key, RecordedProblem]:
        with tarfile.open(self.folder / "problems.tar.gz") as archive:
            texts = {m.name: f.read().decode() for m in archive if (f := archive.extractfile(m))}
        rows = self.track(list(self.rows("vamp_reference")), f"Reading the {self.name}'s problems")
        return {(row["scenario"], row["index"]): self._problem(row, texts) for row in rows}

    def rows(self, name: str) -> Iterator[dict[str, Any]]:
        with gzip.open(self.folder / f"{name}.jsonl.gz") as lines:
            yield from (row for row in map(json.loads, lines) if row["index"] <= self.each)

    def _problem(self, row: dict[str, Any], texts: dict[str, str]) -> RecordedProblem:
        scene, request = (
            texts[f"problems/{row['scenario']}_{self.name}/{kind}{row['index']:04}.yaml"]
            for kind in ("scene", "request")
        )
        world = moveit.read([Text(row["scenario"], scene)], self.robot)
        shapes = [_enlarged(shape, row["scenario"]) for shape in world.obstacles]
        space = ArmSpace(self.robot, shapes, ignore_pairs=self.ignored)
        return RecordedProblem(
            space, _ends(documents.parse(request), space.joints), row, world.obstacles
        )


def _enlarged(shape: Shape, scenario: str) -> Shape:
    """Replace a cylinder by the box or capsule that VAMP uses, since it has no cylinders."""
    if not isinstance(shape, Cylinder):
        return shape
    box = Box((2 * shape.radius, 2 * shape.radius, shape.length))
    larger = box if scenario == "box" else Capsule(shape.radius, shape.length)
    return replace(larger, name=shape.name).moved(shape.pose)


def _ends(request: Any, joints: tuple[str, ...]) -> Matrix:
    state, (goal,) = request["start_state"]["joint_state"], request["goal_constraints"]
    first = dict(zip(state["name"], state["position"], strict=True))
    last = {wanted["joint_name"]: wanted["position"] for wanted in goal["joint_constraints"]}
    return np.array([[end[joint] for joint in joints] for end in (first, last)], np.float64)

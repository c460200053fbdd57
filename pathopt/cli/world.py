"""The space that a command's options describe."""

import re
from dataclasses import dataclass
from pathlib import Path

from pathopt.cli import options
from pathopt.core.errors import PathoptError
from pathopt.cspaces import ArmSpace, Space
from pathopt.formats import load_arm, load_space


@dataclass(frozen=True)
class Arm:
    srdf: Path | None
    scenes: list[Path] | None
    joints: str | None
    ignore: list[str] | None
    hold: list[str] | None = None
    resolution: float | None = None
    tolerance: float | None = None

    @property
    def is_given(self) -> bool:
        return any(value not in (None, []) for value in vars(self).values())

    def load(self, urdf: str) -> ArmSpace:
        if len(self.scenes or ()) > 1:
            raise PathoptError("give one --scene, with all the obstacles in it")
        joints = None if self.joints is None else _names(self.joints)
        return load_arm(
            urdf,
            srdf=self.srdf,
            scene=self.scenes[0] if self.scenes else None,
            joints=joints[0] if joints and len(joints) == 1 else joints,
            ignore_pairs=[_pair(text) for text in self.ignore or ()],
            held=dict(_setting(text) for text in self.hold or ()),
            resolution=self.resolution,
            tolerance=self.tolerance,
        )


def load(
    file: str, arm: Arm, robot_radius: float, bounds: str | None = None, unknown: str = "blocked"
) -> Space:
    if not arm.is_given:
        limits = options.pairs(bounds)
        return load_space(file, robot_radius=robot_radius, bounds=limits, unknown=unknown)
    if robot_radius or bounds:
        raise PathoptError("an arm has its own shapes and limits; drop --robot-radius and --bounds")
    return arm.load(file)


def _names(text: str) -> list[str]:
    return [
        name.strip() for name in re.split(r"[,;]" if {*text} & {*",;"} else r"\s+", text) if name
    ]


def _pair(text: str) -> list[str]:
    if len(names := _names(text)) != 2:
        raise PathoptError(f"--ignore takes two names, such as hand,table; got {text!r}")
    return names


def _setting(text: str) -> tuple[str, float]:
    name, _, value = text.rpartition("=")
    try:
        return name.strip(), float(value)
    except ValueError:
        raise PathoptError(
            f"--hold takes a joint and a value, such as lift=0.2; got {text!r}"
        ) from None

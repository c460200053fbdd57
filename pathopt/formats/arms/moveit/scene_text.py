"""MoveIt's `.scene` text, which RViz exports, as a `PlanningScene` message.

After a title, each object is a line `* name`; its pose; its shapes, each with a pose and a
colour; and its subframes. A full stop ends the file. Older files lack the object's pose and the
subframes.
"""

import re
from typing import Any

from pathopt.core.errors import PathoptError

HEADER = re.compile(r"\A\s*(?:[^\n]*\n\s*)?(?:\* *\S[^\n]*\n\s*[-+.\d]|\.\s*\Z)")

_SIZES = {"box": 3, "sphere": 1, "cylinder": 2, "cone": 2}
_FIELDS = {
    **dict.fromkeys(_SIZES, ("primitives", "primitive_poses")),
    "plane": ("planes", "plane_poses"),
    "mesh": ("meshes", "mesh_poses"),
}


def parse(text: str) -> dict[str, Any]:
    lines = [(n, line.strip()) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
    if lines[-1][1] != ".":
        raise PathoptError("is cut short: a .scene file ends with a full stop")
    starts = [i for i, (_, line) in enumerate(lines) if line.startswith("*")]
    ends = [*starts[1:], len(lines) - 1]
    objects = [_object(lines[start:end]) for start, end in zip(starts, ends, strict=False)]
    return {"world": {"collision_objects": objects}}


def _object(lines: list[tuple[int, str]]) -> dict[str, Any]:
    (number, title), *rest = lines
    words, name = _ObjectTokens(rest, number), title[1:].strip()
    has_pose = bool(rest) and len(rest[0][1].split()) > 1
    body: dict[str, Any] = {"id": name, "pose": words.pose() if has_pose else None}
    for _ in range(words.count()):
        if (kind := words.next().lower()) not in _FIELDS:
            raise words.fault(
                f"{name!r} has the shape {kind!r}; only {', '.join(_FIELDS)} are supported"
            )
        shapes, poses = _FIELDS[kind]
        body.setdefault(shapes, []).append(_shape(kind, words))
        body.setdefault(poses, []).append(words.pose())
        words.numbers(4)  # the colour
    subframes = {words.next(): words.pose() for _ in range(words.count() if words.left else 0)}
    if words.left:
        raise words.fault(f"{name!r} has more than its counts say, from {words.next()!r}")
    return body | {"subframe_names": [*subframes], "subframe_poses": [*subframes.values()]}


def _shape(kind: str, words: "_ObjectTokens") -> dict[str, Any]:
    if kind == "plane":
        return {"coef": words.numbers(4)}
    if kind == "mesh":
        vertices, triangles = words.count(), words.count()
        return {
            "vertices": [words.numbers(3) for _ in range(vertices)],
            "triangles": [[words.count() for _ in range(3)] for _ in range(triangles)],
        }
    # The text has a radius before a height, and the message after it.
    sizes = words.numbers(_SIZES[kind])
    return {"type": kind, "dimensions": sizes if kind == "box" else sizes[::-1]}


class _ObjectTokens:
    """The remaining words of one object, with the line of the last word read."""

    def __init__(self, lines: list[tuple[int, str]], line: int) -> None:
        self.left = [(n, word) for n, text in lines for word in text.split()][::-1]
        self.line = line

    def fault(self, cause: str) -> PathoptError:
        return PathoptError(f"line {self.line}: {cause}")

    def next(self) -> str:
        if not self.left:
            raise self.fault("the object is cut short")
        self.line, word = self.left.pop()
        return word

    def count(self) -> int:
        if not (word := self.next()).isdecimal():
            raise self.fault(f"expected a count, got {word!r}")
        return int(word[:18])

    def numbers(self, count: int) -> list[float]:
        words = [self.next() for _ in range(count)]
        try:
            return [float(word) for word in words]
        except ValueError:
            raise self.fault(f"expected {count} numbers, got {' '.join(words)!r}") from None

    def pose(self) -> dict[str, list[float]]:
        return {"position": self.numbers(3), "orientation": self.numbers(4)}

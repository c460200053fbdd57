"""A sweep's settings, from its TOML file."""

import hashlib
import math
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, BeforeValidator, Field, FiniteFloat

from pathopt.core import inputs
from pathopt.core.errors import PathoptError
from pathopt.cspaces import ArmSpace, GridSpace, Space
from pathopt.experiments import worlds
from pathopt.formats import documents, load_arm, load_space, source
from pathopt.formats.arms import xacros
from pathopt.planners import PLANNERS
from pathopt.shortcut.methods import METHODS

MOST_RUNS = 10_000_000
CONTENTS = "the worlds' contents"  # the setting that holds hashes of the loaded worlds


def _listed(value: Any) -> Any:
    values = value if isinstance(value, list) else [value]
    return [one.strip().lower() if isinstance(one, str) else one for one in values]


def _worlds(value: Any) -> Any:
    values = value if isinstance(value, list) else [value]
    return [one if isinstance(one, dict) else {"file": one} for one in values]


class _WorldEntry(BaseModel, extra="forbid"):
    file: str  # or the name of a built-in world
    name: str | None = None
    robot_radius: Annotated[FiniteFloat, Field(ge=0)] = 0.0
    srdf: str | None = None
    scene: str | None = None


_Count = Annotated[int, Field(strict=True, ge=0, le=2**62)]
_PlannerName: Any = Literal[*PLANNERS]
_MethodName: Any = Literal[*METHODS]
_Some, _Loosely = Field(min_length=1), BeforeValidator(_listed)


class _SweepFile(BaseModel, extra="forbid"):
    version: Literal[1] = 1
    worlds: Annotated[list[_WorldEntry], _Some, BeforeValidator(_worlds)] = [
        _WorldEntry(file="lattice")
    ]
    planners: Annotated[list[_PlannerName], _Some, _Loosely] = ["rrt"]
    methods: Annotated[list[_MethodName], _Some, _Loosely] = ["learned"]
    prices: (
        Annotated[list[Annotated[FiniteFloat, Field(strict=True, gt=0)]], _Some, _Loosely] | None
    ) = None
    seeds: Any = 20
    max_checks: _Count | None = None


class Grid(NamedTuple):
    worlds: Mapping[str, Space]
    planners: list[str]
    methods: list[str]
    prices: list[float | None]  # None is each method's own
    seeds: list[int]
    max_checks: int | None
    identity: dict[str, Any]  # all that the results depend on, as JSON


def load(file: Path) -> Grid:
    with source.naming(file):
        try:
            document = tomllib.loads(source.read_text(file))
        except tomllib.TOMLDecodeError as error:
            raise PathoptError(f"not valid TOML: {error}") from None
        if not document:
            raise PathoptError(
                "is empty; it should list worlds, planners, methods, prices or seeds"
            )
        inputs.distinct([key.lower() for key in document], "{!r} is given twice")
        given = documents.validate(_SweepFile, {key.lower(): v for key, v in document.items()}, "")
        seeds = _seeds(given.seeds)
        names = [world.name or world.file for world in given.worlds]
        prices: list[float | None] = [*given.prices] if given.prices else [None]
        axes: dict[str, Sequence[Any]] = {
            "worlds": names,
            "planners": given.planners,
            "methods": given.methods,
            "prices": prices,
            "seeds": seeds,
        }
        if (runs := math.prod(map(len, axes.values()))) > MOST_RUNS:
            raise PathoptError(f"a sweep may have {MOST_RUNS:,} runs, but this has {runs:,}")
        for key, values in axes.items():
            inputs.distinct((str(value).lower() for value in values), key + " lists {} twice")
        spaces = {name: _space(w, file.parent) for name, w in zip(names, given.worlds, strict=True)}
        contents = [
            _digest(w, spaces[name], file.parent)
            for name, w in zip(names, given.worlds, strict=True)
        ]
    identity: dict[str, Any] = {key: [*values] for key, values in axes.items()}
    identity |= {"max_checks": given.max_checks, CONTENTS: contents}
    return Grid(
        spaces, [*given.planners], [*given.methods], prices, [*seeds], given.max_checks, identity
    )


def _seeds(value: Any) -> Sequence[int]:
    if isinstance(value, list) and value:
        return [inputs.count("a seed", seed) for seed in value]
    return range(min(inputs.count("seeds, unless it lists some,", value, least=1), 2**62))


def _is_built_in(world: _WorldEntry) -> bool:
    return world.file.lower() in worlds.WORLDS


def _space(world: _WorldEntry, folder: Path) -> Space:
    file = folder / world.file
    if _is_built_in(world):
        if world.srdf or world.scene:
            raise PathoptError(f"world {world.file!r} is no arm, so it takes no srdf or scene")
        return worlds.WORLDS[world.file.lower()](0).with_margin(world.robot_radius)
    if not file.is_file():
        raise PathoptError(
            f"world {world.file!r} is no file, nor one of {', '.join(worlds.WORLDS)}"
        )
    xacros.refuse(world.file, world.srdf)
    if world.srdf or world.scene:
        srdf, scene = (name and folder / name for name in (world.srdf, world.scene))
        return load_arm(file, srdf=srdf, scene=scene).with_margin(world.robot_radius)
    return load_space(file, robot_radius=world.robot_radius)


def _digest(world: _WorldEntry, space: Space, folder: Path) -> str:
    """Of its files, and of what they only name: a map's image, or an arm's meshes."""
    digest = hashlib.sha256(f"{world.file} {world.robot_radius}".encode())
    for name in () if _is_built_in(world) else filter(None, (world.file, world.srdf, world.scene)):
        digest.update(source.read_bytes(folder / name))
    if isinstance(space, GridSpace):
        digest.update(space.occupied.tobytes())
    if isinstance(space, ArmSpace):
        digest.update(space.spheres(space.bounds[:, 0])[1].round(6).tobytes())
    return digest.hexdigest()

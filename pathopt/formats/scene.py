"""pathopt's own scene, in JSON or YAML: bounds, and lists of circles, boxes, polygons and walls."""

import math
from typing import Annotated, Any, Literal

import pydantic
import shapely
from numpy.typing import ArrayLike
from pydantic import BaseModel, Field, FiniteFloat

from pathopt.cspaces import CircleSpace, PolygonSpace, Space
from pathopt.formats import documents

_SIDES = 256  # of the polygon round a circle that shares a scene with other shapes

_Pair = tuple[FiniteFloat, FiniteFloat]
_Ring = Annotated[list[_Pair], Field(min_length=3)]


class _Circle(BaseModel, extra="forbid"):
    center: list[FiniteFloat] = Field(validation_alias=pydantic.AliasChoices("center", "centre"))
    radius: Annotated[FiniteFloat, Field(ge=0)]


class _Box(BaseModel, extra="forbid"):
    low: _Pair
    high: _Pair


class _Polygon(BaseModel, extra="forbid"):
    points: _Ring
    holes: list[_Ring] = []


class _Wall(BaseModel, extra="forbid"):
    points: Annotated[list[_Pair], Field(min_length=2)]


class _Scene(BaseModel, extra="forbid"):
    """A misspelt key is refused, since skipping it would drop obstacles."""

    version: Literal[1] = 1
    name: Any = None
    bounds: list[_Pair]
    circles: list[_Circle] = []
    boxes: list[_Box] = []
    polygons: list[_Polygon] = []
    walls: list[_Wall] = []


def read(document: Any, text: str, bounds: ArrayLike | None, robot_radius: float) -> Space:
    scene = documents.validate(_Scene, document, text)
    bounds = scene.bounds if bounds is None else bounds
    for i, circle in enumerate(scene.circles):
        if len(circle.center) != len(scene.bounds):
            cause = f"needs a center of {len(scene.bounds)} numbers, to match the bounds"
            raise documents.fault(text, ("circles", i), cause)
    centers, radii = [c.center for c in scene.circles], [c.radius for c in scene.circles]
    shapes: list[shapely.Geometry] = [
        *(shapely.box(*box.low, *box.high) for box in scene.boxes),
        *(shapely.Polygon(polygon.points, polygon.holes) for polygon in scene.polygons),
        *(shapely.LineString(wall.points) for wall in scene.walls),
    ]
    if not shapes:
        return CircleSpace(centers, radii, bounds=bounds, robot_radius=robot_radius)
    for center, radius in zip(centers, radii, strict=True):
        post, reach = shapely.Point(center[:2]), radius / math.cos(math.pi / _SIDES)
        shapes.append(post.buffer(reach, quad_segs=_SIDES // 4) if radius else post)
    return PolygonSpace(shapes, bounds=bounds, robot_radius=robot_radius)

"""GeoJSON and WKT. Coordinates are taken as planar."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.errors import PathoptError
from pathopt.cspaces import PolygonSpace
from pathopt.formats import documents

_KINDS = "(?:MULTI)?(?:POINT|LINESTRING|POLYGON)|LINEARRING|GEOMETRYCOLLECTION"
WKT = re.compile(rf"^[ \t\"]*(?:SRID=\d+;)?(?:{_KINDS})\s*(?:[ZM]+\s*)?(?:\(|EMPTY)", re.I | re.M)

_TOKEN = re.compile(r"#.*|SRID=\d+;|[()]|EMPTY", re.I)
_DEEPEST = 100  # brackets
_MALFORMED = (shapely.errors.ShapelyError, AttributeError, LookupError, TypeError, ValueError)


def read_geojson(document: Any, text: str, bounds: ArrayLike | None, radius: float) -> PolygonSpace:
    shapes = []
    for where, geometry in _geometries(document, ()):
        try:
            shapes.append(shapely.geometry.shape(geometry))
        except (*_MALFORMED, RecursionError) as error:
            raise documents.fault(text, where or ("type",), f"not a geometry: {error}") from None
    if bounds is None and "bbox" in document:
        corners = inputs.floats("bbox", document["bbox"])
        if corners.shape not in ((4,), (6,)):
            raise documents.fault(text, ("bbox",), "must be [low x, low y, high x, high y]")
        bounds = corners.reshape(2, -1).T[:2]
    return _space(shapes, bounds, radius)


def _geometries(node: Any, where: tuple[str | int, ...]) -> Iterator[tuple[Any, Any]]:
    kind = str(node.get("type")).lower() if isinstance(node, dict) else None
    if kind == "featurecollection" and isinstance(node.get("features"), list):
        for i, feature in enumerate(node["features"]):
            yield from _geometries(feature, (*where, "features", i))
    elif kind == "feature" and "geometry" in node:
        if node["geometry"] is not None:
            yield (*where, "geometry"), node["geometry"]
    else:
        yield where, node


def read_wkt(text: str, bounds: ArrayLike | None, radius: float) -> PolygonSpace:
    """Any number of geometries, each on one line or on several. ``#`` starts a comment."""
    shapes = []
    for start, piece in _pieces(text):
        try:
            shapes.append(shapely.from_wkt(piece))
        except shapely.errors.ShapelyError as error:
            line = text.count("\n", 0, start) + 1
            raise PathoptError(f"line {line}: not valid WKT: {error}") from None
    return _space(shapes, bounds, radius)


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    """Cut wherever the brackets close."""
    text = _TOKEN.sub(lambda m: " " * len(m[0]) if m[0][0] in "#Ss" else m[0], text)
    cuts, depth = [0], 0
    for token in _TOKEN.finditer(text):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if depth > _DEEPEST:
            raise PathoptError("is nested too deeply")
        if depth <= 0:
            cuts.append(token.end())
    for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True):
        if piece := text[start:end].lstrip(' \t\r\n",;'):
            yield end - len(piece), piece


def _space(shapes: Sequence[Any], bounds: ArrayLike | None, radius: float) -> PolygonSpace:
    """With no bounds, leave room all round: as much as the obstacles' longer side."""
    if bounds is None:
        corners = shapely.total_bounds(np.array([*shapes, None])).reshape(2, 2)
        room = np.ptp(corners, axis=0).max()
        if not 0 < room < np.inf:
            raise PathoptError("its obstacles have no finite extent, so give bounds")
        bounds = corners.T + np.array([-1, 1]) * (room + 2 * radius)
    return PolygonSpace(shapes, bounds=bounds, robot_radius=radius)

"""Reading every triangle of a mesh file.

Mesh libraries are made for viewers, and silently skip parts that they cannot read. So everything
but geometry is removed first, and the faces that they return are counted against the file.
"""

import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import shapely
from scipy.spatial import KDTree

from pathopt.core.arrays import Blocks, Matrix, Vector
from pathopt.core.errors import PathoptError
from pathopt.core.extras import require
from pathopt.cspaces.arms.meshes import MOST_TRIANGLES
from pathopt.cspaces.arms.shapes import transform
from pathopt.formats import source

_COLLADA_SHAPES = {"library_geometries", "library_nodes", "library_visual_scenes", "scene"}
_COLLADA_UNUSED = {
    *("bind_material", "instance_camera", "instance_light", "extra", "asset"),
    *("lines", "linestrips", "evaluate_scene"),
}
_GLB_TRIANGLE_FAN = 6
_GLB_COMPRESSION = ("draco", "meshopt", "instancing")


def read(file: Path) -> Blocks:
    """Return the (n, 3, 3) triangles. Only COLLADA states a unit, which is converted to metres."""
    with source.naming(file):
        if (suffix := source.suffix(file)) not in _READERS:
            raise PathoptError(f"a mesh must be one of {', '.join(_READERS)}")
        try:
            triangles = np.asarray(_READERS[suffix](source.read_bytes(file)), np.float64)
        except PathoptError:
            raise
        except Exception as error:  # each format's parser has errors of its own
            raise PathoptError(f"is not a mesh that can be read ({error}); try it as STL") from None
        _require_few(len(triangles))
        if not len(triangles):
            raise PathoptError("has no triangles")
    return triangles


def _require_few(triangles: int) -> None:
    if triangles > MOST_TRIANGLES:
        raise PathoptError(f"may have {MOST_TRIANGLES:,} triangles, but has more")


def _trimesh(data: bytes, kind: str, faces: int = 0) -> Any:
    """Read with trimesh, and require at least the number of `faces` that the file declares."""
    trimesh = require("trimesh", extra="arms", needs="load_scene")
    scene = trimesh.load_scene(io.BytesIO(data), kind, process=False, skip_materials=True)
    has_faces = any(len(getattr(part, "faces", ())) for part in scene.geometry.values())
    triangles = scene.triangles if has_faces else []
    if len(triangles) < faces:
        raise PathoptError(
            f"is cut short or damaged: {len(triangles)} of {faces} faces can be read"
        )
    return triangles


def _stl(data: bytes) -> Any:
    facets = len(re.findall(rb"(?i)outer\s+loop", data))
    if facets and len(re.findall(rb"(?im)^\s*vertex\s", data)) != 3 * facets:
        raise PathoptError("is cut short or damaged: a facet does not have three vertices")
    return _trimesh(data, "stl", facets)


def _ply(data: bytes) -> Any:
    header = data[: data.find(b"end_header")]
    if b"element tristrips" in header:
        raise PathoptError("has triangle strips; save it as STL")
    rows = sum(map(int, re.findall(rb"element\s+\w+\s+(\d+)", header)))
    if b"ascii" in header and len(re.findall(rb"\n\s*\S", data[len(header) :])) < rows:
        raise PathoptError(f"is cut short: it has fewer than the {rows} rows that it declares")
    faces = sum(map(int, re.findall(rb"element\s+face\s+(\d+)", header)))
    triangles = _trimesh(data, "ply", faces)
    return _ply_polygons(data) if len(triangles) > faces else triangles


def _ply_polygons(data: bytes) -> Any:
    """Split the file's own faces, because trimesh would fill a concave one."""
    read_ply = require("trimesh", extra="arms").exchange.ply.load_ply
    tables = read_ply(io.BytesIO(data), fix_texture=False, skip_materials=True)["metadata"][
        "_ply_raw"
    ]
    name = next(name for name in tables["face"]["properties"] if name.startswith("vertex_ind"))
    lists = tables["face"]["data"][name]
    rows = lists["f1"] if lists.dtype.names else lists  # a binary list has its length first
    vertices = np.column_stack([tables["vertex"]["data"][axis] for axis in "xyz"])
    return _fans(vertices, [row.tolist() for row in rows])


def _off(data: bytes) -> Any:
    """Parse OFF here, because trimesh fails on faces of mixed sizes."""
    text = re.sub("#.*", "", source.decode(data)).partition("OFF")[2]
    counts, *rows = filter(None, map(str.split, text.split("\n")))
    points, faces = int(counts[0]), int(counts[1])
    polygons = [
        [*map(int, row[1 : 1 + int(row[0])])] for row in rows[points:] if len(row) > int(row[0])
    ]
    if len(polygons) != faces:
        raise PathoptError(f"is cut short or damaged: has {len(polygons)} of {faces} faces")
    return _fans([row[:3] for row in rows[:points]], polygons)


def _fans(vertices: list[list[str]] | Matrix, polygons: list[list[int]]) -> Any:
    """Split polygons, given as vertex indices, into triangles: fans, unless they are concave."""
    _require_few(sum(len(polygon) - 2 for polygon in polygons))
    corners = [(first, *side) for first, *rest in polygons for side in pairwise(rest)]
    if not all(0 <= corner < len(vertices) for polygon in polygons for corner in polygon):
        raise PathoptError("has a face with no such vertex")
    points = np.array(vertices, np.float64)
    triangles = points[np.array(corners, np.int64)]
    if len(triangles) <= len(polygons) or not np.isfinite(points).all():
        return triangles
    owners = np.repeat(np.arange(len(polygons)), [max(len(polygon) - 2, 0) for polygon in polygons])
    areas = np.cross(*(triangles[:, 1:] - triangles[:, :1]).swapaxes(0, 1))
    normals = np.zeros((len(polygons), 3))
    np.add.at(normals, owners, areas)
    concave = np.unique(owners[np.vecdot(areas, normals[owners]) < 0])
    found = {i: _triangulated(points[polygons[i]], normals[i]) for i in concave.tolist()}
    found = {i: parts for i, parts in found.items() if parts is not None}
    return np.concatenate([triangles[~np.isin(owners, list(found))], *found.values()])


def _triangulated(corners: Matrix, normal: Vector) -> Any:
    """Or None for a polygon that crosses itself, whose fan at least covers it."""
    flat = np.delete(corners, np.abs(normal).argmax(), axis=1)
    if not (polygon := shapely.Polygon(flat)).is_valid:
        return None
    rings = shapely.get_coordinates(shapely.constrained_delaunay_triangles(polygon)).reshape(
        -1, 4, 2
    )
    triangles = corners[KDTree(flat).query(rings[:, :3])[1]]
    is_flipped = np.cross(*(triangles[:, 1:] - triangles[:, :1]).swapaxes(0, 1)) @ normal < 0
    return np.where(is_flipped[:, None, None], triangles[:, ::-1], triangles)


def _glb(data: bytes) -> Any:
    document = json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])
    parts = [part for mesh in document.get("meshes", ()) for part in mesh["primitives"]]
    extensions = " ".join(document.get("extensionsUsed", ())).lower()
    if (
        any(name in extensions for name in _GLB_COMPRESSION)
        or any(part.get("mode") == _GLB_TRIANGLE_FAN for part in parts)
        or any("sparse" in accessor for accessor in document.get("accessors", ()))
    ):
        raise PathoptError("is compressed, or has fans or instances; save it as STL")
    return _trimesh(data, "glb")


def _obj(data: bytes) -> Any:
    """Parse OBJ here, because trimesh misreads negative indices and drops indented lines."""
    vertices, polygons = list[list[str]](), list[list[int]]()
    for line in source.decode(data).replace("\\\n", " ").split("\n"):
        keyword, *words = line.partition("#")[0].split() or [""]
        if keyword == "v":
            vertices.append(words[:3])
        elif keyword == "f":
            given = (int(word.partition("/")[0]) for word in words)
            polygons.append([i - 1 if i >= 0 else len(vertices) + i for i in given])
        elif keyword == "surf":
            raise PathoptError("has free-form surfaces; save it as STL")
    return _fans(vertices, polygons)


def _collada(data: bytes) -> Any:
    root = ElementTree.fromstring(data.lstrip())
    unit = root.find("{*}asset/{*}unit[@meter]")
    metres = 1.0 if unit is None else float(unit.attrib["meter"].replace(",", "."))
    root[:] = [child for child in root if _tag(child) in _COLLADA_SHAPES]
    for element in root.iter():
        element[:] = [child for child in element if _tag(child) not in _COLLADA_UNUSED]
        if _tag(element) in ("ph", "instance_controller"):
            raise PathoptError("has skinned parts or polygons with holes; save it as STL")
    positions = {part.get("source") for part in root.iterfind(".//{*}input[@semantic='POSITION']")}
    for table in root.iterfind(".//{*}source"):
        if f"#{table.get('id')}" in positions and "nan" in "".join(table.itertext()).lower():
            raise PathoptError("has a vertex that is not a number")  # pycollada reads it as 0
    document = require("collada", extra="arms").Collada(io.BytesIO(ElementTree.tostring(root)))
    if document.scene is None:
        raise PathoptError("has no <scene> to place its parts")
    triangles, count = [np.empty((0, 3, 3))], 0
    for part in _collada_parts(document.scene.nodes, np.eye(4)):
        triangles.append(part)
        _require_few(count := count + len(part))
    return metres * np.concatenate(triangles)


def _collada_parts(nodes: Iterable[Any], pose: Matrix) -> Iterator[Blocks]:
    for node in nodes:
        if not hasattr(node, "geometry"):
            yield from _collada_parts(node.children, pose @ node.matrix)
            continue
        for primitive in filter(len, node.geometry.primitives):
            vertices, corners = transform(pose, primitive.vertex), primitive.vertex_index
            if hasattr(primitive, "polyindex"):  # polygons, which pycollada would split as fans
                yield _fans(vertices, [corners[i:j].tolist() for i, j in primitive.polyindex])
            else:
                yield vertices[corners]


def _tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


_READERS: dict[str, Callable[[bytes], Any]] = {
    ".stl": _stl,
    ".obj": _obj,
    ".dae": _collada,
    ".ply": _ply,
    ".off": _off,
    ".glb": _glb,
}
SUFFIXES = tuple(_READERS)

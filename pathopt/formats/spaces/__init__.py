"""Loading a space from files, whose formats are recognised by their content."""

from collections.abc import Sequence
from pathlib import Path

from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.errors import PathoptError
from pathopt.core.files import FileName
from pathopt.cspaces import Space
from pathopt.formats import arms, documents, geometry, source
from pathopt.formats.spaces import layers, movingai, ros, scene
from pathopt.formats.spaces.layers import ObstacleLayer

_HEAD = 10_000  # characters that tell the format


def load_space(
    file: FileName | Sequence[FileName],
    *,
    robot_radius: float = 0.0,
    bounds: ArrayLike | None = None,
    unknown: str = "blocked",
) -> Space:
    """Read a space from scenes (JSON or YAML), GeoJSON, WKT, ROS maps or Moving AI maps.

    Everything in any of the files is an obstacle. A URDF gives an arm, and the other files are then
    its SRDF and those of its scene; `load_arm` has more options.

    Args:
        file: one file or several. `-` is standard input. For a ROS map, give its YAML file.
        robot_radius: the radius of a round robot, in the files' unit of length.
        bounds: (d, 2) lows and highs, in place of those of scenes, GeoJSON and WKT.
        unknown: whether the unknown cells of a ROS map are `"blocked"` or `"free"`.
    """
    radius = inputs.non_negative("robot_radius", robot_radius)
    unknown_is_free = inputs.choice("unknown", unknown, {"blocked": False, "free": True})
    others, solids = arms.split_off_geometry(file)
    texts = source.read_texts(others) if others else []
    if any(arms.is_xml(text) for _, text in texts):
        if radius or bounds is not None:
            raise PathoptError("an arm has its own shapes and limits; give no radius or bounds")
        return arms.read_arm(texts, solids)
    if solids:
        raise PathoptError(f"{solids[0]}: is an obstacle for an arm, so give a URDF too")
    found = []
    for name, text in texts:
        with source.naming(name):
            found.append(_layer(Path(name), text, unknown_is_free))
    with source.naming(*(name for name, _ in texts)):
        return layers.combine(found, bounds, radius)


def _layer(file: Path, text: str, unknown_is_free: bool) -> ObstacleLayer:
    if file.suffix.lower() in (".pgm", ".png", ".bmp"):
        raise PathoptError("an image has no scale; give the map's YAML file instead")
    if movingai.HEADER.search(text[:_HEAD]):
        return movingai.read(text)
    if geometry.WKT.search(text[:_HEAD]):
        return ObstacleLayer(shapes=geometry.read_wkt(text), unbounded=True)
    document = documents.parse(text)
    if not isinstance(document, dict):
        raise PathoptError("is not a scene, GeoJSON, WKT, a ROS map or a Moving AI map")
    if "image" in document:
        return ros.read(document, text, file.parent, unknown_is_free)
    if "type" in document:
        shapes, extent = geometry.read_geojson(document, text), geometry.read_bbox(document, text)
        return ObstacleLayer(shapes=shapes, extent=extent, unbounded=True)
    return scene.read(document, text)

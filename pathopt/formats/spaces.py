"""``load_space``: tells the format from the content, and hands over to its reader."""

from pathlib import Path

from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.errors import PathoptError
from pathopt.core.files import FileName
from pathopt.cspaces import ArmSpace, Space
from pathopt.formats import documents, geometry, movingai, ros, scene, source, urdf

_HEAD = 10_000  # characters that tell the format


def load_space(
    file: FileName,
    *,
    robot_radius: float = 0.0,
    bounds: ArrayLike | None = None,
    unknown: str = "blocked",
) -> Space:
    """Read a scene (JSON or YAML), GeoJSON, WKT, a ROS map's YAML file or a Moving AI map.

    A URDF gives an arm with nothing round it; :func:`load_arm` takes the rest.

    Args:
        file: ``-`` is standard input.
        bounds: in place of those of a scene, GeoJSON or WKT.
        unknown: ``blocked`` or ``free``: the cells of a ROS map that are neither free nor occupied.
    """
    radius = inputs.non_negative("robot_radius", robot_radius)
    unknown_is_free = inputs.choice("unknown", unknown, {"blocked": False, "free": True})
    with source.naming(file):
        if Path(file).suffix.lower() in (".pgm", ".png", ".bmp"):
            raise PathoptError("an image has no scale; give the map's YAML file instead")
        text = source.decode(source.read_bytes(file))
        if text.lstrip().startswith("<"):
            if radius or bounds is not None:
                raise PathoptError("an arm has its own shapes and limits; give no radius or bounds")
            return ArmSpace(urdf.read(text, Path(file).parent))
        if movingai.HEADER.search(text[:_HEAD]):
            _require_no(bounds)
            return movingai.read(text, radius)
        if geometry.WKT.search(text[:_HEAD]):
            return geometry.read_wkt(text, bounds, radius)
        document = documents.parse(text)
        if not isinstance(document, dict):
            raise PathoptError("is not a scene, GeoJSON, WKT, a ROS map or a Moving AI map")
        if "image" in document:
            _require_no(bounds)
            return ros.read(document, text, Path(file).parent, radius, unknown_is_free)
        if "type" in document:
            return geometry.read_geojson(document, text, bounds, radius)
        return scene.read(document, text, bounds, radius)


def _require_no(bounds: ArrayLike | None) -> None:
    if bounds is not None:
        raise PathoptError("a map has its own bounds, so give none")

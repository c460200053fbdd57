"""Reading every point of a PCD or PLY file."""

import io
import re
from typing import Any

import numpy as np

from pathopt.core.arrays import Matrix
from pathopt.core.errors import PathoptError
from pathopt.core.extras import require
from pathopt.cspaces.arms.clouds import MOST_POINTS
from pathopt.formats import source

LARGEST = 500_000_000  # bytes

_HEAD = 10_000  # bytes that hold any header


def read(data: bytes) -> Matrix:
    """Return the (n, 3) points, with any NaNs."""
    is_ply = source.decode(data[:_HEAD]).lstrip().lower().startswith("ply")
    name, field = ("PLY", r"element\s+vertex") if is_ply else ("PCD", "POINTS")
    if not (found := re.search(rf"(?im)^\s*{field}\s+(\d+)", source.decode(data[:_HEAD]))):
        raise PathoptError("is not a PCD or PLY file: no header says how many points it has")
    if (count := int(found[1][:18])) > MOST_POINTS:
        raise PathoptError(f"may have {MOST_POINTS:,} points, but has {count:,}")
    try:
        points = (_ply if is_ply else _pcd)(_tidied(data)) if count else np.empty((0, 3))
    except PathoptError:
        raise
    except Exception as error:  # each parser has errors of its own
        cause = " ".join(str(error).split())[:200]
        raise PathoptError(f"is not a {name} cloud that can be read: {cause}") from None
    if len(points) != count:
        raise PathoptError(f"is cut short or damaged: has {len(points)} of {count} points")
    return np.asarray(points, np.float64)


def has_faces(ply: bytes) -> bool:
    header = source.decode(ply[:_HEAD])
    return bool(re.search(r"(?i)element\s+(face|tristrips)\s+0*[1-9]", header))


def _tidied(data: bytes) -> bytes:
    """A text file with single spaces and no blank lines, which is all that the libraries take."""
    if not re.search(r"(?im)^\s*(format|DATA)\s+ascii", source.decode(data[:_HEAD])):
        return data
    lines = (" ".join(line.split()) for line in source.decode(data).split("\n"))
    return "\n".join([*filter(None, lines), ""]).encode()


def _pcd(data: bytes) -> Any:
    cloud = require("pypcd4", extra="arms").PointCloud.from_fileobj(io.BytesIO(data))
    table: Any = np.atleast_1d(cloud.pc_data)
    fields = {name.lower(): name for name in table.dtype.names}
    if not fields.keys() >= {*"xyz"}:
        raise PathoptError(f"needs the fields x, y and z, but has {', '.join(cloud.fields)}")
    return np.column_stack([table[fields[axis]] for axis in "xyz"])


def _ply(data: bytes) -> Any:
    trimesh = require("trimesh", extra="arms")
    return trimesh.exchange.ply.load_ply(io.BytesIO(data), skip_materials=True)["vertices"]

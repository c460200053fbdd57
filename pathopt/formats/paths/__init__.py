"""Loading and saving paths. Every format keeps full double precision."""

import io
import json
import math
import re
from collections.abc import Sequence
from pathlib import Path
from tokenize import TokenError
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Matrix
from pathopt.core.errors import PathoptError
from pathopt.core.files import FileName, replacing
from pathopt.formats import documents, geometry, source
from pathopt.formats.paths import messages, table
from pathopt.formats.paths.columns import Column, ColumnRequest, SelectedColumns, select

if TYPE_CHECKING:
    from pathopt.cspaces import Space

SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": " ", ".dat": " ", ".path": " "}

_HEAD = 10_000  # characters that tell the format
_DOCUMENT = re.compile(
    r"""\A(\s*(\#.*|---)\n)*\s*(\{|\[\s*[-\d\[\]{])  # JSON's first bracket
      | ^[ ]*-[ ]+(-[ ]|[\[{]|\w+:\s)               # an item of a YAML list
      | ^[ ]*\w+:[ ]+(\{|\[\s*[\[\]{])              # a key before YAML's brackets
      | ^[ ]*\w+:[ ]*\n[ ]+\w+:\s                   # a key before a nested one""",
    re.M | re.X,
)


def load_path(
    file: FileName, *, columns: Sequence[str | int] = (), space: "Space | None" = None
) -> Matrix:
    """Read an (n, d) path from a table, JSON, YAML, GeoJSON, WKT or .npy. `-` is standard input.

    Args:
        columns: the names of the coordinates, or their indices from 0, in the order wanted.
        space: the path's space, whose dimension and joint names help to choose the columns.
    """
    return read_path(file, request(columns, space)).path


def request(columns: Sequence[str | int], space: "Space | None") -> ColumnRequest:
    names = [columns] if isinstance(columns, str | int) else list(columns)
    names = [name if isinstance(name, str) else inputs.count("a column", name) for name in names]
    if space is None:
        return ColumnRequest(names)
    from pathopt.cspaces.space import require_space  # imported late: it loads numba

    joints, held = getattr(space, "joints", ()), getattr(space, "held", None)
    dimension, are_poses = require_space(space).dimension, hasattr(space, "footprint")
    return ColumnRequest(names or joints, dimension, bool(names), held, are_poses)


def read_path(file: FileName, request: ColumnRequest) -> SelectedColumns:
    """Read a path, and list the columns of numbers that were left out of it."""
    with source.naming(file):
        return select(_columns(source.read_bytes(file), request), request)


def _columns(data: bytes, request: ColumnRequest) -> list[Column]:
    if data.startswith(npy.MAGIC_PREFIX):
        return [Column("", values) for values in _matrix(_read_npy(data)).T]
    text = source.decode(data)
    if "\0" in text:
        raise PathoptError("is not text in UTF-8 or UTF-16; save the path as CSV, JSON or .npy")
    if geometry.WKT.search(text[:_HEAD]):
        return messages.read_line(geometry.read_wkt(text))
    if _DOCUMENT.search(text[:_HEAD]):
        return messages.read_document(documents.parse(text), text)
    return table.read(text, request.is_named_by)


def save_path(path: ArrayLike, file: FileName) -> None:
    """Write an (n, d) path as .csv, .tsv, .txt (OMPL's matrix), .json or .npy, by the suffix.

    The file is written completely or not at all.
    """
    if isinstance(path, str | Path) and not isinstance(file, str | Path):
        raise PathoptError("save_path takes the path first, and then the file")
    points, suffix = _matrix(path), require_suffix(file)
    with replacing(file) as draft, draft.open("wb") as stream:
        if suffix == ".npy":
            np.save(stream, points)
        elif suffix == ".json":
            stream.write(json.dumps(points.tolist()).replace("], ", "],\n ").encode() + b"\n")
        else:
            stream.write(table.write(points, SEPARATORS[suffix]).encode())


def require_suffix(file: FileName) -> str:
    known = [*SEPARATORS, ".json", ".npy"]
    if (suffix := Path(file).suffix.lower()) not in known:
        raise PathoptError(f"cannot tell a format from {file}; end it in one of {', '.join(known)}")
    return suffix


def _matrix(value: ArrayLike) -> Matrix:
    path = inputs.floats("a path", value)
    if path.ndim != 2 or not path.size:
        raise PathoptError(f"a path must have shape (n, d) and a row 0, got shape {path.shape}")
    return inputs.finite("a path", path)


def _read_npy(data: bytes) -> Any:
    stream = io.BytesIO(data)
    try:
        old = npy.read_magic(stream) == (1, 0)
        shape, _, kind = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(stream)
        # NumPy would set aside whatever the header asks for.
        if kind.kind not in "iuf" or math.prod(shape) * kind.itemsize > len(data):
            raise ValueError(f"its header promises {shape} values of type {kind}")
        return np.load(io.BytesIO(data), allow_pickle=False)
    except (ValueError, EOFError, SyntaxError, TokenError) as error:
        raise PathoptError(f"is not a whole .npy file of numbers: {error}") from None

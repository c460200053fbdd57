"""``load_path`` and ``save_path``. No format loses a digit."""

import io
import json
import math
from collections.abc import Sequence
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Matrix
from pathopt.core.errors import PathoptError
from pathopt.core.files import FileName, replacing
from pathopt.formats import documents, source, table

SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": " ", ".dat": " ", ".path": " "}


def load_path(file: FileName, *, columns: Sequence[str] = ()) -> Matrix:
    """Read an (n, d) path from CSV, OMPL's matrix text, JSON or .npy. ``-`` is standard input.

    Args:
        columns: the coordinates' names, such as an arm's ``joints``. If a table's header has them,
            those columns are taken, in this order.
    """
    with source.naming(file):
        data = source.read_bytes(file)
        if data.startswith(npy.MAGIC_PREFIX):
            return _matrix(_read_npy(data))
        text = source.decode(data)
        if "\0" in text:
            raise PathoptError("is not text; save the path as CSV, JSON or .npy")
        if text.lstrip().startswith(("[", "{")):
            return _matrix(_read_json(text))
        return _matrix(table.read(text, columns))


def save_path(path: ArrayLike, file: FileName) -> None:
    """Write a path in the format that the suffix names: .csv, .tsv, .txt (OMPL's), .json or .npy.

    The file is whole or absent, whatever happens.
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


def _read_json(text: str) -> Any:
    """A list of rows, alone or under the key ``path`` or ``position``."""
    document = documents.parse(text)
    rows, where = document, list[str]()
    if isinstance(document, dict):
        key = "path" if "path" in document else "position"
        rows, where = document.get(key), [key]
    if not isinstance(rows, list):
        raise PathoptError('needs a list of rows, alone or under the key "path"')
    for i, row in enumerate(rows):
        numbers = isinstance(row, list) and all(type(value) in (int, float) for value in row)
        if not numbers or len(row) != len(rows[0]):
            raise documents.fault(text, (*where, i), "must be numbers, as many as in the first row")
    return rows

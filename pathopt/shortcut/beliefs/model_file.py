"""Reads and checks a model's file. Only a user's file needs that, and pydantic is slow to load."""

from pathlib import Path
from typing import Annotated, Any, Literal

import pydantic

from pathopt.core.errors import PathoptError
from pathopt.core.files import FileName
from pathopt.shortcut.beliefs.features import Features
from pathopt.shortcut.beliefs.network import HIDDEN

_LARGEST_FILE = 1_000_000  # bytes; a model takes about 6,000

_Weight = Annotated[float, pydantic.Field(strict=True, ge=-1e6, le=1e6)]
_Row = Annotated[list[_Weight], pydantic.Field(min_length=HIDDEN, max_length=HIDDEN)]


class _ModelFile(pydantic.BaseModel, extra="forbid"):
    format: Literal["pathopt-model"]
    version: Literal[1]
    weights: dict[str, _Row]
    biases: Annotated[dict[str, _Row], pydantic.Field(min_length=1)]
    output: _Row
    offset: _Weight


def read(file: FileName) -> dict[str, Any]:
    """The file's JSON, once it is known to be a model."""
    try:
        with Path(file).open(encoding="utf-8-sig") as stream:
            text = stream.read(_LARGEST_FILE + 1)
    except (OSError, UnicodeError) as error:
        raise PathoptError(f"cannot read {file} as UTF-8 text: {error}") from error
    if len(text) > _LARGEST_FILE:
        raise PathoptError(f"{file} is not a pathopt model: it is larger than 1 MB")
    try:
        stored = _ModelFile.model_validate_json(text)
    except pydantic.ValidationError as error:
        problems = {".".join(map(str, e["loc"])): e["msg"] for e in error.errors()}
        where = next(key for key in ("format", "version", *problems) if key in problems)
        raise PathoptError(
            f"{file} is not a pathopt model of version 1: {where or 'the text'}: {problems[where]}"
        ) from None
    if set(stored.weights) != set(Features._fields):
        raise PathoptError(f"{file} must have weights for {', '.join(Features._fields)}")
    return stored.model_dump()

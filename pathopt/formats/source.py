"""What all readers share: bytes within a limit, text, and errors that name the file."""

import io
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from pathopt.core.errors import PathoptError
from pathopt.core.files import FileName

LARGEST = 100_000_000  # bytes
STANDARD_INPUT = "-"


def read_bytes(file: FileName) -> bytes:
    piped = str(file) == STANDARD_INPUT
    try:
        with nullcontext(sys.stdin.buffer) if piped else Path(file).open("rb") as stream:
            data: bytes = stream.read(LARGEST + 1)
    except OSError as error:
        raise PathoptError(f"cannot be read: {error.strerror}") from error
    if len(data) > LARGEST:
        raise PathoptError(f"is larger than the limit of {LARGEST // 10**6} MB")
    return data


def decode(data: bytes) -> str:
    """Only numbers and ASCII keys matter, so a stray byte in a title need not stop us."""
    return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), "replace").read()


@contextmanager
def naming(file: FileName) -> Iterator[None]:
    try:
        yield
    except PathoptError as error:
        name = "standard input" if str(file) == STANDARD_INPUT else file
        error.args = (f"{name}: {error}",)
        raise

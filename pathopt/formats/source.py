"""What all formats share: size-limited reading, text decoding, and errors that name the file."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import webencodings

from pathopt.core.errors import PathoptError
from pathopt.core.files import FileName, replacing

LARGEST = 100_000_000  # bytes
STANDARD_INPUT = "-"


class Text(NamedTuple):
    """A file's name and its decoded content."""

    file: FileName
    text: str


def suffix(file: FileName) -> str:
    """Return a file's suffix in lower case, ignoring a final `.gz`."""
    return Path(str(file).lower().removesuffix(".gz")).suffix


def is_gzipped(file: FileName) -> bool:
    return str(file).lower().endswith(".gz")


@contextmanager
def reading(file: FileName) -> Iterator[IO[bytes] | gzip.GzipFile]:
    try:
        if str(file) == STANDARD_INPUT:
            yield sys.stdin.buffer
        else:
            with gzip.open(file) if is_gzipped(file) else Path(file).open("rb") as stream:
                yield stream
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise PathoptError(f"cannot be read: {cause}") from error


def write_lines(file: FileName, lines: Iterable[str]) -> None:
    with replacing(file) as draft:
        stream = gzip.open(draft, "wb", compresslevel=3) if is_gzipped(file) else draft.open("wb")  # noqa: SIM115
        with io.TextIOWrapper(stream, "utf-8", newline="") as text:
            text.writelines(lines)


def read_bytes(file: FileName, limit: int = LARGEST) -> bytes:
    with reading(file) as stream:
        data = stream.read(limit + 1)
    if len(data) > limit:
        raise PathoptError(f"is larger than the limit of {limit // 10**6} MB")
    return data


def is_xml(data: bytes) -> bool:
    return decode(data[:1000]).lstrip().startswith("<")


def decode(data: bytes) -> str:
    """Decode UTF-8, or UTF-16 after a byte-order mark. Invalid bytes are replaced."""
    text, _ = webencodings.decode(data, "utf-8", errors="replace")
    return str(text).replace("\r\n", "\n").replace("\r", "\n")


def read_text(file: FileName) -> str:
    return decode(read_bytes(file))


def read_texts(files: FileName | Iterable[FileName]) -> list[Text]:
    """Read one file or several."""
    names = file_names(files)
    if names.count(STANDARD_INPUT) > 1:
        raise PathoptError("only one file can come from standard input")
    texts = []
    for name in names:
        with naming(name):
            texts.append(Text(name, read_text(name)))
    return texts


def file_names(files: object) -> list[Any]:
    """The names of one file or several, as a list."""
    if isinstance(files, str | os.PathLike):
        return [files]
    names = list(files) if isinstance(files, Iterable) else []
    if not names or not all(isinstance(name, str | os.PathLike) for name in names):
        raise PathoptError(f"expected the name of a file, or a list of them; got {files!r}")
    return names


@contextmanager
def naming(*files: FileName) -> Iterator[None]:
    """Prefix these names to the message of any `PathoptError` raised inside."""
    try:
        yield
    except PathoptError as error:
        names = ("standard input" if str(file) == STANDARD_INPUT else str(file) for file in files)
        error.args = (f"{', '.join(names)}: {error}",)
        raise

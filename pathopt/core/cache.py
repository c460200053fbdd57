"""Results that are slow to compute, kept on disk: machine code, and the spheres that cover meshes.

An entry starts with a checksum of its content and of the version of the code that made it. So a
damaged or outdated entry is a miss, and a cache that cannot be written only costs time.
"""

import functools
import hashlib
import importlib.util
import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import platformdirs

from pathopt.core.errors import PathoptError
from pathopt.core.files import FileName, make_folder, replacing

_PACKAGE = Path(__file__).parent.parent
# These lie beside the package in a clone, and git on Windows does not make the links to them.
_SEPARATE_FOLDERS = ("cspaces", "planners", "experiments")
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def folder() -> Path:
    """This installation's cache, which is never inside the package."""
    root = os.environ.get("PATHOPT_CACHE_DIR") or platformdirs.user_cache_dir("pathopt")
    return Path(root, hashlib.sha256(bytes(_PACKAGE.resolve())).hexdigest()[:12])


def read(section: str, key: bytes, version: str) -> bytes | None:
    """What was last written under this key, if it is intact and of this version."""
    try:
        entry = _file(section, key).read_bytes()
    except OSError:
        return None
    checksum, content = entry[:_CHECKSUM_BYTES], entry[_CHECKSUM_BYTES:]
    return content if checksum == _checksum(key, version, content) else None


def write(section: str, key: bytes, version: str, content: bytes) -> None:
    """Store an entry, in place of any other version of it."""
    file = _file(section, key)
    with suppress(PathoptError), replacing(make_folder(file.parent) / file.name) as draft:
        draft.write_bytes(_checksum(key, version, content) + content)


def require_writable() -> None:
    """Raise a `PathoptError` unless entries can be stored."""
    try:
        folder().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder()).close()
    except OSError as error:
        raise PathoptError(
            f"cannot write to the cache, {folder()}: {error.strerror}; set PATHOPT_CACHE_DIR to "
            "a folder that you can write to"
        ) from error


def digest(files: Iterable[FileName]) -> str:
    """A hash of these files' contents, in any order."""
    return hashlib.sha256(b"".join(sorted(Path(file).read_bytes() for file in files))).hexdigest()


@functools.cache
def sources_digest() -> str:
    """A hash of the package's whole source."""
    roots = [_PACKAGE]
    for name in _SEPARATE_FOLDERS:
        if spec := importlib.util.find_spec(f"pathopt.{name}"):
            roots += map(Path, spec.submodule_search_locations or ())
    return digest({file for root in roots for file in root.resolve().rglob("*.py")})


def _file(section: str, key: bytes) -> Path:
    return folder() / section / hashlib.sha256(key).hexdigest()[:32]


def _checksum(key: bytes, version: str, content: bytes) -> bytes:
    return hashlib.sha256(version.encode() + key + content).digest()

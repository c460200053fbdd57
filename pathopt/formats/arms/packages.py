"""Finding the file behind a URDF's address, such as `package://arm/meshes/base.stl`."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from pathopt.core.errors import PathoptError
from pathopt.formats import markup, source

_DEEPEST = 3  # folders that a URDF may lie below the root of a package that has no manifest


class Packages:
    """Resolves the mesh addresses of the URDF in `folder`. `addresses` lists all of them."""

    def __init__(self, folder: Path, addresses: Iterable[str]) -> None:
        self.folder, self.above = folder, [folder.resolve(), *folder.resolve().parents]
        self.named = {name for address in addresses if (name := _in_package(address))}

    def locate(self, address: str) -> Path:
        path = address.replace("\\", "/").rpartition("://")[2]
        places: Iterable[Path] = [self.folder / path]
        if named := _in_package(address):
            places = self._places(*named)
        for place in places:
            if place.is_file():
                return place
        where = f"; put the package {named[0]!r} on ROS_PACKAGE_PATH" if named else ""
        raise PathoptError(f"cannot find the collision mesh {address!r} from {self.folder}{where}")

    def root(self, package: str) -> Path:
        """A package's folder. One with no manifest must have the package's name."""
        manifests = [folder for folder in self.above if _manifest_name(folder) == package]
        for place in (*manifests, *self._named(package)):
            if place.is_dir():
                return place
        raise PathoptError(f"cannot find the package {package!r}; put it on ROS_PACKAGE_PATH")

    def _places(self, package: str, path: str) -> Iterator[Path]:
        yield from (root / path for root in self._named(package))
        yield from (root / path for root in self._renamed(package, path))

    def _named(self, package: str) -> Iterator[Path]:
        listed = _listed("ROS_PACKAGE_PATH")
        shares = [prefix / "share" for prefix in _listed("AMENT_PREFIX_PATH")]
        yield from (root / package for root in (*self.above, *listed, *shares))
        yield from (root for root in listed if _manifest_name(root) == package)

    def _renamed(self, package: str, path: str) -> list[Path]:
        """Return the folders above the URDF that may be this package under another name."""
        for root in self.above:
            if (name := _manifest_name(root)) is not None:
                return [root] if name == package else []
        roots, others = self.above[:_DEEPEST], {name for name, _ in self.named} - {package}
        is_other = any(root.name in others for root in roots)
        return [] if is_other or any((other, path) in self.named for other in others) else roots


def _in_package(address: str) -> tuple[str, str] | None:
    """Split a package address into the package's name and the path within it."""
    scheme, _, rest = address.replace("\\", "/").rpartition("://")
    package, _, path = rest.lstrip("/").partition("/")
    return (package, path) if scheme in ("package", "model") else None


def _manifest_name(folder: Path) -> str | None:
    if not (manifest := folder / "package.xml").is_file():
        return None
    with source.naming(manifest):
        return markup.parse(source.read_bytes(manifest)).findtext("name", folder.name).strip()


def _listed(variable: str) -> list[Path]:
    return [Path(entry) for entry in os.environ.get(variable, "").split(os.pathsep) if entry]

"""The maps of ROS's and Nav2's map servers: a YAML file beside an image. Nav2's rules apply."""

import warnings
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from PIL import Image
from pydantic import BaseModel, BeforeValidator, Field, FiniteFloat

from pathopt.core.arrays import FlagMatrix
from pathopt.core.errors import PathoptError
from pathopt.cspaces import GridSpace
from pathopt.cspaces.grids import MOST_CELLS, require_size
from pathopt.formats import documents

_IMAGES = ["PPM", "PNG", "BMP", "JPEG", "TIFF", "GIF"]  # none of these runs another program

_Share = Annotated[float, Field(ge=0, le=1)]
_Mode = Annotated[Literal["trinary", "scale", "raw"], BeforeValidator(lambda m: str(m).lower())]


class _Map(BaseModel):
    image: str
    resolution: Annotated[FiniteFloat, Field(gt=0)]
    origin: tuple[FiniteFloat, FiniteFloat, FiniteFloat]
    negate: bool
    occupied_thresh: _Share
    free_thresh: _Share
    mode: _Mode = "trinary"


def read(
    document: Any, text: str, folder: Path, robot_radius: float, unknown_is_free: bool
) -> GridSpace:
    settings = documents.validate(_Map, document, text)
    grey, opaque = _pixels(folder / settings.image)
    if settings.mode == "raw":
        percent = np.rint(grey * 255)
        free, occupied = percent == 0, percent == 100
    else:
        p = grey if settings.negate else 1 - grey
        occupied = (p >= np.float32(settings.occupied_thresh)) & opaque
        free = (p <= np.float32(settings.free_thresh)) & opaque & ~occupied
    blocked = occupied if unknown_is_free else ~free
    return GridSpace(
        blocked[::-1],  # an image's first row is the map's last
        resolution=settings.resolution,
        origin=settings.origin,
        robot_radius=robot_radius,
    )


def _pixels(file: Path) -> tuple[Any, FlagMatrix]:
    """Grey levels from 0 to 1, and which pixels are opaque."""
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(file, formats=_IMAGES) as image,
        ):
            require_size(*image.size)
            if image.mode.startswith("I"):
                levels = np.asarray(image)
                return levels / np.float32(65535), np.ones(levels.shape, np.bool_)
            pixels = np.asarray(image.convert("RGBA").convert("LA"))
    except Image.DecompressionBombError:
        raise PathoptError(f"a map may have {MOST_CELLS:,} cells; {file} has more") from None
    except (OSError, SyntaxError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise PathoptError(f"cannot read the image {file}: {cause}") from None
    return pixels[..., 0] / np.float32(255), pixels[..., 1] == 255

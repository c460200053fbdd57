"""The maps of ROS's and Nav2's map servers: a YAML file beside an image.

Nav2's rules apply. Where its releases disagree, or a rule would free a cell that was saved as
unknown, the stricter verdict holds.
"""

import math
import warnings
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from PIL import Image
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, FiniteFloat

from pathopt.core.arrays import FlagMatrix, Matrix
from pathopt.core.errors import PathoptError
from pathopt.cspaces.grids import MOST_CELLS, require_size
from pathopt.formats import documents
from pathopt.formats.spaces.layers import ObstacleLayer, OccupancyGrid

_IMAGES = ["PPM", "PNG", "BMP", "JPEG", "TIFF", "GIF"]  # none of these runs another program
_UNKNOWN = 205  # the grey that map savers write for an unknown cell
_PNG_BIT_DEPTH = 24  # the byte of a PNG file that holds it

Origin = tuple[float, float, float]
_Share = Annotated[float, Field(ge=0, le=1)]
_Mode = Annotated[Literal["trinary", "scale", "raw"], BeforeValidator(lambda m: str(m).lower())]
# Map savers write nan if the map's orientation was never set.
_Yaw = Annotated[float, AfterValidator(lambda yaw: 0.0 if math.isnan(yaw) else yaw)]


class _RosMapFile(BaseModel):
    """The schema of a map's YAML file."""

    image: str
    resolution: Annotated[FiniteFloat, Field(gt=0)]
    origin: tuple[FiniteFloat, FiniteFloat, _Yaw]
    negate: bool
    occupied_thresh: _Share
    free_thresh: _Share
    mode: _Mode = "trinary"


class _GreyImage(NamedTuple):
    """An image in grey: whole numbers, from 0 for black up to `white`."""

    levels: Any
    white: int


def read(document: Any, text: str, folder: Path, unknown_is_free: bool) -> ObstacleLayer:
    settings = documents.validate(_RosMapFile, document, text)
    conversions, opaque = _pixels(folder / settings.image)
    blocked = np.zeros(opaque.shape, np.bool_)
    for levels, white in conversions:
        free, occupied = _classify(np.arange(white + 1) / white, settings)
        blocked |= occupied[levels] if unknown_is_free else ~free[levels]
    if settings.mode != "raw" or not unknown_is_free:
        blocked[~opaque] = not unknown_is_free
    # An image's first row is the map's last.
    return ObstacleLayer(grid=OccupancyGrid(blocked[::-1], settings.resolution, settings.origin))


def read_values(document: Any, text: str, folder: Path) -> tuple[Matrix, float, Origin]:
    """A map's cells as Nav2 publishes them, from 0 to 100 or NaN, with its cell size and origin."""
    settings = documents.validate(_RosMapFile, document, text)
    ((levels, white), *_), opaque = _pixels(folder / settings.image)
    greys = np.arange(white + 1) / white
    free, occupied = _classify(greys, settings)
    between = np.full(len(greys), np.nan)
    if settings.mode == "raw":
        between = np.where(np.rint(greys * 255) <= 100, np.rint(greys * 255), np.nan)
    elif settings.mode == "scale" and settings.occupied_thresh > settings.free_thresh:
        shares = (greys if settings.negate else 1 - greys) - settings.free_thresh
        between = np.rint(100 * shares / (settings.occupied_thresh - settings.free_thresh))
    values = np.select([free, occupied], [0, 100], between)[levels]
    values[~opaque & (settings.mode != "raw")] = np.nan
    return values[::-1], settings.resolution, settings.origin


def _classify(greys: Any, settings: _RosMapFile) -> tuple[FlagMatrix, FlagMatrix]:
    """Classify grey levels from 0 to 1. Return which are free, and which are occupied."""
    byte, greys = np.rint(greys * 255), greys.astype(np.float32)
    if settings.mode == "raw":
        return byte == 0, byte == 100
    p = greys if settings.negate else 1 - greys
    occupied = p >= np.float32(settings.occupied_thresh)
    unknown = (byte == _UNKNOWN) & (settings.mode == "trinary")
    return (p <= np.float32(settings.free_thresh)) & ~occupied & ~unknown, occupied


def _pixels(file: Path) -> tuple[list[_GreyImage], FlagMatrix]:
    """Return the image in grey, by each conversion that Nav2 has used, and its opaque pixels."""
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(file, formats=_IMAGES) as image,
        ):
            require_size(*image.size)
            opaque = _opaque(image, file)
            if image.mode.startswith(("I", "F")):
                levels = np.asarray(image)
                if image.mode == "F" or levels.min() < 0 or levels.max() > 65535:
                    raise ValueError("its pixels must be whole numbers of up to 16 bits")
                return [_GreyImage(levels, 65535)], opaque
            conversions = [_GreyImage(np.asarray(image.convert("L")), 255)]
            if image.mode not in ("1", "L", "LA"):
                sums = np.asarray(image.convert("RGB")).sum(axis=2, dtype=np.uint16)
                conversions.append(_GreyImage(sums, 3 * 255))
            return conversions, opaque
    except Image.DecompressionBombError:
        raise PathoptError(f"a map may have {MOST_CELLS:,} cells; {file} has more") from None
    except PathoptError:
        raise
    except (OSError, SyntaxError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise PathoptError(f"cannot read the image {file}: {cause}") from None


def _opaque(image: Image.Image, file: Path) -> FlagMatrix:
    """Return the opaque pixels, and drop the image's transparency so that it can be converted."""
    if not image.has_transparency_data:
        return np.ones(image.size[::-1], np.bool_)
    if image.format != "PNG" or image.mode not in ("L", "RGB", "I", "I;16"):
        opaque = np.asarray(image.convert("RGBA").getchannel("A")) == 255
        image.info.pop("transparency", None)
        return np.asarray(opaque)
    # Pillow brings the pixels to 8 bits, or 16 for grey, but not the colour that is transparent.
    with file.open("rb") as stream:
        depth = stream.read(_PNG_BIT_DEPTH + 1)[_PNG_BIT_DEPTH]
    key, pixels = np.array(image.info.pop("transparency")), np.atleast_3d(np.asarray(image))
    if depth == 16 and image.mode == "RGB":
        key >>= 8
    elif depth < 8 and key < 2**depth:
        key *= 255 // (2**depth - 1)
    return np.asarray((pixels != key).any(axis=2))

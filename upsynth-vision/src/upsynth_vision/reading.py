"""Picture files to scenes."""

from __future__ import annotations

import io
import warnings
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from PIL import Image, ImageOps, UnidentifiedImageError

from upsynth import Dataset, InputError, Observation, find_files, read_bytes
from upsynth_vision.parsing import parse_image
from upsynth_vision.scene import Scene

MOST_PIXELS = 64_000_000
FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "PPM")
"""Pillow knows more, but some of them start other programs."""
SUFFIXES = (".png", ".jpg", ".jpeg", ".jfif", ".gif", ".bmp", ".tif", ".tiff", ".webp", ".pbm", ".pgm", ".ppm", ".pnm")


def read(paths: Sequence[Path]) -> Dataset:
    """The pictures named, and those under the folders named. Each is named by its path."""
    files, notes = find_files(paths, SUFFIXES)
    return Dataset([Observation(str(file), parse(file)) for file in files], notes)


def parse(picture: str | PathLike[str] | Image.Image) -> Scene:
    """The shapes in a picture file or a Pillow image. Raises `InputError` if there are none, or it cannot be read."""
    if isinstance(picture, Image.Image):
        return parse_image(picture)
    content = read_bytes(Path(picture))
    try:
        return parse_image(_decode(content))
    except InputError as error:
        raise InputError(str(error), picture) from error


def _decode(content: bytes) -> Image.Image:
    too_large = f"is larger than the limit of {MOST_PIXELS // 10**6} million pixels"
    try:
        with warnings.catch_warnings(action="ignore"):  # They concern metadata, or a size that is refused below.
            image = Image.open(io.BytesIO(content), formats=FORMATS)
            if image.width * image.height <= MOST_PIXELS:
                ImageOps.exif_transpose(image, in_place=True)
                return image
    except UnidentifiedImageError as error:
        raise InputError(f"is not a picture in a known format ({', '.join(FORMATS)})") from error
    except Image.DecompressionBombError as error:
        raise InputError(too_large) from error
    except Exception as error:  # Pillow's decoders raise many types on damaged files.
        raise InputError(f"is a damaged picture: {error}") from error
    raise InputError(too_large)

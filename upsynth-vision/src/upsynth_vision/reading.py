"""Picture files to scenes."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from PIL import Image, ImageOps, UnidentifiedImageError

from upsynth import Dataset, InputError, Observation, find_files
from upsynth_vision.parsing import parse_image
from upsynth_vision.scene import Scene

MOST_PIXELS = 64_000_000
FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "PPM")
"""Pillow knows more, but some of them start other programs."""
SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".gif", ".bmp", ".tif", ".tiff", ".webp", ".avif"),
    *(".pbm", ".pgm", ".ppm", ".pnm"),
)
_TOO_LARGE = f"is larger than the limit of {MOST_PIXELS // 10**6} million pixels"


def read(paths: Sequence[Path]) -> Dataset:
    """The pictures named, and those under the folders named. Each is named by its path."""
    files, notes = find_files(paths, SUFFIXES)
    return Dataset([Observation(str(file), parse(file)) for file in files], notes)


def parse(picture: str | PathLike[str] | Image.Image) -> Scene:
    """The shapes in a picture file or a Pillow image. Raises `InputError` if there are none, or it cannot be read."""
    if isinstance(picture, Image.Image):
        _check_size(picture)
        return parse_image(ImageOps.exif_transpose(picture))
    try:
        with Path(picture).open("rb") as file:
            return parse_image(_decode(file))
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", picture) from error
    except InputError as error:
        raise InputError(str(error), picture) from error


def _decode(file: BinaryIO) -> Image.Image:
    """The picture, the right way up. Its size is checked before its pixels are read."""
    try:
        with warnings.catch_warnings(action="ignore"):  # They concern metadata, or a size that is refused here.
            image = Image.open(file, formats=FORMATS)
            _check_size(image)
            # The further frames of a camera's JPEG are previews and depth maps.
            if image.format != "MPO" and getattr(image, "is_animated", False):
                raise InputError("holds several pages or frames; save each as a file of its own")
            ImageOps.exif_transpose(image, in_place=True)
            return image
    except InputError:
        raise
    except UnidentifiedImageError as error:
        raise InputError(f"is not a picture in a known format ({', '.join(FORMATS)})") from error
    except Image.DecompressionBombError as error:
        raise InputError(_TOO_LARGE) from error
    except Exception as error:  # Pillow's decoders raise many types on damaged files.
        raise InputError(f"is a damaged picture: {error}") from error


def _check_size(image: Image.Image) -> None:
    if image.width * image.height > MOST_PIXELS:
        raise InputError(_TOO_LARGE)
    if not image.width * image.height:
        raise InputError("is blank: it has no pixels")

"""Opens picture files with Pillow, checks them against the limits, and parses each into a `Scene`: a list of shapes."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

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
_BLANK = "is blank, or has no plain background: no shape stands out"
SUBFILE_TYPE_TAG = 254
"""The TIFF tag NewSubfileType, whose lowest bit marks a frame as a thumbnail."""
_TOO_LARGE = f"is larger than the limit of {MOST_PIXELS // 10**6} million pixels"


def read(paths: Sequence[Path], *, blank: bool = False) -> Dataset:
    """Returns the scenes of some files and folders. Raises `InputError` if all have no shapes, unless `blank`."""
    files, notes = find_files(paths, SUFFIXES)
    observations = [Observation(str(file), parse(file, blank=True)) for file in files]
    empty = [observation.name for observation in observations if not observation.value.shapes]
    if empty and len(empty) == len(files) and not blank:
        raise InputError(_BLANK, empty[0])
    if empty:
        more = f" and {len(empty) - 1:,} more" if len(empty) > 1 else ""
        notes = [*notes, f"{empty[0]}{more}: no shape stands out, so the scene is empty"]
    return Dataset(observations, notes)


def parse(picture: str | PathLike[str] | Image.Image, *, blank: bool = False) -> Scene:
    """Returns the shapes in a picture file or a Pillow image.

    Raises `InputError` if it cannot be read, or if it has no shapes and `blank` is false.
    """
    if isinstance(picture, Image.Image):
        _check_size(picture)
        scene = parse_image(ImageOps.exif_transpose(picture))
    else:
        try:
            with Path(picture).open("rb") as file:
                scene = parse_image(_decode(file))
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}", picture) from error
        except InputError as error:
            raise InputError(str(error), picture) from error
    if not scene.shapes and not blank:
        raise InputError(_BLANK, None if isinstance(picture, Image.Image) else picture)
    return scene


def _decode(file: BinaryIO) -> Image.Image:
    """Returns the picture, the right way up. Its size is checked before its pixels are read."""
    try:
        with warnings.catch_warnings(action="ignore"):  # They concern metadata, or a size that is refused here.
            image = Image.open(file, formats=FORMATS)
            _check_size(image)
            _seek_only_page(image)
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


def _seek_only_page(image: Image.Image) -> None:
    """Selects the one frame that is not a preview. Raises `InputError` if there are several."""
    # In a camera's JPEG (MPO), all frames after the first are previews and depth maps.
    if image.format == "MPO" or not getattr(image, "is_animated", False):
        return
    full_frames = (i for i, frame in enumerate(ImageSequence.Iterator(image)) if not _is_thumbnail(frame))
    pages = list(islice(full_frames, 2))
    if len(pages) != 1:
        raise InputError("holds several pages or frames; save each as a file of its own")
    image.seek(pages[0])
    _check_size(image)


def _is_thumbnail(frame: Image.Image) -> bool:
    return bool(getattr(frame, "tag_v2", {}).get(SUBFILE_TYPE_TAG, 0) & 1)


def _check_size(image: Image.Image) -> None:
    if image.width * image.height > MOST_PIXELS:
        raise InputError(_TOO_LARGE)
    if not image.width * image.height:
        raise InputError("is blank: it has no pixels")

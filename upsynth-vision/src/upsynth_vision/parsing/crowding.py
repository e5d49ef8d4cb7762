"""The parser's limit on the number of shapes in a picture.

Each stage checks its own count, such as of ink blobs or skeleton nodes, so that a photograph or a texture is refused
quickly.
"""

from upsynth import InputError

MOST_SHAPES = 64


def refuse_crowd(count: int, per_shape: int = 1) -> None:
    """Raises `InputError` if `count` is more than the most shapes could explain, when one shape has `per_shape`."""
    if count > MOST_SHAPES * per_shape:
        raise InputError(f"is overcrowded: it has more than the limit of {MOST_SHAPES} shapes")

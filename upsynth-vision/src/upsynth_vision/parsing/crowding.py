"""The limit on shapes, which each stage checks before it spends time on them."""

from upsynth import InputError

MOST_SHAPES = 64


def refuse_crowd(count: int, per_shape: int = 1) -> None:
    """Raises `InputError` if there are more things than the limit's shapes could have, at `per_shape` each."""
    if count > MOST_SHAPES * per_shape:
        raise InputError(f"is overcrowded: it has more than the limit of {MOST_SHAPES} shapes")

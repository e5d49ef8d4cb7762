"""The primitives of Rule and others (2024), with their names and their order of arguments.

Places in a list count from 1. A function that has no answer raises, which makes the program impossible on that input.
Some names hide Python's own, so that programs print as the paper writes them.
"""

import builtins
import math
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
U = TypeVar("U")

LONGEST, LARGEST = 50, 10**6
"""Limits on the lists and numbers that could otherwise grow without bound. The paper's are 15 and 99."""


def _count(n: int) -> int:
    if not 0 <= n <= LONGEST:
        raise ValueError(f"{n} is not a count")
    return n


def _bounded(value: T) -> T:
    """A fold can double a list, or square a number, at every step."""
    if len(value) > LONGEST if isinstance(value, list) else isinstance(value, int) and abs(value) > LARGEST:
        raise ValueError("the result is too large")
    return value


def _index(place: int) -> int:
    if place < 1:
        raise IndexError("places count from 1")
    return place - 1


# Numbers and truth values


def add(a: int, b: int) -> int:
    return a + b


def subtract(a: int, b: int) -> int:
    return a - b


def multiply(a: int, b: int) -> int:
    return a * b


def divide(a: int, b: int) -> int:
    return a // b


def mod(a: int, b: int) -> int:
    return a % b


def less(a: int, b: int) -> bool:
    return a < b


def greater(a: int, b: int) -> bool:
    return a > b


def equal(a: T, b: T) -> bool:
    return a == b


def is_even(n: int) -> bool:
    return n % 2 == 0


def is_odd(n: int) -> bool:
    return n % 2 == 1


def and_(a: bool, b: bool) -> bool:
    return a and b


def or_(a: bool, b: bool) -> bool:
    return a or b


def not_(a: bool) -> bool:
    return not a


# Making lists


def empty() -> list[T]:
    return []


def singleton(item: T) -> list[T]:
    return [item]


def repeat(item: T, n: int) -> list[T]:
    return [item] * _count(n)


def range(start: int, step: int, end: int) -> list[int]:
    """From `start` to `end`, both included."""
    numbers = builtins.range(start, end + (1 if step > 0 else -1), step)
    _count(len(numbers))
    return list(numbers)


def cons(item: T, items: list[T]) -> list[T]:
    return [item, *items]


def append(items: list[T], item: T) -> list[T]:
    return [*items, item]


def concat(front: list[T], back: list[T]) -> list[T]:
    return front + back


def insert(item: T, place: int, items: list[T]) -> list[T]:
    return splice([item], place, items)


def splice(inner: list[T], place: int, items: list[T]) -> list[T]:
    """A list that is too short to have the place stays as it is."""
    index = _index(place)
    return items[:index] + inner + items[index:] if index <= len(items) else items


# Taking items out


def first(items: list[T]) -> T:
    return items[0]


def second(items: list[T]) -> T:
    return items[1]


def third(items: list[T]) -> T:
    return items[2]


def last(items: list[T]) -> T:
    return items[-1]


def nth(place: int, items: list[T]) -> T:
    return items[_index(place)]


def take(n: int, items: list[T]) -> list[T]:
    return items[: _count(n)]


def takelast(n: int, items: list[T]) -> list[T]:
    return items[-n:] if _count(n) else []


def drop(n: int, items: list[T]) -> list[T]:
    return items[_count(n) :]


def droplast(n: int, items: list[T]) -> list[T]:
    return items[:-n] if _count(n) else items


def slice(start: int, end: int, items: list[T]) -> list[T]:
    return items[_index(start) : _count(end)]


# Editing lists


def replace(place: int, item: T, items: list[T]) -> list[T]:
    return [*items[: _index(place)], item, *items[place:]] if place <= len(items) else items


def swap(place: int, other: int, items: list[T]) -> list[T]:
    i, j, swapped = _index(place), _index(other), list(items)
    if i < len(items) and j < len(items):
        swapped[i], swapped[j] = items[j], items[i]
    return swapped


def cut_idx(place: int, items: list[T]) -> list[T]:
    return items[: _index(place)] + items[place:]


def cut_slice(start: int, end: int, items: list[T]) -> list[T]:
    _count(end - start)
    return items[: _index(start)] + items[end:]


def cut_val(value: T, items: list[T]) -> list[T]:
    """Without the first item that has the value."""
    return cut_idx(items.index(value) + 1, items) if value in items else items


def cut_vals(value: T, items: list[T]) -> list[T]:
    return [item for item in items if item != value]


def reverse(items: list[T]) -> list[T]:
    return items[::-1]


def unique(items: list[T]) -> list[T]:
    return [item for index, item in enumerate(items) if items.index(item) == index]


def flatten(lists: list[list[T]]) -> list[T]:
    return [item for items in lists for item in items]


def zip(left: list[T], right: list[T]) -> list[list[T]]:
    return [[a, b] for a, b in builtins.zip(left, right, strict=False)]


# Summing lists up


def length(items: list[T]) -> int:
    return len(items)


def is_in(items: list[T], value: T) -> bool:
    return value in items


def max(numbers: list[int]) -> int:
    return builtins.max(numbers)


def min(numbers: list[int]) -> int:
    return builtins.min(numbers)


def sum(numbers: list[int]) -> int:
    return builtins.sum(numbers)


def product(numbers: list[int]) -> int:
    return math.prod(numbers)


# Higher-order functions. Those that end in i also pass each item's place.


def map(function: Callable[[T], U], items: list[T]) -> list[U]:
    return [function(item) for item in items]


def mapi(function: Callable[[int, T], U], items: list[T]) -> list[U]:
    return [function(place, item) for place, item in enumerate(items, 1)]


def filter(test: Callable[[T], bool], items: list[T]) -> list[T]:
    return [item for item in items if test(item)]


def filteri(test: Callable[[int, T], bool], items: list[T]) -> list[T]:
    return [item for place, item in enumerate(items, 1) if test(place, item)]


def count(test: Callable[[T], bool], items: list[T]) -> int:
    return len(filter(test, items))


def find(test: Callable[[T], bool], items: list[T]) -> list[int]:
    """The places of the items that pass the test."""
    return [place for place, item in enumerate(items, 1) if test(item)]


def fold(step: Callable[[U, T], U], start: U, items: list[T]) -> U:
    result = start
    for item in items:
        result = _bounded(step(result, item))
    return result


def foldi(step: Callable[[int, U, T], U], start: U, items: list[T]) -> U:
    result = start
    for place, item in enumerate(items, 1):
        result = _bounded(step(place, result, item))
    return result


def sort(key: Callable[[T], int], items: list[T]) -> list[T]:
    return sorted(items, key=key)


def group(key: Callable[[T], int], items: list[T]) -> list[list[T]]:
    """The items that have each key, in the order in which the keys first occur."""
    groups: dict[int, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())

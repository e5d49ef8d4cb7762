"""The settings that the domains `drawing` and `library` share. Users give them as `--set NAME=VALUE`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from upsynth import Setting, Settings


def number(low: float, high: float) -> Callable[[Any], float]:
    """Returns a parser for a setting that is a number from `low` to `high`."""

    def parse(given: Any) -> float:
        if not low <= (value := float(given)) <= high:
            raise ValueError(f"give a number from {low:g} to {high:g}")
        return value

    return parse


def is_paper(settings: Settings) -> bool:
    """Returns whether programs are in the restricted language of Wang and Fan (2020), and not the extended one."""
    return bool(settings["grammar"] == "paper")


SHARED_SETTINGS = (
    Setting("grammar", "extended", "Table 1 of the paper, or any numbers, loops and placing.", ("extended", "paper")),
    Setting(
        "tolerance",
        None,
        "How far a redrawn point may be off. By default 0.002, or a thousandth of the drawing's diagonal if less.",
        parse=number(1e-12, 1e9),
    ),
    Setting("y_axis", "down", "Which way y points in the pictures that are drawn.", ("down", "up")),
    Setting("encoding", None, "The text encoding of JSON Lines, such as cp1252, where it cannot be told."),
)

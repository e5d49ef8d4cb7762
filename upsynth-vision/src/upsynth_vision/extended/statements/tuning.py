"""The constants of the search for the statements that describe a class of pictures. They limit work, and set no price.

A *prototype* is a statement that every picture has the same figure as one example has. Testing it means aligning two
point sets: correlating their circular harmonics suggests rotations, and iterative closest points refines each.
"""

from __future__ import annotations

from attrs import frozen


@frozen
class StatementTuning:
    """How many statements are tried, and how hard two figures are aligned."""

    runners_up: int = 3
    """How many of the best statements are handed to the solver, of each kind that a program may need."""
    figures_per_source: int = 4
    """Prototypes come from so many different figures of an example, largest first."""
    most_compared: int = 12
    """Only so many of a picture's figures, the largest, may match a prototype."""
    screening_examples: int = 8
    """Prototypes are first tried on so many examples of a class, and only the promising ones on the rest."""
    most_points: int = 100
    """A figure is thinned to so many points, since an alignment compares all pairs."""
    least_correlation: float = 0.8
    """Figures whose harmonics agree less than this, at every turn, are too unlike to be worth aligning."""
    turns_tried: int = 3
    """How many of the turns at which the harmonics agree best are refined."""
    iterations: int = 4
    """The rounds of iterative closest points for each turn."""


STATEMENT_TUNING = StatementTuning()

"""The constants of the model and the search for drawings made by hand. Lengths are shares of a drawing's size.

A *pen stroke* is a chain of lines that was drawn without lifting the pen. A *part* is a subroutine that draws one or
more pen strokes, and a *pose* moves, turns and scales it. The *tolerance* is the learned standard deviation of the
hand's error. Costs are measured in lines of a program.
"""

from attrs import frozen


@frozen
class FreehandParameters:
    # These define the description length, so a change alters the bits of saved models.
    joining: float = 1 / 500
    """Lines whose ends are this near belong to one pen stroke."""
    look_ahead: float = 1 / 10
    """At a crossing, the pen's direction is measured over this distance, so that single pixels do not decide it."""
    least_size: float = 1 / 20
    """However small its pen strokes, a drawing's size is at least this share of its diagonal."""
    resolution: float = 1 / 64
    """Pen strokes are simplified to this distance. It is above a pixel for a character that is 64 pixels across."""
    precision: float = 1 / 200
    """The standard deviation of a stroke that counts as drawn exactly, and so the least tolerance."""
    nats_per_line: float = 4.5
    """Converts noise to lines. It makes a segment's noise cost about one line if it may be anywhere in the drawing."""

    # These decide whether drawings in Quick Draw's format were made by hand.
    inspected_drawings: int = 200
    """The decision is made on an evenly spaced sample of about this many drawings."""
    exact_share: float = 0.8
    """If this share of the ink is regular, the drawings are exact."""

    # These steer the search.
    samples: int = 32
    """The points by which a pen stroke is aligned with another."""
    closed_gap: float = 0.15
    """A stroke whose ends are within this share of its length may have been started anywhere."""
    normal_share: float = 0.5
    """The share of the squared distance between aligned points that lies across a stroke, and so can be seen."""
    max_part_strokes: int = 12
    """A part has up to this many pen strokes, which must be the nearest ones to the largest of them."""
    max_stroke_lines: int = 16
    """The most lines in an approximation of one pen stroke."""
    first_tolerance: float = 0.04
    """The tolerance before anything is learned."""
    anchor_gate: float = 3.0
    """A pose is tried if it fits the part's largest stroke within this many tolerances."""
    neighbour_gate: float = 6.0
    """It is kept if each other stroke of the part then lands within this many tolerances of a like one."""
    seeds: int = 800
    """The random groups of pen strokes that are tried as new parts in each round."""
    patience: int = 15
    """A round stops adding parts after this many in a row did not pay."""
    refits: int = 2
    """How often in each round the parts and the tolerance are fitted again."""
    max_rounds: int = 6
    """Rounds of adding parts, refitting them and pruning them."""
    least_gain: float = 0.003
    """The search ends when a round lowers the loss by less than this share."""
    batch_strokes: int = 2000
    """The library is learned from a random sample with this many pen strokes. The rest follow in batches as large."""
    sample_time_share: float = 0.5
    """The share of the time for learning, if there are other drawings to rewrite afterwards."""


PARAMETERS = FreehandParameters()

"""The constants of the search for a library of *parts*: subroutines that redraw a set of strokes within a tolerance.

The search first finds each drawing's loops. Each round then grows parts by merging frequent pairs of lines, matches the
new parts in every drawing, and prunes those that do not pay. Pairs are found by putting them in buckets by a signature
of their shape. A part is matched by laying one of its segments, its basis, on each similar segment of a drawing, which
gives a pose.
"""

from attrs import frozen


@frozen
class SearchParameters:
    max_rounds: int = 6
    """Rounds of growing, matching and pruning. The search ends earlier if a round gains nothing."""
    speck_size: float = 1 / 500
    """A stroke under this share of its drawing's diagonal cannot be seen if it lies on another stroke."""
    partners: int = 20
    """In a long program, a line is paired with this many of the nearest, which keeps the pairs linear in its length."""
    crowded_bucket: int = 16
    """A signature shared by more unlike pairs than this is split, with this many times as many bins."""
    crowded_share: float = 0.9
    """It is split only if merging one group of copies left over this share of its pairs."""
    max_splits: int = 2
    """After this many splits, a bucket that is still crowded is given up."""
    probes: int = 8
    """The strokes of a part that are looked up in the hash table before a pose is checked in full."""
    centre_neighbours: int = 8
    """A circle's centre forms a basis with this many of the nearest centres."""
    poses_per_batch: int = 100_000
    """The poses that are tested in one array, which bounds the memory."""
    loop_time_share: float = 0.2
    """The share of the time for finding each drawing's loops. The whole search takes about five times as long."""
    sample_time_share: float = 0.4
    """If that runs out: the share of the rest for learning from the drawings so far, before rewriting the others."""
    least_gain: float = 1e-7
    """A gain of fewer bits is a rounding error."""


PARAMETERS = SearchParameters()

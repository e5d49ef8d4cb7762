"""The constants of the search for random programs."""

from attrs import frozen


@frozen
class Fidelity:
    """How closely a program's likelihood is estimated."""

    bits: float
    coverage: float
    """A value is common if its frequency is at least 2 ** -bits, or it is in the commonest so much of the data."""
    margin_bits: float
    """Traces are kept that are up to so many bits less likely than the rarest of the common values."""
    observations: int
    inputs: int
    """The most common values that are scored, and the most known inputs that they may have."""
    work: int
    """A program that takes more steps on one input is given up."""


@frozen
class GenerativeTuning:
    """Work is measured in runs, as in the rest of the search, and never by the clock."""

    # Scoring.
    rough: Fidelity = Fidelity(bits=6.7, coverage=0.3, margin_bits=0.0, observations=64, inputs=8, work=1000)
    fine: Fidelity = Fidelity(bits=8.5, coverage=0.5, margin_bits=1.5, observations=256, inputs=64, work=10_000)
    """Every child gets a rough score, and the promising ones get a fine score."""
    most_bits: float = 10.0
    """However rare the common values are, the threshold for traces is set as if they had at most so many bits."""
    runs_a_program: int = 6
    steps_a_run: float = 4.0
    cells_a_run: float = 1000.0
    """What a program, an enumeration's steps, and pairs of an output and an observation count as."""

    # The archive.
    temperatures: tuple[tuple[float, float], ...] = ((3.0, 0.3), (8.0, 0.3), (8.0, 0.7), (30.0, 0.7), (100.0, 1.0))
    """Besides the true ranking, there is one for each pair. The data counts as if it had the first number of
    observations, and each value's count is raised to the second, so that rarer values matter more."""
    kept: int = 10
    kept_of_a_shape: int = 2
    """How many programs each ranking has, and how many of those may differ only in their constants."""
    niche_observations: int = 8
    """Programs that come equally close to so many of the commonest observations share a niche."""
    detour_bits: float = 2.0
    """A child that is no shorter than its parent is kept only if it scores at most so much worse."""
    children_at_once: int = 24
    runs_to_halve: int = 3000
    """A parent whose children have taken so much work counts as if its rank were twice what it is."""
    remembered_programs: int = 200_000

    # Children.
    mutating_share: float = 0.25
    """The share of children that are random mutations. The others are neighbours, in order of cost."""
    most_retunings: int = 48
    """The most values that are tried in one hole at a time."""
    longest_piece: int = 4
    pieces: int = 200
    """Text constants come from so many of the data's commonest pieces, of at most that length."""
    fillings: int = 200
    filling_height: int = 3
    """A neighbour's new parts are among so many small subprograms, in which rules nest at most so deep."""
    varied_constants: int = 5
    """Or they are copied from the parent, perhaps with one of so many other constants or variables in one place."""

    # The costs that order a program's neighbours.
    least_change_cost: int = 3
    """Replacing a part costs as much as adding a likely rule."""
    blank_cost: float = 2.5
    """Each blank multiplies the number of candidates."""
    trim_cost: int = 1
    """What it adds that a text constant loses a symbol at one end as a rule is put around it."""
    copy_cost: float = 3.0
    """A copy ranks among the small subprograms as one of so many bits would, beyond those that pick the part."""
    rank_cost: float = 1.3
    piece_rank_cost: float = 1.7
    """What it adds to be at twice the rank, among a blank's fillings and among the pieces of text."""

    # Comparing small subprograms.
    contexts: int = 2
    context_programs: int = 100
    context_places: int = 20
    context_probes: int = 16
    """Subprograms are compared in so many contexts. Those are chosen from so many random programs, and from so many
    places in them, by how well they tell so many random subprograms apart."""
    context_bits: float = 4.5
    context_work: int = 200
    """The threshold for traces, and the most steps, in such a comparison."""

    # Restarting and stopping.
    least_gain: float = 0.005
    """A gain of a smaller share of the total does not count as progress."""
    stall_runs: int = 45_000
    """An island starts afresh after so many runs without progress, or half as many as its progress took."""
    first_island_patience: float = 3.0
    """The first island's first start waits so many times as long, since it also goes on from the others' programs."""
    keep_bans_chance: float = 0.5
    """A fresh start does without one of the last leader's rules, and with this chance without the earlier ones too."""
    fit_bits: float = 11.0
    """The threshold for traces in the test of fit."""
    common_count: float = 5.0
    """The test of fit has a class for each value that is observed or expected this often, and one for the rest."""
    misfit_bits_a_class: float = 1.5
    misfit_bits: float = 10.0
    """A program fits if it loses no more than these to the classes' own frequencies. Chance loses 0.72 a class."""
    most_missed: float = 0.25
    """It must also produce all but this share of the data exactly. The rest may lie in dropped traces."""


TUNING = GenerativeTuning()

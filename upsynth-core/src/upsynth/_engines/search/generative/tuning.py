"""The constants of the search for a program that makes random choices.

The search keeps an *archive* of good programs, and improves a *parent* from it by trying *children*. Those are random
mutations, or *neighbours*: the parent with some *blanks* opened and filled. A *trace* is one sequence of a program's
choices, and unlikely traces are dropped when its likelihood is estimated. Work is counted in *runs*, the time that an
ordinary program takes on one input, and never by the clock.
"""

from attrs import frozen


@frozen
class Fidelity:
    """How closely a program's likelihood is estimated."""

    bits: float
    """An observed value is common, and so is scored, if its frequency is at least 2 ** -bits."""
    coverage: float
    """It is also common if it is in this commonest share of the data."""
    margin_bits: float
    """Traces are kept that are up to so many bits less likely than the rarest of the common values."""
    observations: int
    """The most common values that are scored."""
    inputs: int
    """The most known inputs that those may have."""
    work: int
    """A program that takes more steps on one input is given up."""


@frozen
class GenerativeTuning:
    # Scoring.
    rough: Fidelity = Fidelity(bits=6.7, coverage=0.3, margin_bits=0.0, observations=64, inputs=8, work=1000)
    fine: Fidelity = Fidelity(bits=8.5, coverage=0.5, margin_bits=1.5, observations=256, inputs=64, work=10_000)
    """Every child gets a rough score, and the promising ones get a fine score."""
    most_bits: float = 10.0
    """However rare the common values are, the threshold for traces is set as if they had at most so many bits."""
    runs_a_program: int = 6
    """The work of making one child."""
    steps_a_run: float = 4.0
    """How many steps of listing a program's outputs count as a run."""
    cells_a_run: float = 1000.0
    """How many comparisons of an output with an observation count as a run, where they are made in arrays."""

    # The archive.
    temperatures: tuple[tuple[float, float], ...] = ((3.0, 0.3), (8.0, 0.3), (8.0, 0.7), (30.0, 0.7), (100.0, 1.0))
    """Besides the true ranking, there is one for each pair. The data counts as if it had the first number of
    observations, and each value's count is raised to the second, so that rarer values matter more."""
    kept: int = 10
    """How many programs each ranking has."""
    kept_of_a_shape: int = 2
    """How many of those may differ only in their constants."""
    niche_observations: int = 8
    """Programs that come equally close to so many of the commonest observations compete for one place."""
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
    pieces: int = 200
    """Text constants come from so many of the data's commonest substrings."""
    longest_piece: int = 4
    fillings: int = 200
    """A blank is filled with one of so many small subprograms."""
    filling_height: int = 3
    """Rules nest at most so deep in those."""
    varied_constants: int = 5
    """A filling may instead be copied from the parent, with one of so many other constants or variables at one leaf."""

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
    """What it adds to be at twice the rank among a blank's fillings."""
    piece_rank_cost: float = 1.7
    """The same among the pieces of text."""

    # Finding equivalent subprograms, by comparing them at a place in a fixed program, which is a context.
    contexts: int = 2
    context_programs: int = 100
    """The contexts are chosen from so many random programs."""
    context_places: int = 20
    """So many places in those are considered."""
    context_probes: int = 16
    """The best places are those that tell most of so many random subprograms apart."""
    context_bits: float = 4.5
    """In a comparison, traces are dropped below a probability of 2 ** -context_bits."""
    context_work: int = 200
    """The most steps in one."""

    # Restarting and stopping.
    least_gain: float = 0.005
    """A gain of a smaller share of the total does not count as progress."""
    stall_runs: int = 45_000
    """An island (one worker's search) restarts after so many runs without progress, or half its earlier runs."""
    first_island_patience: float = 3.0
    """The first island's first start waits so many times as long, since it also goes on from the others' programs."""
    keep_bans_chance: float = 0.5
    """A fresh start does without one of the best program's rules, and with this chance the earlier bans too."""
    fit_bits: float = 11.0
    """The search stops soon once a program passes a G-test. In that, traces are dropped below 2 ** -fit_bits."""
    common_count: float = 5.0
    """The test of fit has a class for each value that is observed or expected this often, and one for the rest."""
    misfit_bits: float = 10.0
    """A program passes if the data costs at most so many more bits under it than under the classes' own frequencies."""
    misfit_bits_a_class: float = 1.5
    """It is allowed so many more for each class. The true program loses 0.72 on average."""
    most_missed: float = 0.25
    """It must also produce all but this share of the data exactly. The rest may lie in dropped traces."""


TUNING = GenerativeTuning()

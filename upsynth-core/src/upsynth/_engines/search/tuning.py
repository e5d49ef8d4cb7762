"""The constants of the islands' search. Work is measured in runs of the hooks, and never by the clock."""

from __future__ import annotations

from attrs import frozen


@frozen
class IslandTuning:
    """How an island divides its work, and how its genetic programming selects."""

    # Shares of the work. What is left goes to mutation.
    array_exploring_share: float = 0.95
    """Neighbourhood search where it runs in arrays, which is many times faster than mutation."""
    typed_exploring_share: float = 0.85
    """Neighbourhood search in other typed languages, where it scores candidates several times faster than mutation."""
    exploring_share: float = 0.4
    """Neighbourhood search in other domains."""
    whole_programs_share: float = 0.3
    """Of either of those, the enumeration of whole programs."""
    listing_share: float = 0.15
    """Where each program needs a fit of its own, this share fits programs in the order of enumeration."""
    polishing_share: float = 0.15
    """Of the work that is not neighbourhood search: more effort on the best programs' inputs and constants."""

    # Neighbourhood search.
    parsimonies: tuple[float, ...] = (1.0, 1.5, 2.5, 5.0, 10.0)
    """To choose a program to explore, its bits are multiplied by one of these. Parts that only memorise the data gain
    little more than they cost, so a higher weight prefers the programs without them."""
    constant_input_share: float = 0.35
    """A hidden value that this share of the observations have may be standing in for a constant of the program."""
    freeing_margin: float = 1.1
    """That is looked into for programs whose total is within this factor of the best."""

    # The population.
    population: int = 200
    leader_gain: float = 0.5
    """A gain of fewer bits does not count as progress."""
    children_to_halve: int = 60
    """A parent that has had so many children counts as if its rank were twice what it is."""
    any_length_share: float = 0.3
    """The share of parents that may be of any length. The others are the best up to a random length."""
    specialist_share: float = 0.3
    """The share of parents that are ranked on one observation alone, as in lexicase selection."""
    children_at_once: int = 8
    remembered_behaviours: int = 100_000

    # Successive halving of the children.
    input_budgets: tuple[int, ...] = (0, 8, 24, 80)
    """The runs that a child may spend on each observation's hidden input."""
    input_budget_odds: tuple[int, ...] = (8, 5, 2, 1)
    promoted_share: float = 0.3
    """The share of children that go on to twice as many observations."""
    retry_chance: float = 0.03
    """The chance that a program which has lost is tried again, since its inputs may have been poor."""
    retry_chance_with_reals: float = 0.1
    breakthrough_noise: float = 0.4
    """A child that leaves only this share of the leader's noise on one observation gets more effort afterwards."""
    breakthrough_bits: float = 4.0
    """It must be below that mark by so many bits."""
    simplification_margin: float = 1.1
    """A simplified leader goes on while its bits are within this factor of the leader's."""

    # Polishing.
    most_listed_inputs: int = 20_000
    """Where the leader fits one observation much worse than the others, so many inputs are all tried."""
    consensus_runs: int = 5000
    """How often the population's commonest input for each observation is found again."""

    # Restarts, on every island but the first.
    stall_runs: int = 15_000
    """An island starts afresh after so many runs without progress."""
    stall_growth: float = 1.1
    """Each start waits this many times as long as the last."""
    banned_shares: tuple[float, ...] = (0.0, 0.15, 0.3)
    """A start does without one of these shares of the rules until it first stalls, so that it ends somewhere new."""
    avoid_leader_chance: float = 0.7
    """The chance that it also lacks one of the last leader's rules."""
    length_cap_chance: float = 0.5
    """The chance that it is kept to programs of about the last leader's length or less."""
    least_length_cap: float = 25.0
    """Even then, a program may have so many bits more than the shortest."""
    carried_members: int = 10
    """How many programs are kept when the sample of observations grows."""


TUNING = IslandTuning()

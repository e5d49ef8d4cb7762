"""The constants of one island of the general search, which improves a population of programs.

Work is counted in *runs* of one program on one hidden input, and never by the clock. The *leader* is the population's
best program, a *child* is a changed copy of a *parent*, and *noise* is the bits of the data that a program leaves
unexplained. `Shares` describes the kinds of step that an island takes.
"""

from __future__ import annotations

from attrs import frozen


@frozen(kw_only=True)
class Shares:
    """The share of an island's work that each kind of step gets. What is left goes to mutation."""

    enumerating: float = 0.0
    """Scoring whole programs in bulk, in order of cost."""
    exploring: float = 0.0
    """Scoring a good program's neighbours in bulk."""
    repairing: float = 0.0
    """Leaving out a part of the leader, and exploring what remains."""
    racing_whole_programs: float = 0.0
    """Evaluating whole programs one at a time, with new inputs for each."""
    racing_neighbours: float = 0.0
    """The same for neighbours. It applies only where there are hidden inputs or real numbers to fit."""
    drafting: float = 0.0
    """Building a program, the draft, for one observation, and then generalising it. It needs hidden inputs."""
    polishing: float = 0.0
    """Searching harder for a good program's inputs and constants."""


@frozen
class IslandTuning:
    """How an island divides its work, and how its genetic programming selects."""

    # Shares of the work.
    shares_with_hooks: Shares = Shares(
        enumerating=0.08, exploring=0.18, repairing=0.06, racing_neighbours=0.12, drafting=0.25, polishing=0.06
    )
    shares_when_typed: Shares = Shares(
        enumerating=0.25, exploring=0.52, repairing=0.08, racing_neighbours=0.03, drafting=0.06, polishing=0.02
    )
    """Scoring a typed language's candidates in bulk is several times as fast as racing them."""
    shares_with_arrays: Shares = Shares(enumerating=0.27, exploring=0.6, repairing=0.05, drafting=0.04, polishing=0.01)
    """In arrays it is faster still."""
    shares_with_reals: Shares = Shares(racing_whole_programs=0.05, racing_neighbours=0.5, polishing=0.08)
    """Few children can be fitted, so most are the likeliest neighbours, which come in order and only once."""
    shares_with_many_holes: Shares = Shares(racing_whole_programs=0.15, racing_neighbours=0.25, polishing=0.25)
    shares_beside_forcing: Shares = Shares(polishing=0.7)
    """While a second population finds programs by teacher forcing (see below), mostly their inputs are left to find."""
    shares_after_forcing: Shares = Shares(exploring=0.6, polishing=0.3)
    """Once the data is explained, a shorter form of the leader shows best on the leader's own inputs."""
    shares_when_restarting: Shares = Shares(
        enumerating=0.05, exploring=0.08, repairing=0.02, racing_neighbours=0.06, drafting=0.55, polishing=0.04
    )
    """For every second island, in place of `shares_with_hooks`. Drafts reach programs far from the first island's."""
    urgent_polishing_share: float = 0.3
    """Polishing may take this much while it is improving the leader's inputs, or some of them fit very badly."""
    urgent_polishings: int = 3
    """It counts as improving them until so many tries in a row have failed."""

    # Neighbourhood search.
    parsimonies: tuple[float, ...] = (1.0, 1.5, 2.5, 5.0, 10.0)
    """To choose a program to explore, its bits are multiplied by one of these. Parts that only memorise the data gain
    little more than they cost, so a higher weight prefers the programs without them."""

    exploration_power: float = 1.3
    """A program's rank is multiplied by this power of the number of times that it has been explored."""
    adopted_repairs: int = 2
    """How many of the best neighbours of a simplified leader are fitted properly."""

    # Wrapping.
    wrapping_stall: int = 8000
    """It is tried only after so many runs without progress."""
    wrapping_backoff: int = 4
    """Each try waits for this many times as much work as the last, so that they take little of a long search."""
    adopted_wrappings: int = 20
    """How many promising wrappings are fitted to every observation."""

    # Drafting.
    drafting_stall: int = 3000
    """A draft is begun only after so many runs without progress."""
    fresh_draft_chance: float = 0.35
    """The chance that a draft starts from one of the smallest programs, and not from the leader."""
    draft_backoff: float = 0.25
    """After n drafts in a row that were generalised in vain, the share of drafting is divided by 1 + n times this."""
    draft_patience: int = 3000
    """A draft is done after so many runs without a gain."""
    draft_parsimony: float = 0.5
    """The weight of a draft's own bits. All the data will pay for them, but a low weight would memorise noise."""
    variable_bits: float = 5.0
    """What a variable counts for beyond its bits, so that a draft has one only where a constant will not do."""
    draft_variables: int = 3
    """So many variables are tried in a draft's leaf. On one observation, most only repeat the constants."""
    draft_sweeps: int = 3
    """The most sweeps of coordinate descent over a draft's leaves."""
    draft_refit_chance: float = 0.5
    """The chance that a changed draft also gets a new input."""
    generalising_sample: int = 5
    """How many observations a draft is generalised to, before it is fitted to all."""
    generalising_slack: float = 10.0
    """A change of a leaf is given up once it has lost so many bits on the observations so far."""

    # Teacher forcing: where programs iterate a step, a second population predicts each step from the observed ones.
    forcing_share: float = 0.85
    """The share of a round that it gets while it is gaining, and its best program is not yet the island's leader."""
    idle_forcing_share: float = 0.6
    """The share that it gets otherwise."""
    forced_stall_runs: int = 30_000
    """It starts afresh after so many runs without progress, and counts as gaining for half as many."""
    most_forced_stalls: int = 6
    """It is given up after so many fresh starts, since the best predictor of one step need not be the best program."""

    # The population.
    population: int = 200
    leader_gain: float = 0.5
    """A gain of fewer bits does not count as progress."""
    children_to_halve: int = 60
    """A parent that has had so many children counts as if its rank were twice what it is."""
    children_to_cull: int = 600
    """The same, when the population is cut back to its size."""
    specialist_observations: int = 33
    """The best programs on each of so many observations survive that cut."""
    specialist_parsimonies: tuple[float, ...] = (0.1, 1.0)
    """The weights of a program's own bits in choosing those."""
    any_length_share: float = 0.3
    """The share of parents that may be of any length. The others are the best up to a random length."""
    specialist_share: float = 0.3
    """The share of parents that are ranked on one observation alone, as in lexicase selection."""
    parsimonies_with_reals: tuple[float, ...] = (0.5, 1.0, 1.0, 1.5, 2.5)
    """With real numbers, parents are instead ranked with one of these weights on their own bits. A low one favours a
    formula that has the right shape but does not pay for itself yet."""
    children_at_once: int = 8
    remembered_behaviours: int = 100_000

    # Racing: a child is fitted to 1, 2, 4 and more observations, and only the better children go on each time.
    input_budgets: tuple[int, ...] = (0, 8, 24, 80)
    """The runs that a child may spend on each observation's hidden input."""
    input_budget_odds: tuple[int, ...] = (8, 5, 2, 1)
    """How often a child gets each of those budgets."""
    promoted_share: float = 0.3
    """The share of children that go on to twice as many observations."""
    ahead_share: float = 0.5
    """A child that is ahead of the leader so far need only be in this share."""
    retry_chance: float = 0.03
    """The chance that a program which has lost is tried again, since its inputs may have been poor."""
    retry_chance_with_reals: float = 0.15
    """The same for a program with real numbers, whose fit may have ended in a local minimum."""
    breakthrough_noise: float = 0.4
    """A child that leaves only this share of the leader's noise on one observation gets more effort afterwards."""
    breakthrough_bits: float = 4.0
    """It must be below that mark by so many bits."""
    simplification_slack: float = 5.0
    """A simplified leader goes on while it is within so many bits of the leader."""
    recent_children: int = 50
    """A child is compared with so many before it."""
    breakthrough_observations: int = 8
    """A child that has made such a breakthrough goes on regardless, until it has so many observations."""
    refit_constants_chance: float = 0.3
    """The chance that a child's own real numbers are fitted first, before they can drag its inputs away."""

    # Polishing.
    outlier_factor: float = 1.5
    outlier_bits: float = 5.0
    """An observation is an outlier if its noise is above the median times that factor, plus these bits."""
    most_listed_inputs: int = 20_000
    """For an outlier of the leader, up to so many inputs are all tried."""
    polished_inputs: int = 256
    """For any other observation, up to so many are."""
    thorough_polishings: tuple[int, ...] = (4, 16, 64)
    """The polishings of a program at which its own real numbers are fitted again, thoroughly."""
    consensus_runs: int = 5000
    """How often the population's commonest input for each observation is found again."""

    # Restarts, on every island but the first.
    stall_runs: int = 15_000
    """An island starts afresh after so many runs without progress."""
    real_stall_runs: int = 30_000
    """The same with real numbers, where each program takes more runs."""
    stall_growth: float = 1.1
    """Each start waits this many times as long as the last."""
    banned_shares: tuple[float, ...] = (0.0, 0.15, 0.3)
    """A start does without one of these shares of the rules until it first stalls, so that it ends somewhere new."""
    avoid_leader_chance: float = 0.7
    """The chance that it also lacks one of the last leader's rules."""
    length_cap_chance: float = 0.5
    """The chance that it is kept to programs of about the last leader's length or less."""
    length_cap_range: tuple[float, float] = (0.5, 1.2)
    """That cap is a random share, in this range, of the last leader's bits beyond the shortest program's."""
    least_length_cap: float = 25.0
    """Even then, a program may have so many bits more than the shortest."""
    carried_members: int = 10
    """How many programs are kept when the sample of observations grows."""


TUNING = IslandTuning()

"""The constants of the neighbourhood search. A look is one slice of the search of a program's neighbourhood."""

from attrs import frozen


@frozen
class NeighbourhoodTuning:
    """The constants of the neighbourhood search."""

    first_runs: int = 1600
    first_runs_with_hooks: int = 400
    """The work, in runs, of the first look at a neighbourhood: in a typed language, and in another domain."""
    most_runs: int = 6400
    """Later looks double up to this, which is well under a round, so that no island waits long for another."""
    most_candidates: int = 3_000_000
    """A neighbourhood ends before a cost that has more, which bounds the memory."""
    rule_cost: int = 2
    """What a new rule adds to a template's cost beyond its bits in a typed language, where replacing a part is likelier
    to help. A rule that takes a lambda adds nothing, since its candidates seldom behave alike."""
    highest_cost: int = 34
    """A neighbourhood ends at this cost."""
    first_survivors: float = 0.1
    """The share of the candidates that go on after the first observation."""
    survivors: float = 0.35
    """The share that go on after each later one."""
    candidates_a_last_survivor: int = 200
    most_last_survivors: int = 40
    """These two set how many go on to the end."""
    observations: int = 32
    observations_with_inputs: int = 8
    """The most observations that candidates are compared on, without hidden inputs and with them."""
    finalists: int = 6
    finalists_with_inputs: int = 3
    """How many of the best are returned for the island to fit properly. Half as many are tried as branches."""
    highest_parsimony: float = 2.0
    """The most that a candidate's own bits are multiplied by."""
    fixed_inputs_chance: float = 0.4
    """How often candidates get only their parent's inputs, which leaves the time to try more of them."""
    branch_gain: float = 20.0
    """The bits that a branch must be able to save, beyond its own: about what a conditional and its test cost."""
    branch_share: float = 0.12
    """It must also save this share of the parent's noise. One that saves less only memorises an observation."""
    join_share: float = 0.25
    """The work spent on finding each branch's test, as a share of a look's."""
    listed_at_once: int = 60
    """How many candidates are listed at a time to be raced."""
    screened_share: float = 0.25
    """Where they are first screened on their parent's input, the share that are raced."""
    highest_listed_cost: int = 13
    """Neighbours are raced only up to this cost. Past it there are so many that random mutation does as well."""
    work_for_higher_costs: int = 60_000
    """Outside typed languages, no listing goes past that cost until the island has done so many runs."""


TUNING = NeighbourhoodTuning()

"""The constants of the large neighbourhood search.

A good program, the *parent*, has blanks opened in it, which are filled with small subprograms to make *candidates*.
Those are ordered by *cost*, a whole number on the scale of bits, and are scored in *batches*. Within a batch,
successive halving scores them on one observation after another, and drops the worst each time. A *branch* is a
candidate that beats the parent on only some observations, and may be joined to it by a conditional. Work is counted in
*runs* of one program on one input.
"""

from attrs import frozen


@frozen
class NeighbourhoodTuning:
    # The size of a batch, and the end of a neighbourhood.
    first_runs: int = 1600
    """The work of a neighbourhood's first batch, in a language of typed functions."""
    first_runs_with_hooks: int = 400
    """The same in any other domain."""
    most_runs: int = 6400
    """Later batches double up to this. It is well under a round of the search, so no worker waits long for another."""
    highest_cost: int = 34
    """A neighbourhood ends at this cost."""
    most_candidates: int = 3_000_000
    """It also ends before a cost that has more candidates than this, which bounds the memory."""
    rule_cost: int = 2
    """What a new rule costs beyond its bits in a typed language, where replacing a part is likelier to help. A rule
    that takes a lambda costs only its bits, since its candidates seldom behave alike."""

    # Successive halving.
    observations: int = 32
    """The most observations that candidates are compared on."""
    observations_with_inputs: int = 8
    """The same where there are hidden inputs."""
    first_survivors: float = 0.1
    """The share of the candidates that go on after the first observation."""
    survivors: float = 0.35
    """The share that go on after each later one."""
    candidates_a_last_survivor: int = 200
    """One in this many goes on to the end."""
    most_last_survivors: int = 40
    finalists: int = 6
    """How many of the best are returned to be fitted properly. Half as many are tried as branches."""
    finalists_with_inputs: int = 3
    highest_parsimony: float = 2.0
    """The most that a candidate's own bits are multiplied by in the halving."""
    short_finalist_parsimony: float = 2.0
    """A second set of finalists is chosen with this further weight on their own bits."""
    fixed_inputs_chance: float = 0.4
    """How often candidates get only their parent's hidden inputs, which leaves the time to try more candidates."""

    # Branches.
    branch_gain: float = 20.0
    """The bits that a branch must be able to save, beyond its own: about what a conditional and its test cost."""
    branch_share: float = 0.12
    """It must also save this share of the parent's noise. One that saves less only memorises an observation."""
    join_share: float = 0.25
    """The work spent on finding each branch's test, as a share of a batch's."""

    # Listing candidates to be evaluated one at a time, with new hidden inputs.
    listed_at_once: int = 60
    screened_share: float = 0.25
    """Where they are first scored on their parent's input, the share that are kept."""
    highest_listed_cost: int = 13
    """Neighbours are listed only up to this cost. Past it there are so many that random mutation does as well."""
    work_for_higher_costs: int = 60_000
    """Outside typed languages, nothing is listed past that cost until the search has done this many runs."""

    # Wrapping a program in further rules, which may use it more than once.
    most_wrapping_rules: int = 4
    """Each further rule multiplies the wrappings by about the number of rules in the grammar."""
    most_wrappings: int = 20_000
    """The enumeration ends after so many, which is about a round of the search."""
    most_wrapper_fillings: int = 4
    """A rule is left out if its holes can be filled in more ways, since it would crowd out the others."""


TUNING = NeighbourhoodTuning()

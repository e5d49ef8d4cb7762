"""The constants of the picture classifier's search for a rule.

A *rule* tells two classes apart by a vote of a few *tests*, each weighted by its posterior probability. One kind of
test is a *statement*, such as "some shape is a triangle", or a *prototype*, which says that a picture has an example's
figure. The other kind learns an *arrangement* for each class, which is a program with a constraint at each step, such
as "b is inside a". It picks the class whose program saves more bits on the picture. The *narrower* class is the one
whose program saves more on its own examples.
"""

from __future__ import annotations

from attrs import frozen


@frozen
class ClassifierTuning:
    """The classifier's constants. `docs/benchmarks-ablations.md` has what each strategy is worth."""

    # The vote
    misread_chance: float = 0.03
    """The probability that a picture is misparsed or mislabelled, however clearly it seems to belong to a class."""
    most_tests: int = 5
    """The most tests in a vote. A reader must be able to take in all of them."""
    least_test_share: float = 0.05
    """A test is left out of the vote if its posterior is under this share of the best test's."""
    convincing_log_odds: float = -6.0
    """Log2 of the odds against a coin toss. A test with less is not reported as a difference: it may be chance."""
    most_left_out: int = 12
    """The most examples of one class that validation leaves out in turn."""

    # Tests that are a statement
    shortlist: int = 30
    """How many statements go on from a quick ranking to be scored exactly."""
    prototypes_per_source: int = 2
    """The same for the prototypes from one example."""
    hopeless_bits: float = -0.5
    """A prototype that loses more than this on each example's label, against a coin toss, is dropped."""
    statement_temperature: float = 1.5
    """The lead, in bits, that makes a class twice as likely. The noise model is surer than its parses deserve."""

    # The search for one class's program
    arrangement_time_share: float = 0.5
    """The share of the remaining time that this search may take. If that runs out, statements alone decide."""
    beam_width: int = 16
    """How many partial programs the search keeps."""
    search_price_weight: float = 0.7
    """The search counts only this share of a constraint's cost, so that it names shapes to suit a weak one too."""
    posterior_power: float = 0.6
    """The posterior over a step's constraints is raised to this power. A coincidence in a few examples is likelier
    than the noise model says, since real shapes do not lie uniformly at random."""
    least_constraint_weight: float = 0.15
    """A constraint with a lower posterior is neither printed nor used."""
    most_assignments: int = 50_000
    """A program has no answer for a picture with more ways to give its shapes the program's names than this."""

    # Tests that compare two programs
    arrangement_prior_bits: float = 6.0
    """The cost of supposing that two classes differ in arrangement: a little less than the cheapest statement's."""
    broken_bits: float = 4.0
    """The further cost for each example that its own class's program is false of. Overfitted programs have many."""
    arrangement_temperature: float = 0.5
    """The lead, in bits, that makes a class twice as likely."""
    atypical_bits: float = 8.0
    """A picture is not in the narrower class if that class's program saves so much less on it than on any example."""


TUNING = ClassifierTuning()

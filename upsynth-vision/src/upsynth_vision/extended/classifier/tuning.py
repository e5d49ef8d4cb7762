"""The constants of the classifier's search for a rule."""

from __future__ import annotations

from attrs import frozen


@frozen
class ClassifierTuning:
    """The classifier's constants. `docs/benchmarks-vision.md` has what each strategy is worth."""

    # The vote
    misread_chance: float = 0.03
    """The probability that a picture is misparsed or mislabelled, however clearly it seems to belong to a class."""
    most_tests: int = 5
    """The most tests in a vote. A reader must be able to take in all of them."""
    least_test_share: float = 0.05
    """A test is left out of the vote if its posterior is under this share of the best test's."""
    convincing_log_odds: float = -6.0
    """A test with lower odds is not reported as a difference: chance gives such tests too often."""
    most_left_out: int = 12
    """The most examples of one class that validation leaves out in turn."""

    # Tests that are a statement
    shortlist: int = 30
    """How many of the templates' statements are priced by the hooks."""
    prototypes_per_source: int = 2
    """How many statements about one example's figures are priced by the hooks."""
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
    """The search discounts prices by this factor, so that it orders the roles to suit a weak constraint too."""
    posterior_power: float = 0.6
    """The posterior over a step's constraints is raised to this power. A coincidence in a few examples is likelier
    than the noise model says, since real shapes do not lie uniformly at random."""
    least_constraint_weight: float = 0.15
    """A constraint with a lower posterior is neither printed nor used."""
    most_assignments: int = 50_000
    """A program has no answer for a picture with more ways to assign its roles than this."""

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

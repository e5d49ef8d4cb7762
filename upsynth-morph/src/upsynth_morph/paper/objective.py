"""The description length of `grammar=paper`: its programs, their meaning, and the costs of stems and exceptions.

A word's hidden input is its stem. A program has a conditional for each column of the table, which picks a suffix by a
*guard* on the stem's last segment (sound or letter). A form that the program does not give is an exception, and is
spelled out. This is section 3.2 of the supplement to Ellis and others (2015), with the signs of Eq. 62 and 63
corrected so that every cost is positive. `lexicon.own` has the table's column names, alphabet and longest form.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from attrs import frozen

from upsynth import (
    Choice,
    Denotation,
    Grammar,
    NoiseModel,
    Prior,
    Rule,
    Sketch,
    Text,
    equal,
    ite,
    last,
    tabulated,
    total,
)
from upsynth_morph.lexicon import Form, Lexeme, Lexicon
from upsynth_morph.paper.guards import FeatureGuard, priced_guards, properties
from upsynth_morph.sounds import ARPABET, is_phonemic

# These three values are the paper's.
BRANCHES = 3
"""The most suffixes in one conditional."""
EXCEPTION_RATE = 0.1
PAPER_PHONEMES = 44
"""The size of the English inventory by which a phoneme is priced."""


def _alphabet(lexicon: Lexicon) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*(ARPABET if is_phonemic(lexicon.sounds) else ()), *lexicon.own.alphabet]))


@frozen
class PaperCosts:
    """The bits of a segment, of a form that the rules give, of an exception apart from its segments, and of guards."""

    segment: float
    regular: float
    exception: float
    guards: Mapping[FeatureGuard, float]

    @classmethod
    def of(cls, lexicon: Lexicon) -> PaperCosts:
        return cls(
            math.log2(PAPER_PHONEMES if is_phonemic(lexicon.sounds) else len(lexicon.own.alphabet)),
            -math.log2(1 - EXCEPTION_RATE),
            math.log2(lexicon.own.longest / EXCEPTION_RATE),  # That it is an exception, and its length.
            priced_guards(_alphabet(lexicon), lexicon.sounds),
        )

    def spelled_out(self, form: Form) -> float:
        return self.exception + self.segment * len(form)

    def saving(self, form: Form) -> float:
        """Returns the bits saved if the rules give a form, so that it need not be spelled out."""
        return self.spelled_out(form) - self.regular


def sketch(lexicon: Lexicon) -> Sketch:
    costs = PaperCosts.of(lexicon)
    guard = Choice(tuple(costs.guards), costs.guards.__getitem__)
    # As in the paper, a suffix pays for its segments and not for its length.
    suffix = Text(_alphabet(lexicon), lexicon.own.longest, bits=0, bits_each=costs.segment)
    grammar = Grammar(
        paradigm=Rule("paradigm", *["conditional"] * len(lexicon.own.names)),
        conditional=[Rule("append", suffix), Rule("if", guard, suffix, "conditional")],
    )
    return Sketch(grammar, depth=BRANCHES)  # The depth limits how deeply conditionals nest.


def meanings(lexicon: Lexicon) -> Denotation:
    """Returns each rule's meaning. `ite` and `last` work on symbolic values too, so that a solver can use them.

    A meaning gets an input, and then the rule's parts: a hole as its value, and a subprogram as a function of the
    input that it is to get. The root's input is the stem, and it gives each conditional the stem's last segment.
    """

    @tabulated
    def holds(guard: FeatureGuard, segment: str) -> bool:
        return properties(segment, lexicon.sounds).issuperset(guard)

    def paradigm(stem: Any, *conditionals: Any) -> list[Any]:
        end = last(stem)
        return [stem + suffix_after(end) for suffix_after in conditionals]

    return {
        "paradigm": paradigm,
        "append": lambda end, suffix: suffix,
        "if": lambda end, guard, suffix, otherwise: ite(holds(guard, end), suffix, otherwise(end)),
    }


def noise_model(lexicon: Lexicon) -> NoiseModel:
    """Eq. 62: a cell is the program's output, or an exception that is spelled out. An empty cell is free."""
    costs = PaperCosts.of(lexicon)
    # A new table, given to `explain`, may have a column that the program lacks. Its forms are exceptions.
    place = {column: i for i, column in enumerate(lexicon.own.names)}

    def bits(lexeme: Lexeme, outputs: list[Any]) -> Any:
        return total(
            ite(tag in place and equal(outputs[place[tag]], form), costs.regular, costs.spelled_out(form))
            for tag, form in lexicon.own.cells(lexeme).items()
        )

    return bits


def input_prior(lexicon: Lexicon) -> Prior:
    """Eq. 63: a stem costs the bits of its length and of each of its segments."""
    return Prior(Text(_alphabet(lexicon), lexicon.own.longest, shortest=1, bits_each=PaperCosts.of(lexicon).segment))

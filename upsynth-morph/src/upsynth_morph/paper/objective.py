"""The four hooks of supplement 3.2, with the signs of Eq. 62 and 63 put right."""

from __future__ import annotations

import math
from typing import Any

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
from upsynth_morph.lexicon import Lexeme, Lexicon
from upsynth_morph.paper.guards import Guard, priced_guards, properties
from upsynth_morph.sounds import ARPABET, is_phonemic

BRANCHES = 3
EXCEPTION_RATE = 0.1
PAPER_PHONEMES = 44


def _alphabet(lexicon: Lexicon) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*(ARPABET if is_phonemic(lexicon.sounds) else ()), *lexicon.own.alphabet]))


def _segment_bits(lexicon: Lexicon) -> float:
    return math.log2(PAPER_PHONEMES if is_phonemic(lexicon.sounds) else len(lexicon.own.alphabet))


def sketch(lexicon: Lexicon) -> Sketch:
    guards = priced_guards(_alphabet(lexicon), lexicon.sounds)
    guard = Choice(tuple(guards), guards.__getitem__)
    suffix = Text(_alphabet(lexicon), lexicon.own.longest, bits=0, bits_each=_segment_bits(lexicon))
    grammar = Grammar(
        paradigm=Rule("paradigm", *["conditional"] * len(lexicon.own.names)),
        conditional=[Rule("append", suffix), Rule("if", guard, suffix, "conditional")],
    )
    return Sketch(grammar, depth=BRANCHES)


def denotation(lexicon: Lexicon) -> Denotation:
    @tabulated
    def holds(guard: Guard, segment: str) -> bool:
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
    regular = -math.log2(1 - EXCEPTION_RATE)
    exception, each = math.log2(lexicon.own.longest / EXCEPTION_RATE), _segment_bits(lexicon)
    place = {column: i for i, column in enumerate(lexicon.own.names)}

    def bits(lexeme: Lexeme, outputs: list[Any]) -> Any:
        return total(
            ite(tag in place and equal(outputs[place[tag]], form), regular, exception + each * len(form))
            for tag, form in lexicon.own.cells(lexeme).items()
        )

    return bits


def input_prior(lexicon: Lexicon) -> Prior:
    """Eq. 63."""
    return Prior(Text(_alphabet(lexicon), lexicon.own.longest, shortest=1, bits_each=_segment_bits(lexicon)))

"""A first program by alternating minimisation: the best rules for the stems, then the best stems for the rules.

The engine proves or improves it. On a table too large for the engine to compile in time, it is the result.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

import numpy as np

from upsynth import Node, Objective, Proposal, TimeBudget
from upsynth_morph.lexicon import Form, Lexeme, Lexicon
from upsynth_morph.paper.guards import FeatureGuard, properties
from upsynth_morph.paper.objective import PaperCosts
from upsynth_morph.paper.stems import forms_given, rules_of

ROUNDS = 4
MOST_SUFFIXES, MOST_GUARDS = 30, 60
"""The most candidates for one column."""


def propose(
    objective: Objective, lexemes: Sequence[Lexeme], budget: TimeBudget, seed: int, lane: int
) -> Iterator[Proposal]:
    lexicon: Lexicon = objective.context
    costs, rows = PaperCosts.of(lexicon), [lexicon.own.cells(lexeme) for lexeme in lexemes]
    stems, programs = [_common_start(list(row.values())) for row in rows], []
    for _ in range(ROUNDS):
        savings = {name: Counter[tuple[str, Form]]() for name in lexicon.own.names}
        for stem, row in zip(stems, rows, strict=True):
            for tag, form in row.items():
                if form[: len(stem)] == stem:
                    savings[tag][stem[-1], form[len(stem) :]] += round(costs.saving(form))
        program = Node("paradigm", *(_conditional(column, costs, lexicon.sounds) for column in savings.values()))
        if program in programs:
            return
        programs.append(program)
        rules = {tag: cache(rule) for tag, rule in rules_of(objective, program).items()}
        stems = [_best_stem(forms_given(row, rules), costs) or stem[:1] for stem, row in zip(stems, rows, strict=True)]
        yield Proposal(program, tuple(stems))


def _common_start(forms: Sequence[Form]) -> Form:
    """The longest start of more than half the forms."""
    starts = Counter(form[:end] for form in forms for end in range(1, len(form) + 1))
    return max((start for start, count in starts.items() if count > len(forms) / 2), key=len, default=forms[0])


def _best_stem(given: Mapping[Form, Sequence[Form]], costs: PaperCosts) -> Form:
    return max(given, key=lambda stem: sum(map(costs.saving, given[stem])) - costs.segment * len(stem), default=())


def _conditional(savings: Counter[tuple[str, Form]], costs: PaperCosts, sounds: str) -> Node:
    """The best branches, given the bits that each suffix would save after each last segment."""
    pairs = [pair for pair, _ in savings.most_common()]
    suffixes = list(dict.fromkeys([(), *(suffix for _, suffix in pairs)]))[:MOST_SUFFIXES]
    lasts = list(dict.fromkeys(last for last, _ in pairs))
    guards: dict[tuple[bool, ...], FeatureGuard] = {}
    for guard in costs.guards:
        if len(guards) < MOST_GUARDS and any(
            holds := tuple(properties(last, sounds).issuperset(guard) for last in lasts)
        ):
            guards.setdefault(holds, guard)
    if not guards:
        return Node("append", max(suffixes, key=lambda suffix: sum(savings[last, suffix] for last in lasts)))
    saved = np.array([[savings[last, suffix] for suffix in suffixes] for last in lasts], dtype=float)
    suffix_bits = np.array([1 + costs.segment * len(suffix) for suffix in suffixes])
    # Row 0 stands for no branch at all, which is free and takes no stem.
    names: list[FeatureGuard] = [(), *guards.values()]
    takes = np.array([(False,) * len(lasts), *guards])
    is_branch, guard_bits = np.arange(len(names)) > 0, np.array([costs.guards.get(name, 0) for name in names])
    first, second = takes[:, None], takes[None, :]
    gains = [reach @ saved - suffix_bits for reach in np.broadcast_arrays(first, ~first & second, ~first & ~second)]
    top, middle, bottom = (gain.max(axis=2) for gain in gains)
    net = (top - guard_bits[:, None]) * is_branch[:, None] + (middle - guard_bits) * is_branch + bottom
    i, j = np.unravel_index(net.round(6).argmax(), net.shape)
    *chosen, otherwise = (suffixes[gain[i, j].argmax()] for gain in gains)
    conditional = Node("append", otherwise)
    for guard, suffix in ((names[j], chosen[1]), (names[i], chosen[0])):
        conditional = Node("if", guard, suffix, conditional) if guard else conditional
    return conditional

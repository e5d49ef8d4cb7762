"""Guesses a first program for `grammar=paper`, by alternating minimisation.

Each row of the table has a hidden stem. Each column has a decision list of up to three suffixes, such as "after a
sibilant add /IH Z/, else after a voiced sound add /Z/, else add /S/". A *guard* is such a test of the stem's last
segment. The search finds the best lists for the current stems, then the best stems for those lists, and repeats.

The core's engine then proves or improves the guess. On a table too large for it to compile in time, this is the result.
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

MOST_ROUNDS = 4
MOST_SUFFIXES, MOST_GUARDS = 30, 60
"""The most candidates for one column."""


def propose(
    objective: Objective, lexemes: Sequence[Lexeme], budget: TimeBudget, seed: int, lane: int
) -> Iterator[Proposal]:
    """Yields a program and its stems after each round, until a program recurs."""
    lexicon: Lexicon = objective.context
    costs, rows = PaperCosts.of(lexicon), [lexicon.own.cells(lexeme) for lexeme in lexemes]
    stems, programs = [_common_start(list(row.values())) for row in rows], []
    for _ in range(MOST_ROUNDS):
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
    """Returns the longest prefix that over half the forms share, as a first guess at their stem."""
    starts = Counter(form[:end] for form in forms for end in range(1, len(form) + 1))
    return max((start for start, count in starts.items() if count > len(forms) / 2), key=len, default=forms[0])


def _best_stem(given: Mapping[Form, Sequence[Form]], costs: PaperCosts) -> Form:
    """Returns the stem that saves most bits. `given` maps each candidate to the forms that the rules derive from it."""
    return max(given, key=lambda stem: sum(map(costs.saving, given[stem])) - costs.segment * len(stem), default=())


def _conditional(savings: Counter[tuple[str, Form]], costs: PaperCosts, sounds: str) -> Node:
    """Returns a column's best decision list, by trying every ordered pair of guards.

    `savings` maps a stem's last segment and a suffix to the bits saved if that suffix follows that segment.
    """
    pairs = [pair for pair, _ in savings.most_common()]
    suffixes = list(dict.fromkeys([(), *(suffix for _, suffix in pairs)]))[:MOST_SUFFIXES]
    last_segments = list(dict.fromkeys(last for last, _ in pairs))
    if not (guard_with_mask := _distinct_guards(last_segments, costs, sounds)):
        return Node("append", max(suffixes, key=lambda suffix: sum(savings[last, suffix] for last in last_segments)))
    saved = np.array([[savings[last, suffix] for suffix in suffixes] for last in last_segments], dtype=float)
    suffix_bits = np.array([1 + costs.segment * len(suffix) for suffix in suffixes])
    # Guard 0 stands for a branch that is left out. It holds for no segment, and is free.
    guards: list[FeatureGuard] = [(), *guard_with_mask.values()]
    masks = np.array([(False,) * len(last_segments), *guard_with_mask])
    is_branch, guard_bits = np.arange(len(guards)) > 0, np.array([costs.guards.get(guard, 0) for guard in guards])
    # The arrays below are indexed by the first guard and the second, and then by a last segment or a suffix.
    first, second = masks[:, None], masks[None, :]
    reached = np.broadcast_arrays(first, ~first & second, ~first & ~second)
    gains = [segments @ saved - suffix_bits for segments in reached]
    top, middle, bottom = (gain.max(axis=2) for gain in gains)
    net = np.where(is_branch[:, None], top - guard_bits[:, None], 0) + np.where(is_branch, middle - guard_bits, 0)
    i, j = np.unravel_index((net + bottom).round(6).argmax(), net.shape)  # Rounding lets a tie go to the first pair.
    top_suffix, middle_suffix, bottom_suffix = (suffixes[gain[i, j].argmax()] for gain in gains)
    conditional = Node("append", bottom_suffix)
    for guard, suffix in ((guards[j], middle_suffix), (guards[i], top_suffix)):
        conditional = Node("if", guard, suffix, conditional) if guard else conditional
    return conditional


def _distinct_guards(segments: Sequence[str], costs: PaperCosts, sounds: str) -> dict[tuple[bool, ...], FeatureGuard]:
    """Maps each subset of the segments that a guard can select, as a mask, to the first such guard."""
    guards: dict[tuple[bool, ...], FeatureGuard] = {}
    for guard in costs.guards:
        mask = tuple(properties(segment, sounds).issuperset(guard) for segment in segments)
        if any(mask):
            guards.setdefault(mask, guard)
        if len(guards) == MOST_GUARDS:
            break
    return guards

"""Translates sound rules, A -> B / L _ R, into the replace rules of foma, the finite-state compiler.

A rule's *target* is the segment A. Its context tests `Place`s, such as the next vowel to the left, and *flags*, such as
"ends a syllable". An assimilation or a metathesis takes three steps: mark each target with the symbol `Target`, change
the marked segments, and remove the marks. Capitalised names, such as `Vowel`, `Boundary` (of an affix) and `Edge` (of
the word, which has three on each side), are defined at the top of the script.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from upsynth_morph.extended.foma.symbols import Symbols, cell, outward, union
from upsynth_morph.extended.rules.sound_rules import (
    CODA_PLACES,
    DOUBLED,
    HOMORGANIC,
    IN_PREFIX,
    IN_SUFFIX,
    NEIGHBOUR_PLACES,
    SYLLABLE_END,
    SYLLABLE_START,
    VOWEL_PLACES,
    Agreement,
    SoundRule,
)
from upsynth_morph.extended.saved import Place
from upsynth_morph.extended.segments.alphabet import EDGE, MOVED

SIMULTANEOUS, RIGHTWARD, LEFTWARD = "||", "//", "\\\\"
"""foma's operators for a rule that sees only its input, its output on the left, and its output on the right."""
_CLOSING = "Boundary* Consonant Boundary* [Consonant | Edge]"
"""A consonant that ends a syllable."""


class Context(NamedTuple):
    """What must all stand before a target, and what must all stand after it."""

    left: tuple[str, ...] = ()
    right: tuple[str, ...] = ()


def operator(rule: SoundRule) -> str:
    """A rule that spreads does so in one direction: leftward if its output can be its own right context."""
    if not rule.spreads:
        return SIMULTANEOUS
    sets = [segments for place, segments in rule.context.items() if place.origin == "right"]
    feeds_leftward = any(new in segments and old not in segments for segments in sets for old, new in rule.pairs)
    return LEFTWARD if feeds_leftward else RIGHTWARD


def as_exported(rule: SoundRule, word: str) -> str:
    """Returns what the exported rule gives. That differs from `rule.apply` only if a rule spreads both ways."""
    if not rule.spreads:
        return rule.apply(word)
    for at in range(len(word))[:: -1 if operator(rule) == LEFTWARD else 1]:
        if word[at] in rule.mapping and rule.pattern.match(word, at):
            word = word[:at] + rule.mapping[word[at]] + word[at + 1 :]
    return word


class SoundRuleWriter:
    def __init__(self, symbols: Symbols) -> None:
        self._symbols, self._alphabet = symbols, symbols.alphabet

    def rule(self, rule: SoundRule) -> str:
        word = self._symbols.word
        if rule.agreement or MOVED in rule.mapping.values():
            marking = self._replace(rule, {old: f"Target {word(old)}" for old in rule.mapping}, SIMULTANEOUS)
            change = self._assimilation(rule, rule.agreement) if rule.agreement else self._metathesis(rule)
            expression = f"[{marking}]\n    .o. [{change}]\n    .o. [Target -> 0]"
        else:
            expression = self._replace(rule, {old: word(new) for old, new in rule.pairs}, operator(rule))
        if rule.guard.features:  # It applies only to words whose grammatical features pass.
            return f"Optionally([Edge | Word]* {cell(rule.guard)} .o. [{expression}])"
        return expression

    def _replace(self, rule: SoundRule, outputs: dict[str, str], operator: str) -> str:
        """Parallel replacements, one for each group of targets that have the same contexts."""
        by_contexts = defaultdict[str, list[str]](list)
        for old, new in outputs.items():
            if contexts := [_context_text(context) for context in self._contexts(rule, old)]:
                by_contexts[" , ".join(contexts)].append(f"{self._symbols.word(old) if old else '[..]'} -> {new}")
        return _parallel([(changes, contexts) for contexts, changes in by_contexts.items()], operator)

    def _contexts(self, rule: SoundRule, target: str) -> Iterator[Context]:
        """Yields the alternative contexts in which the rule changes `target`, which is empty for an insertion."""
        requirements = [[Context(self._side(rule, "left"), self._side(rule, "right"))]]
        requirements += [options for flag, options in self._flags(target).items() if flag in rule.context]
        if not target:
            requirements.append([Context(right=("[Letter | Edge]",))])
            if all(EDGE in rule.context.get(place, EDGE) for place in NEIGHBOUR_PLACES[:2]):  # Keep it inside the word.
                requirements.append([Context(left=("[Letter | Boundary]",)), Context(right=("Letter",))])
        for parts in product(*requirements):  # Each requirement is a list of alternatives.
            yield Context(*(tuple(text for side in sides for text in side) for sides in zip(*parts, strict=True)))

    def _flags(self, target: str) -> dict[Place, list[Context]]:
        """Returns, for each flag, the contexts in which it is true of this target."""

        def after(text: str) -> Context:
            return Context(left=(text,))

        def before(text: str) -> Context:
            return Context(right=(text,))

        flags = {
            IN_SUFFIX: [after("SuffixBoundary Word")],
            IN_PREFIX: [before("Word PrefixBoundary")],
            CODA_PLACES[0]: [before(_CLOSING)],
            CODA_PLACES[1]: [before(f"Boundary* [Letter | Edge] {_CLOSING}")],
        }
        if not target:
            return flags | {flag: [] for flag in (DOUBLED, HOMORGANIC, SYLLABLE_START, SYLLABLE_END)}
        articulators = (self._symbols.among(members) for members in self._alphabet.articulators if target in members)
        if target in self._alphabet.vowels:
            start, end = after("Vowel Boundary*"), before("Boundary* [Vowel | Edge | Consonant Boundary* Vowel]")
        else:
            start, end = before("Boundary* Vowel"), before("Boundary* [Consonant | Edge]")
        return flags | {
            DOUBLED: [after(f"{self._symbols.word(target)} Boundary*")],
            HOMORGANIC: [after(f"{members} Boundary*") for members in articulators],
            SYLLABLE_START: [after("Edge Boundary*"), start],
            SYLLABLE_END: [end],
        }

    def _side(self, rule: SoundRule, side: str) -> tuple[str, ...]:
        """Returns the conditions on adjacent segments and on distant vowels, on one side of the target."""
        direction, among, near = -1 if side == "left" else 1, self._symbols.among, []
        for has_boundary, segments in rule.adjacent(side):
            near.append("Boundary+" if has_boundary else "Boundary*")
            near.append(among(self._alphabet.segments | {EDGE} if segments is None else segments))
        conditions = [outward(direction, *near)] if near else []
        for place, segments in rule.context.items():
            if place.origin == side and place in VOWEL_PLACES:
                vowels, stop = self._alphabet.tiers[place.tier], _stop(rule, side)
                skip = f"[\\[{among(vowels)} | {stop}]]*"
                nearer = [skip, among(vowels)] * (place.n - 1)
                options = [outward(direction, *nearer, skip, among(segments & vowels))]
                if EDGE in segments:  # The word may have no such vowel.
                    optional = f"({outward(direction, *nearer[1:], skip)})" if nearer else ""
                    options.append(outward(direction, skip, optional, stop))
                conditions.append(union(options))
        return tuple(conditions)

    def _assimilation(self, rule: SoundRule, agreement: Agreement) -> str:
        """Changes each marked segment by its source. Sources that have the same effect share a replacement."""
        (side, tier, _), word, among = agreement.source, self._symbols.word, self._symbols.among
        table, members = self._alphabet.agreements(agreement.dimensions), self._alphabet.tiers[tier]
        sources = defaultdict[tuple[str, ...], list[str]](list)
        for source in sorted(members):
            changes = (f"{word(old)} -> {word(table[old, source])}" for old in rule.mapping if (old, source) in table)
            sources[tuple(changes)].append(source)
        skip = f"[\\[{among(members)} | {_stop(rule, side) if tier == 'vowel' else 'Edge'}]]*"
        parts = [
            (changes, f"{among(group)} {skip} Target _" if side == "left" else f"Target _ {skip} {among(group)}")
            for changes, group in sources.items()
            if changes
        ]
        spreading = RIGHTWARD if side == "left" else LEFTWARD
        return _parallel(parts, SIMULTANEOUS if rule.once else spreading)

    def _metathesis(self, rule: SoundRule) -> str:
        """Swaps each marked segment with the next, from left to right."""
        word = self._symbols.word
        following = sorted(self._alphabet.segments & rule.context.get(NEIGHBOUR_PLACES[1], self._alphabet.segments))
        pairs = product(map(word, rule.mapping), map(word, following))
        swaps = union(f"{first}:{second} Boundary* (Target) {second}:{first}" for first, second in pairs)
        return f"[\\Target | Target Letter Boundary* Edge | Target {swaps}]*"


def _stop(rule: SoundRule, side: str) -> str:
    """Returns the symbols at which the search for a vowel on this side stops."""
    return "Edge" if rule.stops(side) == EDGE else "[Edge | PrefixBoundary]"


def _context_text(context: Context) -> str:
    """Returns `left _ right`. Several conditions on one side are intersected."""

    def all_of(conditions: Sequence[str], frame: str) -> str:
        return "".join(conditions) if len(conditions) < 2 else f"[{' & '.join(map(frame.format, conditions))}]"

    return f"{all_of(context.left, '[?* {}]')} _ {all_of(context.right, '[{} ?*]')}".strip()


def _parallel(parts: Sequence[tuple[Sequence[str], str]], operator: str) -> str:
    """Joins replacements that apply at once. Each part has changes, and their contexts."""
    return " ,,\n    ".join(f"{', '.join(changes)} {operator} {contexts}" for changes, contexts in parts) or "?*"

"""Upgrades a model of the extended grammar that release 0.1 or 0.2 saved, so that it inflects as it did then.

A model file names its classes, so the old ones are declared here, to be loaded and then converted. Old files call
release 0.1 edition 1, and release 0.2 edition 2. A model's `trace` holds what each worker found besides the best
program: *rival* programs, which vote on the forms of new words, and neural transducers. No other module knows of older
files.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from attrs import evolve, fields_dict

from upsynth import Model, Node
from upsynth_morph.extended.saved import PredictorParts, QuantizedMatrix, SavedTransducer, SegmentInventory
from upsynth_morph.extended.segments import prosody
from upsynth_morph.extended.segments.alphabet import Alphabet, alphabet_of
from upsynth_morph.lexicon import Form

FIRST_EDITION_RATES = (2**-14, 1 / 2, 1 / 16)
"""Release 0.1 did not learn the rates of exceptions, of vowel-final stems and of stems with a class."""
SECOND_EDITION_RIVALS = 11
"""The number of rival programs that voted in release 0.2."""


class Inventory(NamedTuple):
    """What is now `SegmentInventory`. The edition is 1 for release 0.1, and 2 for release 0.2."""

    sounds: str
    segments: tuple[str, ...]
    vowels: tuple[str, ...]
    harmony: tuple[tuple[str, ...], ...]
    tags: tuple[str, ...]
    longest: int
    vowels_before: tuple[float, ...] = ()
    onsets: tuple[Form, ...] = ()
    stems: tuple[Any, ...] = ()
    affixes: tuple[Any, ...] = ()
    edition: int = 1
    depth: float | None = None
    breadth: float | None = None


class Matrix(QuantizedMatrix):
    """What is now `QuantizedMatrix`."""


class SavedHabits(NamedTuple):
    """What is now `SavedTransducer`, whose fields are in the same order."""

    step: int
    forms: int
    cues: Any
    features: Any
    moves: Any
    weights: tuple[Matrix, ...]


class Findings(NamedTuple):
    """What is now `PredictorParts`."""

    rivals: Any
    folds: Any
    habits: tuple[SavedHabits, ...] = ()


TYPES = (Findings, Inventory, Matrix, SavedHabits)


def migrate(model: Model) -> Model:
    """Returns the model in today's classes. It inflects as it did in the release that saved it."""
    old = model.context.own
    if not isinstance(old, Inventory):
        return model
    is_first_edition = old.edition == 1
    inventory = SegmentInventory(
        **{name: value for name, value in old._asdict().items() if name in fields_dict(SegmentInventory)},
        prefix_blocks_harmony=is_first_edition or old.sounds == "letters",
        tag_separator=";" if is_first_edition else None,
        classes_follow_shape=False,
        prosody_keeps_vowel=False,
    )
    voting = _voting_rivals(model)
    trace = {lane: _predictor_parts(findings, voting) for lane, findings in (model.trace or {}).items()}
    model = evolve(
        model,
        context=evolve(model.context, own=inventory),
        program=_with_rates(model.program),
        trace={0: PredictorParts(rules_only=True)} if is_first_edition else trace,
    )
    return evolve(model, program=_with_first_edition_changes(model)) if is_first_edition else model


def _voting_rivals(model: Model) -> list[Node]:
    """Release 0.2 saved every rival program, but let only the shortest vote."""
    workers = (findings for _, findings in sorted((model.trace or {}).items()))
    bits = {rival: cost for findings in workers for cost, rival in findings.rivals if rival != model.program}
    return sorted(bits, key=bits.__getitem__)[:SECOND_EDITION_RIVALS]


def _predictor_parts(findings: Findings, voting: list[Node]) -> PredictorParts:
    transducers = tuple(
        SavedTransducer(*saved[:-1], tuple(QuantizedMatrix(*matrix) for matrix in saved.weights))
        for saved in findings.habits
    )
    rivals = tuple((bits, rival) for bits, rival in findings.rivals if rival in voting)
    return PredictorParts(rivals, transducers, findings.folds)


def _with_rates(program: Node) -> Node:
    """Release 0.1 had a top rule "morphology", with neither rates nor lemma endings."""
    return Node("inflection", *FIRST_EDITION_RATES, (), *program.args) if program.rule == "morphology" else program


def _with_first_edition_changes(model: Model) -> Node:
    """Rewrites the sound rules whose meaning has changed since release 0.1.

    A change of features, such as [-voice], gives the most similar segment that has them, and the measure of similarity
    is now different. Where that gives other segments, the rule is replaced with a list of the old pairs.
    """
    alphabet = alphabet_of(model.context.own)

    def upgraded(rule: Node) -> Node:
        *context, change = rule.args
        if change.rule != "change features":
            return rule
        today = model.objective.machine.function(change)(None)
        then = {old: _first_edition_counterpart(alphabet, old, change.args[1]) for old in sorted(today)}
        if then == today:
            return rule
        olds, news = alphabet.decode(then), alphabet.decode(then.values())
        listed = Node("replace each", olds, news) if len(then) > 1 else Node("replace", Node("letter", *olds), news)
        return Node(rule.rule, *context, listed)

    *head, sound_rules = model.program.args
    return Node(model.program.rule, *head, tuple(map(upgraded, sound_rules)))


def _first_edition_counterpart(alphabet: Alphabet, old: str, values: tuple[str, ...]) -> str:
    """Returns the nearest segment to `old` with these feature values, if all features but prosody count equally."""

    def distance(new: str) -> tuple[int, bool]:
        differing = alphabet.feature_values[old] ^ alphabet.feature_values[new]
        old_name, new_name = alphabet.decode(old + new)
        return sum(value[1:] not in prosody.FEATURES for value in differing), old_name[1:] != new_name[1:]

    return min(sorted(alphabet.natural_class(values)), key=distance)

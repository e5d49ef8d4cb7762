"""The moves that add inflection classes: arbitrary marks on stems, which affixes and sound rules can then test.

A class explains an affix that nothing in the stem's shape predicts, like the German plurals in -er. It also exempts
loans from vowel harmony. Each move takes a `Hypothesis` (rules and stems), and returns it unchanged unless the class
saves bits. A *row* is a lexeme, and a *cell* is one of its forms. A wrong cell *votes* for edits that would mend it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable

from attrs import evolve

from upsynth_morph.extended.rules.affixes import Guard
from upsynth_morph.extended.rules.morphology import CLASSES, class_feature
from upsynth_morph.extended.rules.sound_rules import SOUND_PLACES, VOWEL_PLACES, SoundRule
from upsynth_morph.extended.search.affixes.moves import AffixMoves
from upsynth_morph.extended.search.affixes.repairs import Candidate
from upsynth_morph.extended.search.sound_rules.descent import prune_sound_rules
from upsynth_morph.extended.search.sound_rules.harmony import harmony_rules
from upsynth_morph.extended.search.state.data import TrainingData
from upsynth_morph.extended.search.state.hypothesis import Hypothesis
from upsynth_morph.extended.search.stems import improve_stems
from upsynth_morph.extended.search.tuning import Affixes


def _unused_class(hypothesis: Hypothesis) -> str | None:
    """The feature of the first class that no stem has."""
    used = {name for base in hypothesis.bases for name in base.lexical_class}
    return next((name for name in map(class_feature, CLASSES) if name not in used), None)


def _with_class_for(hypothesis: Hypothesis, name: str, rows: Iterable[int]) -> Hypothesis:
    bases = hypothesis.bases
    return hypothesis.with_bases({row: bases[row]._replace(classes=bases[row].classes | {name}) for row in rows})


def add_classes(hypothesis: Hypothesis, moves: AffixMoves) -> Hypothesis:
    """Marks the stems that want one edit, learns affixes for that mark, and lets other stems join. It repeats this."""
    data, failures = hypothesis.data, list[set[int]]()
    while len(failures) < Affixes.CLASS_FAILURES and not data.work.is_out_of_time:
        name = _unused_class(hypothesis)
        if not name or not (seed := _likeliest_class(hypothesis, moves, failures)):
            break
        candidate, rows = seed
        trial = _with_class_for(hypothesis, name, rows)
        moves.votes.update(trial)
        if new := moves.best_affix(trial, candidate, moves.votes.voters.get(candidate, {})):
            moves.forget(cell for row in rows for cell in data.rows[row])
            trial = moves.add(new.added_to(trial))
            trial = improve_stems(trial, sorted(rows.union(trial.wrong_rows)))
        if trial.beats(hypothesis):
            hypothesis = trial
        else:
            failures.append(rows)
    return hypothesis


def mark_disharmonic_stems(hypothesis: Hypothesis) -> Hypothesis:
    """Gives a class to the stems that block a harmony rule, as loans do, and one to those that always trigger it."""
    for harmony in harmony_rules(hypothesis.morphology.sound_rules):
        if harmony.guard.features or hypothesis.data.encoder.is_given(harmony):
            continue
        # An assimilation has no fixed output, so a class cannot force it.
        for variant in (_blocked_by,) if harmony.agreement else (_forced_by, _blocked_by):
            if name := _unused_class(hypothesis):
                rules: list[SoundRule] = []
                for rule in hypothesis.morphology.sound_rules:
                    rules += variant(harmony, name) if rule == harmony else [rule]
                trial = _with_class_where_it_pays(hypothesis.with_sound_rules(rules), name)
                hypothesis = trial if trial.beats(hypothesis) else hypothesis
    return hypothesis


def _blocked_by(harmony: SoundRule, name: str) -> list[SoundRule]:
    """A harmony rule that skips the stems of a class."""
    return [evolve(harmony, guard=harmony.guard._replace(none=frozenset([name])))]


def _forced_by(harmony: SoundRule, name: str) -> list[SoundRule]:
    """A harmony rule, and a copy that applies to the stems of a class whatever their vowels are."""
    local = tuple((at, allowed) for at, allowed in harmony.guard.conditions if SOUND_PLACES[at] not in VOWEL_PLACES)
    return [harmony, evolve(harmony, guard=Guard(every=frozenset([name]), conditions=local))]


def exceptions_instead_of_rules(hypothesis: Hypothesis) -> Hypothesis:
    """Tries each sound rule's removal, with marks on the disharmonic stems in its place.

    A search that has no classes can exempt loans from harmony only by further rules, which single them out by
    accidents of their shape or by segments that never surface.
    """
    data = hypothesis.data
    for rule in data.work.budget.iterate(hypothesis.morphology.sound_rules):
        others = [other for other in hypothesis.morphology.sound_rules if other != rule]
        if harmony_rules(others) and not data.encoder.is_given(rule):
            trial = hypothesis.with_sound_rules(others)
            trial = prune_sound_rules(mark_disharmonic_stems(improve_stems(trial, trial.wrong_rows)))
            hypothesis = trial if trial.beats(hypothesis) else hypothesis
    return hypothesis


def _with_class_where_it_pays(hypothesis: Hypothesis, name: str) -> Hypothesis:
    """Puts into a class each lexeme whose exceptions that would mend by more bits than the mark costs."""
    data = hypothesis.data
    unmarked = [row for row in hypothesis.wrong_rows if not hypothesis.bases[row].lexical_class]
    rows = [row for row in unmarked if _has_several_forms(data, row)]
    savings = hypothesis.noise - _with_class_for(hypothesis, name, rows).noise
    paying = [row for row in rows if savings[data.rows[row]].sum() > data.prices.class_bits]
    return _with_class_for(hypothesis, name, paying)


def _has_several_forms(data: TrainingData, row: int) -> bool:
    """A class for stems with one form each would only hide their exceptions from better rules."""
    return sum(cell < data.inflected for cell in data.rows[row]) > 1


def _likeliest_class(
    hypothesis: Hypothesis, moves: AffixMoves, failures: Collection[set[int]]
) -> tuple[Candidate, set[int]] | None:
    """Returns the edit that would save most if its voters had a class, with their rows. It skips past `failures`."""
    moves.votes.update(hypothesis)
    data, best_saving, best = hypothesis.data, 0.0, None
    for candidate, voters in moves.votes.voters.items():
        if len(voters) < Affixes.FEWEST_CLASS_VOTERS:
            continue
        gains: dict[int, float] = defaultdict(float)
        for cell, repairs in voters.items():
            complete = [repair.gain for repair in repairs if repair.is_complete]
            if complete and not hypothesis.base(cell).lexical_class:
                gains[data.cells[cell].row] += max(complete)
        rows = {row for row in gains if _has_several_forms(data, row)}
        saving = sum(gains[row] - data.prices.class_bits for row in rows) - data.encoder.edit_bits(candidate.edit)
        if saving > best_saving and len(rows) > 1 and rows not in failures:
            best_saving, best = saving, (candidate, rows)
    return best

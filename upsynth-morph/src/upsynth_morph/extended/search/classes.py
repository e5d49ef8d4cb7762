"""Inflection classes: an edit that no guard can predict is tied to a mark on the stems that take it."""

from __future__ import annotations

from collections import defaultdict

from upsynth_morph.extended.rules.morphology import CLASSES, class_feature
from upsynth_morph.extended.search.affix_search import AffixSearch
from upsynth_morph.extended.search.fit import Fit
from upsynth_morph.extended.search.placing import accepted
from upsynth_morph.extended.search.repairs import Key
from upsynth_morph.extended.search.stems import restem

FAILURES = 3


def add_classes(fit: Fit, affixes: AffixSearch) -> Fit:
    failed: list[set[int]] = []
    while len(failed) < FAILURES and not fit.table.effort.is_late:
        taken = {name for base in fit.bases for name in base.lexical_class}
        free = [name for name in map(class_feature, CLASSES) if name not in taken]
        if not free or (found := _likeliest(fit, affixes, failed)) is None:
            break
        key, rows = found
        trial = fit.with_bases(
            {row: fit.bases[row]._replace(classes=fit.bases[row].classes.union(free[:1])) for row in rows}
        )
        affixes.votes.update(trial)
        affixes.placer.caution = 0.0
        if offer := affixes.best(trial, key, affixes.votes.voters.get(key, {})):
            affixes.forget(cell for row in rows for cell in fit.table.rows[row])
            trial = affixes.grow(accepted(trial, offer), 0.0)
            trial = restem(trial, sorted(rows.union(trial.wrong_rows)))
        if trial.beats(fit):
            fit = trial
        else:
            failed.append(rows)
    return fit


def _likeliest(fit: Fit, affixes: AffixSearch, failed: list[set[int]]) -> tuple[Key, set[int]] | None:
    """An edit, and the regular stems that would save more by it than their class would cost."""
    affixes.votes.update(fit)
    best, found = 0.0, None
    for key, voters in affixes.votes.voters.items():
        if len(voters) < 3:
            continue
        gains: dict[int, list[float]] = defaultdict(list)
        for cell, repairs in voters.items():
            if not fit.base(cell).lexical_class and (whole := [repair.gain for repair in repairs if repair.whole]):
                gains[fit.table.cells[cell].row].append(max(whole))
        # A class of stems with one form each would only hide their exceptions from better rules.
        rows = {row for row in gains if sum(cell < fit.table.inflected for cell in fit.table.rows[row]) > 1}
        saved = sum(sum(gains[row]) - fit.table.costs.class_bits for row in rows) - fit.table.encoder.edit_bits(key[1])
        if saved > best and len(rows) > 1 and rows not in failed:
            best, found = saved, (key, rows)
    return found

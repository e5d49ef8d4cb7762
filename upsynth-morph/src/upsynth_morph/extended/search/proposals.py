"""The whole search, as the core calls it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from random import Random

from attrs import evolve
from threadpoolctl import threadpool_limits

from upsynth import Node, Objective, Proposal
from upsynth_morph.extended.habits import Habits, learned_habits
from upsynth_morph.extended.meaning import stem_of
from upsynth_morph.extended.morphology import Rates
from upsynth_morph.extended.notation import Notation
from upsynth_morph.extended.predicting import Predictor, Reading, weighted
from upsynth_morph.extended.saved import Findings, SavedHabits, Stem
from upsynth_morph.extended.search.fit import Fit
from upsynth_morph.extended.search.runs import MOST_CELLS, sampled, search
from upsynth_morph.extended.search.starts import first_fit
from upsynth_morph.extended.search.stems import StemSearch
from upsynth_morph.extended.search.table import Costs, Effort, Table, cells_of
from upsynth_morph.lexicon import Lexeme
from upsynth_morph.recent import remembering_last

SECONDS_A_CELL = 1.5e-5
"""Left for the core to score the last proposal, beside a tenth of the time."""
MOST_FORMS = 400
"""Of one lexeme, in a sample. So many show how its features combine."""
RULES_SHARE = 0.75
"""Of the time, where networks are to be trained in the rest."""
STEPS = (1, -1)
"""The directions in which those spell. The lanes share them out."""
FOLD_SHARE = 0.5
"""Of the usual effort, for each fold of a cross-validation."""


def propose(
    objective: Objective, lexemes: Sequence[Lexeme], seconds: float, seed: int, lane: int, lanes: int
) -> Iterator[Proposal]:
    spare = seconds * 0.9 - SECONDS_A_CELL * sum(len(each.forms) for each in lexemes)
    rng, effort = Random(f"{seed} {lane}"), Effort(max(spare, seconds / 10))
    some = sampled(lexemes, MOST_CELLS, rng)
    some = some if some is lexemes else [_thinned(each, rng) for each in some]
    if lane and some is not lexemes:  # Each lane would hold and score the whole of a large table.
        return
    own = Effort(effort.left * (1 if some is lexemes else 1 / 3))
    table, fits = Table(Notation(objective), Costs(objective, Rates()), some, own), list[Fit]()
    sharing = lanes if some is lexemes else 1
    with threadpool_limits(1):  # The matrices are so small that threads would only wait for each other.
        best = first_fit(table).rated
        if some is lexemes:
            yield _proposal(best)
        for fit in search(table if table.is_full else table.having(some, Effort(own.left * RULES_SHARE)), rng, lane):
            fits.append(fit)
            if fit.beats(best):
                best = fit
                yield from [_proposal(best)] if some is lexemes else ()
        is_cut_short = fits[-1].table.effort.is_late
        habits = _habits(best, own, seed, STEPS[lane::sharing])
        is_cut_short |= own.is_late
        last = _proposal(best) if some is lexemes else _for_all(best, lexemes, effort)
        rivals = (
            () if table.is_full else tuple((_own_bits(fit), table.notation.program(fit.morphology)) for fit in fits)
        )
        count, scores = objective.settings["folds"], []
        if count:
            yield last
        for fold in range(lane, count, sharing):
            if score := _validated(table.having(some, effort), fold, count, seed):
                scores.append(score)
    yield evolve(last, trace={lane: Findings(rivals, tuple(scores), habits)})
    if is_cut_short or effort.is_late:
        raise TimeoutError


def _thinned(lexeme: Lexeme, rng: Random) -> Lexeme:
    if len(lexeme.forms) <= MOST_FORMS:
        return lexeme
    return evolve(lexeme, forms=dict(rng.sample(list(lexeme.forms.items()), MOST_FORMS)))


def _proposal(fit: Fit) -> Proposal:
    stems = tuple(stem_of(fit.table.alphabet, base) for base in fit.bases)
    return Proposal(fit.table.notation.program(fit.morphology), stems)


def _own_bits(fit: Fit) -> float:
    return fit.total - fit.stem_bits


def _habits(fit: Fit, effort: Effort, seed: int, steps: Sequence[int], share: float = 1.0) -> tuple[SavedHabits, ...]:
    """A network for each direction, where forms are made from lemmas and the rules leave exceptions."""
    table = fit.table
    if table.is_full or not fit.wrong:
        return ()
    lemmas = {cell.row: cell.form for cell in table.cells[table.inflected :]}
    examples = [
        (lemmas[cell.row], cell.features, cell.form) for cell in table.cells[: table.inflected] if cell.row in lemmas
    ]
    return tuple(
        learned_habits(table.alphabet, examples, step, effort.left / (len(steps) - i), seed, share)
        for i, step in enumerate(steps)
        if not effort.is_late
    )


def _for_all(fit: Fit, lexemes: Sequence[Lexeme], effort: Effort) -> Proposal:
    """The rules that a sample gave, with a stem for every lexeme. Late stems are guessed in haste."""
    alphabet, stems = fit.table.alphabet, StemSearch(fit.morphology, fit.table.alphabet, fit.table.costs)
    found = (stems.plausible(cells_of(alphabet, lexeme), effort.is_late) for lexeme in lexemes)
    return Proposal(fit.table.notation.program(fit.morphology), tuple(stem_of(alphabet, base) for base in found))


def _validated(table: Table, fold: int, count: int, seed: int) -> tuple[int, int] | None:
    """How many of a fold's forms are predicted by what is learned without them, and of how many; None if out of time.

    A lexeme with no lemma keeps at least one form, to go by.
    """
    cells, hidden = Random(seed).sample(table.cells[: table.inflected], table.inflected), dict[int, set[str]]()
    for cell in cells[fold::count]:
        own = hidden.setdefault(cell.row, set())
        if cell.tag and len(own) + 1 < len(table.rows[cell.row]):
            own.add(cell.tag)
    rest = [
        evolve(each, forms={tag: form for tag, form in each.forms.items() if tag not in hidden.get(row, ())})
        for row, each in enumerate(table.lexemes)
    ]
    if not any(hidden.values()) or not (learned := [each for each in rest if each.forms]):
        return 0, 0
    fits = sorted(search(table.having(learned), Random(seed), share=FOLD_SHARE), key=lambda fit: fit.total)
    habits = _habits(fits[0], table.effort, seed, STEPS, FOLD_SHARE)
    if table.effort.is_late:
        return None
    objective, stems = table.costs.objective, _proposal(fits[0]).inputs or ()
    rivals = weighted(
        [] if table.is_full else [(_own_bits(fit), fit.morphology) for fit in fits[1:]], _own_bits(fits[0])
    )
    known = list(zip(learned, stems, strict=True))
    predictor = Predictor(
        Reading(objective, fits[0].morphology), rivals, known, [Habits(table.alphabet, each) for each in habits]
    )
    guesses = [
        (table.lexemes[row].forms[tag], found[0].form)
        for row, tags in hidden.items()
        for tag, found in predictor.guesses(rest[row], sorted(tags)).items()
    ]
    return sum(form == guess for form, guess in guesses), sum(map(len, hidden.values()))


@remembering_last
def _reading(objective: Objective, program: Node) -> Reading:
    return Reading(objective, objective.run(program, Stem(())).morphology)


def infer(objective: Objective, program: Node, lexeme: Lexeme) -> list[Stem]:
    reading = _reading(objective, program)
    return [stem_of(reading.alphabet, base) for base in list(reading.stems(lexeme))[:1]] or [Stem(())]

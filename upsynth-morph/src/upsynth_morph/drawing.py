"""A model's stems and exceptions, as text and as a report's paradigm table."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from upsynth import Cell, Details, Model, Section, Span
from upsynth_morph.grammars import Inflector, inflector
from upsynth_morph.lexicon import WORD_LIST, Lexeme, Lexicon, Morph
from upsynth_morph.sounds import is_phonemic, join
from upsynth_morph.wording import counted, some
from upsynth_morph.writing import written

STEMS_SHOWN, EXCEPTIONS_SHOWN, CELLS_SHOWN = 5, 8, 6
"""How many stems, lexemes with exceptions, and exceptions of one lexeme the printed result lists."""
MOST_DERIVED = 2_000
"""The most forms whose derivations a report shows."""
MOST_COLUMNS = 12
"""A report lists the forms of a wider table one to a line."""


class Irregular(NamedTuple):
    """An exception, beside the form that the rules give."""

    lexeme: str
    tag: str
    form: str
    expected: str


def segmented(rules: Inflector, lexeme: Lexeme, hidden: Any, tag: str) -> list[Morph]:
    """The morphs of a given form. Empty if the form is an exception."""
    morphs = [morph for morph in rules.morphs(lexeme, hidden, tag) if morph.segments]
    return morphs if tuple(segment for morph in morphs for segment in morph.segments) == lexeme.forms[tag] else []


def _rows(model: Model) -> Iterator[tuple[str, Lexeme, Any]]:
    return ((row.name, row.value, hidden) for row, hidden in zip(model.observations, model.inputs, strict=True))


def details(model: Model) -> Details:
    rules, lexicon = inflector(model), model.context
    stems = [(name, rules.stem_text(hidden)) for name, _, hidden in _rows(model)]
    found = ((model.observations[row].value, tag, form) for row, tag, form in rules.exceptions())
    irregular = dict.fromkeys(
        Irregular(lexeme.lemma, tag, written(lexeme, tag, lexicon), join(form, lexicon.sounds))
        for lexeme, tag, form in found
    )
    by_lexeme: dict[str, list[str]] = {}
    for exception in irregular:
        by_lexeme.setdefault(exception.lexeme, []).append(
            f"{exception.form}, not {exception.expected or '∅'} ({exception.tag})"
        )
    forms = counted(sum(len(lexeme.forms) for _, lexeme, _ in _rows(model)), "form")
    text = [
        counted(len(stems), "stem"),
        *_listing(stems, STEMS_SHOWN),
        f"{counted(len(irregular), 'exception')} in {forms}",
        *_listing([(lemma, some(cells, CELLS_SHOWN, "; ")) for lemma, cells in by_lexeme.items()], EXCEPTIONS_SHOWN),
    ]
    json: dict[str, Any] = {
        "stems": [{"lexeme": name, "stem": stem} for name, stem in stems],
        "exceptions": [exception._asdict() for exception in irregular],
        "unknown": list(lexicon.unknown),
    }
    if lexicon.layout == WORD_LIST:
        paradigms = defaultdict[str, list[str]](list)
        for name, stem in stems:
            paradigms[stem].append(name)
        json["paradigms"] = list(paradigms.values())
        rows = sorted(paradigms.items(), key=lambda item: len(item[1]) == 1)
        listed = [(stem, some(words, CELLS_SHOWN)) for stem, words in rows]
        text = [f"{counted(len(rows), 'paradigm')} in {counted(len(stems), 'word')}", *_listing(listed, STEMS_SHOWN)]
    if asked := model.settings["folds"]:
        scores = rules.validation()
        right, held = (sum(score[i] for score in scores) for i in (0, 1))
        json["cross_validation"] = {
            "folds": len(scores),
            "right": right,
            "forms": held,
            "accuracy": right / held if held else None,
        }
        folds = f"{asked} folds" if len(scores) == asked else f"{len(scores)} of {asked} folds, for want of time"
        text.append(
            f"cross-validated in {folds}: {right:,} of {counted(held, 'held-out form')} right"
            + f" ({right / max(1, held):.1%})" * bool(held)
        )
    if (file := getattr(lexicon.own, "rules", None)) and file.baseline is not None:
        json["edit"] = {
            "bits_before": file.baseline,
            "bits_added": (added := round(model.bits.total - file.baseline, 2)),
        }
        effect = f"{'cost' if added > 0 else 'saved'} {abs(added):,.2f} bits" if added else "made no difference"
        text.append(f"the edits in {file.path} {effect}: the exported model had {file.baseline:,.2f}")
    elif file:
        text.append(f"to see what the edits in {file.path} cost, start from a file exported from this table")
    return Details("\n".join(text), json)


def _listing(pairs: Sequence[tuple[str, str]], most: int) -> list[str]:
    shown = pairs if len(pairs) <= 2 * most else pairs[:most]
    width = max((len(name) for name, _ in shown), default=0)
    more = [f"    and {len(pairs) - most:,} more lexemes (all are in --json)"]
    return [f"    {name:{width}}   {text}" for name, text in shown] + more * (len(shown) < len(pairs))


def view(model: Model) -> list[Section]:
    rules, lexicon = inflector(model), model.context
    rows = (  # A section takes no more of a generator than it shows.
        (name, rules.stem_text(hidden), {tag: _spans(rules, lexeme, hidden, tag, lexicon) for tag in lexeme.forms})
        for name, lexeme, hidden in _rows(model)
    )
    note = "Stems and affixes differ in colour. A marked form is an exception, which the rules do not give."
    table: Iterator[tuple[Cell, ...]]
    if len(lexicon.columns) <= MOST_COLUMNS:
        table = ((name, stem, *(cells.get(tag, "") for tag in lexicon.columns)) for name, stem, cells in rows)
        sections = [Section("Paradigms", table, ("lexeme", "stem", *lexicon.columns), note)]
    else:  # So many columns would not fit the page, and most of their cells are empty.
        table = ((name, stem, tag, cell) for name, stem, cells in rows for tag, cell in cells.items())
        sections = [Section("Paradigms", table, ("lexeme", "stem", "tags", "form"), note)]
    forms = ((name, lexeme, hidden, tag) for name, lexeme, hidden in _rows(model) for tag in lexeme.forms)
    derived = [
        (name, tag, rules.steps(lexeme, hidden, tag)) for name, lexeme, hidden, tag in islice(forms, MOST_DERIVED)
    ]
    note = (
        "Each form that some rule acts on, step by step."
        + f" Only the first {MOST_DERIVED:,} forms are shown." * any(forms)
    )
    stages = [
        (name, tag, ", ".join(step.form for step in steps), " • ".join(step.rule for step in steps[1:]))
        for name, tag, steps in derived
        if steps[1:]
    ]
    sections.append(Section("Derivations", stages, ("lexeme", "tags", "steps", "rules"), note))
    if irregular := model.details.json["exceptions"]:
        columns, note = ("lexeme", "tags", "form", "the rules give"), "Irregular forms, and any slips of the pen."
        sections.append(Section("Exceptions", (tuple(exception.values()) for exception in irregular), columns, note))
    return sections


def _spans(rules: Inflector, lexeme: Lexeme, hidden: Any, tag: str, lexicon: Lexicon) -> tuple[Span, ...]:
    if not (morphs := segmented(rules, lexeme, hidden, tag)):
        return (Span(join(lexeme.forms[tag], lexicon.sounds), marked=True),)
    gap, spans, affixes = " " * is_phonemic(lexicon.sounds), [], 0
    for place, morph in enumerate(morphs):
        affixes += not morph.is_stem
        colour = 0 if morph.is_stem else 1 + (affixes - 1) % 5
        spans.append(Span(gap * (place > 0) + join(morph.segments, lexicon.sounds), colour))
    return tuple(spans)

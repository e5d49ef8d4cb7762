"""Presents what a morph model says about its table: each lexeme's stem, and the exceptions to the rules.

A lexeme is one word with all its forms, and a tag such as "past" names one of them. An exception is a form that differs
from what the rules give. `details` builds the text and JSON that `upsynth learn` prints after the rules, and `view`
builds the sections of the HTML report. `hidden` is a lexeme's hidden input, that is, its stem.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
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
AFFIX_COLOURS = 5
"""In a report the stem has colour 0, and the affixes cycle through this many others."""


class Irregular(NamedTuple):
    """An exception, beside the form that the rules give."""

    lexeme: str
    tag: str
    form: str
    expected: str


def segmented(rules: Inflector, lexeme: Lexeme, hidden: Any, tag: str) -> list[Morph]:
    """Returns a form of the table cut into its stem and affixes, or an empty list if it is an exception."""
    morphs = [morph for morph in rules.morphs(lexeme, hidden, tag) if morph.segments]
    return morphs if tuple(segment for morph in morphs for segment in morph.segments) == lexeme.forms[tag] else []


def _rows(model: Model) -> Iterator[tuple[str, Lexeme, Any]]:
    return ((row.name, row.value, hidden) for row, hidden in zip(model.observations, model.inputs, strict=True))


def details(model: Model) -> Details:
    rules, lexicon = inflector(model), model.context
    stems = [(name, rules.stem_text(hidden)) for name, _, hidden in _rows(model)]
    exceptions = _exceptions(model)
    json: dict[str, Any] = {
        "stems": [{"lexeme": name, "stem": stem} for name, stem in stems],
        "exceptions": [exception._asdict() for exception in exceptions],
        "unknown": list(lexicon.unknown),
    }
    if lexicon.layout == WORD_LIST:
        parts = [_paradigms(stems)]
    else:
        lines = [counted(len(stems), "stem"), *_listing(stems, STEMS_SHOWN), *_exception_lines(model, exceptions)]
        parts = [Details("\n".join(lines), {})]
    if model.settings["folds"]:
        parts.append(_cross_validation(model))
    if rule_file := getattr(lexicon.own, "rules", None):  # Only the extended grammar can have one.
        parts.append(_cost_of_edits(model, rule_file.path, rule_file.baseline))
    for part in parts:
        json.update(part.json)
    return Details("\n".join(part.text for part in parts), json)


def _exceptions(model: Model) -> list[Irregular]:
    found, lexicon = [], model.context
    for row, tag, expected in inflector(model).exceptions():
        lexeme = model.observations[row].value
        found.append(Irregular(lexeme.lemma, tag, written(lexeme, tag, lexicon), join(expected, lexicon.sounds)))
    return list(dict.fromkeys(found))


def _exception_lines(model: Model, exceptions: Sequence[Irregular]) -> list[str]:
    by_lemma = defaultdict[str, list[str]](list)
    for lemma, tag, form, expected in exceptions:
        by_lemma[lemma].append(f"{form}, not {expected or '∅'} ({tag})")
    forms = sum(len(observation.value.forms) for observation in model.observations)
    listed = [(lemma, some(cells, CELLS_SHOWN, "; ")) for lemma, cells in by_lemma.items()]
    return [f"{counted(len(exceptions), 'exception')} in {counted(forms, 'form')}", *_listing(listed, EXCEPTIONS_SHOWN)]


def _paradigms(stems: Sequence[tuple[str, str]]) -> Details:
    """Groups the words of a word list by their stems. Groups of a single word are listed last."""
    words_of = defaultdict[str, list[str]](list)
    for word, stem in stems:
        words_of[stem].append(word)
    ordered = sorted(words_of, key=lambda stem: len(words_of[stem]) == 1)
    listed = [(stem, some(words_of[stem], CELLS_SHOWN)) for stem in ordered]
    lines = [f"{counted(len(listed), 'paradigm')} in {counted(len(stems), 'word')}", *_listing(listed, STEMS_SHOWN)]
    return Details("\n".join(lines), {"paradigms": list(words_of.values())})


def _cross_validation(model: Model) -> Details:
    """Adds up the scores of the folds, which each worker has left in the model's trace."""
    scores = [score for parts in (model.trace or {}).values() for score in parts.folds]
    right, held_out = sum(right for right, _ in scores), sum(forms for _, forms in scores)
    accuracy, asked = right / held_out if held_out else None, model.settings["folds"]
    folds = f"{asked} folds" if len(scores) == asked else f"{len(scores)} of {asked} folds, for want of time"
    text = f"cross-validated in {folds}: {right:,} of {counted(held_out, 'held-out form')} right"
    json = {"folds": len(scores), "right": right, "forms": held_out, "accuracy": accuracy}
    return Details(f"{text} ({accuracy:.1%})" if held_out else text, {"cross_validation": json})


def _cost_of_edits(model: Model, path: str, bits_before: float | None) -> Details:
    """Compares the model with the one from which the user exported, and then edited, the file of rules at `path`."""
    if bits_before is None:
        return Details(f"to see what the edits in {path} cost, start from a file exported from this table", {})
    added = round(model.bits.total - bits_before, 2)
    effect = f"{'cost' if added > 0 else 'saved'} {abs(added):,.2f} bits" if added else "made no difference"
    text = f"the edits in {path} {effect}: the exported model had {bits_before:,.2f}"
    return Details(text, {"edit": {"bits_before": bits_before, "bits_added": added}})


def _listing(pairs: Sequence[tuple[str, str]], most: int) -> list[str]:
    """Returns names and texts as aligned lines. A list of over twice `most` pairs is cut to `most`."""
    if len(pairs) > 2 * most:
        return [*_listing(pairs[:most], most), f"    and {len(pairs) - most:,} more lexemes (all are in --json)"]
    width = max((len(name) for name, _ in pairs), default=0)
    return [f"    {name:{width}}   {text}" for name, text in pairs]


def view(model: Model) -> list[Section]:
    sections = [_paradigm_section(model), _derivation_section(model)]
    if exceptions := model.details.json["exceptions"]:
        columns, note = ("lexeme", "tags", "form", "the rules give"), "Irregular forms, and any slips of the pen."
        sections.append(Section("Exceptions", (tuple(exception.values()) for exception in exceptions), columns, note))
    return sections


def _paradigm_section(model: Model) -> Section:
    rules, lexicon = inflector(model), model.context
    rows = (  # A section takes no more of a generator than it shows.
        (name, rules.stem_text(hidden), {tag: _spans(rules, lexeme, hidden, tag, lexicon) for tag in lexeme.forms})
        for name, lexeme, hidden in _rows(model)
    )
    note = "Stems and affixes differ in colour. A marked form is an exception, which the rules do not give."
    table: Iterator[tuple[Cell, ...]]
    if len(lexicon.columns) <= MOST_COLUMNS:
        table = ((name, stem, *(cells.get(tag, "") for tag in lexicon.columns)) for name, stem, cells in rows)
        return Section("Paradigms", table, ("lexeme", "stem", *lexicon.columns), note)
    table = ((name, stem, tag, cell) for name, stem, cells in rows for tag, cell in cells.items())
    return Section("Paradigms", table, ("lexeme", "stem", "tags", "form"), note)


def _derivation_section(model: Model) -> Section:
    rules, table = inflector(model), []
    cells = ((name, lexeme, hidden, tag) for name, lexeme, hidden in _rows(model) for tag in lexeme.forms)
    for name, lexeme, hidden, tag in islice(cells, MOST_DERIVED):
        stem, *steps = rules.steps(lexeme, hidden, tag)
        if steps:
            forms = ", ".join(step.form for step in (stem, *steps))
            table.append((name, tag, forms, " • ".join(step.rule for step in steps)))
    note = "Each form that some rule acts on, step by step."
    if next(cells, None):
        note += f" Only the first {MOST_DERIVED:,} forms are shown."
    return Section("Derivations", table, ("lexeme", "tags", "steps", "rules"), note)


def _spans(rules: Inflector, lexeme: Lexeme, hidden: Any, tag: str, lexicon: Lexicon) -> tuple[Span, ...]:
    """Returns a form as coloured text, with a span for the stem and for each affix. An exception is one marked span."""
    if not (morphs := segmented(rules, lexeme, hidden, tag)):
        return (Span(join(lexeme.forms[tag], lexicon.sounds), marked=True),)
    spans, affix_colours = list[Span](), cycle(range(1, AFFIX_COLOURS + 1))
    for morph in morphs:
        gap = " " if spans and is_phonemic(lexicon.sounds) else ""
        spans.append(Span(gap + join(morph.segments, lexicon.sounds), 0 if morph.is_stem else next(affix_colours)))
    return tuple(spans)

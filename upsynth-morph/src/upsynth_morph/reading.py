"""Tables as lexemes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from statistics import mean

from attrs import evolve

from upsynth import Dataset, InputError, Observation, Settings, find_files
from upsynth_morph.layouts import Cell, lay_out
from upsynth_morph.lexicon import Form, Lexeme, Lexicon
from upsynth_morph.pronunciations import choose_together, is_arpabet, pronunciations
from upsynth_morph.sounds import SPACE, features, join, split, standard
from upsynth_morph.tables import MOST_COLUMNS, SUFFIXES, read_table
from upsynth_morph.wording import counted, some

EXAMPLE = Path(__file__).with_name("english_verbs.csv")
LONGEST_FORM = 100
MOST_VARIANTS = 10


def example(settings: Settings) -> Dataset:
    """English verbs, by their sounds unless the user asks otherwise."""
    return read([EXAMPLE], {**settings, "sounds": settings["sounds"] or "cmudict"}, None)


def read(paths: Sequence[Path], settings: Settings, model: Lexicon | None) -> Dataset:
    files, notes = find_files(paths, SUFFIXES)
    layouts = [lay_out(read_table(file, settings["encoding"], model is not None), settings, model) for file in files]
    cells = [cell for layout in layouts for cell in layout.cells if cell.text]
    if len({cell.tag for cell in cells}) > MOST_COLUMNS:
        raise InputError(f"has more than the limit of {MOST_COLUMNS:,} different tags", paths[0])
    reader = LexemeReader(settings["sounds"] or "letters", model)
    triples = all(layout.kind == "triples" for layout in layouts)
    lexemes = [each for group in by_lexeme(cells) for each in reader.lexemes(group, triples) if each.forms]
    notes += [*(note for layout in layouts for note in layout.notes), *reader.notes()]
    if not lexemes:
        raise InputError("; ".join(["holds no forms", *reader.notes()]), paths[0])
    cited = model.cited if model else _are_cited(lexemes)
    lexemes = lexemes if cited else [evolve(lexeme, citation=None) for lexeme in lexemes]
    lexicon = lexicon_of(lexemes, reader.sounds)
    order = dict.fromkeys([*layouts[0].headings, *(cell.tag for cell in cells)])
    columns = tuple(filter(set(lexicon.columns).__contains__, order))
    source = evolve(
        lexicon, columns=columns, layout=layouts[0].kind, headings=layouts[0].headings, unknown=tuple(reader.unknown)
    )
    return Dataset(_named(lexemes), notes, {"sounds": reader.sounds}, source)


def lexicon_of(lexemes: Sequence[Lexeme], sounds: str) -> Lexicon:
    for place, lexeme in enumerate(lexemes):  # They may come from a caller, not from a file.
        given = list(lexeme.forms.values()) if isinstance(lexeme, Lexeme) else []
        if not given or not all(form and isinstance(form, tuple) for form in given):
            raise InputError(f"observation {place} is not an upsynth_morph.Lexeme whose forms are tuples of segments")
    forms = [form for lexeme in lexemes for form in lexeme.forms.values()]
    return Lexicon(
        sounds,
        columns=tuple(dict.fromkeys(tag for lexeme in lexemes for tag in lexeme.forms)),
        alphabet=tuple(sorted({segment for form in forms for segment in form})),
        longest=max(map(len, forms)),
        cited=any(lexeme.citation for lexeme in lexemes),
    )


def by_lexeme(cells: Iterable[Cell]) -> Iterable[list[Cell]]:
    groups: dict[Hashable, list[Cell]] = {}
    for cell in cells:
        groups.setdefault(cell.lexeme, []).append(cell)
    return groups.values()


def variants(text: str) -> list[str]:
    """The forms in a cell such as `dreamed/dreamt`. The brackets of a transcription are no part of a form."""
    parts = (re.sub(r"^\[([^][]*)\]$", r"\1", part.strip()) for part in re.split(r"[/,;]| ~ ", text))
    return [part for part in parts if part] or [text]


class LexemeReader:
    """Turns cells into lexemes, and remembers what the user should be told."""

    def __init__(self, sounds: str, model: Lexicon | None) -> None:
        self.sounds = sounds
        self.unknown: dict[str, None] = {}
        self._spelling = {standard(segment): segment for segment in model.alphabet} if model else {}
        self._repeats = 0
        self._varied: list[str] = []

    def lexemes(self, cells: Sequence[Cell], has_lemma: bool) -> list[Lexeme]:
        """One lexeme, or a further one for each further form that some cell has."""
        options: dict[str, dict[str, Cell]] = {}
        is_one = has_lemma and len(variants(cells[0].lemma)) > 1  # The marks are part of the word, as in and/or.
        for cell in (cell for cell in cells if cell.text):
            for text in [cell.text] if is_one else variants(cell.text):
                found = options.setdefault(cell.tag, {})
                self._repeats += text in found
                found.setdefault(text, cell)
                if len(found) > MOST_VARIANTS:
                    cause = f"{cell.lemma} has more than the limit of {MOST_VARIANTS} forms for {cell.tag}"
                    raise InputError(cause, cell.path, cell.line)
        lemma = cells[0].lemma if has_lemma else variants(cells[0].lemma)[0]
        count = max(map(len, options.values()), default=1)
        self._varied += [lemma] * (count > 1)
        rows = ({tag: list(found.items())[:k][-1] for tag, found in options.items()} for k in range(1, count + 1))
        return list(dict.fromkeys(self._lexeme(lemma, row, has_lemma) for row in rows))

    def _lexeme(self, lemma: str, row: Mapping[str, tuple[str, Cell]], has_lemma: bool) -> Lexeme:
        options = {tag: found for tag, (text, cell) in row.items() if (found := self._readings(text, cell))}
        citations = self._citations(lemma if variants(lemma)[1:] else variants(lemma)[0]) if has_lemma else []
        readings = [citations, *options.values()] if citations else list(options.values())
        chosen = choose_together(readings) if self.sounds == "cmudict" and readings else [each[0] for each in readings]
        citation = chosen.pop(0) if citations else None
        forms = dict(zip(options, chosen, strict=True))
        written = {tag: row[tag][0] for tag, form in forms.items() if join(form, self.sounds) != row[tag][0]}
        return Lexeme(lemma, forms, citation, written)

    def _readings(self, text: str, cell: Cell) -> list[Form]:
        try:
            forms = pronunciations(text) if self.sounds == "cmudict" else [self._split(text)]
        except ValueError as error:
            raise InputError(f"{error}; for English spelling, use sounds=cmudict", cell.path, cell.line) from error
        if any(len(form) > LONGEST_FORM for form in forms):
            cause = f"{text[:20]}... is longer than the limit of {LONGEST_FORM} segments"
            raise InputError(cause, cell.path, cell.line)
        if not forms:
            self.unknown[text] = None
        elif self.sounds == "ipa":
            self.unknown |= {each: None for each in forms[0] if each != SPACE and not features(each, "ipa")}
        return forms

    def _citations(self, lemma: str) -> list[Form]:
        if self.sounds == "arpabet" and not is_arpabet(lemma):
            return []
        forms = pronunciations(lemma) if self.sounds == "cmudict" else [self._split(lemma)]
        return [form for form in forms if len(form) <= LONGEST_FORM]

    def _split(self, text: str) -> Form:
        form = split(text, self.sounds)
        if self.sounds != "ipa":
            return form
        return tuple(self._spelling.setdefault(standard(segment), segment) for segment in form)

    def notes(self) -> list[str]:
        lacking = "left out, as CMUdict lacks them" if self.sounds == "cmudict" else "symbols with no known features"
        said = [
            (self._repeats, f"{counted(self._repeats, 'repeated form')} counted once"),
            (self._varied, f"several forms for one cell, so a row for each: {some(self._varied)}"),
            (self.unknown, f"{lacking}: {some(list(self.unknown), 40)}"),
        ]
        return [note for reason, note in said if reason]


def _are_cited(lexemes: Sequence[Lexeme]) -> bool:
    """Whether the lemmas are made of their forms' segments, as glosses and numbers are not."""
    shares = [
        (Counter(lemma) & Counter(next(iter(lexeme.forms.values())))).total() / len(lemma) if lemma else 0
        for lexeme in lexemes
        for lemma in [lexeme.citation]
    ]
    return mean(shares) >= 0.6


def _named(lexemes: Iterable[Lexeme]) -> list[Observation]:
    seen, observations = Counter[str](), []
    for lexeme in lexemes:
        seen[lexeme.lemma] += 1
        number = seen[lexeme.lemma]
        observations.append(Observation(lexeme.lemma if number == 1 else f"{lexeme.lemma} ({number})", lexeme))
    return observations

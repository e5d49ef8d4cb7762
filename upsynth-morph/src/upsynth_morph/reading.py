"""Reads tables of word forms into lexemes. A lexeme is one word with all its forms, each under a tag such as "past".

Reading has three steps. The subpackage `tables` finds each file's `Layout`, that is, which cells hold lemmas, forms and
tags, and gives an `Entry` for each line. `LexemeReader` then splits the forms into segments (letters or phonemes, as
the setting `sounds` says), and groups them by lexeme. Last, a `Lexicon` sums up the whole table.

Throughout, `model` is the `Lexicon` of a learned model for which new data is read, or None for training data.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, repeat
from pathlib import Path
from statistics import fmean
from typing import Any

from attrs import evolve

from upsynth import Dataset, InputError, Observation, Settings, find_files, read_tables
from upsynth_morph.lexicon import WORD_LIST, Form, Lexeme, Lexicon
from upsynth_morph.pronunciations import choose_together, is_arpabet, pronunciations
from upsynth_morph.sounds import (
    HANGUL,
    SPACE,
    are_spaced,
    features,
    is_phonemic,
    join,
    letters,
    split,
    standard,
    unspaced,
)
from upsynth_morph.tables.entries import Entry, Layout
from upsynth_morph.tables.layouts import lay_out
from upsynth_morph.tables.long_columns import named_columns
from upsynth_morph.tables.untagged import is_running_text, list_layout, text_layout
from upsynth_morph.wording import counted, some

EXAMPLE = Path(__file__).with_name("english_verbs.csv")
LONGEST_FORM = 100
"""The most segments in a form."""
MOST_VARIANTS = 10
"""The most forms in one cell."""
CITATION_OVERLAP = 0.6
"""Lemmas are taken to be forms, and not glosses or numbers, if this share of their segments recur in a form."""

_VARIANT_MARKS = re.compile(r"[/,;~[]")
_SPECIAL_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f\u3000]")
_METADATA_TABLE = re.compile(
    r"(.*[_-])?(cells|lexemes|sounds|graphemes|features?(.values)?|tags|frequencies|languages|parameters|cognates)",
    re.IGNORECASE,
)
"""The names of the files in a Paralex or CLDF data set that hold no forms."""
_FILE_SUFFIXES = (".txt", ".csv", ".tsv", ".tab", ".dat", ".xlsx", ".xlsm")
_SAMPLE = 100
"""The number of lines from which the way of writing is judged."""


def example(settings: Settings) -> Dataset:
    """Returns the bundled English verbs, as phonemes unless the settings ask otherwise."""
    return read([EXAMPLE], {**settings, "sounds": settings["sounds"] or "cmudict"}, None)


def read(paths: Sequence[Any], settings: Settings, model: Lexicon | None) -> Dataset:
    """Reads files, folders or DataFrames as one table. The data set's `source` is its `Lexicon`."""
    layouts, notes, path = _layouts(paths, settings, model)
    reader = LexemeReader(settings["sounds"] or "letters", model, layouts)
    entries = [entry for layout in layouts for entry in layout.entries if any(entry.texts)]
    lexemes = [lexeme for group in by_lexeme(entries) for lexeme in reader.lexemes(group) if lexeme.forms]
    notes += [*(note for layout in layouts for note in layout.notes), *reader.notes()]
    if not settings["sounds"] and _look_like_arpabet(entries[:_SAMPLE]):
        notes.append("read as letters, but the forms look like ARPAbet; for that, use --set sounds=arpabet")
    if not lexemes:
        raise InputError("; ".join(["holds no forms", *reader.notes()]), path)
    if not (model.cited if model else _are_cited(lexemes)):
        lexemes = [evolve(lexeme, citation=None) if lexeme.citation else lexeme for lexeme in lexemes]
    lexicon, headings = lexicon_of(lexemes, reader.sounds), layouts[0].headings
    tags_in_order = dict.fromkeys(chain(headings, *dict.fromkeys(entry.tags for entry in entries)))
    tags_with_forms = set(lexicon.columns)
    columns = tuple(tag for tag in tags_in_order if tag in tags_with_forms)
    kind, implied_settings = layouts[0].kind, {"sounds": reader.sounds}
    lacks_tags = model and len(model.columns) > 1 and all(map(_is_untagged, layouts))
    is_list_with_glosses = kind == "wide" and len(columns) == 1 and _may_be_word_list(settings, model)
    if kind == WORD_LIST or lacks_tags or is_list_with_glosses:
        kind = implied_settings["layout"] = WORD_LIST
    lexicon = evolve(lexicon, columns=columns, layout=kind, headings=headings, unknown=tuple(reader.unknown))
    return Dataset(_named(lexemes), notes, implied_settings, lexicon)


def allow_word_list(settings: Settings) -> bool:
    """Returns whether the settings ask for nothing that needs a table with tags."""
    needs_tags = any(settings[key] for key in ("stems", "affixes", "rules", "folds"))
    return settings["grammar"] == "extended" and not needs_tags


def _may_be_word_list(settings: Settings, model: Lexicon | None) -> bool:
    if model or settings["layout"] != "auto":
        return (model.layout if model else settings["layout"]) == WORD_LIST
    return allow_word_list(settings)


def _is_untagged(layout: Layout) -> bool:
    """Returns whether a table is one column of forms, with no heading to name their tag."""
    return layout.kind == "wide" and not layout.heads and not any(any(entry.texts[1:]) for entry in layout.entries)


def _layouts(paths: Sequence[Any], settings: Settings, model: Lexicon | None) -> tuple[list[Layout], list[str], Path]:
    """Returns each file's layout, notes for the user, and the first file's path for use in errors.

    It tries to read all the files as running text, then all as lists of words, and last as tables.
    """
    may_be_words = _may_be_word_list(settings, model) and settings["sounds"] != "arpabet"
    if may_be_words and all(isinstance(path, str | Path) for path in paths):
        files, notes = find_files((Path(path) if isinstance(path, str) else path for path in paths), _FILE_SUFFIXES)
        if all(is_running_text(file, is_untagged=settings["layout"] == WORD_LIST) for file in files):
            folds_case = settings["sounds"] != "ipa"
            return [text_layout(file, settings["encoding"], folds_case) for file in files], notes, files[0]
    tables, notes = read_tables(paths, settings, is_new=model is not None)
    if may_be_words:
        lists = [layout for table in tables if (layout := list_layout(table, settings["header"]))]
        if len(lists) == len(tables):
            return lists, notes, tables[0].path
    kept = [table for table in tables if not _METADATA_TABLE.fullmatch(table.path.stem)]
    if len(kept) < len(tables) and any(named_columns(table.rows) for table in kept):
        others = [table.path.name for table in tables if _METADATA_TABLE.fullmatch(table.path.stem)]
        tables, notes = kept, [*notes, f"passed over, as tables with no forms: {some(others)}"]
    return lay_out(tables, settings, model), notes, tables[0].path


def lexicon_of(lexemes: Sequence[Lexeme], sounds: str) -> Lexicon:
    """Checks the lexemes, and returns what they alone tell about their table."""
    for place, lexeme in enumerate(lexemes):  # They may come from a caller, not from a file.
        given = lexeme.forms.values() if isinstance(lexeme, Lexeme) else ()
        if not given or not all(given) or not all(map(isinstance, given, repeat(tuple))):
            raise InputError(f"observation {place} is not an upsynth_morph.Lexeme whose forms are tuples of segments")
    forms = [form for lexeme in lexemes for form in lexeme.forms.values()]
    return Lexicon(
        sounds,
        columns=tuple(dict.fromkeys(chain.from_iterable(lexeme.forms for lexeme in lexemes))),
        alphabet=tuple(sorted(set(chain.from_iterable(forms)))),
        longest=max(map(len, forms)),
        cited=any(lexeme.citation for lexeme in lexemes),
    )


def by_lexeme(entries: Iterable[Entry]) -> Iterable[list[Entry]]:
    groups: dict[Hashable, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(entry.lexeme, []).append(entry)
    return groups.values()


def variants(text: str) -> list[str]:
    """Splits a cell such as `dreamed/dreamt` into its forms. It removes the brackets from a form such as [kæt]."""
    if not _VARIANT_MARKS.search(text):
        return [text]
    parts = (re.sub(r"^\[([^][]*)\]$", r"\1", part.strip()) for part in re.split(r"[/,;]| ~ ", text))
    return [part for part in parts if part] or [text]


class LexemeReader:
    """Turns the entries of some tables into lexemes, and remembers what the user should be told."""

    def __init__(self, sounds: str, model: Lexicon | None, layouts: Sequence[Layout]) -> None:
        self.sounds = sounds
        self.unknown: dict[str, None] = {}
        self._has_lemma = all(layout.has_lemma for layout in layouts)
        self._spaced_files = {
            layout.entries[0].path for layout in layouts if not is_phonemic(sounds) and _is_spaced(layout)
        }
        """The files that put a space after each segment, as in `w ɔ k t`."""
        self._spelling = {standard(segment): segment for segment in model.alphabet} if model else {}
        """The first way in which each IPA segment was written. If that is ʧ, a later t͡ʃ is read as ʧ too."""
        self._usual_spelling = cache(self._find_usual_spelling)
        self._typed = dict(pair for layout in layouts for pair in _with_special_spaces(layout))
        self._repeats = 0
        self._lemmas_with_variants: list[str] = []

    def lexemes(self, entries: Sequence[Entry]) -> list[Lexeme]:
        """Returns the lexeme on these lines. If some cells have several forms, the nth lexeme has the nth of each."""
        cells = [(tag, text) for entry in entries for tag, text in zip(entry.tags, entry.texts, strict=True) if text]
        row, lemma = dict(cells), entries[0].lemma
        has_one_text_a_tag = len(row) == len(cells) or len(row) == len(set(cells))
        if has_one_text_a_tag and not _VARIANT_MARKS.search("".join(row.values())):
            self._repeats += len(cells) - len(row)
            return [self._lexeme(lemma, row, entries)]
        texts_of = self._variants_by_tag(cells, entries)
        lemma = lemma if self._has_lemma else variants(lemma)[0]
        count = max(map(len, texts_of.values()))
        if count > 1:
            self._lemmas_with_variants.append(lemma)
        rows = ({tag: texts[min(n, len(texts) - 1)] for tag, texts in texts_of.items()} for n in range(count))
        return list(dict.fromkeys(self._lexeme(lemma, row, entries) for row in rows))

    def _variants_by_tag(self, cells: Iterable[tuple[str, str]], entries: Sequence[Entry]) -> dict[str, list[str]]:
        texts_of, lemma = defaultdict[str, list[str]](list), entries[0].lemma
        marks_are_letters = self._has_lemma and len(variants(lemma)) > 1  # As in the lemma "and/or".
        for tag, cell in cells:
            for text in [cell] if marks_are_letters else variants(cell):
                if text in texts_of[tag]:
                    self._repeats += 1
                elif len(texts_of[tag]) < MOST_VARIANTS:
                    texts_of[tag].append(text)
                else:
                    cause = f"{lemma} has more than the limit of {MOST_VARIANTS} forms for {tag}"
                    raise _error_at(cause, text, entries)
        return texts_of

    def _lexeme(self, lemma: str, row: Mapping[str, str], entries: Sequence[Entry]) -> Lexeme:
        """Splits a lemma, and the one text of each tag, into segments. `entries` serve to locate errors."""
        is_spaced = bool(self._spaced_files) and entries[0].path in self._spaced_files
        citations = self._citations(lemma) if self._has_lemma else []
        if self.sounds == "letters" and not is_spaced and _are_letters(row.values()):  # A fast path for large tables.
            typed = {tag: self._typed[text] for tag, text in row.items() if text in self._typed} if self._typed else {}
            forms = dict(zip(row, map(letters, row.values()), strict=True))
            return Lexeme(lemma, forms, next(iter(citations), None), typed)
        texts = {tag: unspaced(text) for tag, text in row.items()} if is_spaced else row
        options = {tag: found for tag, text in texts.items() if (found := self._segmentations(text, entries))}
        choices = [citations, *options.values()] if citations else list(options.values())
        chosen = choose_together(choices) if self.sounds == "cmudict" and choices else [only for only, *_ in choices]
        citation = chosen.pop(0) if citations else None
        forms = dict(zip(options, chosen, strict=True))
        written = {tag: row[tag] for tag, form in forms.items() if join(form, self.sounds) != row[tag]}
        return Lexeme(lemma, forms, citation, written)

    def _segmentations(self, text: str, entries: Sequence[Entry]) -> list[Form]:
        """Returns the ways to read a text as segments. Only CMUdict can give several, or none."""
        try:
            forms = pronunciations(text) if self.sounds == "cmudict" else [self._split(text)]
        except ValueError as error:
            raise _error_at(f"{error}; for English spelling, use sounds=cmudict", text, entries) from error
        if not forms:
            self.unknown[text] = None
        elif max(map(len, forms)) > LONGEST_FORM:
            raise _error_at(f"{text[:20]}... is longer than the limit of {LONGEST_FORM} segments", text, entries)
        return forms

    def _citations(self, lemma: str) -> list[Form]:
        """Returns the ways to read a lemma as segments. It may be a mere label, so one that cannot be read has none."""
        if len(unbracketed := variants(lemma)) == 1:
            lemma = unbracketed[0]
        if self.sounds == "arpabet" and not is_arpabet(lemma):
            return []
        if self.sounds == "cmudict":
            return [form for form in pronunciations(lemma) if len(form) <= LONGEST_FORM]
        form = split(unspaced(lemma) if self._spaced_files else lemma, self.sounds)
        if self.sounds == "ipa":
            form = tuple(self._spelling.setdefault(standard(segment), segment) for segment in form)
        return [form] if len(form) <= LONGEST_FORM else []

    def _split(self, text: str) -> Form:
        form = split(text, self.sounds)
        return tuple(map(self._usual_spelling, form)) if self.sounds == "ipa" else form

    def _find_usual_spelling(self, segment: str) -> str:
        usual = self._spelling.setdefault(standard(segment), segment)
        if usual != SPACE and not features(usual, "ipa"):
            self.unknown[usual] = None
        return usual

    def notes(self) -> list[str]:
        lacking = "left out, as CMUdict lacks them" if self.sounds == "cmudict" else "symbols with no known features"
        varied = self._lemmas_with_variants
        notes = [
            (self._spaced_files, "spaces read as parting segments, not words"),
            (self._repeats, f"{counted(self._repeats, 'repeated form')} counted once"),
            (varied, f"several forms for one cell, so a row for each: {some(varied)}"),
            (self.unknown, f"{lacking}: {some(list(self.unknown), 40)}"),
        ]
        return [note for applies, note in notes if applies]


def _with_special_spaces(layout: Layout) -> Iterator[tuple[str, str]]:
    """Yields each cell that was typed with a no-break space or the like between its words: as read, and as typed."""
    for row in (row for row in layout.body if row.cells is not row.typed):
        for cell, typed in zip(row.cells, map(str.strip, row.typed), strict=False):
            if _SPECIAL_SPACE.search(typed) and typed.split() == cell.split():
                yield cell, typed


def _some_texts(entries: Sequence[Entry]) -> list[str]:
    return [variant for entry in entries for text in entry.texts[:_SAMPLE] if text for variant in variants(text)]


def _is_spaced(layout: Layout) -> bool:
    some_entries = layout.entries[:: len(layout.entries) // _SAMPLE + 1]
    return are_spaced(_some_texts(some_entries) or [entry.lemma for entry in some_entries])


def _look_like_arpabet(entries: Sequence[Entry]) -> bool:
    texts = _some_texts(entries)
    return any(SPACE in text for text in texts) and all(map(is_arpabet, texts))


def _are_letters(texts: Collection[str]) -> bool:
    """Returns whether each character is a segment as it stands."""
    whole = "".join(texts)
    return (len(whole) <= LONGEST_FORM or max(map(len, texts)) <= LONGEST_FORM) and not HANGUL.search(whole)


def _error_at(cause: str, text: str, entries: Sequence[Entry]) -> InputError:
    entry = next((entry for entry in entries if any(text in cell for cell in entry.texts)), entries[0])
    return InputError(cause, entry.path, entry.line)


def _are_cited(lexemes: Sequence[Lexeme]) -> bool:
    """Returns whether the lemmas are written in the same segments as their forms."""

    def overlap(lexeme: Lexeme) -> float:
        if not lexeme.citation:
            return 0
        first_form = next(iter(lexeme.forms.values()))
        return (Counter(lexeme.citation) & Counter(first_form)).total() / len(lexeme.citation)

    return fmean(map(overlap, lexemes)) >= CITATION_OVERLAP


def _named(lexemes: Iterable[Lexeme]) -> list[Observation]:
    """Names each lexeme by its lemma. A lemma that recurs is numbered, as in "dream (2)"."""
    seen, observations = Counter[str](), []
    for lexeme in lexemes:
        seen[lexeme.lemma] += 1
        number = seen[lexeme.lemma]
        observations.append(Observation(lexeme.lemma if number == 1 else f"{lexeme.lemma} ({number})", lexeme))
    return observations

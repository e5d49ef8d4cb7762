"""Writes tables of word forms as text, and writes a predicted form in the notation of the user's own file.

Reading turns a text into a tuple of segments, which loses details: the spaces in `w ɔ k t`, the choice between ʧ and
t͡ʃ, ARPAbet's stress digits, or the spelling of a word that was looked up in CMUdict. A lexeme (one word with all its
forms) keeps the text of its given forms, and `FormWriter` restores these details in a new form.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import islice

from upsynth import Row, plain, plain_row
from upsynth_morph.lexicon import Form, Lexeme, Lexicon
from upsynth_morph.pronunciations import is_arpabet, shared_start, spelling
from upsynth_morph.sounds import SPACE, are_spaced, is_phonemic, join, split, unspaced

_SAMPLE = 2000
"""The number of forms from which the user's spacing is judged."""


def lines_of(rows: Iterable[Sequence[str]], separator: str = "\t", quotes: bool = True) -> str:
    return "".join(plain_row(row, separator, quotes) + "\n" for row in rows)


def as_typed(row: Row) -> list[str]:
    """Returns a row's cells as the user typed them, but tidied if they have invisible characters."""
    return [cell if cell.isprintable() or plain(cell) == cell else row[i] for i, cell in enumerate(row.typed)]


def table_of(lexemes: Sequence[Lexeme], lexicon: Lexicon) -> str:
    """Returns the lexemes as tab-separated text, in the layout of the table that `lexicon` describes."""
    if lexicon.layout == "triples":
        return lines_of(
            (lexeme.lemma, written(lexeme, tag, lexicon), tag) for lexeme in lexemes for tag in lexeme.forms
        )
    rows = ([written(lexeme, tag, lexicon) for tag in lexicon.columns] for lexeme in lexemes)
    return lines_of([lexicon.columns, *rows])


def written(lexeme: Lexeme, tag: str, lexicon: Lexicon) -> str:
    """Returns a given form as the user wrote it, or "" for an empty cell."""
    return lexeme.written.get(tag) or join(lexeme.forms.get(tag, ()), lexicon.sounds)


class FormWriter:
    """Writes new forms in the notation of `lexemes`. If those have no forms, `learned` ones show the spacing."""

    def __init__(self, lexemes: Sequence[Lexeme], lexicon: Lexicon, learned: Iterable[Lexeme] = ()) -> None:
        self._lexicon = lexicon
        given_texts, learned_texts = _texts(lexemes, lexicon), _texts(learned, lexicon)
        self._is_spaced = not is_phonemic(lexicon.sounds) and are_spaced(given_texts or learned_texts)
        self._units: list[str] = []
        """The runs of symbols, such as eɪ, that the user writes with no space inside."""
        if self._is_spaced:
            texts = given_texts + learned_texts if are_spaced(learned_texts) else given_texts
            self._units = list({part for text in texts for part in text.split() if len(part) > 1})
        self._symbols = self._ipa_symbols(lexemes) if lexicon.sounds == "ipa" else {}

    def _ipa_symbols(self, lexemes: Iterable[Lexeme]) -> dict[str, str]:
        """Maps each of the model's segments to the way in which these lexemes write it."""
        symbols: dict[str, str] = {}
        for lexeme in lexemes:
            texts = [(written(lexeme, tag, self._lexicon), form) for tag, form in lexeme.forms.items()]
            for text, form in [(lexeme.lemma, lexeme.citation or ()), *texts]:
                typed = split(unspaced(text) if self._is_spaced else text, "ipa")
                if len(typed) == len(form):
                    symbols.update(zip(form, typed, strict=True))
        return symbols

    def __call__(self, form: Form, lexeme: Lexeme) -> str:
        """Returns the text for a new form of this lexeme."""
        if is_phonemic(self._lexicon.sounds):
            return self._english(form, lexeme)
        text = join((self._symbols.get(segment, segment) for segment in form), self._lexicon.sounds)
        return self._spaced(text) if self._is_spaced else text

    def _spaced(self, text: str) -> str:
        """Puts a space after each segment or unit, and _ between words."""
        parts = []
        while text:
            segment = SPACE if text[0] == SPACE else split(text, "ipa")[0]
            part = max([*filter(text.startswith, self._units), segment], key=len)
            parts.append("_" if part == SPACE else part)
            text = text[len(part) :]
        return " ".join(parts)

    def _english(self, form: Form, lexeme: Lexeme) -> str:
        """Writes phonemes like the lexeme's most similar form: in spelling, or in ARPAbet with its stress digits."""
        sounds = self._lexicon.sounds
        texts = {given: written(lexeme, tag, self._lexicon) for tag, given in lexeme.forms.items()}
        nearest = max(texts, key=lambda given: shared_start(given, form), default=lexeme.citation or ())
        text, shared = texts.get(nearest, lexeme.lemma), shared_start(nearest, form)
        if sounds == "cmudict" and not is_arpabet(text):
            return spelling(form, text) or join(form, sounds)
        return " ".join([*text.split()[:shared], *join(form[shared:], sounds).split()])


def _texts(lexemes: Iterable[Lexeme], lexicon: Lexicon) -> list[str]:
    texts = (written(lexeme, tag, lexicon) for lexeme in lexemes for tag in lexeme.forms)
    return list(islice(texts, _SAMPLE))

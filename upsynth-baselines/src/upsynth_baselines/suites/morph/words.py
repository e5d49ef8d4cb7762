"""The data of the morphology benchmark: English verbs in phonemes, and the files of the CoNLL-SIGMORPHON 2017 task.

A triple is a lemma, one of its forms and that form's tags, such as `walk`, `walked` and `V;PST`. A paradigm is all the
forms of one word. This module reads the data, splits it for training and testing, and writes it as upsynth reads it.
"""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from random import Random

from attrs import frozen

import upsynth
from upsynth import InputError
from upsynth_baselines.tasks import Form
from upsynth_baselines.trials import Options
from upsynth_morph.pronunciations import pronunciations

GRAMMARS = {"upsynth": "extended", "upsynth-paper": "paper"}
"""The grammar of each of upsynth's systems."""
SUFFIXES = [tuple(suffix.split()) for suffix in ("T", "D", "IH D", "S", "Z", "IH Z", "IH NG", "N", "IH N")]
"""The suffixes of English verbs, in ARPAbet."""
FIRST_TAG = re.compile(r"[A-Z0-9]+(?![a-z])")
FEWEST_VERBS = 10
QUICK_QUERIES = 200

Triple = tuple[Form, Form, str]
Query = tuple[Form, Sequence[Form], str]
"""A lemma, the forms that count as right, and their tags."""


@frozen
class Verb:
    """An English paradigm, by tags, with the base form first.

    A spelling may have several pronunciations. `forms` has those that agree best with each other.
    """

    forms: Mapping[str, Form]
    spellings: Mapping[str, str]

    @property
    def base(self) -> Form:
        return next(iter(self.forms.values()))

    def gold_cuts(self, form: Form) -> tuple[int, ...]:
        """Returns the position after the base, if the form is the base and a suffix. Any other form has no cut."""
        size = len(self.base)
        return (size,) if form[:size] == self.base and form[size:] in SUFFIXES else ()

    def queries(self) -> list[Query]:
        """Returns a query for each form, in which any of its pronunciations is right.

        The lemma is the base's first pronunciation. The one in `forms` was chosen to fit the answers, so it would leak.
        """
        by_tags = {tags: pronunciations(word) for tags, word in self.spellings.items()}
        lemma = next(iter(by_tags.values()))[0]
        return [(lemma, answers, tags) for tags, answers in by_tags.items()]


@frozen
class Split:
    """An inflection task. `sounds` is "arpabet" if its forms are phonemes, and otherwise "letters"."""

    name: str
    sounds: str
    train: Sequence[Triple]
    test: Sequence[Query]


def english_verbs(options: Options) -> list[Verb]:
    """Returns the whole paradigms in verbs.tsv, or without `--data` in the morph domain's example, in random order."""
    folder = options.data_under("morphology", "english_verbs")
    path = folder / "verbs.tsv" if folder else None
    if path and not path.exists():
        return []
    dataset = upsynth.read("morph", path, {"sounds": "cmudict"})
    columns = dataset.source.columns
    verbs = [
        Verb({tag: lexeme.forms[tag] for tag in columns}, {tag: lexeme.written[tag] for tag in columns})
        for lexeme in (observation.value for observation in dataset.observations)
        if all(tag in lexeme.written for tag in columns)
    ]
    if len(verbs) < FEWEST_VERBS or len(columns) < 2:
        raise InputError(f"needs {FEWEST_VERBS} or more whole paradigms of English verbs, as they are spelled", path)
    Random(options.seed).shuffle(verbs)
    return verbs


def english_split(name: str, train: Sequence[Verb], test: Sequence[Verb]) -> Split:
    """Returns a task that asks, of each test verb, for every form but the base."""
    triples = [(lemma, answers[0], tags) for verb in train for lemma, answers, tags in verb.queries()]
    return Split(name, "arpabet", triples, [query for verb in test for query in verb.queries()[1:]])


def shared_tasks(options: Options) -> list[Split]:
    """Returns a task for each file LANGUAGE-train-SIZE under `--data` that has a LANGUAGE-dev beside it."""
    folder = options.data_under("morphology", "conll2017", "task1")
    splits = []
    for path in sorted(folder.glob("*-train-low" if options.quick else "*-train-*")) if folder else ():
        language, _, size = path.name.rpartition("-train-")
        if (dev := path.with_name(f"{language}-dev")).exists():
            asked = _read_triples(dev)[: QUICK_QUERIES if options.quick else None]
            test = [(lemma, [form], tags) for lemma, form, tags in asked]
            splits.append(Split(f"{language}-{size}", "letters", _read_triples(path), test))
    return splits


def _read_triples(path: Path) -> list[Triple]:
    triples = []
    lines = csv.reader(io.StringIO(unicodedata.normalize("NFC", upsynth.read_text(path)), newline=""), "excel-tab")
    try:
        for line in lines:
            cells = [" ".join(cell.split()) for cell in line if cell.strip()]
            if not cells:
                continue
            if len(cells) != 3 or ";" in cells[0] or not FIRST_TAG.match(cells[2]):
                raise csv.Error("a line must be a lemma, a form and tags such as V;PST, with tabs between")
            triples.append((tuple(cells[0]), tuple(cells[1]), cells[2]))
    except csv.Error as error:
        raise InputError(str(error), path, lines.line_num) from error
    if not triples:
        raise InputError("holds no forms", path)
    return triples


def triple_settings(grammar: str, sounds: str) -> dict[str, str]:
    """Returns the settings with which upsynth reads the text of `triples_text` and `paradigms_text`."""
    return {"grammar": grammar, "sounds": sounds, "layout": "triples", "header": "no"}


def triples_text(triples: Iterable[Triple], sounds: str) -> str:
    gap, text = " " if sounds == "arpabet" else "", io.StringIO()
    csv.writer(text, "excel-tab").writerows((gap.join(lemma), gap.join(form), tags) for lemma, form, tags in triples)
    return text.getvalue()


def paradigms_text(paradigms: Iterable[Mapping[str, Form]]) -> str:
    """Returns triples in ARPAbet with numbers for lemmas, so that a learner must find the stems itself."""
    cells = ((number, tags, form) for number, forms in enumerate(paradigms) for tags, form in forms.items())
    return "".join(f"v{number}\t{' '.join(form)}\t{tags}\n" for number, tags, form in cells)


def forms_column(text: str) -> list[str]:
    """Returns the forms of the triples that upsynth has printed."""
    return [form for _, form, _ in csv.reader(io.StringIO(text), "excel-tab")]

"""The word lists of the morph suite, and their splits."""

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
from upsynth_baselines.tasks import Form, Inflection
from upsynth_baselines.trials import Options
from upsynth_morph.pronunciations import pronunciations

SUFFIXES = [tuple(suffix.split()) for suffix in ("T", "D", "IH D", "S", "Z", "IH Z", "IH NG", "N", "IH N")]
FEWEST_VERBS = 10

Triple = tuple[Form, Form, str]


@frozen
class Verb:
    """An English paradigm in phonemes, the base first. `forms` has the variants that agree best with each other."""

    forms: Mapping[str, Form]
    spellings: Mapping[str, str]

    @property
    def base(self) -> Form:
        return next(iter(self.forms.values()))

    def gold_cuts(self, form: Form) -> tuple[int, ...]:
        size = len(self.base)
        return (size,) if form[:size] == self.base and form[size:] in SUFFIXES else ()

    def variants(self) -> list[tuple[Form, list[Form], str]]:
        """The base's first pronunciation with each cell's. `forms` would leak: they were chosen by each other."""
        found = {tag: pronunciations(word) for tag, word in self.spellings.items()}
        return [(next(iter(found.values()))[0], forms, tag) for tag, forms in found.items()]


@frozen
class Split:
    """An inflection task. `test` has each query's lemma, right answers and tags."""

    name: str
    sounds: str
    train: Sequence[Triple]
    test: Sequence[tuple[Form, Sequence[Form], str]]

    def task(self, seed: int) -> Inflection:
        return Inflection(self.train, [(lemma, tags) for lemma, _, tags in self.test], seed)


def english_verbs(options: Options) -> list[Verb]:
    """The verbs of verbs.tsv, or else those of the morph domain's example, in random order."""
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
    """Whole verbs are held out, and their other forms are asked from the base."""
    triples = [(base, forms[0], tag) for verb in train for base, forms, tag in verb.variants()]
    return Split(name, "arpabet", triples, [cell for verb in test for cell in verb.variants()[1:]])


def shared_tasks(options: Options) -> list[Split]:
    """Each LANGUAGE-train-SIZE that has a LANGUAGE-dev beside it."""
    folder = options.data_under("morphology", "conll2017", "task1")
    splits = []
    for path in sorted(folder.glob("*-train-low" if options.quick else "*-train-*")) if folder else ():
        language, _, size = path.name.rpartition("-train-")
        if (dev := path.with_name(f"{language}-dev")).exists():
            test = [(lemma, [form], tags) for lemma, form, tags in _triples(dev)]
            splits.append(
                Split(f"{language}-{size}", "letters", _triples(path), test[: 200 if options.quick else None])
            )
    return splits


def _triples(path: Path) -> list[Triple]:
    triples = []
    lines = csv.reader(io.StringIO(unicodedata.normalize("NFC", upsynth.read_text(path)), newline=""), "excel-tab")
    try:
        for cells in filter(None, ([" ".join(cell.split()) for cell in line if cell.strip()] for line in lines)):
            if len(cells) != 3 or ";" in cells[0] or not re.match(r"[A-Z0-9]+(?![a-z])", cells[2]):
                raise csv.Error("a line must be a lemma, a form and tags such as V;PST, with tabs between")
            triples.append((tuple(cells[0]), tuple(cells[1]), cells[2]))
    except csv.Error as error:
        raise InputError(str(error), path, lines.line_num) from error
    if not triples:
        raise InputError("holds no forms", path)
    return triples


def paradigms_text(paradigms: Iterable[Mapping[str, Form]]) -> str:
    """Triples in ARPAbet, with numbers for lemmas, so that a learner must find the stems itself."""
    cells = ((i, tag, form) for i, forms in enumerate(paradigms) for tag, form in forms.items())
    return "".join(f"v{i}\t{' '.join(form)}\t{tag}\n" for i, tag, form in cells)

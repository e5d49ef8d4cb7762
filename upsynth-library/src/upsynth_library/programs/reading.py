"""Corpora in files: a JSON array of S-expressions, or plain text with one after another."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from upsynth import Dataset, InputError, Observation, Trees, find_files, read_text
from upsynth_library.programs.expressions import MOST_TOKENS, SYMBOLS, WORDS, count_tokens, parse, spell

SUFFIXES = (".json", ".txt", ".lisp", ".scm", ".sexp")
MOST_BYTES = 20_000_000
MOST_INDEX = 255
"""The search keeps a copy of a tree for each binder that it can be moved out from under."""
READ = "files"
_TOO_LARGE = f"the corpus is over the limit of {MOST_TOKENS:,} tokens; learn from a part, and `explain` the rest"


def canonical(text: str) -> str:
    """The program with single spaces and no needless brackets. Raises ValueError if it is not a program."""
    symbols = SYMBOLS.findall(text)
    if len(symbols) > MOST_TOKENS:
        raise ValueError(f"it has more than the limit of {MOST_TOKENS:,} tokens")
    for symbol in dict.fromkeys(symbols):
        if re.fullmatch(r"#[0-9]+", symbol):
            raise ValueError(f"{symbol[:20]} is how a subroutine's parameter is written; rename it")
        if re.fullmatch(r"\$[0-9]+", symbol) and (len(symbol) > 9 or int(symbol[1:]) > MOST_INDEX):
            raise ValueError(f"the index {symbol[:20]} is above the limit of ${MOST_INDEX}")
    trees = Trees()
    return spell(trees, parse(trees, text))


def check(value: object, name: object) -> None:
    """Raises `InputError` unless the value is a program."""
    try:
        if not isinstance(value, str):
            raise ValueError("give each program as text")
        canonical(value)
    except ValueError as error:
        raise InputError(f"program {str(name)[:80]}: {error}") from error


def check_corpus(dataset: Dataset) -> None:
    """Refuses a corpus that is too large, or that was given in memory and holds something else than programs."""
    for each in dataset.observations if dataset.source != READ else ():
        check(each.value, each.name)
    if sum(count_tokens(each.value) for each in dataset.observations) > MOST_TOKENS:
        raise InputError(_TOO_LARGE)


def read(paths: Iterable[Path], encoding: str | None) -> Dataset:
    files, notes = find_files(paths, SUFFIXES)
    observations = []
    for path in files:
        text = read_text(path, encoding, MOST_BYTES)
        is_json = text.lstrip().startswith(("[", "{"))
        for number, program in _items(text, path) if is_json else _lines(text):
            try:
                observations.append(Observation(f"{path}:{number}", canonical(program)))
            except ValueError as error:
                cause, line = (f"program {number}: {error}", None) if is_json else (str(error), number)
                raise InputError(cause, path, line) from error
    return Dataset(observations, notes, source=READ)


def _items(text: str, path: Path) -> Iterator[tuple[int, str]]:
    try:
        items = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"is not JSON: {error.msg}", path, error.lineno) from error
    except (RecursionError, ValueError):
        items = None
    if not (isinstance(items, list) and all(isinstance(item, str) for item in items)):
        raise InputError('must be an array of strings, such as ["(f a)", "(f b)"]', path)
    return enumerate(items, 1)


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Each program with its first line's number. It goes on until its brackets close, and `;` starts a comment."""
    words: list[str] = []
    depth = first = 0
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        for word in WORDS.findall(line):
            if word.startswith(";"):
                break
            first = first if words else number
            depth += (word == "(") - (word == ")")
            words.append(word)
        if words and depth <= 0:
            yield first, " ".join(words)
            words, depth = [], 0
    if words:
        yield first, " ".join(words)

"""Reads corpora of S-expressions: text with one program after another, a JSON array, JSON Lines, or DreamCoder's files.

DreamCoder's JSON has a *frontier* for each task, which lists the programs that solve it. It may also declare
*inventions*, the subroutines that it learned earlier, written `#(lambda ...)`. Each program is checked, and an error
names its file and its line or position.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from attrs import frozen

from upsynth import Dataset, InputError, Observation, find_files, read_text
from upsynth_library.programs import syntax
from upsynth_library.programs.expressions import INVENTION, LEXEME, MAX_TOKENS, NESTING, STRING, count_tokens
from upsynth_library.programs.language import program_of

LISP_SUFFIXES = (".lisp", ".scm", ".rkt")
SUFFIXES = (".json", ".jsonl", ".txt", ".sexp", *LISP_SUFFIXES)
MAX_BYTES = 20_000_000

_COMMENT_OR_LITERAL = re.compile(rf"(?<![^\s()])(?:{STRING}|'.'|#\\.|#;|(?P<block>#\|))|(?P<line>;.*)")
"""Matches a comment, or a string or character literal, which is matched so that a ';' in it starts no comment."""
_BLOCK_MARK = re.compile(r"#\||\|#")


@frozen
class FileSource:
    """Marks a data set as read from files, and so already checked."""

    inventions: tuple[str, ...]
    """The inventions that DreamCoder's grammar declares, in its order. Empty unless all the files agree on them."""


class _Entry(NamedTuple):
    """A program as a file has it. `number` is its line if `is_line`, and otherwise its position in the file."""

    number: int
    text: str
    is_line: bool
    task: str | None = None


def read(paths: Iterable[Path], encoding: str | None) -> Dataset:
    """Returns the programs in the files and folders. Raises `InputError` at the first that is not in the language."""
    files, notes = find_files(paths, SUFFIXES)
    observations: list[Observation] = []
    grammars = set()
    for path in files:
        entries, inventions = _entries(re.sub(r"\r\n?", "\n", read_text(path, encoding, MAX_BYTES)), path)
        observations += _observations(entries, path)
        grammars.add(inventions)
        if tasks := {entry.task for entry in entries} - {None}:
            notes.append(f"{path}: read DreamCoder's frontiers of {len(tasks):,} solved tasks")
    return Dataset(observations, notes, source=FileSource(grammars.pop() if len(grammars) == 1 else ()))


def check_corpus(dataset: Dataset) -> None:
    """Raises `InputError` if the corpus is too large, or was given in memory and holds anything but programs."""
    if not isinstance(dataset.source, FileSource):
        check_programs(dataset.observations)
    if sum(count_tokens(program_of(observation.value)) for observation in dataset.observations) > MAX_TOKENS:
        raise InputError(
            f"the corpus is over the limit of {MAX_TOKENS:,} tokens; learn from a part, and `explain` the rest"
        )


def check_programs(observations: Iterable[Observation]) -> None:
    """Raises `InputError` unless each value is a program, or a pair of a task's name and a program."""
    programs = []
    for observation in observations:
        match observation.value:
            case str(program) | tuple((str() | int(), str(program))):
                programs.append((observation.name[:80], program))
            case _:
                raise InputError(f"program {observation.name[:80]}: give it as text, or as a pair (task, text)")
    is_lisp = syntax.looks_like_lisp(program for _, program in programs)
    for name, program in programs:
        try:
            syntax.checked(program, is_lisp)
        except ValueError as error:
            raise InputError(f"program {name}: {error}") from error


def _observations(entries: list[_Entry], path: Path) -> Iterator[Observation]:
    """Yields a file's programs in canonical form. Raises `InputError`, with its place, at one that is malformed."""
    is_lisp = path.suffix.lower() in LISP_SUFFIXES or syntax.looks_like_lisp(entry.text for entry in entries)
    for entry in entries:
        try:
            program = syntax.checked(entry.text, is_lisp)
        except ValueError as error:
            if entry.is_line:
                raise InputError(str(error), path, entry.number) from error
            task = "" if entry.task is None else f", of the task {entry.task[:80]!r}"
            raise InputError(f"program {entry.number}{task}: {error}", path) from error
        yield Observation(f"{path}:{entry.number}", program if entry.task is None else (entry.task, program))


def _entries(text: str, path: Path) -> tuple[list[_Entry], tuple[str, ...]]:
    """Returns a file's programs, and the inventions that it declares. Its name or first characters tell its format."""
    start, suffix = text.lstrip(), path.suffix.lower()
    if start.startswith('"(') or (suffix == ".jsonl" and not start.startswith("[")):
        return list(_json_lines(text, path)), ()
    if suffix != ".json" and not start.startswith(("[", "{")):
        return list(_expressions(_without_comments(text, path))), ()
    document = _json(text, path)
    if isinstance(document, dict) and "frontiers" in document:
        try:
            return _frontiers(document, path), _declared_inventions(document)
        except (AttributeError, KeyError, TypeError) as error:
            form = '{"frontiers": [{"task": "name", "programs": [{"program": "(f a)"}]}]}'
            raise InputError(f"is not in DreamCoder's form, which is {form}", path) from error
    if not (isinstance(document, list) and all(isinstance(item, str) for item in document)):
        raise InputError('must be an array of strings, such as ["(f a)", "(f b)"], or DreamCoder\'s frontiers', path)
    return [_Entry(number, item, is_line=False) for number, item in enumerate(document, 1)], ()


def _json(text: str, path: Path, first_line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"is not JSON: {error.msg}", path, first_line + error.lineno - 1) from error
    except (RecursionError, ValueError) as error:
        raise InputError("is JSON that is nested too deeply, or has a number that is too long", path) from error


def _json_lines(text: str, path: Path) -> Iterator[_Entry]:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        if not isinstance(program := _json(line, path, number), str):
            raise InputError('each line of JSON Lines must be a string, such as "(f a)"', path, number)
        yield _Entry(number, program, is_line=True)


def _frontiers(document: dict[str, Any], path: Path) -> list[_Entry]:
    """Returns the programs of DreamCoder's file, with their tasks.

    Frontiers of one file are different tasks. Those of different files are one task if they have the same name.
    """
    entries: list[_Entry] = []
    tasks = set()
    for position, frontier in enumerate(document["frontiers"], 1):
        task = str(frontier.get("task", frontier.get("name", f"{path}, task {position}")))
        if task in tasks:
            task = f"{task} (task {position})"
        tasks.add(task)
        for solution in frontier["programs"]:
            if not isinstance(solution["program"], str):
                raise TypeError("a program is not text")
            entries.append(_Entry(len(entries) + 1, solution["program"], is_line=False, task=task))
    return entries


def _declared_inventions(document: dict[str, Any]) -> tuple[str, ...]:
    expressions = (production["expression"] for production in document.get("DSL", {}).get("productions", ()))
    return tuple(expression for expression in expressions if expression.startswith(INVENTION))


def _without_comments(text: str, path: Path) -> str:
    """Removes `; line` and `#| block |#` comments, and keeps every line's number."""
    pieces = []
    kept_from = position = 0
    while match := _COMMENT_OR_LITERAL.search(text, position):
        position = _end_of_block(text, match.start(), path) if match["block"] else match.end()
        if match["line"] and _may_be_a_symbol(match):
            cause = "a ';' inside a word starts a comment, which hides a ')'; for symbols with ';', use a JSON array"
            raise InputError(cause, path, text.count("\n", 0, position) + 1)
        if match["block"] or match["line"]:
            pieces += [text[kept_from : match.start()], " ", "\n" * text.count("\n", match.start(), position)]
            kept_from = position
    return "".join([*pieces, text[kept_from:]])


def _may_be_a_symbol(comment: re.Match[str]) -> bool:
    """Returns whether a line comment looks like the rest of a symbol and of its program, as in `(form N;PL)`."""
    previous = comment.string[comment.start() - 1 : comment.start()]
    return previous.isalnum() and comment[0].count(")") > comment[0].count("(")


def _end_of_block(text: str, start: int, path: Path) -> int:
    """Returns the position after the block comment that opens at `start`. Block comments nest."""
    depth = 0
    for mark in _BLOCK_MARK.finditer(text, start):
        depth += 1 if mark[0] == "#|" else -1
        if not depth:
            return mark.end()
    raise InputError("a '#|' comment is never closed", path, text.count("\n", 0, start) + 1)


def _expressions(text: str) -> Iterator[_Entry]:
    """Splits text into programs. A program starts on a new line, and goes on until its brackets close."""
    lines: list[str] = []
    depth = first_line = 0
    for number, line in enumerate(text.split("\n"), 1):
        if not (lexemes := LEXEME.findall(line)):
            continue
        if not lines:
            first_line = number
        lines.append(line)
        depth += sum(NESTING.get(lexeme, 0) for lexeme in lexemes)
        if depth <= 0:
            yield _Entry(first_line, "\n".join(lines), is_line=True)
            lines, depth = [], 0
    if lines:
        yield _Entry(first_line, "\n".join(lines), is_line=True)

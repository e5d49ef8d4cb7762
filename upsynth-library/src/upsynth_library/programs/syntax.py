"""Checks that a program is a curried lambda term with de Bruijn indices, such as `(lambda (f $0 1))`.

Scheme and Lisp look the same, but they name their variables and distinguish `(f)` from `f`. What would not survive as
written is refused, with a message that names the cause. A *lexeme* is a bracket or a symbol. An *invention*, `#(...)`,
is a closed term that DreamCoder learned earlier.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from attrs import define

from upsynth import Trees
from upsynth_library.programs.expressions import INVENTION, LEXEME, MAX_TOKENS, STRING, canonical, tokenize

MAX_INDEX = 255
"""The highest de Bruijn index. The search keeps a copy of a tree for each lambda that it can be moved out of."""
MAX_QUOTED = 20
"""An error message quotes at most this many characters of a symbol."""

_WORD_START = r"(?<![^\s()])"
_LISP_FORM = re.compile(r"(?<!\()\((?:define|defun|let|let\*|letrec|cond)\s")
_READER_SYNTAX = re.compile(
    rf"""{_WORD_START}(?:
        {STRING}
        | (?P<quotation>(?:\#?['`]|,@?)\()
        | (?P<character>\#\\[()\ ])
        | (?P<datum_comment>\#;)
        | (?P<fence>```)
        | (?P<square_bracket>\[)
        | (?P<unclosed_string>")
    )""",
    re.VERBOSE,
)
_NEVER_READ = {
    "quotation": "is a Lisp quotation, which would be read as two arguments; write (quote (...))",
    "character": "is a Scheme character that cannot be read as a symbol; give it a name, such as #\\space",
    "fence": "is a Markdown code fence; remove it",
    "datum_comment": "is a Scheme datum comment; remove the expression, or put it between #| and |#",
}
_NOT_READ_IN_LISP = {
    "square_bracket": "starts a list in Scheme, but only round brackets do here",
    "unclosed_string": "starts a string that does not end on its line; write \\n for a line break",
}


def looks_like_lisp(programs: Iterable[str]) -> bool:
    """Returns whether any of the programs has a special form of Scheme or Lisp, such as `define` or `let`."""
    return any(map(_LISP_FORM.search, programs))


def checked(text: str, is_lisp: bool) -> str:
    """Returns the program in canonical form. Raises ValueError, with the cause, if it is outside the language.

    If `is_lisp`, every bracket has a meaning, so a program is refused if the canonical form would lose one.
    """
    lexemes = LEXEME.findall(text)
    if len(lexemes) - lexemes.count("(") - lexemes.count(")") > MAX_TOKENS:
        raise ValueError(f"it has more than the limit of {MAX_TOKENS:,} tokens")
    _check_reader_syntax(text, is_lisp)
    _check_symbols(lexemes)
    program = canonical(text)
    _check_lambdas(lexemes)
    if is_lisp and tokenize(program).count("(") != tokenize(text).count("("):
        raise ValueError(
            "it looks like Scheme or Lisp, whose brackets cannot be kept: application is curried here, so (f) is f and "
            "((f a) b) is (f a b). Start each list with a symbol, as in (call f) and (bindings (bind n 1))"
        )
    return program


def _check_reader_syntax(text: str, is_lisp: bool) -> None:
    """Refuses the syntax of Lisp's reader that would be misread as symbols, such as a quotation."""
    causes = _NEVER_READ | _NOT_READ_IN_LISP if is_lisp else _NEVER_READ
    for match in _READER_SYNTAX.finditer(text):
        if match.lastgroup in causes:
            raise ValueError(f"{match[0]} {causes[match.lastgroup]}")


def _check_symbols(lexemes: Iterable[str]) -> None:
    """Refuses a symbol that is written like a parameter, and an index that is too high."""
    for symbol in dict.fromkeys(lexemes):
        if symbol[0] not in "#$" or not re.fullmatch("[0-9]+", symbol[1:]):
            continue
        if symbol[0] == "#":
            raise ValueError(f"{symbol[:MAX_QUOTED]} is how a subroutine's parameter is written; rename it")
        if len(symbol) > MAX_QUOTED or int(symbol[1:]) > MAX_INDEX:
            raise ValueError(f"the index {symbol[:MAX_QUOTED]} is above the limit of ${MAX_INDEX}")


@define
class _OpenList:
    """A list whose closing bracket has not been reached."""

    lambdas: int | None
    """The number of lambdas between here and the start of the enclosing invention. None outside any invention."""
    length: int = 0
    is_lambda: bool = False


def _check_lambdas(lexemes: Iterable[str]) -> None:
    """Refuses a lambda that names its variables, and an invention that has a free variable. Brackets must balance."""
    open_lists = [_OpenList(None)]
    for lexeme in lexemes:
        if lexeme == ")":
            open_lists.pop()
            continue
        current = open_lists[-1]
        current.length += 1
        if current.is_lambda and current.length > 2:
            raise ValueError(
                "a lambda has more than a body, as in Scheme's (lambda (x) (f x)). Named variables are not supported; "
                "use de Bruijn indices, as in (lambda (f $0))"
            )
        if lexeme in ("(", INVENTION):
            open_lists.append(_OpenList(0 if lexeme == INVENTION else current.lambdas))
        elif lexeme in Trees.BINDERS and current.length == 1:
            current.is_lambda = True
            if current.lambdas is not None:
                current.lambdas += 1
        elif current.lambdas is not None and _is_index(lexeme) and int(lexeme[1:]) >= current.lambdas:
            raise ValueError(f"an invention, #(...), must be a closed term, but {lexeme} is free in one")


def _is_index(symbol: str) -> bool:
    return symbol[0] == "$" and symbol.isascii() and symbol[1:].isdecimal()

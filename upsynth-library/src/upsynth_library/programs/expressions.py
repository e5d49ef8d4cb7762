"""Parses and prints S-expressions as curried trees, in which `(f a b)` is `((f a) b)`.

A tree is an int in a `Trees` store, which has its label and children. A lambda is a node with one child, its body,
and its variables are de Bruijn indices such as `$0`. An *invention*, such as `#(lambda (+ $0 1))`, is a closed term
that DreamCoder learned earlier. It is a single symbol here, as it is in Stitch.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import count

from upsynth import Trees

APPLY = ("apply",)
"""The label of an application, which no symbol can equal."""
MAX_TOKENS = 1_000_000
"""The largest corpus, which keeps the search within about 2 GB. It also stops a library that would expand for ever."""
STEPS_PER_TOKEN = 4
"""Printing takes fewer steps than this for each token of the result, unless the library is damaged."""

INVENTION = "#("
STRING = r'"(?:[^"\\\n]|\\.)*"'
LEXEME = re.compile(rf"{STRING}(?![^\s()])|\(\s*\)|#\(|[^\s()]+|[()]")
"""A quoted string, the empty list, the start of an invention, any other symbol, or a bracket."""
NESTING = {"(": 1, INVENTION: 1, ")": -1}
"""What each bracket adds to the depth."""


def tokenize(text: str) -> list[str]:
    """Returns the text's brackets and symbols. A whole invention is one symbol."""
    lexemes = LEXEME.findall(text)
    return _join_inventions(lexemes) if INVENTION in text else lexemes


def _join_inventions(lexemes: Iterable[str]) -> list[str]:
    """Returns the lexemes with those of each invention joined into one word, with standard spacing."""
    words: list[str] = []
    invention: list[str] = []
    depth = 0
    for lexeme in lexemes:
        if not depth and lexeme != INVENTION:
            words.append(lexeme)
            continue
        if depth and lexeme != ")" and invention[-1] not in ("(", INVENTION):
            invention.append(" ")
        invention.append(lexeme)
        depth += NESTING.get(lexeme, 0)
        if not depth:
            words.append("".join(invention))
            invention = []
    if depth:
        raise ValueError("a '#(' is never closed")
    return words


def symbols_in(text: str) -> list[str]:
    """Returns the text's symbols, in order and with repeats."""
    return [word for word in tokenize(text) if word not in NESTING]


def count_tokens(text: str) -> int:
    """Returns the number of symbols in the text. Brackets are free."""
    return len(symbols_in(text))


def unused_names(prefix: str, taken: Collection[str]) -> Iterator[str]:
    """Yields the prefix followed by 0, 1, 2 and so on, except for the names that are taken."""
    return (name for number in count() if (name := f"{prefix}{number}") not in taken)


def application(trees: Trees, function: int, arguments: Sequence[int]) -> int:
    """Returns the tree that applies `function` to the arguments, one at a time."""
    for argument in arguments:
        function = trees.add(APPLY, (function, argument))
    return function


def parse(trees: Trees, text: str) -> int:
    """Returns the tree of one expression. Raises ValueError if the text is anything else."""
    open_lists: list[list[int]] = [[]]
    for word in tokenize(text):
        if word == "(":
            open_lists.append([])
        elif word != ")":
            open_lists[-1].append(trees.add("()" if word[0] == "(" else word))  # The empty list may hold spaces.
        elif len(open_lists) == 1:
            raise ValueError("a ')' closes nothing")
        else:
            head, *rest = open_lists.pop()
            if rest and trees.labels[head] in Trees.BINDERS and not trees.children[head]:
                head = trees.add(trees.labels[head], (rest.pop(0),))
            open_lists[-1].append(application(trees, head, rest))
    if len(open_lists) > 1:
        raise ValueError("a '(' is never closed")
    if len(open_lists[0]) != 1:
        raise ValueError("a program is one expression; put brackets round it" if open_lists[0] else "it is empty")
    return open_lists[0][0]


def unparse(trees: Trees, tree: int, *, inline: Mapping[Hashable, int] = {}, names: Mapping[Hashable, str] = {}) -> str:
    """Returns the tree's text.

    A call of a subroutine in `inline`, which maps names to bodies, is replaced by its body. A label in `names` is
    printed as that name.
    """
    labels, children = trees.labels, trees.children
    pieces = []
    stack: list[int | None] = [tree]  # None stands for a closing bracket.
    steps = 0
    while stack:
        if (head := stack.pop()) is None:
            pieces.append(")")
            continue
        arguments = []  # From last to first, which is also their order on the stack.
        while True:  # Collect the arguments of curried applications, and expand calls, until the head is neither.
            steps += 1
            if steps > STEPS_PER_TOKEN * MAX_TOKENS:
                raise ValueError(f"a program expands to more than {MAX_TOKENS:,} tokens")
            label = labels[head]
            if label == APPLY:
                head, argument = children[head]
                arguments.append(argument)
            elif label in inline and len(arguments) >= trees.arity[body := inline[label]]:
                head = trees.fill(body, [arguments.pop() for _ in range(trees.arity[body])])
            else:
                break
        pieces.append(" ")
        operands = children[head][::-1]
        # An applied lambda has brackets of its own: ((lambda body) argument).
        lists = [arguments, operands] if head in trees.binders else [[*arguments, *operands]]
        for items in filter(None, lists):
            pieces.append("(")
            stack += [None, *items]
        pieces.append(names.get(label, str(label)))
    return "".join(pieces)[1:]


def canonical(text: str) -> str:
    """Returns the program with single spaces and no needless brackets. Raises ValueError if it is not a program."""
    trees = Trees()
    return unparse(trees, parse(trees, text))

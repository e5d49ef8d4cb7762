"""S-expressions as curried trees: `(f a b)` is `((f a) b)`."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping, Sequence
from functools import reduce

from upsynth import Trees

APPLY = ("apply",)
"""The label of an application, which no symbol can equal."""
MOST_TOKENS = 1_000_000
"""In a corpus, which keeps the search within about 2 GB. It also stops a damaged library that would expand for ever."""

_SYMBOL = r'"(?:[^"\\\n]|\\.)*"(?![^\s()])|\(\s*\)|[^\s()]+'
SYMBOLS, WORDS = re.compile(_SYMBOL), re.compile(rf"{_SYMBOL}|[()]")


def count_tokens(text: str) -> int:
    """Each symbol is a token, and brackets are free."""
    return len(SYMBOLS.findall(text))


def applied(trees: Trees, head: int, arguments: Sequence[int]) -> int:
    return reduce(lambda function, argument: trees.add(APPLY, (function, argument)), arguments, head)


def parse(trees: Trees, text: str) -> int:
    """The tree of one expression. Raises ValueError if the text is anything else."""
    open_lists: list[list[int]] = [[]]
    for word in WORDS.findall(text):
        if word == "(":
            open_lists.append([])
        elif word != ")":
            open_lists[-1].append(trees.add("()" if word[0] == "(" else word))
        elif len(open_lists) == 1:
            raise ValueError("a ')' closes nothing")
        else:
            head, *rest = open_lists.pop()
            if rest and trees.labels[head] in Trees.BINDERS and not trees.children[head]:
                head = trees.add(trees.labels[head], (rest.pop(0),))
            open_lists[-1].append(applied(trees, head, rest))
    if len(open_lists) > 1:
        raise ValueError("a '(' is never closed")
    if len(open_lists[0]) != 1:
        raise ValueError("a program is one expression; put brackets round it" if open_lists[0] else "it is empty")
    return open_lists[0][0]


def spell(trees: Trees, tree: int, bodies: Mapping[Hashable, int] = {}, names: Mapping[Hashable, str] = {}) -> str:
    """The tree's text, with each call of one of `bodies` expanded, and with `names` in place of those labels."""
    labels, children, words = trees.labels, trees.children, []
    waiting: list[int | None] = [tree]
    steps = 0
    while waiting:
        if (head := waiting.pop()) is None:
            words.append(")")
            continue
        arguments = []
        while True:
            if (steps := steps + 1) > 4 * MOST_TOKENS:
                raise ValueError(f"a program expands to more than {MOST_TOKENS:,} tokens")
            label = labels[head]
            if label == APPLY:
                head, last = children[head]
                arguments.append(last)
            elif label in bodies and len(arguments) >= trees.arity[body := bodies[label]]:
                head = trees.fill(body, [arguments.pop() for _ in range(trees.arity[body])])
            else:
                break
        lists = [arguments, children[head][::-1]] if head in trees.binders else [[*arguments, *children[head][::-1]]]
        words.append(" ")
        for items in filter(None, lists):
            words.append("(")
            waiting += [None, *items]
        words.append(names.get(label, str(label)))
    return "".join(words)[1:]

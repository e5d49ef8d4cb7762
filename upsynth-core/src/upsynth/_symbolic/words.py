"""Operations on strings that a solver has yet to choose (Ellis and others, 2015, supplement 3.2).

A `Word` is a string term: a variable ("text"), a concatenation ("concat"), or a conditional ("either"). Its parts may
also be constants, which are a str or a tuple of str, or `Cases`, which is one of several constants with a condition for
each. Every function here takes all three. Questions about a word, such as its length or its last symbol, are pushed
down to the variables in it.
"""

from __future__ import annotations

import math
import operator
from functools import reduce
from typing import Any

from upsynth._errors import TermError
from upsynth._symbolic.cases import from_guards, pick_case, tabulate, terms_in
from upsynth._symbolic.logic import all_of, any_of, pick_truth
from upsynth._symbolic.numbers import as_number, pick, total
from upsynth._symbolic.terms import Cases, Quantity, Term, Truth, Word


def is_string(value: Any) -> bool:
    if isinstance(value, Cases):
        return all(map(is_string, value.guards))
    return isinstance(value, Word | str) or (type(value) is tuple and all(type(item) is str for item in value))


def parts_of(word: Any) -> tuple[Any, ...]:
    """Returns the parts whose concatenation is the string. An empty constant has none."""
    if type(word) is Word:
        return word.args if word.op == "concat" else (word,)
    if type(word) is Cases:
        return (word,)
    if not isinstance(word, str | tuple) or terms_in(word):
        raise TermError("a Text can be joined to, or chosen instead of, only another Text, a string or a Choice")
    return (word,) if word else ()


def types_of(word: Any) -> set[type]:
    """Returns the types that a string's value may have: str, tuple or both."""
    if type(word) is Cases:
        return {kind for value in word.guards for kind in types_of(value)}
    if type(word) is not Word:
        return {tuple if isinstance(word, tuple | list) else type(word)}
    if word.op == "text":
        return {type(word.args[0].values.alphabet)}
    strings = word.args[1:] if word.op == "either" else word.args
    return {kind for string in strings for kind in types_of(string)}


def concat(parts: tuple[Any, ...]) -> Any:
    """Returns the concatenation of one or more parts."""
    if len(parts) == 1:
        return parts[0]
    for part in parts:
        if type(part) is Word:
            return Word(part.pool, "concat", parts)
    if (cases := next((part for part in parts if type(part) is Cases), None)) is None:
        return reduce(operator.add, parts)
    return Word(next(iter(cases.guards.values())).pool, "concat", parts)


def either(condition: Truth, a: Any, b: Any) -> Any:
    """Returns `a if condition else b`. A common first part stays outside, so that other strings can share the rest."""
    left, right = parts_of(a), parts_of(b)
    if len(left) == len(right) == 2 and left[0] is right[0]:
        return concat((left[0], either(condition, left[1], right[1])))
    return condition.pool.atom(Word, "either", condition, a, b)


def equals(word: Any, constant: Any) -> Any:
    """Returns `word == constant`. Constant parts at either end of the word are matched at once."""
    if type(word) is not Word:
        return word.guards.get(constant, False) if type(word) is Cases else word == constant
    if word.op == "concat":
        first, final = word.args[0], word.args[-1]
        if not isinstance(first, Term):
            return constant[: len(first)] == first and equals(concat(word.args[1:]), constant[len(first) :])
        if not isinstance(final, Term):
            return constant[-len(final) :] == final and equals(concat(word.args[:-1]), constant[: -len(final)])
    elif word.op == "text" and word.args[0].values.cost(constant) == math.inf:
        return False
    return word.pool.atom(Truth, "equals", word, constant)


def unfold(word: Word, constant: Any) -> Any:
    """Returns `word == constant` for an "either" or a "concat", as a formula over the comparisons of its parts."""
    if word.op == "either":
        condition, a, b = word.args
        return pick_truth(condition, equals(a, constant), equals(b, constant))
    first, *others = word.args
    rest = concat(tuple(others))
    cuts = ((cut, equals(first, constant[:cut])) for cut in range(len(constant) + 1))
    return any_of(all_of((start, equals(rest, constant[cut:]))) for cut, start in cuts if start is not False)


def length(word: Any) -> Any:
    """Returns `len(word)`."""
    if type(word) is not Word:
        return tabulate(len, (word,)) if type(word) is Cases else len(word)
    if word.op == "text":
        return as_number(word.pool.atom(Quantity, "length", word.args[0]))
    if word.op == "concat":
        return total(map(length, word.args))
    condition, a, b = word.args
    return pick(condition, as_number(length(a)), as_number(length(b)))


def last(word: Any) -> Any:
    """Returns the last symbol of a string, or None if it is empty."""
    return symbol_at(word, -1)


def symbol_at(word: Any, position: int) -> Any:
    """Returns the symbol at a position from 0, or the last for -1. Returns None if the string is too short."""
    if not isinstance(word, Term):
        return word[position] if len(word) > max(position, 0) else None
    if not isinstance(word, Word):
        return tabulate(symbol_at, (word, position))
    if position < -1:
        raise TermError("symbol_at takes a position from 0, or -1 for the last")
    if word.op == "either":
        condition, a, b = word.args
        return pick_case(condition, symbol_at(a, position), symbol_at(b, position))
    if word.op == "text":
        return _symbol_of_variable(word, position)
    return _symbol_of_concatenation(word.args[0], concat(word.args[1:]), position)


def _symbol_of_variable(word: Word, position: int) -> Any:
    """Returns a case for each symbol of the variable's alphabet, and one for None if it may be too short."""
    (variable,) = word.args
    hole = variable.values
    if position >= hole.longest:
        return None
    guards = {symbol: word.pool.atom(Truth, "symbol", variable, position, symbol) for symbol in hole.alphabet}
    needed = max(position, 0) + 1
    is_too_short = hole.shortest < needed and length(word) < needed
    return from_guards({**guards, None: is_too_short})


def _symbol_of_concatenation(first: Any, rest: Any, position: int) -> Any:
    """Returns a symbol of `first + rest`. It is in `rest` for each length of `first` that ends before the position."""
    if position < 0:
        return tabulate(lambda late, early: early if late is None else late, (last(rest), last(first)))
    symbol = symbol_at(first, position)
    for first_length in range(position + 1):
        condition = length(first) == first_length
        if condition is not False:
            shifted = symbol_at(rest, position - first_length)
            symbol = shifted if condition is True else pick_case(condition, shifted, symbol)
    return symbol


def longest(word: Any) -> int:
    """Returns the greatest length that a string can have."""
    if type(word) is not Word:
        return max(map(len, word.guards)) if type(word) is Cases else len(word)
    if word.op == "text":
        return int(word.args[0].values.longest)
    return sum(map(longest, word.args)) if word.op == "concat" else max(map(longest, word.args[1:]))

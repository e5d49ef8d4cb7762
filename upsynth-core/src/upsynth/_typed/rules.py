"""Derives a probabilistic context-free grammar from the signatures of typed functions.

A non-terminal is a type together with a *scope*: the types of the variables that the enclosing lambdas bind. Its rules
are the variables and constants of that type, the functions that return it, the conditional, and the recursive call. For
example, `keep(test: Callable[[int], bool], items: list[int])` gives `<list[int]>` a rule with the parts `<bool> | int`
and `<list[int]>`. A polymorphic function has a rule for each *instance* of its type variables. A *hole* is a set of
literal values, and a *definition* is a value that a program computes first, and that its body may use by name.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, partial
from itertools import chain, count, islice
from string import ascii_lowercase
from typing import Any, Literal, NamedTuple

from attrs import frozen

from upsynth._errors import DomainError
from upsynth._language.grammar import Grammar, Rule
from upsynth._language.holes import Hole
from upsynth._typed.signatures import Parameter, Signature, instantiate
from upsynth._typed.types import BOOL, Type, converter

Kind = Literal["variable", "constant", "call", "conditional", "recursion"]

START = "program"
"""The name of the start symbol, and of its only rule."""
CONDITIONAL, RECURSE = "if", "recurse"
"""The built-in forms' names, as keys of a language's weights."""
SHARES = {"variable": 2.0, "constant": 1.0, "function": 2.0}
"""How a non-terminal's probability is divided among the kinds of rule that it has. Most nodes of a tree are leaves, so
leaves keep their share however many functions there are."""
LONE_CONDITIONAL_SHARE = 0.05
"""The functions' share where the conditional is the only one. It would otherwise be the likeliest rule of its type."""
NESTED_INSTANCE_WEIGHT = 0.25
"""Among one function's instances, each level of nesting in a type variable multiplies the weight by this."""
MOST_RULES = 50_000
"""A larger grammar takes seconds to build, and too long to search."""


@frozen(cache_hash=True)
class Specification:
    """All that determines a language's grammar. It is hashable, so that each process derives the grammar once."""

    signatures: tuple[Signature, ...]
    inputs: tuple[tuple[str, Type], ...]
    hidden: tuple[tuple[str, Type], ...]
    """The further inputs, whose values are inferred."""
    definitions: tuple[tuple[str, Signature], ...]
    output: Type
    constants: tuple[tuple[Type, Hole], ...]
    weights: tuple[tuple[str, float], ...]
    recursive: bool
    nesting: int
    """How many containers deep a type variable may make a type."""
    most_variables: int
    """How many lambda variables may be in scope at once."""

    @property
    def arguments(self) -> tuple[tuple[str, Type], ...]:
        """The program's own parameters."""
        return self.inputs + self.hidden

    @property
    def parts(self) -> list[Symbol]:
        """The parts of a whole program: a subprogram for each definition, and then the body, which can use them."""
        defined = [Symbol(signature.result, (), name) for name, signature in self.definitions]
        return [*defined, Symbol(self.output, tuple(symbol.type for symbol in defined))]

    def state_index(self, position: int) -> int:
        """Returns a variable's index in a running program's state, where a recursion's frame follows the arguments."""
        return position + 1 if self.recursive and position >= len(self.arguments) else position

    def lambda_names(self, bound: int, added: int) -> list[str]:
        """Returns the names of `added` further variables, where `bound` are in scope. Defined names come first."""
        defined = [name for name, _ in self.definitions]
        signatures = [*self.signatures, *(signature for _, signature in self.definitions)]
        taken = {*defined, *(name for name, _ in self.arguments), *(signature.name for signature in signatures)}
        letters = (
            letter + str(lap or "") for lap in count() for letter in ascii_lowercase
        )  # a to z, then a1 and so on.
        return list(islice(chain(defined, (name for name in letters if name not in taken)), bound, bound + added))


class Symbol(NamedTuple):
    """A non-terminal: expressions of one type, under lambdas that bind variables of the types in `scope`."""

    type: Type
    scope: tuple[Type, ...] = ()
    defines: str = ""
    """If it is a definition's, the name that it defines. Its only rule then calls that definition's function."""

    def __str__(self) -> str:
        return f"<{self.defines} :=>" if self.defines else _in_scope(f"<{self.type}>", self.scope)


class TypedRule(NamedTuple):
    """A production. `position` is a variable's place among the program's arguments and then the scope."""

    symbol: Symbol
    kind: Kind
    signature: Signature
    parts: tuple[Symbol | Hole, ...] = ()
    position: int = 0

    @property
    def name(self) -> str:
        if self.symbol.defines:
            return f"{self.symbol.defines} := {self.signature.name}"
        bindings = ", ".join(map(str, self.signature.bindings))
        return _in_scope(self.signature.name + (f"[{bindings}]" if bindings else ""), self.symbol.scope)


@frozen(eq=False)
class TypedGrammar:
    """A grammar, with the typed production behind each rule."""

    grammar: Grammar
    rules: Mapping[Symbol, list[TypedRule]]


def _in_scope(name: str, scope: tuple[Type, ...]) -> str:
    return f"{name} | {', '.join(map(str, scope))}" if scope else name


@lru_cache(maxsize=8)
def derive_grammar(specification: Specification) -> TypedGrammar:
    """Returns the grammar. Raises `DomainError` if no program has the output's type, or a function has no use."""
    data_types = [specification.output, *(kind for _, kind in specification.arguments)]
    data_types += [signature.result for _, signature in specification.definitions]
    data_types += [kind for kind, _ in specification.constants]
    instances = instantiate(specification.signatures, data_types, specification.nesting)
    roots = specification.parts
    every_rule = _reachable(roots, partial(_rules_for, specification, instances))
    finite_rules = _finite(every_rule)
    for root in (root for root in roots if root not in finite_rules):
        lacking = f"the arguments that define {root.defines!r}" if root.defines else f"the output's type, {root.type}"
        raise DomainError(f"Language: nothing makes {lacking}; add a function or a constant")
    rules = _reachable(roots, finite_rules.__getitem__)
    _require_every_function(specification, rules, every_rule, finite_rules)

    start = Rule(START, *map(str, roots), show=_program_format(specification))
    productions = {str(symbol): _priced(specification, own_rules) for symbol, own_rules in rules.items()}
    if len(productions) < len(rules):
        raise DomainError("Language: two different types have the same name; rename one")
    return TypedGrammar(Grammar(**{START: start}, **productions), rules)


def _program_format(specification: Specification) -> str:
    """Returns the format string that prints a whole program from its parts."""
    assignments = [f"{name} := {{}}" for name, _ in specification.definitions]
    body = f"({', '.join(assignments)}, {{}})[-1]" if assignments else "{}"
    function = f"lambda {', '.join(name for name, _ in specification.arguments)}".strip() + f": {body}"
    return f"({RECURSE} := {function})" if specification.recursive else function


def _rules_for(specification: Specification, instances: list[Signature], symbol: Symbol) -> Iterator[TypedRule]:
    """Yields a non-terminal's rules. `instances` are the functions, with types for their type variables."""
    wanted, scope, defines = symbol
    if defines:
        signature = dict(specification.definitions)[defines]
        yield TypedRule(symbol, "call", signature, tuple(_part(parameter, ()) for parameter in signature.parameters))
        return
    bound = zip(specification.lambda_names(0, len(scope)), scope, strict=True)
    for position, (name, kind) in enumerate([*specification.arguments, *bound]):
        if kind == wanted:
            yield TypedRule(symbol, "variable", Signature(name, (), wanted), position=position)
    for kind, hole in specification.constants:
        if kind == wanted:
            yield TypedRule(
                symbol, "constant", Signature(f"a constant {kind}", (Parameter(kind, hole),), kind), (hole,)
            )

    forms: list[tuple[Kind, Signature]] = [("call", instance) for instance in instances if instance.result == wanted]
    branches = (Parameter(BOOL), Parameter(wanted), Parameter(wanted))
    forms.append(("conditional", Signature(CONDITIONAL, branches, wanted, (wanted,))))
    if specification.recursive and wanted == specification.output:
        inputs = tuple(Parameter(kind) for _, kind in specification.inputs)
        forms.append(("recursion", Signature(RECURSE, inputs, wanted)))
    weights = dict(specification.weights)
    for form, signature in forms:
        parts = tuple(_part(parameter, scope) for parameter in signature.parameters)
        if _has_room(specification, scope, parts) and weights.get(signature.name, 1.0) > 0:
            yield TypedRule(symbol, form, signature, parts)


def _has_room(specification: Specification, scope: tuple[Type, ...], parts: Iterable[Symbol | Hole]) -> bool:
    """Whether a rule's lambdas keep within the limit on variables. An outermost lambda is always allowed."""
    defined = len(specification.definitions)
    widest = max((len(part.scope) for part in parts if isinstance(part, Symbol)), default=0)
    is_outermost = len(scope) in (0, defined)
    return is_outermost or widest <= max(len(scope), defined + specification.most_variables)


def _part(parameter: Parameter, scope: tuple[Type, ...]) -> Symbol | Hole:
    """Returns what fills a parameter: a hole, the body of a lambda in a wider scope, or an expression."""
    if parameter.hole is not None:
        return parameter.hole
    if parameter.type.is_function:
        *variables, result = parameter.type.arguments
        return Symbol(result, (*scope, *variables))
    return Symbol(parameter.type, scope)


def _subprograms(rule: TypedRule) -> list[Symbol]:
    return [part for part in rule.parts if isinstance(part, Symbol)]


def _reachable(
    roots: list[Symbol], rules_for: Callable[[Symbol], Iterable[TypedRule]]
) -> dict[Symbol, list[TypedRule]]:
    """Returns the rules of each non-terminal that can be reached from the roots, breadth first."""
    rules: dict[Symbol, list[TypedRule]] = {}
    queue, total = list(roots), 0
    for symbol in queue:
        if symbol not in rules:
            rules[symbol] = list(rules_for(symbol))
            queue += [part for rule in rules[symbol] for part in _subprograms(rule) if part not in rules]
            total += len(rules[symbol])
        if total > MOST_RULES:
            raise DomainError(f"Language: the grammar has over {MOST_RULES:,} rules; lower `nesting` or `variables`")
    return rules


def _finite(rules: Mapping[Symbol, list[TypedRule]]) -> dict[Symbol, list[TypedRule]]:
    """Returns the rules that occur in some finite expression."""
    inhabited: set[Symbol] = set()

    def can_end(rule: TypedRule) -> bool:
        return inhabited.issuperset(_subprograms(rule))

    def has_base_case(symbol: Symbol) -> bool:
        return any(can_end(rule) for rule in rules[symbol] if rule.kind != "recursion")

    while added := {symbol for symbol in rules.keys() - inhabited if has_base_case(symbol)}:
        inhabited |= added
    return {symbol: list(filter(can_end, own)) for symbol, own in rules.items() if symbol in inhabited}


def _require_every_function(
    specification: Specification,
    rules: Mapping[Symbol, list[TypedRule]],
    every_rule: Mapping[Symbol, list[TypedRule]],
    finite_rules: Mapping[Symbol, list[TypedRule]],
) -> None:
    """Raises `DomainError`, with the reason, if a function is in none of the final `rules`.

    `every_rule` has the rules from before those were removed that have no finite expression, which left `finite_rules`.
    """
    used = {rule.signature.name for own in rules.values() for rule in own}
    used |= {name for name, weight in specification.weights if weight == 0}
    faults = []
    for signature in (signature for signature in specification.signatures if signature.name not in used):
        tried = (rule for own in every_rule.values() for rule in own if rule.signature.name == signature.name)
        missing = next((part for rule in tried for part in _subprograms(rule) if part not in finite_rules), None)
        if missing:
            faults.append(
                f"{signature.name!r} can never be used, because nothing makes the {missing.type} that it takes"
            )
        else:
            faults.append(f"{signature.name!r} can never be used, because nothing takes its result, {signature.result}")
    if faults:
        raise DomainError(f"Language: the function {'; '.join(faults)}. Add a function or a constant, or remove it")


def _priced(specification: Specification, rules: list[TypedRule]) -> list[Rule]:
    """Returns one non-terminal's rules, with probabilities that sum to 1.

    The probability is divided among the groups in `SHARES`, then among a group's functions by their weights, and then
    among a function's instances.
    """
    given = dict(specification.weights)
    preferences = [NESTED_INSTANCE_WEIGHT ** sum(kind.nesting for kind in rule.signature.bindings) for rule in rules]
    by_function = _sums((rule.signature.name for rule in rules), preferences)
    weights = [
        (given.get(rule.signature.name) or 1.0) * preference / by_function[rule.signature.name]
        for rule, preference in zip(rules, preferences, strict=True)
    ]
    groups = [rule.kind if rule.kind in SHARES else "function" for rule in rules]
    by_group = _sums(groups, weights)
    has_calls = any(rule.kind in ("call", "recursion") for rule in rules)
    shares = SHARES if has_calls else SHARES | {"function": LONE_CONDITIONAL_SHARE}
    all_shares = sum(shares[group] for group in by_group)
    return [
        Rule(
            rule.name,
            *(str(part) if isinstance(part, Symbol) else part for part in rule.parts),
            bits=math.log2(all_shares / shares[group] * by_group[group] / weight),
            show=partial(_show, specification, rule),
        )
        for rule, group, weight in zip(rules, groups, weights, strict=True)
    ]


def _sums(keys: Iterable[str], amounts: Iterable[float]) -> Mapping[str, float]:
    sums: dict[str, float] = defaultdict(float)
    for key, amount in zip(keys, amounts, strict=True):
        sums[key] += amount
    return sums


def _show(specification: Specification, rule: TypedRule, *parts: Any) -> str:
    """Returns the rule as a Python expression, given its printed subprograms and its holes' values."""
    texts = []
    for parameter, part in zip(rule.signature.parameters, parts, strict=True):
        if parameter.hole is not None:
            texts.append(repr(converter(parameter.type)(part)))
        elif parameter.type.is_function:
            names = specification.lambda_names(len(rule.symbol.scope), len(parameter.type.arguments) - 1)
            texts.append(f"lambda {', '.join(names)}".strip() + f": {part}")
        else:
            texts.append(part)
    match rule.kind:
        case "variable":
            return rule.signature.name
        case "constant":
            return texts[0]
        case "conditional":
            return f"({texts[1]} if {texts[0]} else {texts[2]})"
        case "recursion":
            texts += [name for name, _ in specification.hidden]
    return f"{rule.signature.name}({', '.join(texts)})"

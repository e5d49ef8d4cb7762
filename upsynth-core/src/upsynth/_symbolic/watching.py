"""Makes sure that hooks treat a term as they would the value that it stands for.

A term refuses every operation that it cannot mirror, but Python does not ask it about `is`, `type`, `isinstance` or
`match`, and a hook may catch a refusal. So the hooks' bytecode is read for those. Where any can be reached, the hooks
run under a tracer, which notes whether a term was at hand there.
"""

from __future__ import annotations

import dis
import gc
import operator
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

from upsynth._errors import TermError
from upsynth._symbolic.terms import Pool, Term

_PRYING = (type, isinstance, id, callable, hasattr, getattr, dir, vars, eval, exec, locals, globals)
_PRYING_IDS = set(map(id, (*_PRYING, operator.is_, operator.is_not, sys.getsizeof)))
_PRYING_NAMES = {each.__name__ for each in _PRYING} | {"is_", "is_not", "getsizeof", "__class__"}
_VARIABLES = ("LOAD_FAST", "LOAD_DEREF", "LOAD_CLOSURE", "STORE_FAST_LOAD_FAST")
_ATOMS = {str, int, float, bool, type(None), bytes, complex}
_SOLVING = ("upsynth._symbolic.", "upsynth._engines.")
"""The modules that may look at a term."""


class _Spot(NamedTuple):
    """An instruction that would see a term as it is, and the variables that can supply one; None for any.

    It is `bare` if it gets those variables themselves, and nothing made from them.
    """

    what: str
    names: tuple[str, ...] | None
    bare: bool = False


@lru_cache(4096)
def _spots(code: CodeType) -> dict[int, _Spot]:
    listing = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG" or each.is_jump_target]
    found = {}
    for i, each in enumerate(listing):
        if each.opname == "IS_OP" or each.opname.endswith("_NONE"):
            spot = _Spot("`is`", *_operands(listing[: i + 1], 2 if each.opname == "IS_OP" else 1))
        elif each.opname.startswith("MATCH_"):
            spot = _Spot("`match`", None)
        elif each.opname in ("LOAD_GLOBAL", "LOAD_ATTR", "LOAD_METHOD") and each.argval in _PRYING_NAMES:
            if each.opname != "LOAD_GLOBAL" and each.argval in ("type", "id", "dir"):
                continue  # These are common names of fields.
            spot = _Spot(f"`{each.argval}`", None)
        else:
            continue
        found[each.offset] = spot
        if i and code.co_code[each.offset - 2] == dis.EXTENDED_ARG:  # A tracer hears only of the prefix.
            found[each.offset - 2] = spot
    return found


def _operands(listing: list[dis.Instruction], count: int) -> tuple[tuple[str, ...] | None, bool]:
    """The variables that the last instruction's operands are computed from, and whether they are just those."""
    names: list[str] = []
    bare = True
    for later, each in zip(listing[::-1], listing[-2::-1], strict=False):
        if later.is_jump_target or each.opcode in dis.hasjrel or each.opname.startswith(("COPY", "SWAP", "STORE")):
            break
        if each.opname.startswith(_VARIABLES):
            names += each.argval if isinstance(each.argval, tuple) else [each.argval]
        elif each.opname not in ("LOAD_CONST", "LOAD_GLOBAL"):
            bare = False
        count -= dis.stack_effect(each.opcode, each.arg)
        if count <= 0 and each.opname.startswith((*_VARIABLES, "LOAD_CONST", "LOAD_GLOBAL")):
            return tuple(names), bare
    return None, False


def _contents(roots: Iterable[Any], closures: bool = False) -> Iterator[Any]:
    """The roots and all that they hold, short of plain numbers, terms' parts, classes and modules."""
    pending, seen = list(roots), set()
    while pending:
        yield (value := pending.pop())
        if type(value) in _ATOMS or id(value) in seen or isinstance(value, Term | Pool | type | ModuleType | CodeType):
            continue
        seen.add(id(value))
        if type(value) is not FunctionType:
            held = gc.get_referents(value)
            pending += () if _ATOMS.issuperset(map(type, held)) else held
        elif closures:
            pending += (value.__closure__, value.__defaults__, value.__kwdefaults__)


def _is_core(names: dict[str, Any]) -> bool:
    return str(names.get("__name__")).startswith("upsynth.")


def _is_generated(code: CodeType) -> bool:
    return code.co_filename.startswith("<attrs ")


def _may_pry(roots: Iterable[Any]) -> bool:
    """Whether any code that can be reached from the roots has a spot, a handler or an import."""
    pending, seen = list(roots), {}
    names: set[str] = set()
    spaces: list[dict[str, Any]] = []
    while pending:
        value = pending.pop()
        if type(value) in _ATOMS or isinstance(value, Term) or id(value) in seen:
            continue
        seen[id(value)] = value
        if id(value) in _PRYING_IDS:
            return True
        if isinstance(value, CodeType):
            if _spots(value) or _catches(value) or dis.opmap["IMPORT_NAME"] in value.co_code[::2]:
                return True
        elif type(value) is FunctionType:
            if getattr(value, "gets_plain_values", False):
                continue
            pending += (value.__closure__, value.__defaults__, value.__kwdefaults__)
            if not _is_core(value.__globals__) and not _is_generated(value.__code__):
                codes = list(_codes(value.__code__))
                used = {name for code in codes for name in code.co_names}
                pending += [*codes, *(value.__globals__.get(name) for name in used)]
                pending += [space.get(name) for space in spaces for name in used - names]
                names |= used
        elif isinstance(value, type | ModuleType):
            kinds = value.__mro__[:-1] if isinstance(value, type) else ()
            for space in (
                [dict(vars(kind)) for kind in kinds if kind.__module__ != "builtins"] if kinds else [vars(value)]
            ):
                spaces.append(space)
                pending += [each for name, each in space.items() if name in names]
                pending += [each for name, each in space.items() if kinds and _is_special(name, each)]
        else:
            pending += (type(value), *gc.get_referents(value))
    return False


def _is_special(name: str, member: object) -> bool:
    """Whether it is an operator of the author's own. Those of attrs and the standard library treat fields alike."""
    if not (name.startswith("__") and type(member) is FunctionType):
        return False
    package = str(member.__globals__.get("__name__")).partition(".")[0]
    return package not in sys.stdlib_module_names and not package.startswith(("attr", "namedtuple_"))


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from _codes(each)


def _catches(code: CodeType) -> bool:
    return dis.opmap["PUSH_EXC_INFO"] in code.co_code[::2]


class _Tracer:
    def __init__(self) -> None:
        self.fault: TermError | None = None
        self._kinds: dict[CodeType, tuple[dict[int, _Spot], bool] | None] = {}

    def on_call(self, frame: FrameType, event: str, arg: Any) -> Callable[..., Any] | None:
        code = frame.f_code
        try:
            kind = self._kinds[code]
        except KeyError:
            kind = self._kinds[code] = self._kind(frame)
        if kind is None or self.fault or _serves_the_solver(frame):
            return None
        frame.f_trace = self._on_step  # Python 3.13 reports no instruction unless this comes first.
        frame.f_trace_lines, frame.f_trace_opcodes = False, bool(kind[0])
        return self._on_step

    def _kind(self, frame: FrameType) -> tuple[dict[int, _Spot], bool] | None:
        code = frame.f_code
        if _is_core(frame.f_globals) or _is_generated(code):
            return None
        spots = dict(_spots(code))
        aliases = {name for name in code.co_names if id(frame.f_globals.get(name)) in _PRYING_IDS}
        aliases |= {name for name, value in frame.f_locals.items() if id(value) in _PRYING_IDS}
        for each in dis.get_instructions(code) if aliases else ():
            if each.opname.startswith("LOAD_") and isinstance(each.argval, str) and each.argval in aliases:
                spots[each.offset] = _Spot(f"`{each.argval}`", None)
        return (spots, _catches(code)) if spots or _catches(code) else None

    def _on_step(self, frame: FrameType, event: str, arg: Any) -> Callable[..., Any]:
        spots, catches = self._kinds[frame.f_code] or ({}, False)
        if event == "opcode":
            spot = spots.get(frame.f_lasti)
        elif event == "exception" and catches and not issubclass(arg[0], StopIteration | GeneratorExit):
            spot = _Spot(f"a handler of its {arg[0].__name__}", None)
        else:
            spot = None
        if spot and not self.fault:
            known = frame.f_locals
            values = list(known.values()) if spot.names is None else [known.get(name) for name in spot.names]
            if any(map(_stands_in, values if spot.bare else _contents(values, closures=True))):
                place = f"{frame.f_code.co_filename}, line {frame.f_lineno}"
                self.fault = TermError(
                    f"a hook may show {spot.what} a value that the solver has yet to choose ({place}); use "
                    "upsynth.equal and ite, or mark the function @upsynth.tabulated"
                )
        return self._on_step


def _serves_the_solver(frame: FrameType | None) -> bool:
    """Whether it is the standard library, at work for the core."""
    while frame and (name := str(frame.f_globals.get("__name__"))).partition(".")[0] in sys.stdlib_module_names:
        frame = frame.f_back
    return frame is None or name.startswith((*_SOLVING, "upsynth._language."))


def _stands_in(value: Any) -> bool:
    return isinstance(value, Term) or type(value) is Pool


def _guarded_hash(term: Term) -> int:
    if not sys._getframe(1).f_globals.get("__name__", "").startswith(_SOLVING):
        raise TermError(
            "a hook looked up a value that the solver has yet to choose in a set, a dict or a cache; mark the function "
            "@upsynth.tabulated"
        )
    return id(term) >> 4


class Watch:
    """Over some hooks. They may also call the methods of the observations, so each new class among those is read."""

    def __init__(self, hooks: Iterable[Any]) -> None:
        self._hooks, self._kinds, self._prying = list(hooks), set[type](), False

    def __call__(self, values: Iterable[Any]) -> AbstractContextManager[None]:
        if not self._prying:
            kinds: set[type] = {type(each) for each in _contents([object(), *values]) if not isinstance(each, type)}
            if not kinds <= self._kinds:
                self._prying = _may_pry([*self._hooks, *self._kinds, *kinds])
                self._kinds |= kinds
        return _watching(self._prying)


_depth = 0


@contextmanager
def _watching(tracing: bool) -> Iterator[None]:
    """Hooks get terms only inside this. It raises `TermError` if they may have told one from a plain value."""
    global _depth
    tracer, outer = _Tracer(), sys.gettrace()
    _depth += 1
    Term.__hash__ = _guarded_hash  # type: ignore[method-assign,assignment]
    if tracing:
        sys._getframe().f_trace_opcodes = True  # Python 3.12 reports no instruction unless this came first.
        sys.settrace(tracer.on_call)
    try:
        yield
    finally:
        if tracing:
            sys.settrace(outer)
        _depth -= 1
        if not _depth:
            Term.__hash__ = object.__hash__  # type: ignore[method-assign,assignment]
    if tracer.fault:
        raise tracer.fault

"""Keeps terms away from every operation that is not known to treat them as it does plain values.

The rule is that a function which can reach a term may run only what `faithful` lists. A `Survey` often shows that of
all the hooks' code at once. Otherwise they run under a tracer, which holds each call to the rule.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from types import CodeType, FrameType, GeneratorType
from typing import Any
from weakref import WeakValueDictionary

from upsynth._errors import TermError
from upsynth._language.holes import Hole
from upsynth._symbolic import faithful
from upsynth._symbolic.survey import Site, Survey, is_trusted, parts_of
from upsynth._symbolic.terms import Term

_SOLVING = ("upsynth._symbolic.", "upsynth._engines.", "upsynth._language.")
"""The modules that may look at a term, and hash it."""
_ADVICE = "move that into a function that gets only plain values, or one marked @upsynth.tabulated"

TraceFunction = Callable[[FrameType, str, Any], Any]

active: Watch | None = None
"""The watch under which hooks are running now."""
_plain_objects = WeakValueDictionary[int, Any]()
"""By id, the arguments of tabulated functions that have been found to hold no term."""


class Watch:
    """Over one objective's hooks. They get terms only inside `with watch.over(observations)`."""

    def __init__(self, hooks: Sequence[Any]) -> None:
        self._survey = Survey()
        self._unread: Sequence[Any] = hooks
        self._fault: TermError | None = None
        self._is_tracing = False
        self._sites: dict[CodeType, dict[int, Site] | None] = {}
        self._plain_frame: FrameType | None = None
        """A running call that can reach no term. Nothing that it calls can, either."""

    @contextmanager
    def over(self, values: Iterable[Any]) -> Iterator[None]:
        """Raises `TermError` if the hooks may have told a term from a plain value, even if they caught a refusal."""
        global active
        if not faithful.is_tested_python():
            raise TermError(f"terms have not been tested on {sys.implementation.name} {sys.version.split()[0]}")
        if (unknown := self._survey.include([*self._unread, *values])) is not None:
            raise _holding(unknown)
        outer, outer_tracer, was_tracing = active, sys.gettrace(), self._is_tracing
        active, self._unread, self._fault, TermError.latest = self, (), None, None
        Term.__hash__ = _guarded_hash  # type: ignore[method-assign,assignment]
        try:
            if self._survey.needs_tracing:
                self._start_tracing()
            yield
        finally:
            if self._is_tracing:
                sys.settrace(outer_tracer)
            active, self._is_tracing, self._plain_frame = outer, was_tracing, None
            if outer is None:
                Term.__hash__ = object.__hash__  # type: ignore[method-assign,assignment]
        if fault := self._fault or TermError.latest:
            raise fault

    def require_plain(self, value: Any) -> None:
        """For an argument of a function that is to get no term."""
        if id(value) not in _plain_objects:
            if self._survey.reaches_term([value]):
                raise TermError(
                    f"a tabulated function was given a {type(value).__name__} that holds a value which the solver has "
                    "yet to choose; pass that value itself, or in a tuple or a list"
                )
            with suppress(TypeError):  # It takes no weak reference.
                _plain_objects[id(value)] = value

    def admit(self, result: Any) -> None:
        """Reads the result of code that was not watched, since the hooks may now call it or its methods on terms."""
        if type(result) in faithful.SCALARS or not (objects := _objects_in(result)):
            return
        if (unknown := self._survey.include(objects)) is not None:
            self._fault = self._fault or _holding(unknown)
        if self._survey.needs_tracing and not self._is_tracing:
            self._start_tracing()
            frame: FrameType | None = sys._getframe()
            while frame and not str(frame.f_globals.get("__name__")).startswith("upsynth._engines."):
                frame.f_trace, frame = self._on_call(frame, "call", None), frame.f_back

    def _start_tracing(self) -> None:
        sys._getframe().f_trace_opcodes = True  # Python 3.12 reports no instruction unless this came first.
        self._is_tracing = True
        sys.settrace(self._on_call)

    def _on_call(self, frame: FrameType, event: str, arg: Any) -> TraceFunction | None:
        if self._plain_frame:
            return None
        code = frame.f_code
        try:
            sites = self._sites[code]
        except KeyError:
            is_exempt = is_trusted(code, frame.f_globals)
            sites = self._sites[code] = None if is_exempt else self._survey.sites(code, frame.f_globals)
        if not sites or all(map(self._is_known_attribute, sites.values())) or _serves_the_core(frame):
            return None
        variables = [*frame.f_locals.values(), *(frame.f_globals.get(name) for name in code.co_names)]
        if self._survey.reaches_term(variables):
            frame.f_trace = self._on_step  # Python 3.13 reports no instruction unless this comes first.
            frame.f_trace_lines, frame.f_trace_opcodes = False, True
            return self._on_step
        self._plain_frame, frame.f_trace_lines = frame, False
        return self._on_plain_event

    def _is_known_attribute(self, site: Site) -> bool:
        return site.attribute is not None and self._survey.knows_attribute(site.attribute)

    def _on_plain_event(self, frame: FrameType, event: str, arg: Any) -> TraceFunction:
        if event == "return" and frame is self._plain_frame:
            self._plain_frame = None
            self.admit(arg)
        return self._on_plain_event

    def _on_step(self, frame: FrameType, event: str, arg: Any) -> TraceFunction:
        site = (self._sites[frame.f_code] or {}).get(frame.f_lasti) if event == "opcode" else None
        if site and not self._fault and not self._is_harmless(site, frame):
            line = frame.f_lineno or frame.f_code.co_firstlineno
            self._fault = TermError(
                f"a function that can reach a value which the solver has yet to choose uses {site.description} "
                f"({frame.f_code.co_filename}, line {line}); {_ADVICE}"
            )
        return self._on_step

    def _is_harmless(self, site: Site, frame: FrameType) -> bool:
        if site.attribute is not None and not self._is_known_attribute(site):
            self._survey.include_classes_in(frame.f_locals.values())
        if site.operands is None:
            return self._is_known_attribute(site)
        variables = frame.f_locals
        values = (variables[name] if name in variables else frame.f_globals.get(name) for name in site.operands)
        return not self._survey.reaches_term(values)


def admitted(result: Any) -> Any:
    """The result of code that got only plain values, once the active watch has read it."""
    if active and not isinstance(result, Term):
        active.admit(result)
    return result


def _objects_in(value: Any) -> list[Any]:
    """What is in a value besides plain data. A named tuple counts as its class and its items."""
    objects: dict[int, Any] = {}
    pending, opened = [value], set()
    for item in pending:
        kind = type(item)
        if kind in faithful.SCALARS:
            continue
        if isinstance(item, tuple):
            objects[id(kind)] = kind
            pending += item
        elif isinstance(item, Hole):
            pending += getattr(item, "options", ())
        elif kind not in faithful.CONTAINERS:
            objects[id(item)] = item
        elif id(item) not in opened:
            opened.add(id(item))
            pending += parts_of(item)
    objects.pop(id(tuple), None)
    return list(objects.values())


def _holding(unknown: Any) -> TermError:
    name = getattr(unknown, "__qualname__", None) or getattr(unknown, "__name__", type(unknown).__name__)
    return TermError(
        f"the hooks or their data hold `{name}`, which is not known to treat a value that the solver has yet to choose "
        "as it does a plain one; use it only inside a function marked @upsynth.tabulated"
    )


def _serves_the_core(frame: FrameType) -> bool:
    """Whether it is a call of the standard library's, at work for the core."""
    caller: FrameType | None = frame
    while caller and (name := str(caller.f_globals.get("__name__"))).partition(".")[0] in sys.stdlib_module_names:
        caller = caller.f_back
    return caller is None or (name.startswith(_SOLVING) and caller.f_code is not evaluated.__code__)


def evaluated(values: Iterable[Any]) -> Iterable[Any]:
    """A lazy iterator such as `map(table.get, terms)` runs where it is read, so the core has it read here."""
    return values if type(values) in (list, tuple, GeneratorType) else list(values)


_hashing_code: set[int] = set()
"""The ids of the core's code objects that have hashed a term. They last as long as their modules."""


def _guarded_hash(term: Term) -> int:
    caller = sys._getframe(1)
    if id(caller.f_code) in _hashing_code:
        return id(term) >> 4
    if caller.f_code is evaluated.__code__ or not caller.f_globals.get("__name__", "").startswith(_SOLVING):
        raise TermError(
            "a hook looked up a value that the solver has yet to choose in a set, a dict or a cache; mark the function "
            "@upsynth.tabulated"
        )
    _hashing_code.add(id(caller.f_code))
    return id(term) >> 4

"""Run-time checking that a domain's hooks treat a solver's terms as they would treat plain values.

A term stands for a value that the solver has yet to choose. The rule is that a function which can reach a term may run
only the operations that `faithful` lists. Any other instruction, such as the test in `x is None`, is a *hazard*.

A `Survey` of the hooks' code often shows that it has no hazard. Otherwise the hooks run under `sys.settrace`. A call
with hazards is followed instruction by instruction if it can reach a term, and may do anything if it cannot.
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
from upsynth._symbolic.bytecode import Hazard
from upsynth._symbolic.survey import Survey, is_trusted, referents
from upsynth._symbolic.terms import Term

_SOLVER_MODULES = ("upsynth._symbolic.", "upsynth._engines.", "upsynth._language.")
"""The modules that may look at a term, and hash it."""
_ALIGNMENT_BITS = 4
"""These low bits of an object's address are always 0, so a hash leaves them out."""

TraceFunction = Callable[[FrameType, str, Any], Any]

active: Watch | None = None
"""The watch under which hooks are running now."""
_objects_without_terms = WeakValueDictionary[int, Any]()
"""By id, the arguments of tabulated functions that have been found to hold no term."""
_tabulations = 0
"""How many tabulated functions are being called on each value of their terms."""
_code_that_may_hash: set[int] = set()
"""The ids of the core's code objects that have hashed a term. They last as long as their modules."""


class Watch:
    """Enforces the rule for one problem's hooks. They may get terms only inside `with watch.over(observations)`."""

    def __init__(self, hooks: Sequence[Any]) -> None:
        self._survey = Survey()
        self._unread_hooks: Sequence[Any] = hooks
        self._violation: TermError | None = None
        self._is_tracing = False
        self._hazards: dict[CodeType, dict[int, Hazard]] = {}
        self._plain_frame: FrameType | None = None
        """A running call that can reach no term. Nothing that it calls can, either."""

    @contextmanager
    def over(self, values: Iterable[Any]) -> Iterator[None]:
        """Raises `TermError` if the hooks may have told a term from a plain value, even if they caught that error."""
        global active
        if not faithful.is_tested_python():
            raise TermError(f"terms have not been tested on {sys.implementation.name} {sys.version.split()[0]}")
        if (unfaithful := self._survey.include([*self._unread_hooks, *values])) is not None:
            raise _error_for_holding(unfaithful)
        self._unread_hooks = ()
        self._violation = TermError.latest = None
        outer_watch, outer_tracer, was_tracing = active, sys.gettrace(), self._is_tracing
        active = self
        Term.__hash__ = _guarded_hash  # type: ignore[method-assign,assignment]
        try:
            if self._survey.needs_tracing:
                self._start_tracing()
            yield
        finally:
            if self._is_tracing:
                sys.settrace(outer_tracer)
            active, self._is_tracing, self._plain_frame = outer_watch, was_tracing, None
            if outer_watch is None:
                Term.__hash__ = object.__hash__  # type: ignore[method-assign,assignment]
        if violation := self._violation or TermError.latest:
            raise violation

    def require_plain(self, value: Any) -> None:
        """Raises `TermError` if an object that is about to be passed to unchecked code holds a term."""
        if id(value) not in _objects_without_terms:
            if self._survey.reaches_term([value]):
                raise TermError(
                    f"a tabulated function was given a {type(value).__name__} that holds a value which the solver has "
                    "yet to choose; pass that value itself, or in a tuple or a list"
                )
            with suppress(TypeError):  # It takes no weak reference.
                _objects_without_terms[id(value)] = value

    def admit(self, result: Any) -> None:
        """Surveys the result of unchecked code, since the hooks may now call it or its methods on terms."""
        if type(result) in faithful.SCALARS or not (objects := _objects_in(result)):
            return
        if (unfaithful := self._survey.include(objects)) is not None:
            self._violation = self._violation or _error_for_holding(unfaithful)
        if self._survey.needs_tracing and not self._is_tracing:
            self._start_tracing()
            # The calls that are already running, up to the engine's, must be traced too.
            frame: FrameType | None = sys._getframe()
            while frame and not str(frame.f_globals.get("__name__")).startswith("upsynth._engines."):
                frame.f_trace = self._on_call(frame, "call", None)
                frame = frame.f_back

    def _start_tracing(self) -> None:
        sys._getframe().f_trace_opcodes = True  # Python 3.12 reports no instruction unless this came first.
        self._is_tracing = True
        sys.settrace(self._on_call)

    def _on_call(self, frame: FrameType, event: str, arg: Any) -> TraceFunction | None:
        """The global trace function. Returns the local one for a new call, or None if the call needs no checking."""
        if self._plain_frame:
            return None
        code = frame.f_code
        try:
            hazards = self._hazards[code]
        except KeyError:
            is_exempt = is_trusted(code, frame.f_globals)
            hazards = self._hazards[code] = {} if is_exempt else self._survey.hazards(code, frame.f_globals)
        if not hazards or all(map(self._is_safe_attribute, hazards.values())) or _serves_the_core(frame):
            return None
        frame.f_trace_lines = False
        variables = [*frame.f_locals.values(), *map(frame.f_globals.get, code.co_names)]
        if _tabulations:  # Its arguments have been searched already, and it may be called thousands of times.
            variables = [value for value in variables if id(value) not in _objects_without_terms]
        if self._survey.reaches_term(variables):
            frame.f_trace = self._on_instruction  # Python 3.13 reports no instruction unless this comes first.
            frame.f_trace_opcodes = True
            return self._on_instruction
        self._plain_frame = frame
        return self._on_plain_event

    def _on_plain_event(self, frame: FrameType, event: str, arg: Any) -> TraceFunction:
        """The trace function for a call that can reach no term. Only its result is checked."""
        if event == "return" and frame is self._plain_frame:
            self._plain_frame = None
            self.admit(arg)
        return self._on_plain_event

    def _on_instruction(self, frame: FrameType, event: str, arg: Any) -> TraceFunction:
        """The trace function for a call that can reach a term. It records the first hazard that runs."""
        hazard = self._hazards[frame.f_code].get(frame.f_lasti) if event == "opcode" else None
        if hazard and not self._violation and not self._is_harmless(hazard, frame):
            line = frame.f_lineno or frame.f_code.co_firstlineno
            self._violation = TermError(
                f"a function that can reach a value which the solver has yet to choose uses {hazard.description} "
                f"({frame.f_code.co_filename}, line {line}); move that into a function that gets only plain values, "
                "or one marked @upsynth.tabulated"
            )
        return self._on_instruction

    def _is_safe_attribute(self, hazard: Hazard) -> bool:
        return hazard.attribute is not None and self._survey.is_safe_attribute(hazard.attribute)

    def _is_harmless(self, hazard: Hazard, frame: FrameType) -> bool:
        """Whether the hazard that is about to run loads a safe attribute, or tests variables that hold no term."""
        if hazard.attribute is not None and not self._is_safe_attribute(hazard):
            self._survey.include_classes_in(frame.f_locals.values())
        if hazard.operands is None:
            return self._is_safe_attribute(hazard)
        variables = frame.f_locals
        values = (variables[name] if name in variables else frame.f_globals.get(name) for name in hazard.operands)
        return not self._survey.reaches_term(values)


@contextmanager
def tabulating() -> Iterator[None]:
    """Marks the calls of a tabulated function, whose arguments have passed `Watch.require_plain`."""
    global _tabulations
    _tabulations += 1
    try:
        yield
    finally:
        _tabulations -= 1


def admitted(result: Any) -> Any:
    """Returns the result of code that got only plain values, after the active watch has surveyed it."""
    if active and not isinstance(result, Term):
        active.admit(result)
    return result


def evaluated(values: Iterable[Any]) -> Iterable[Any]:
    """Returns an iterable that a hook has passed to the core, read into a list if it is a lazy one written in C.

    `map(table.get, terms)` runs where it is read, and so would pass for the core's own code. The checks recognise this
    function, and treat what runs inside it as the hook's.
    """
    return values if type(values) in (list, tuple, GeneratorType) else list(values)


def _objects_in(value: Any) -> list[Any]:
    """Returns what a value holds besides scalars and containers. A named tuple counts as its class and its items."""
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
            pending += referents(item)
    objects.pop(id(tuple), None)
    return list(objects.values())


def _error_for_holding(unfaithful: Any) -> TermError:
    name = getattr(unfaithful, "__qualname__", None) or getattr(unfaithful, "__name__", type(unfaithful).__name__)
    return TermError(
        f"the hooks or their data hold `{name}`, which is not known to treat a value that the solver has yet to choose "
        "as it does a plain one; use it only inside a function marked @upsynth.tabulated"
    )


def _serves_the_core(frame: FrameType) -> bool:
    """Whether a frame is the standard library's, and was called by the core and not by a hook."""
    caller: FrameType | None = frame
    while caller and (name := str(caller.f_globals.get("__name__"))).partition(".")[0] in sys.stdlib_module_names:
        caller = caller.f_back
    return caller is None or (name.startswith(_SOLVER_MODULES) and caller.f_code is not evaluated.__code__)


def _guarded_hash(term: Term) -> int:
    """Replaces `Term.__hash__` under a watch. Only the core may hash a term: `term in {1, 2}` would always be False."""
    caller = sys._getframe(1)
    if id(caller.f_code) not in _code_that_may_hash:
        if caller.f_code is evaluated.__code__ or not caller.f_globals.get("__name__", "").startswith(_SOLVER_MODULES):
            raise TermError(
                "a hook looked up a value that the solver has yet to choose in a set, a dict or a cache; mark the "
                "function @upsynth.tabulated"
            )
        _code_that_may_hash.add(id(caller.f_code))
    return id(term) >> _ALIGNMENT_BITS

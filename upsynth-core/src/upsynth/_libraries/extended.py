"""A domain with a library. Every route sees only a grammar with more rules, and the domain sees only its own."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from os import PathLike
from typing import Any

from attrs import evolve

from upsynth._domain.answers import Proposal
from upsynth._domain.domain import Domain, Plugin
from upsynth._errors import InputError
from upsynth._language.grammar import Grammar, Sketch
from upsynth._language.programs import Node
from upsynth._libraries.factoring import rewrite
from upsynth._libraries.library import Library
from upsynth._libraries.subroutines import Extension, Inlining
from upsynth._objective.description_length import Objective, Settings

LibrarySource = Library | str | PathLike[str] | None


def with_library(domain: Domain, source: LibrarySource) -> Domain:
    """The domain with this library in place of any that it has."""
    plain = domain.plain if isinstance(domain, Extended) else domain
    if source is None:
        return plain
    library = source if isinstance(source, Library) else Library.load(source)
    if library.domain != domain.name:
        place = None if isinstance(source, Library) else source
        raise InputError(f"the library is one of {library.domain!r}, not of {domain.name!r}", place)
    return Extended(plain.plugin, plain.overrides, library) if library.entries else plain


def library_of(domain: Domain) -> Library | None:
    return domain.library if isinstance(domain, Extended) else None


def expanded(model: Any) -> Node:
    """A model's program in its domain's own rules."""
    grammar = model.objective.sketch.grammar
    program: Node = grammar.extension.expand(model.program) if isinstance(grammar, _Grown) else model.program
    return program


def starting_program(model: Any, domain: Domain) -> Node:
    """A model's program for a search in `domain`, which may have another library."""
    if library_of(domain) == library_of(model.domain):
        return model.program  # type: ignore[no-any-return]
    program, sketch = expanded(model), domain.objective(model.settings, model.context, model.sketch).sketch
    return with_calls(sketch, program) if isinstance(domain, Extended) else program


def with_calls(sketch: Sketch, program: Node) -> Node:
    """A program of the domain's own rules, in a sketch that has a library."""
    return rewrite(_extension(sketch), program)


def unfit(domain: Domain, sketches: list[Sketch]) -> list[str]:
    """The subroutines that none of the sketches can use."""
    names = [each.name for each in domain.library.entries] if isinstance(domain, Extended) else []
    return [name for name in names if not any(name in _extension(each).subroutines for each in sketches)]


class _Grown(Grammar):
    """A grammar that remembers which of its rules are subroutines."""

    __slots__ = ("extension",)
    extension: Extension

    def __init__(self, extension: Extension) -> None:
        super().__init__(**extension.grammar.productions)
        object.__setattr__(self, "extension", extension)


def _extension(sketch: Sketch) -> Extension:
    assert isinstance(sketch.grammar, _Grown)
    return sketch.grammar.extension


def _own_sketch(sketch: Sketch) -> Sketch:
    return evolve(sketch, grammar=_extension(sketch).base)


class Extended(Domain):
    def __init__(self, plugin: Plugin, overrides: tuple[Plugin, ...], library: Library) -> None:
        super().__init__(plugin, overrides)
        self.plain, self.library = Domain(plugin, overrides), library
        self._subroutines = library.subroutines(self.plain.types)
        self._last: dict[str, tuple[Any, Any]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Extended, (self.plugin, self.overrides, self.library)

    def overridden(self, overrides: tuple[Plugin, ...]) -> Domain:
        return Extended(self.plugin, self.overrides + overrides, self.library)

    def sketches(self, settings: Settings, context: Any) -> list[Sketch]:
        # A floor is a promise about the domain's own rules, and a call may be shorter than they are.
        return [
            evolve(sketch, grammar=_Grown(Extension(sketch.grammar, self._subroutines, self.library.uses)), floor=0.0)
            for sketch in self.plain.sketches(settings, context)
        ]

    def objective(self, settings: Settings, context: Any, sketch: Sketch | str) -> Objective:
        own = sketch if isinstance(sketch, str) else _own_sketch(sketch)
        plain = self.plain.objective(settings, context, own)
        extension = Extension(plain.sketch.grammar, self._subroutines, self.library.uses)
        grown = evolve(plain.sketch, grammar=_Grown(extension), floor=0.0)
        return evolve(plain, sketch=grown, machine=Inlining(extension, plain.machine.denotation))

    def own_objective(self, objective: Objective) -> Objective:
        """One of this domain's, as it would be without the library."""
        return self.plain.objective(objective.settings, objective.context, _own_sketch(objective.sketch))

    def call(self, hook: str, **arguments: Any) -> Any:
        """The hook's answer about the same programs with their calls expanded."""
        own = {name: self._own(name, value) for name, value in arguments.items()}
        if "program" in own:
            own["program"] = _extension(arguments["objective"].sketch).expand(own["program"])
        answer = self.plain.call(hook, **own)
        if hook == "upsynth_show":
            return _text(arguments["model"], answer)
        if hook == "upsynth_propose":
            return _rewritten(answer or (), arguments["objective"].sketch)
        return answer

    def _own(self, name: str, value: Any) -> Any:
        """An argument as it would be without the library. Hooks are often asked many times about one."""
        if name == "models":
            return {label: self._own("model", model) for label, model in value.items()}
        if name not in ("objective", "model"):
            return value
        given, own = self._last.get(name, (None, None))
        if given is not value and name == "objective":
            own = self.own_objective(value)
        elif given is not value:
            others = [
                evolve(each, program=expanded(evolve(value, sketch=each.sketch, program=each.program)))
                for each in value.alternatives
            ]
            own = evolve(value, domain=self.plain, program=expanded(value), alternatives=tuple(others))
        self._last[name] = value, own
        return own


def _rewritten(proposals: Iterable[Proposal], sketch: Sketch) -> Iterator[Proposal]:
    own = _own_sketch(sketch)
    for each in proposals:
        yield evolve(each, program=with_calls(sketch, each.program)) if own.has(each.program) else each


def _text(model: Any, own: str | None) -> str:
    """The program and the definition of each subroutine that it uses, after the domain's `own` text if it has one."""
    sketch = model.objective.sketch
    extension, text = _extension(sketch), sketch.grammar.show(model.program)
    if not (used := extension.used(model.program)):
        return str(own or text)
    definitions = (f"  {extension.definition(name)}" for name in used)
    return "\n".join([f"{own}\nwhich is {text}" if own else text, "where", *definitions])

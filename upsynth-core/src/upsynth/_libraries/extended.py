"""An adapter that gives any domain a library of subroutines.

A domain is a set of hooks that supply a grammar, its meanings and a noise model. A *sketch* is a grammar with its
bounds. `Extended` wraps a domain so that the search engines see sketches with one more rule for each subroutine. The
wrapped, *plain* domain's hooks see programs with their calls expanded. Neither side needs to know about libraries.
"""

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
    """Returns the domain with this library, or the one in this file, in place of any that it has."""
    plain = domain.plain if isinstance(domain, Extended) else domain
    if source is None:
        return plain
    library = source if isinstance(source, Library) else Library.load(source)
    if library.domain != domain.name:
        place = None if isinstance(source, Library) else source
        raise InputError(f"the library is one of {library.domain!r}, not of {domain.name!r}", place)
    return Extended(plain.plugin, plain.overrides, library) if library.entries else plain


def library_of(domain: Domain) -> Library | None:
    """Returns the domain's library, or None if it has none."""
    return domain.library if isinstance(domain, Extended) else None


def expanded(model: Any) -> Node:
    """Returns a model's program with every call of a subroutine expanded."""
    grammar = model.objective.sketch.grammar
    program: Node = grammar.extension.expand(model.program) if isinstance(grammar, _ExtendedGrammar) else model.program
    return program


def starting_program(model: Any, domain: Domain) -> Node:
    """Returns a model's program, rewritten for a search in `domain`, which may have another library."""
    if library_of(domain) == library_of(model.domain):
        return model.program  # type: ignore[no-any-return]
    program, sketch = expanded(model), domain.objective(model.settings, model.context, model.sketch).sketch
    return with_calls(sketch, program) if isinstance(domain, Extended) else program


def with_calls(sketch: Sketch, program: Node) -> Node:
    """Rewrites a program of the domain's own rules to call the subroutines of a sketch that has a library."""
    return rewrite(_extension(sketch), program)


def unfit(domain: Domain, sketches: list[Sketch]) -> list[str]:
    """Returns the names of the domain's subroutines that none of the sketches can use."""
    names = [entry.name for entry in domain.library.entries] if isinstance(domain, Extended) else []
    return [name for name in names if not any(name in _extension(sketch).subroutines for sketch in sketches)]


class _ExtendedGrammar(Grammar):
    """A grammar that remembers which of its rules are subroutines."""

    __slots__ = ("extension",)
    extension: Extension

    def __init__(self, extension: Extension) -> None:
        super().__init__(**extension.grammar.productions)
        object.__setattr__(self, "extension", extension)


def _extension(sketch: Sketch) -> Extension:
    assert isinstance(sketch.grammar, _ExtendedGrammar)
    return sketch.grammar.extension


def _plain_sketch(sketch: Sketch) -> Sketch:
    return evolve(sketch, grammar=_extension(sketch).base)


class Extended(Domain):
    """A domain with a library. `plain` is the same domain without it."""

    def __init__(self, plugin: Plugin, overrides: tuple[Plugin, ...], library: Library) -> None:
        super().__init__(plugin, overrides)
        self.plain, self.library = Domain(plugin, overrides), library
        self._subroutines = library.subroutines(self.plain.types)
        self._last_converted: dict[str, tuple[Any, Any]] = {}
        """For each parameter of the hooks, its last argument and the same without the library."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Extended, (self.plugin, self.overrides, self.library)

    def overridden(self, overrides: tuple[Plugin, ...]) -> Domain:
        return Extended(self.plugin, self.overrides + overrides, self.library)

    def sketches(self, settings: Settings, context: Any) -> list[Sketch]:
        return list(map(self._extended_sketch, self.plain.sketches(settings, context)))

    def _extended_sketch(self, sketch: Sketch) -> Sketch:
        extension = Extension(sketch.grammar, self._subroutines, self.library.uses)
        # `floor` is the domain's lower bound on a program's bits. It no longer holds, as a call may be shorter.
        return evolve(sketch, grammar=_ExtendedGrammar(extension), floor=0.0)

    def objective(self, settings: Settings, context: Any, sketch: Sketch | str) -> Objective:
        plain = self.plain.objective(settings, context, sketch if isinstance(sketch, str) else _plain_sketch(sketch))
        extended = self._extended_sketch(plain.sketch)
        return evolve(plain, sketch=extended, machine=Inlining(_extension(extended), plain.machine.denotation))

    def own_objective(self, objective: Objective) -> Objective:
        """Returns one of this domain's objectives as it would be without the library."""
        return self.plain.objective(objective.settings, objective.context, _plain_sketch(objective.sketch))

    def call(self, hook: str, **arguments: Any) -> Any:
        """Calls the plain domain's hook with every call of a subroutine expanded, and converts its answer back."""
        plain = {name: self._without_library(name, value) for name, value in arguments.items()}
        if "program" in plain:
            plain["program"] = _extension(arguments["objective"].sketch).expand(plain["program"])
        answer = self.plain.call(hook, **plain)
        if hook == "upsynth_show":
            return _text(arguments["model"], answer)
        if hook == "upsynth_propose":
            return _rewritten(answer or (), arguments["objective"].sketch)
        return answer

    def _without_library(self, name: str, argument: Any) -> Any:
        """Converts a hook's argument. The last result is cached, since a hook is often called many times with one."""
        if name == "models":
            return {label: self._without_library("model", model) for label, model in argument.items()}
        if name not in ("objective", "model"):
            return argument
        last_argument, converted = self._last_converted.get(name, (None, None))
        if last_argument is not argument:
            converted = self.own_objective(argument) if name == "objective" else self._plain_model(argument)
            self._last_converted[name] = argument, converted
        return converted

    def _plain_model(self, model: Any) -> Any:
        """Returns the model as one of the plain domain, with the calls in its program and its alternatives expanded."""
        alternatives = tuple(
            evolve(other, program=expanded(evolve(model, sketch=other.sketch, program=other.program)))
            for other in model.alternatives
        )
        return evolve(model, domain=self.plain, program=expanded(model), alternatives=alternatives)


def _rewritten(proposals: Iterable[Proposal], sketch: Sketch) -> Iterator[Proposal]:
    """Rewrites the plain domain's proposals to call the library. An invalid one is left for the core to report."""
    plain = _plain_sketch(sketch)
    for proposal in proposals:
        is_valid = plain.has(proposal.program)
        yield evolve(proposal, program=with_calls(sketch, proposal.program)) if is_valid else proposal


def _text(model: Any, own: str | None) -> str:
    """Returns the domain's `own` text, if any, then the program and the definitions of the subroutines it uses."""
    sketch = model.objective.sketch
    extension, text = _extension(sketch), sketch.grammar.show(model.program)
    if not (used := extension.used(model.program)):
        return str(own or text)
    definitions = (f"  {extension.definition(name)}" for name in used)
    return "\n".join([f"{own}\nwhich is {text}" if own else text, "where", *definitions])

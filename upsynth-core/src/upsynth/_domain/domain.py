"""A domain: the hooks that define one kind of learning problem, with the checks on what they return.

Each domain has a pluggy manager of its own, so that one domain's hooks never answer for another's. An *override* is a
further plugin that replaces some of the hooks. `hookspecs` lists them all.
"""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from difflib import get_close_matches
from functools import cached_property
from types import FunctionType, SimpleNamespace
from typing import Any

import pluggy
from attrs import evolve, frozen

from upsynth._domain import hookspecs
from upsynth._domain.answers import Setting
from upsynth._domain.randomness import makes_choices
from upsynth._errors import DomainError, InputError
from upsynth._language.grammar import Grammar, Sketch
from upsynth._language.spaces import Prior
from upsynth._objective.description_length import Objective, Settings
from upsynth._objective.distributions import SummedNoise
from upsynth._objective.running import Machine


@frozen(eq=False)
class Plugin:
    """An object with hooks, and the package that it came from, if any."""

    name: str
    hooks: Any
    distribution: str | None = None
    version: str | None = None


class HookProvider:
    """Base class for an object, such as a `Language`, that supplies the hooks of the module in which it is defined.

    It must have a public name there. The module's own hooks take precedence, and if they include a grammar, the object
    is ignored.
    """


def hooks_of(source: object) -> SimpleNamespace:
    """Returns only the hooks of a module or an object, so that the rest of it need not be sent to a worker."""
    members = inspect.getmembers_static(source)
    own = {name: getattr(source, name) for name, member in members if _is_meant_as_hook(name, member)}
    providers = {id(member): member for name, member in members if isinstance(member, HookProvider) and name[0] != "_"}
    if not providers or "upsynth_grammar" in own:
        return SimpleNamespace(**own)
    if len(providers) > 1:
        raise DomainError("there are several languages here; keep one, or pass the one that you mean to `learn`")
    return SimpleNamespace(**vars(hooks_of(*providers.values())) | own)


def _without_cache(hook: Any) -> Any:
    """Unwraps a hook that has `functools.cache` around it, since pluggy ignores a callable that is not a function.

    Hooks are pure, so losing the cache changes no result.
    """
    if not hasattr(hook, "cache_info") or inspect.ismethod(hook):
        return hook
    inner = hook.__wrapped__
    if not inspect.isfunction(inner) or not hasattr(hook, "upsynth_impl"):
        return hook
    plain = FunctionType(inner.__code__, inner.__globals__, None, inner.__defaults__, inner.__closure__)
    vars(plain)["upsynth_impl"] = hook.upsynth_impl
    return plain


def _is_meant_as_hook(name: str, member: object) -> bool:
    """Whether a member is marked as a hook or named like one. One that is only named so is reported later."""
    marked = inspect.isfunction(member) and hasattr(member, "upsynth_impl")
    return marked or (name.startswith("upsynth_") and not inspect.ismodule(member))


def _fault(name: str, function: Any) -> str | None:
    """Returns the reason why pluggy would not call a function as its author expects, or None if it would."""
    hook_names = [member for member in dir(hookspecs) if member.startswith("upsynth_")]
    if name not in hook_names:
        return f"{name} is not a hook ({suggestion(name, hook_names)})"
    if not inspect.isfunction(getattr(function, "__func__", function)):
        return f"the hook {name} is a {type(function).__name__}; make it a function that calls that"
    if not hasattr(function, "upsynth_impl"):
        return f"{name} needs @upsynth.hookimpl above it"
    offered = inspect.signature(getattr(hookspecs, name)).parameters
    for parameter in inspect.signature(function).parameters.values():
        is_passed = (
            parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD)
            and parameter.default is parameter.empty
        )
        if parameter.name in offered and not is_passed:
            return f"{name} would never be given {parameter.name}; make it a plain parameter with no default"
        if parameter.name not in offered and is_passed:
            return f"{name} cannot take {parameter.name}; its parameters are any of: {', '.join(offered) or '(none)'}"
    return None


def suggestion(word: str, known: list[str]) -> str:
    """Returns a hint for a misspelled name: the closest of the `known` ones, or else all of them."""
    close = get_close_matches(word, known, n=1)
    return f"did you mean {close[0]!r}?" if close else f"known: {', '.join(known) or 'none'}"


class Domain:
    """A plugin's hooks, with the overrides that the user asked for. A later override wins over an earlier one."""

    def __init__(self, plugin: Plugin, overrides: tuple[Plugin, ...] = ()) -> None:
        self.plugin, self.overrides = plugin, overrides
        self._manager = pluggy.PluginManager("upsynth")
        self._manager.add_hookspecs(hookspecs)
        faults = [fault for source in (plugin, *overrides) for fault in self._register(source)]
        if faults:
            raise DomainError(f"domain {self.name!r}: " + "; ".join(faults))

    def __reduce__(self) -> tuple[Any, ...]:
        return Domain, (self.plugin, self.overrides)

    def overridden(self, overrides: tuple[Plugin, ...]) -> Domain:
        """Returns this domain with further overrides."""
        return Domain(self.plugin, self.overrides + overrides)

    def __repr__(self) -> str:
        return f"<Domain {self.name}>"

    def _register(self, plugin: Plugin) -> list[str]:
        """Registers a plugin's hooks. If any is faulty it registers none, and returns a message for each fault."""
        members = vars(hooks_of(plugin.hooks))
        hooks = {name: _without_cache(member) for name, member in members.items() if callable(member)}
        faults = [fault for name, function in hooks.items() if (fault := _fault(name, function))]
        if plugin is self.plugin:
            faults += [f"{hook} is missing; add it" for hook in hookspecs.REQUIRED if hook not in hooks]
        elif not hooks:
            faults.append(f"the override {plugin.name!r} has no hook; add one, with @upsynth.hookimpl above it")
        elif self._manager.is_registered(SimpleNamespace(**hooks)):
            faults.append(f"the override {plugin.name!r} is given twice; give it once")
        if not faults:
            try:
                self._manager.register(SimpleNamespace(**hooks))
            except pluggy.PluginValidationError as error:
                faults.append(" ".join(str(error).split()))
        return faults

    @property
    def name(self) -> str:
        return self.plugin.name

    def has(self, hook: str) -> bool:
        """Whether the domain or an override implements a hook. A wrapper alone does not count."""
        return any(not (found.wrapper or found.hookwrapper) for found in self._implementations(hook))

    def takes(self, hook: str, parameter: str) -> bool:
        """Whether any implementation of a hook declares this parameter."""
        return any(parameter in found.argnames for found in self._implementations(hook))

    def _implementations(self, hook: str) -> list[pluggy.HookImpl]:
        caller: pluggy.HookCaller = getattr(self._manager.hook, hook)
        return caller.get_hookimpls()

    def call(self, hook: str, **arguments: Any) -> Any:
        """Calls a hook, and returns its answer, or None if the domain does not implement it."""
        return getattr(self._manager.hook, hook)(**arguments)

    @cached_property
    def types(self) -> dict[str, type]:
        """The classes that a saved model may hold, by name."""
        return {kind.__name__: kind for kind in self._gathered("upsynth_types", type)}

    @cached_property
    def settings(self) -> dict[str, Setting]:
        return {setting.name: setting for setting in self._gathered("upsynth_settings", Setting)}

    def _gathered(self, hook: str, kind: type) -> list[Any]:
        """Returns the items that a hook lists: the domain's own, and then those that each override adds."""
        answers = self.call(hook)[::-1]
        for answer in answers:
            if not isinstance(answer, list | tuple) or not all(isinstance(item, kind) for item in answer):
                raise DomainError(f"{hook} must return a list in which each item is a {kind.__name__}")
        return [item for answer in answers for item in answer]

    def resolve(self, given: Mapping[str, Any]) -> Settings:
        """Returns a value for every setting: the given ones, parsed and checked, and defaults for the rest."""
        settings = {name: setting.default for name, setting in self.settings.items()}
        for name, value in given.items():
            if (setting := self.settings.get(name)) is None:
                raise InputError(f"{self.name} has no setting {name!r}; {suggestion(name, list(self.settings))}")
            if value == setting.default:
                continue
            if setting.choices and value not in setting.choices:
                raise InputError(f"{name}={value}: choose from {', '.join(setting.choices)}")
            try:
                settings[name] = setting.parse(value)
            except (TypeError, ValueError) as error:
                raise InputError(f"{name}={value}: {error}") from error
        return settings

    def sketches(self, settings: Settings, context: Any) -> list[Sketch]:
        """Returns the domain's sketches, lowest floor first."""
        found = self.call("upsynth_grammar", settings=settings, context=context)
        found = Sketch(found) if isinstance(found, Grammar) else found
        sketches = list(found) if isinstance(found, list | tuple) else [found]
        if not sketches or not all(isinstance(sketch, Sketch) for sketch in sketches):
            raise DomainError("upsynth_grammar must return a Grammar, a Sketch or a list of sketches")
        if len({sketch.name for sketch in sketches}) < len(sketches):
            raise DomainError("upsynth_grammar: two sketches have one name; give each its own")
        sketches.sort(key=lambda sketch: sketch.floor)
        # A floor is a promise about the domain's own hooks, which an override need not keep.
        return [evolve(sketch, floor=0.0) for sketch in sketches] if self.overrides else sketches

    def objective(self, settings: Settings, context: Any, sketch: Sketch | str) -> Objective:
        """Returns the description length for a sketch, which may be given by name."""
        if isinstance(sketch, str):
            named = {listed.name: listed for listed in self.sketches(settings, context)}
            if sketch not in named:
                raise DomainError(f"domain {self.name!r} has no sketch named {sketch!r}")
            sketch = named[sketch]
        denotation, noise, prior = (
            self.call(hook, settings=settings, context=context, sketch=sketch) for hook in hookspecs.REQUIRED[1:]
        )
        if not isinstance(denotation, Mapping):
            raise DomainError("upsynth_denotation must return a dict from rules' names to functions")
        if not callable(noise):
            raise DomainError("upsynth_noise_model must return a function of an observed value and an output")
        if not isinstance(prior, Prior):
            raise DomainError("upsynth_input_prior must return a Prior; Prior() means that there is no hidden input")
        machine = Machine(sketch.grammar, denotation)
        if not makes_choices(denotation[name] for name in sketch.grammar.rules):
            return Objective(sketch, machine, noise, prior, settings, context)
        noise, prior = SummedNoise(noise, prior.drawn), evolve(prior, drawn=None)
        return Objective(evolve(sketch, concrete_only=True), machine, noise, prior, settings, context, is_random=True)

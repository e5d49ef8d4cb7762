"""Finds domains and overrides: installed ones by entry point, others in a file or an object."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from functools import lru_cache
from importlib.metadata import EntryPoint, entry_points
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any

from attrs import frozen

from upsynth._data.files import read_bytes
from upsynth._domain.domain import Domain, Plugin, hooks_of, suggestion
from upsynth._domain.plugin_files import importing, run_file
from upsynth._errors import DomainError, InputError, UpsynthError

DOMAINS, OVERRIDES = "upsynth.domains", "upsynth.overrides"
KINDS = {DOMAINS: "domain", OVERRIDES: "override"}
"""What each group of entry points holds."""


@frozen
class DomainInfo:
    """An installed domain. `error` says why it cannot be used, if it cannot."""

    name: str
    distribution: str | None
    version: str | None
    summary: str
    error: str | None


def domains() -> list[DomainInfo]:
    """Returns every installed domain, including those that are broken."""
    found = []
    for entry in sorted(entry_points(group=DOMAINS), key=lambda entry: entry.name):
        summary, error = "", None
        try:
            _ = load_domain(entry.name).settings
            summary = (entry.load().__doc__ or "").strip().partition("\n")[0]
        except UpsynthError as fault:
            error = str(fault)
        except Exception as fault:
            error = f"upsynth_settings failed: {type(fault).__name__}: {fault}"
        found.append(DomainInfo(entry.name, *_origin(entry), summary, error))
    return found


def load_domain(source: Any, overrides: Iterable[Any] = ()) -> Domain:
    """Returns a domain, given an installed one's name, the path of a .py file, or anything that has hooks.

    That may be a module, a class, an object or a dict. Each override is given in one of the same ways.
    """
    extra = tuple(_plugin(override, OVERRIDES) for override in overrides)
    if isinstance(source, Domain):
        return source.overridden(extra) if extra else source
    return Domain(_plugin(source, DOMAINS), extra)


def _plugin(source: Any, group: str) -> Plugin:
    """Returns the plugin for any source that `load_domain` accepts. A name is an entry point in `group`."""
    if isinstance(source, Plugin):
        return source
    if isinstance(source, PathLike) or (isinstance(source, str) and source.endswith(".py")):
        path = Path(source)
        return Plugin(path.stem, run_file(str(path), read_bytes(path)))
    if isinstance(source, str):
        return _installed(source, group)
    if isinstance(source, dict):  # The `globals()` of a script or a notebook.
        names, source = source, ModuleType(source.get("__name__", "domain"))
        vars(source).update(names)
    source = source() if isinstance(source, type) else source
    name = source.__name__ if isinstance(source, ModuleType) else type(source).__name__
    return Plugin(name.strip("_").lower(), hooks_of(source))


def _origin(entry: EntryPoint) -> tuple[str | None, str | None]:
    """Returns the name and version of the package that declares an entry point."""
    return (entry.dist.name, entry.dist.version) if entry.dist else (None, None)


def _installed(name: str, group: str) -> Plugin:
    """Imports the domain or override that has this name in a group of entry points."""
    folders = tuple((folder.absolute(), folder.stat().st_mtime_ns) for folder in map(Path, sys.path) if folder.exists())
    entry, distribution, version = _entry_point(name, group, folders)
    with importing(f"the {KINDS[group]} {name!r}"):
        loaded = entry.load()
        return Plugin(name, hooks_of(loaded() if isinstance(loaded, type) else loaded), distribution, version)


@lru_cache
def _entry_point(name: str, group: str, _folders: object) -> tuple[EntryPoint, str | None, str | None]:
    """Returns an entry point with its package's name and version. Raises unless exactly one package declares it.

    Reading every package's metadata takes as long as a small search. So the answer is cached under `_folders`, the
    import path with its modification times, which changes when a package is installed or removed.
    """
    kind, everything = KINDS[group], entry_points(group=group)
    entries = [entry for entry in everything if entry.name == name]
    if not entries:
        raise InputError(f"no {kind} named {name!r} is installed; {suggestion(name, sorted(everything.names))}")
    if len(entries) > 1:
        packages = " and ".join(sorted(str(_origin(entry)[0]) for entry in entries))
        raise DomainError(f"{packages} each provide the {kind} {name!r}; uninstall one")
    return entries[0], *_origin(entries[0])

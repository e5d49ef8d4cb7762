"""Loads a plugin that is a .py file, and not an installed package.

The file may import the modules in its own folder, its *neighbours*, although that folder is not on `sys.path`. An
import hook makes them visible to it alone. If the file or a neighbour has been edited, as between two calls in a
notebook, they are all run again.
"""

from __future__ import annotations

import hashlib
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from upsynth._domain.blame import place_of
from upsynth._errors import DomainError

_PREFIX = "_upsynth_plugin_"


class PluginFile(ModuleType):
    """A plugin file as a module. It is pickled as `origin`, its path and source, so workers need not have the file."""

    origin: tuple[str, bytes]

    def __reduce__(self) -> tuple[Any, ...]:
        return run_file, self.origin


class _Neighbour(SourceFileLoader):
    """Loads a module that lies beside a plugin, and keeps the source that it ran."""

    source = b""

    def get_code(self, fullname: str) -> CodeType:
        """Compiles the source. Cached bytecode would miss an edit that keeps the file's size within the same second."""
        self.source = self.get_data(self.path)
        return compile(self.source, self.path, "exec", dont_inherit=True)

    def is_current(self) -> bool:
        return Path(self.path).is_file() and self.get_data(self.path) == self.source


class _NeighbourFinder:
    """Lets a plugin file and its neighbours, and nothing else, import the modules in their folder.

    A module of the same name anywhere else on Python's path comes first.
    """

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        """Python's import hook. Unless the module is a neighbour, it returns None to leave it to other finders."""
        callers = (frame.f_globals for frame, _ in traceback.walk_stack(sys._getframe(1)))
        importer = next((names for names in callers if "importlib" not in str(names.get("__name__"))), {})
        if (folder := _folders.get(str(importer.get("__name__")))) is None or name in sys.builtin_module_names:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None and path is None and not _is_found_by_others(name):
            spec = PathFinder.find_spec(name, [str(folder)])
        if spec is None or not _lies_in(folder, spec):
            return None
        if isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Neighbour(name, spec.loader.path)
        _folders[name] = folder
        return spec


_FINDER = _NeighbourFinder()
_folders: dict[str, Path] = {}
"""The plugin's folder, by the name of each plugin file and of each module that one has imported from there."""
_plugins: dict[tuple[str, bytes], PluginFile] = {}
"""The plugin files that have been run, by path and source."""
_set_aside: dict[Path, dict[str, ModuleType]] = {}
"""By folder, the neighbours that have made way for another plugin's, which may have the same names."""


def _is_found_by_others(name: str) -> bool:
    return any(finder.find_spec(name, None) for finder in sys.meta_path if finder is not _FINDER)


def _lies_in(folder: Path, spec: ModuleSpec) -> bool:
    """Whether the module is the one that its name leads to from the folder, as opposed to one in a `.venv` there."""
    place = folder.joinpath(*spec.name.split("."))
    own = [Path(location).resolve() for location in (spec.origin, *(spec.submodule_search_locations or ())) if location]
    return place in own or place.with_name(f"{place.name}.py") in own


def neighbours(folder: Path | None = None) -> dict[str, ModuleType]:
    """Returns the modules that plugin files have imported from beside them, in one folder or in any."""
    names = (name for name, own in _folders.items() if folder in (None, own) and not name.startswith(_PREFIX))
    return {name: sys.modules[name] for name in names if name in sys.modules}


def run_file(path: str, source: bytes) -> ModuleType:
    """Returns a plugin file as a module. It is run only if it is new, or it or one of its neighbours has changed."""
    folder = Path(path).resolve().parent
    _restore_neighbours(folder)
    loaders = (module.__spec__ and module.__spec__.loader for module in neighbours(folder).values())
    if not all(loader.is_current() for loader in loaders if isinstance(loader, _Neighbour)):
        _forget(folder)
    if (known := _plugins.get((path, source))) and _folders[known.__name__] == folder:
        return known
    module = PluginFile(_PREFIX + hashlib.sha256(path.encode() + source).hexdigest()[:12])
    module.origin, module.__file__ = (path, source), path
    sys.modules[module.__name__], _folders[module.__name__] = module, folder
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _FINDER)
    with importing(path):
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    _plugins[path, source] = module
    return module


def _restore_neighbours(folder: Path) -> None:
    """Puts this folder's modules back in `sys.modules`, and sets aside other plugins' modules of the same names."""
    for name, module in neighbours().items():
        top = name.partition(".")[0]
        if _folders[name] != folder and PathFinder.find_spec(top, [str(folder)]):
            _set_aside.setdefault(_folders.pop(name), {})[name] = module
            del sys.modules[name]
    for name, module in _set_aside.pop(folder, {}).items():
        sys.modules[name], _folders[name] = module, folder


def _forget(folder: Path) -> None:
    """Unloads a folder's plugins and their neighbours, so that they are run again."""
    for name in neighbours(folder):
        del sys.modules[name]
    for origin, module in list(_plugins.items()):
        if _folders[module.__name__] == folder:
            del _plugins[origin]


@contextmanager
def importing(what: str) -> Iterator[None]:
    """Runs a plugin's own code. What it prints stays out of the results, and what it raises becomes a message."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (Exception, SystemExit) as error:
        raise DomainError(f"{what} failed to import: {type(error).__name__}: {error}{place_of(error)}") from error

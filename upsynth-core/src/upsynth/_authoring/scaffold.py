"""`upsynth new`: writes an installable package with a small working domain (a plugin), for an author to edit.

The files come from the folder `template`, with `$name`, `$module` and `$version` filled in.
"""

from __future__ import annotations

import re
from importlib.metadata import distributions, entry_points, version
from importlib.resources import files
from os import PathLike
from pathlib import Path
from string import Template

from upsynth._data.files import write_new_files
from upsynth._domain.plugins import DOMAINS
from upsynth._errors import InputError

LAYOUT = {
    "pyproject.toml": "pyproject.toml",
    "README.md": "README.md",
    "__init__.py": "src/$module/__init__.py",
    "plugin.py": "src/$module/plugin.py",
    "example.jsonl": "src/$module/example.jsonl",
    "test_domain.py": "tests/test_$module.py",
}
"""For each template, its path in the new package."""
LONGEST_NAME = 64


def new(name: str, folder: str | PathLike[str] = ".") -> Path:
    """Writes the package `upsynth-NAME` under `folder`, and returns its path. No file is replaced."""
    if not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name) or len(name) > LONGEST_NAME:
        advice = f"use up to {LONGEST_NAME} lower-case letters, digits and inner hyphens"
        raise InputError(f"{name!r} cannot name a domain; {advice}")
    module = f"upsynth_{name.replace('-', '_')}"
    # Installing a package of the same name would remove the one that is there.
    if name in entry_points(group=DOMAINS).names or any(distributions(name=module)):
        raise InputError(f"the name {name!r} is taken by an installed package; choose another")
    words = {"name": name, "module": module, "version": version("upsynth-core")}
    root, contents = Path(folder, f"upsynth-{name}"), {}
    for template, place in LAYOUT.items():
        text = files("upsynth").joinpath("_authoring", "template", f"{template}.in").read_text("utf-8")
        contents[Template(place).substitute(words)] = Template(text).substitute(words).encode()
    write_new_files(root, contents)
    return root

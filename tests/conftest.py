"""Marks the `slice`: the tests that CI runs a second time, from wheels and on other releases of Python."""

from pathlib import Path

import pytest

VERSION_SENSITIVE = (
    "core/engines/test_soundness.py",
    "core/symbolic/*.py",
    "core/typed/test_language.py",
    "core/domain/test_plugins.py",
    "core/model/test_saving.py",
    "core/model/test_same_problem.py",
)
"""These test code that reads bytecode or annotations, imports plugins or starts processes, which releases change."""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The slice has those files, and the first test of every other, which shows a missing dependency or data file.

    It leaves out the tests that are marked `long`.
    """
    files: set[Path] = set()
    for item in items:
        is_wanted = item.path not in files or any(map(item.path.match, VERSION_SENSITIVE))
        if is_wanted and not item.get_closest_marker("long"):
            files.add(item.path)
            item.add_marker("slice")

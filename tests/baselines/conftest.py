import sys

import pytest


@pytest.fixture
def install_rivals(tmp_path, monkeypatch):
    """Installs a package as a third party would: a module, and an entry point for each name given."""

    def install(source, *names):
        site = tmp_path / "site"
        (info := site / "third_party-1.0.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: third-party\nVersion: 1.0\n")
        entries = [f"{name} = third_party:{name}" for name in names]
        (info / "entry_points.txt").write_text("\n".join(["[upsynth.rivals]", *entries]))
        (site / "third_party.py").write_text(f"from upsynth_baselines import *\n{source}")
        monkeypatch.syspath_prepend(site)

    yield install
    sys.modules.pop("third_party", None)

import pytest

import upsynth
from upsynth_morph.extended.search.tuning import Columns, Schedule


@pytest.fixture(autouse=True)
def short_search(monkeypatch):
    """These tables are small, and most of the usual effort would go to confirming the first answer."""
    monkeypatch.setattr(Schedule, "LEAST_WORK", 40_000)
    monkeypatch.setattr(Columns, "PATIENCE", 4)


@pytest.fixture
def saved(tmp_path):
    """Writes text or bytes to a file, and returns its path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def learn_paper(saved):
    """Learns the paper's grammar from a table's text."""

    def learn(text, engine="auto", **settings):
        table = saved(text, "learned.txt")
        return upsynth.learn("morph", table, settings={"grammar": "paper", **settings}, engine=engine, jobs=0)

    return learn


@pytest.fixture(scope="session")
def english_by_paper():
    return upsynth.learn("morph", settings={"grammar": "paper"}, jobs=0)

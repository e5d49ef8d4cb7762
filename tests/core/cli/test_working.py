"""Long commands: outputs are checked first, and progress is shown."""

import time

import pytest

import upsynth
from upsynth._cli import output


@pytest.mark.parametrize("outputs", [{"files": ["absent/a"]}, {"files": ["."]}, {"folders": ["file/new/deep"]}])
def test_a_bad_output_is_found_before_the_work(tmp_path, outputs):
    (tmp_path / "file").touch()
    paths = {kind: [None, *(tmp_path / name for name in names)] for kind, names in outputs.items()}
    with pytest.raises(upsynth.InputError, match="cannot be written"), upsynth.working("at it", **paths):
        pytest.fail("the work began")


def test_checking_makes_nothing(tmp_path, capsys):
    with upsynth.working("at it", files=[tmp_path / "a"], folders=[tmp_path / "new/deep"]):
        pass
    assert (list(tmp_path.iterdir()), *capsys.readouterr()) == ([], "", "")


def test_progress_goes_to_standard_error(monkeypatch, capsys):
    monkeypatch.setattr(output, "LOG_SECONDS", 0.01)
    said, deadline = "", time.monotonic() + 30
    with upsynth.working("reading a\nb") as work:
        for item in work.track("xyz"):
            while item == "z" and "2 of 3" not in said and time.monotonic() < deadline:
                time.sleep(0.01)
                said += capsys.readouterr().err
    assert "s: reading a\\nb, 2 of 3 done\n" in said

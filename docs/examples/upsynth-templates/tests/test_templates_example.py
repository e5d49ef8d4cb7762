import re

import pytest

import upsynth
from upsynth.testing import assert_contracts_hold

pytest.importorskip("upsynth_templates")


def test_the_hooks_keep_their_contracts():
    assert_contracts_hold("templates", strict=True, jobs=0, timeout=120)


def test_a_thousand_names_with_strays_are_proven():
    model = upsynth.learn("templates", jobs=0, timeout=600)
    assert (model.text, model.status, len(model.observations)) == ("rain/{}_{}-{}.csv", "optimal", 1000)


def test_braces_in_the_data_stay_text(tmp_path):
    (tmp_path / "log.txt").write_text("".join(f"{{0}} job {n} ended\n" for n in range(20)))
    model = upsynth.learn("templates", tmp_path, jobs=0)
    assert model.text == "{{0}} job {} ended"
    assert all(re.fullmatch(r"\{0\} job \d+ ended", line) for line in upsynth.sample(model, 5))


def test_a_line_past_the_limit_is_named(tmp_path):
    (tmp_path / "log.txt").write_text("short\n" + "word " * 21)
    with pytest.raises(upsynth.InputError, match="line 2: a line may have up to 20 words"):
        upsynth.learn("templates", tmp_path, jobs=0)

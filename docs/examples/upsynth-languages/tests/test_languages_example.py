import pytest

import upsynth
from upsynth import Dataset, InputError
from upsynth.testing import assert_contracts_hold


def test_it_keeps_the_contracts():
    assert_contracts_hold("languages", timeout=3)


def test_the_example_generalises_to_long_strings(tmp_path):
    model = upsynth.learn("languages", jobs=0)
    (found,) = upsynth.explain(model, Dataset.of(["a" * 80 + "b" * 80 + "c" * 80]))
    assert found.bits == pytest.approx(80, abs=0.1)
    (path,) = upsynth.write_samples(model, upsynth.sample(model, 50), tmp_path)
    for text in path.read_text().splitlines():
        assert text == "".join(symbol * (len(text) // 3) for symbol in "abc")


def test_a_line_has_a_string_and_perhaps_a_count(tmp_path):
    (path := tmp_path / "strings.txt").write_text("ab\t3\n\naabb\n\t2\n")
    assert [(seen.value, seen.count) for seen in upsynth.read("languages", path).observations] == [
        ("ab", 3),
        ("aabb", 1),
        ("", 2),
    ]
    path.write_text("ab\t3\naabb\tmany\n")
    with pytest.raises(InputError, match=r"2.*count"):
        upsynth.read("languages", path)
    path.write_text("ab,3\naabb,1\n")
    with pytest.raises(InputError, match="tab before"):
        upsynth.read("languages", path)

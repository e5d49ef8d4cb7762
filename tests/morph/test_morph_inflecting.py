"""Using a model: inflect, segment, explain and sample."""

import subprocess
import sys

import pandas as pd
import pytest

import upsynth
from upsynth_morph import inflect, segment

NOUNS = "sg,pl,gloss\nʧat,ʧats,a\ndɔg,dɔgz,b\nkæp,kæps,c\nbɛd,bɛdz,d\nbʌg,bʌgz,e\nmæn,mɛn,f\n"
SPANISH = "".join(f"{stem}ar\t{stem}amos\tV;1;PL\n" for stem in ("habl", "cant", "mir", "tom", "lleg"))


def test_the_wug_test(english_by_paper, saved):
    wugs = saved("base,past,third singular\nW AH G,,\nB L IH K,,\nG AH1 CH,,\nR IH T,,\n")
    assert inflect(english_by_paper, wugs).text.splitlines()[1:] == [
        "W AH G,W AH G D,W AH G Z",
        "B L IH K,B L IH K T,B L IH K S",
        "G AH1 CH,G AH1 CH T,G AH1 CH IH Z",
        "R IH T,R IH T IH D,R IH T S",
    ]


@pytest.mark.parametrize(
    ("given", "filled"),
    [
        ("W AH G\n", "W AH G\tW AH G Z\tW AH G D\tW AH G D\tW AH G IH NG\n"),
        ("W AH G\t\tpast\n", "W AH G\tW AH G D\tpast\n"),
        ("wug\tW AH G Z\tthird singular\nwug\t-\tpast\n", "wug\tW AH G Z\tthird singular\nwug\tW AH G D\tpast\n"),
        ("base,past,third singular\nblink,#DEF#,\n", "base,past,third singular\nblink,#DEF#,blinks\n"),
        ("Past;Base\nblinked;\n;spray\n", "Past;Base\nblinked;blink\nsprayed;spray\n"),
        ("My list\n\nbase,past,gloss\ngo,,move\n", "My list\n\nbase,past,gloss\ngo,went,move\n"),
    ],
)
def test_a_table_comes_back_in_its_own_layout(english_by_paper, saved, given, filled):
    assert inflect(english_by_paper, saved(given)).text == filled


def test_a_cell_left_empty_is_named(english_by_paper, saved):
    result = inflect(english_by_paper, saved("base,past\nwug,\n"))
    assert result.text == "base,past\nwug,\n"
    assert "line 2 (wug, past)" in result.notes[-1]


def test_new_forms_are_in_the_users_own_symbols(learn_paper, saved):
    model = learn_paper(NOUNS, sounds="ipa")
    assert inflect(model, saved("t͡ʃʌɡ,,x\n,vups,y\n")).text == "t͡ʃʌɡ,t͡ʃʌɡz,x\nvup,vups,y\n"


def test_spaced_segments_and_stress_marks_come_back_as_they_are_written(learn_paper, saved):
    model = learn_paper("sg,pl\nk æ t,k æ t s\nk eɪ p,k eɪ p s\nb ʊ k,b ʊ k s\n", sounds="ipa")
    assert inflect(model, saved("sg,pl\nt eɪ k,\n")).text == "sg,pl\nt eɪ k,t eɪ k s\n"
    model = learn_paper('sg\tpl\n"k{t\t"k{ts\n"kVp\t"kVps\n"bUk\t"bUks\n')
    assert inflect(model, saved('sg\tpl\n"tVk\t\n')).text == 'sg\tpl\n"tVk\t"tVks\n'


def test_a_models_columns_are_not_forced_on_another_table(learn_paper, saved):
    lines = [line.split("\t") for line in SPANISH.splitlines()]
    model = learn_paper("".join(f"{c}\t{b}\t{a}\n" for a, b, c in lines), lemma="3", form="2", tags="1")
    assert inflect(model, saved("V;1;PL\t\tbailar\n")).text == "V;1;PL\tbailamos\tbailar\n"
    assert inflect(model, saved("bailar\t\tV;1;PL\n")).text == "bailar\tbailamos\tV;1;PL\n"
    frame = pd.DataFrame({"lemma": ["bailar"], "form": [None], "tags": ["V;1;PL"]})
    assert inflect(model, frame).text == "lemma\tform\ttags\nbailar\tbailamos\tV;1;PL\n"


def test_a_lemma_is_enough(learn_paper, saved):
    assert inflect(learn_paper(SPANISH), saved("bailar\t\tV;1;PL\n")).text == "bailar\tbailamos\tV;1;PL\n"


def test_tags_may_head_a_wide_table(learn_paper, saved):
    model = learn_paper("".join(f"{v}\t{v}\tV;NFIN\n{v}\t{v}ed\tV;PST\n" for v in ("walk", "jump", "lift")))
    assert inflect(model, saved("V;PST,V;NFIN\n,wug\n")).text == "V;PST,V;NFIN\nwuged,wug\n"


def test_a_models_encoding_does_not_garble_a_utf8_file(saved):
    table = saved("rêver,rêvez\ndîner,dînez\nparler,parlez\n".encode("mac_roman"))
    model = upsynth.learn("morph", table, settings={"grammar": "paper", "encoding": "mac_roman"}, jobs=0)
    for encoding in ("mac_roman", "utf-8"):
        assert inflect(model, saved("fêter,\n".encode(encoding))).text == "fêter,fêtez\n"


def test_a_formula_is_printed_as_text_and_read_back(learn_paper, saved):
    model = learn_paper(NOUNS, sounds="ipa")
    filled = inflect(model, saved("=sum(t,,@a(1)\n")).text
    assert filled == "'=sum(t,'=sum(ts,'@a(1)\n"
    assert segment(model, saved(filled)).text.splitlines()[1] == "'=sum(t\t'=sum(t + s\tpl"


def test_segment_leaves_an_exception_whole(learn_paper, saved):
    cut = segment(learn_paper(NOUNS, sounds="ipa"), saved("wʌg,wʌgz\nfʊt,fit\n")).text
    assert cut.splitlines()[:2] == ["wʌg\twʌg\tsg", "wʌg\twʌg + z\tpl"]
    assert "+" not in "".join(cut.splitlines()[2:])


def test_a_table_that_does_not_fit_the_model(english_by_paper, saved):
    with pytest.raises(upsynth.InputError, match="line 1: names none of the model's columns"):
        inflect(english_by_paper, saved("singular,plural\ncat,\n"))
    with pytest.raises(upsynth.InputError, match="line 1: has more cells than the 5 of the model's table"):
        inflect(english_by_paper, saved("walk,,,,,walks\n"))
    with pytest.raises(upsynth.InputError, match="sounds cannot be set here"):
        inflect(english_by_paper, saved("walk\n"), {"sounds": "ipa"})


@pytest.mark.parametrize(
    ("table", "sounds"),
    [(NOUNS, "ipa"), (SPANISH, "letters"), ("1,K AE T,K AE T S\n2,D AO G,D AO G Z\n", "arpabet")],
)
def test_samples_are_read_back_with_no_exception(learn_paper, tmp_path, table, sounds):
    model = learn_paper(table, sounds=sounds)
    drawn = list(dict.fromkeys(upsynth.sample(model, 8)))
    (path,) = upsynth.write_samples(model, drawn, tmp_path / "samples")
    assert [each.value.forms for each in upsynth.read_for(model, path).observations] == [each.forms for each in drawn]
    for lexeme, found in zip(drawn, upsynth.explain(model, path), strict=True):
        assert found.bits - model.objective.input_bits(lexeme, found.input) < 1


def test_the_commands(learn_paper, saved, tmp_path):
    def run(*args):
        return subprocess.run([sys.executable, "-m", "upsynth", "morph", *args], capture_output=True, encoding="utf-8")

    upsynth.save(learn_paper(SPANISH), model := tmp_path / "model.json")
    filled = run("inflect", model, saved("soñar\t\tV;1;PL\n"))
    assert (filled.stdout, "read as triples" in filled.stderr) == ("soñar\tsoñamos\tV;1;PL\n", True)
    assert run("segment", model, saved(filled.stdout)).stdout == "soñar\tsoñ + amos\tV;1;PL\n"
    absent = run("inflect", model, "absent.tsv")
    assert (absent.returncode, absent.stdout) == (2, "")
    assert "absent.tsv: cannot be read" in absent.stderr

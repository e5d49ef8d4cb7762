"""Forms as segments, and the segments' classes."""

import unicodedata

import pytest

import upsynth
from upsynth_morph import inflect
from upsynth_morph.extended.segments import prosody
from upsynth_morph.paper.guards import properties
from upsynth_morph.sounds import ARPABET, join, split


def lexemes(path, sounds):
    return [each.value for each in upsynth.read("morph", path, {"sounds": sounds}).observations]


@pytest.mark.parametrize(
    ("text", "sounds", "segments"),
    [
        ("t͡ʃaːkʰ", "ipa", ("t͡ʃ", "aː", "kʰ")),
        ("ˈʧã nʲ", "ipa", ("ˈ", "ʧ", "ã", " ", "nʲ")),
        ("rêvé", "letters", ("r", "ê", "v", "é")),
        ("한", "letters", ("\u1112", "\u1161", "\u11ab")),
        ("W AH G # D", "arpabet", ("W", "AH", "G", " ", "D")),
    ],
)
def test_segments_spell_their_form(text, sounds, segments):
    assert split(text, sounds) == segments
    assert join(segments, sounds) == text


def test_stress_goes_and_the_reduced_vowels_merge():
    assert split("W AA1 N T AH0 D", "arpabet") == split("w aa n t ih d", "arpabet")


@pytest.mark.parametrize("phoneme", ARPABET)
def test_ipa_has_the_classes_of_the_papers_table(phoneme):
    assert properties(ARPABET[phoneme], "ipa") == properties(phoneme, "arpabet")


def test_two_spellings_of_an_ipa_segment_are_one(saved):
    first, second = lexemes(saved("ʧag,ʧags\nt͡ʃuɡ,t͡ʃuɡs\n"), "ipa")
    assert first.forms["column 1"][::2] == second.forms["column 1"][::2]
    assert properties("ʧ", "ipa") == {"unvoiced", "coronal", "sibilant"}


def test_an_unknown_ipa_symbol_is_kept_and_named(saved):
    dataset = upsynth.read("morph", saved("ta§,ta§s\n"), {"sounds": "ipa"})
    assert dataset.observations[0].value.forms["column 1"] == ("t", "a", "§")
    assert "symbols with no known features: §" in dataset.notes


def test_a_symbol_that_is_not_arpabet(saved):
    with pytest.raises(upsynth.InputError, match="line 1: 'QQ' is not an ARPAbet phoneme"):
        lexemes(saved("a\tW QQ K\tV;PST\n"), "arpabet")


def test_a_rows_pronunciations_are_chosen_together(saved):
    (use,) = lexemes(saved("base,past\nuse,used\n"), "cmudict")
    assert [join(form, "arpabet") for form in use.forms.values()] == ["Y UW Z", "Y UW Z D"]


def test_words_that_cmudict_lacks_are_listed(learn_paper):
    model = learn_paper("base,past\nwalk,walked\nwug,wugged\nzip,zzipped\n", sounds="cmudict")
    assert [each.name for each in model.observations] == ["walk", "zip"]
    assert "left out, as CMUdict lacks them: wug, wugged, zzipped" in model.notes
    assert model.details.json["unknown"] == ["wug", "wugged", "zzipped"]


@pytest.mark.parametrize(
    ("vowels", "added"),
    [
        (["ó", "a͡ɪ"], ["o", "á͡ɪ"]),
        (["ó", "aː", "eˤ", "u̥"], ["o", "áː", "éˤ", "ú̥"]),
        (["á͡ɪ", "ã"], ["a͡ɪ", "ã́"]),
        (["u͡á", "ò"], ["u͡a", "u͡à", "o", "ó"]),
    ],
)
def test_a_tone_goes_where_the_table_puts_it_or_else_on_the_first_letter(vowels, added):
    vowels, added = ({unicodedata.normalize("NFC", vowel) for vowel in group} for group in (vowels, added))
    assert prosody.variants(sorted(vowels), ()) == vowels | added


@pytest.mark.parametrize(
    ("feature", "table", "singular", "plural"),
    [
        ("hightone", "ka,kát\nmo,mót\nta͡ɪka,ta͡ɪkát\n", "ma͡ɪ", "má͡ɪt"),
        ("hightone", "kɛ,kɛ́t\nmo,mót\ntɛ͡ɪkɛ,tɛ͡ɪkɛ́t\n", "mɛ͡ɪ", "mɛ́͡ɪt"),
        ("stress", "ka,ˈkat\nmo,ˈmot\nta͡ɪka,ta͡ɪˈkat\n", "ma͡ɪ", "ˈma͡ɪt"),
    ],
)
def test_a_rule_of_tone_or_stress_keeps_a_diphthong_whole(saved, feature, table, singular, plural):
    rules = saved(f"suffix\n  pl  -t\nsound rules\n  V -> [+{feature}] / _ C #\n", "rules.txt")
    model = upsynth.learn("morph", saved("sg,pl\n" + table), settings={"sounds": "ipa", "rules": rules}, jobs=0)
    assert inflect(model, saved(f"sg,pl\n{singular},\n", "new.csv")).cells[0]["form"] == plural

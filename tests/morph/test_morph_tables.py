"""Tables as people save and type them."""

import datetime
import unicodedata
from itertools import permutations

import openpyxl
import pandas as pd
import pytest

import upsynth

STEMS = ("rêv", "écout", "parl", "dîn", "chant", "prépar", "fêt")
ROWS = [[stem + end for end in ("er", "ons", "ez")] for stem in STEMS]
GLOSSES = ("dream", "listen", "speak", "have supper", "sing", "get ready", "celebrate")
HEADER = ["infinitive", "nous", "vous"]
TAGS = ["V;NFIN", "V;PRS;1;PL", "V;PRS;2;PL"]
TRIPLES = [[row[0], form, tag] for row in ROWS for form, tag in zip(row, TAGS, strict=True)]


def text(rows, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def glossed(template):
    return [[*row, template.format(gloss)] for row, gloss in zip(ROWS, GLOSSES, strict=True)]


def read(path, **settings):
    return upsynth.read("morph", path, settings)


def forms(dataset):
    return [["".join(form) for form in each.value.forms.values()] for each in dataset.observations]


DOTTED = dict(zip(TAGS, ["nfin", "prs.1.pl", "prs.2.pl"], strict=True))
KEYED = dict(zip(TAGS, ["pos=V,finite=NFIN", "pos=V,per=1,num=PL", "pos=V,per=2,num=PL"], strict=True))
WIDE, LONG = text([HEADER, *ROWS]), text(TRIPLES, "\t")
SAME_TABLE = {
    "triples": LONG,
    "mark and CRLF": "\ufeff" + LONG.replace("\n", "\r\n"),
    "old Mac": LONG.replace("\n", "\r"),
    "blank lines": "\n" + LONG.replace("PL\n", "PL\n\n"),
    "decomposed": unicodedata.normalize("NFD", LONG),
    "repeated": LONG * 2,
    "UTF-16": LONG.encode("utf-16"),
    "code page": WIDE.encode("cp1252"),
    "triples with commas": text(TRIPLES),
    "triples with bare semicolons": text(TRIPLES, ";"),
    "spaces in tags": LONG.replace(";", "; "),
    "headed triples": "Verb\tInflected\tAnalysis\n" + LONG,
    "titled triples": "French verbs\t2024\n\nlemma\tform\ttags\n" + LONG,
    "reordered triples": text([row[::-1] for row in [["lemma", "form", "tags"], *TRIPLES]], "\t"),
    "numbered triples": text([[str(i), *row] for i, row in enumerate(TRIPLES)]),
    "bars": "|infinitive|nous|vous|\n|---|---|---|\n" + text([["", *row, ""] for row in ROWS], " | "),
    "aligned bars": "|infinitive|nous|vous|\n|:--|:--:|--:|\n" + text([["", *row, ""] for row in ROWS], " | "),
    "guarded from Excel": text([HEADER, *([f'="{form}"' for form in row] for row in ROWS)]),
    "a transducer's tags": text([a, b, "+" + c.replace(";", "+")] for a, b, c in TRIPLES),
    "Apertium's tags": text([a, b, f"<{c.lower().replace(';', '><')}>"] for a, b, c in TRIPLES),
    "a spaced letter each": text([HEADER, *([" ".join(form) for form in row] for row in ROWS)]),
    "Paralex": "form_id,lexeme,cell,phon_form,orth_form\n"
    + text([f"{b}-1", a, DOTTED[c], " ".join(b.upper()), b] for a, b, c in TRIPLES),
    "Paralex with sounds alone": "cell,phon_form,lexeme\n" + text([DOTTED[c], " ".join(b), a] for a, b, c in TRIPLES),
    "CLDF": "ID,Language_ID,Parameter_ID,Form,Segments,Comment,Lexeme_ID\n"
    + text([str(i), "fra", DOTTED[c], b, " ".join(b), "", a] for i, (a, b, c) in enumerate(TRIPLES)),
    "a column for each category": "lemma,person,number,form\n"
    + text([row[0], str(i), "pl" * bool(i), row[i]] for row in ROWS for i in range(3)),
    "wide": WIDE,
    "no header": text(ROWS),
    "tags as header": text([TAGS, *ROWS]),
    "header in French": text([["infinitif", "nous", "vous"], *ROWS]),
    "semicolons": text([HEADER, *ROWS], ";"),
    "spaces": text([HEADER, *ROWS], " ,\u00a0", " \n"),
    "quoted": text([[f'"{cell}"' for cell in row] for row in [HEADER, *ROWS]], " , "),
    "Excel's hint": "sep=;\n" + text([HEADER, *ROWS], ";"),
    "title": "French verbs,,\n,,\n" + WIDE + ",,\n",
    "title with a comma": "French verbs, first group\n\n" + text(ROWS),
    "subheadings and footnote": text([HEADER, ["With accents"], *ROWS, ["Source: a grammar", " 1983"]]),
    "comments": "# collected in May, 2020\n" + WIDE,
    "header repeated": text([HEADER, *ROWS[:3], HEADER, *ROWS[3:]]),
    "margins": text([["", *row, ""] for row in [HEADER, *ROWS]]),
    "headed glosses": text([[*HEADER, "Gloss"], *glossed("{}")]),
    "quoted glosses": text(glossed("‘{}’")),
    "numbered rows": text([[f"({i})", *row] for i, row in enumerate(ROWS)]),
    "slashes and brackets": text([[f"/{a}/", f"[{b}]", c] for a, b, c in ROWS]),
}


@pytest.mark.parametrize("name", SAME_TABLE)
def test_one_table_saved_in_many_ways(saved, name):
    assert forms(read(saved(SAME_TABLE[name]))) == ROWS


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize("header", [[], [["verbe", "forme", "case"]]])
@pytest.mark.parametrize("names", [TAGS, DOTTED.values(), KEYED.values(), HEADER], ids=["bundle", "dot", "key", "word"])
def test_a_long_table_in_any_order_of_columns(saved, order, header, names):
    rows = [*header, *([row[0], form, tag] for row in ROWS for form, tag in zip(row, names, strict=True))]
    dataset = read(saved(text([[row[i] for i in order] for row in rows], "\t")))
    assert (forms(dataset), dataset.source.columns) == (ROWS, tuple(names))


def test_columns_can_be_chosen(saved):
    table = saved(text([["x", "y", "z", "t"], *([b + "h", c, b, a] for a, b, c in TRIPLES)]))
    assert forms(read(table, lemma="T", form="3", tags="y")) == ROWS
    named = saved(text([["t", "x", "cell", "form"], *([a, b + "h", c, b] for a, b, c in TRIPLES)]), "named.csv")
    assert forms(read(named, lemma="t")) == ROWS
    with pytest.raises(upsynth.InputError, match="no column 'verb'; line 1 has x, y, z, t"):
        read(table, lemma="verb")


def test_a_paralex_folder_by_spelling_or_by_sound(saved, tmp_path):
    saved("form_id,lexeme,cell,phon_form,orth_form\n1,go,prs,g oʊ,go\n2,go,pst,w ɛ n t _ ɒ f,went off\n", "forms.csv")
    saved("cell_id,label\nprs,present\n", "cells.csv")
    assert forms(read(tmp_path)) == [["go", "went off"]]
    assert forms(read(tmp_path, sounds="ipa")) == [["goʊ", "wɛnt ɒf"]]


def test_lines_of_two_forms_with_their_tags(saved):
    dataset = read(saved(text([[KEYED[TAGS[1]], row[1], KEYED[TAGS[2]], row[2]] for row in ROWS], "\t")))
    assert forms(dataset) == [row[1:] for row in ROWS]


def test_capitals_tell_two_cells_apart_if_a_lemma_shows_it(saved):
    dataset = upsynth.read("morph", saved("kal\tkalin\tV;3S\nkal\tkalta\tV;3s\nmor\tmorta\tV;3s\n"))
    assert [list(each.value.forms) for each in dataset.observations] == [["V;3S", "V;3s"], ["V;3s"]]


def test_tags_in_another_order_or_case_name_the_same_cell(saved):
    (go, be) = read(saved("go\twent\tV;PST\nbe\twas\tPst;V\n")).observations
    assert list(go.value.forms) == list(be.value.forms) == ["V;PST"]


def test_a_mark_for_a_missing_value_is_a_word_among_its_kin(saved):
    assert forms(read(saved("sg,pl\nnull,nulls\nNA,NAs\nnail,NA\n"))) == [["null", "nulls"], ["NA", "NAs"], ["nail"]]
    long = "NA\tNA\tN;SG\nNA\tNAs\tN;PL\nnull\tnull\tN;SG\ncat\tnull\tN;SG\n"
    assert forms(read(saved(long))) == [["NA", "NAs"], ["null"]]


def test_a_quotation_mark_between_tabs_is_a_letter_unless_all_are_paired(saved):
    assert forms(read(saved('sg\tpl\n"kat\t"kats\nga"zEl\tga"zElz\n'))) == [['"kat', '"kats'], ['ga"zEl', 'ga"zElz']]
    assert forms(read(saved('sg\tpl\n"kat\tkats"\n'))) == [['"kat', 'kats"']]
    assert forms(read(saved('"sg"\t"pl"\n"kat"\t"kats"\n'))) == [["kat", "kats"]]


def test_spaces_between_words_stay(saved):
    rows = [["a a", "a eu"], ["il y a", "il y avait"], ["va", "est allé"]]
    assert forms(read(saved(text([["present", "past"], *rows])))) == rows


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(ROWS, columns=["a", "b", "c"]),
        pd.DataFrame(ROWS),
        pd.DataFrame(ROWS, columns=HEADER).set_index("infinitive").assign(more=None),
        pd.DataFrame(TRIPLES, columns=["verb", "written", "what"]),
        pd.DataFrame(TRIPLES),
    ],
)
def test_a_dataframe_is_a_table(frame):
    assert forms(read(frame)) == ROWS


def test_a_workbooks_dates_and_merged_header(tmp_path):
    book, day = openpyxl.Workbook(), datetime.date(2020, 3, 1)
    for row in [["heard", "Singular", None, "Plural"], [None, "nom", "acc", "nom"], [day, "rosa", "rosam", "rosae"]]:
        book.active.append(row)
    book.active.merge_cells("A1:A2"), book.active.merge_cells("B1:C1")
    book.save(path := tmp_path / "nouns.xlsx")
    assert read(path).source.columns == ("Singular nom", "Singular acc", "Plural nom")
    book.active.append([day, day, "marem", "mares"])
    book.save(path)
    with pytest.raises(upsynth.InputError, match="cell B4 holds a date"):
        read(path)


def test_a_workbook_with_a_cover_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Field notes"])
    sheet = book.create_sheet("Verbs")
    for row in [["French verbs"], [], HEADER, *ROWS, [True, "trued", None]]:
        sheet.append(row)
    sheet.merge_cells("A1:C1")
    book.save(tmp_path / "verbs.xlsx")
    dataset = read(tmp_path / "verbs.xlsx")
    assert forms(dataset) == [*ROWS, ["true", "trued"]]
    assert "in sheet 'Verbs' (not 'Sheet'), with the header on line 3" in dataset.notes[0]


def test_a_folder_with_stray_files(saved, tmp_path):
    saved(text(TRIPLES[:4]), "a.csv"), saved(text(TRIPLES[4:], "\t"), "b.tsv"), saved(b"\0\1", ".DS_Store")
    assert forms(read(tmp_path)) == ROWS


@pytest.mark.parametrize("nothing", ["", "-", "—", "?", "N/A", "NA", "NaN", "nan", "NULL", "None", "#NAME?", "#DEF#"])
def test_an_empty_cell(saved, nothing):
    (lexeme, *_) = read(saved(WIDE.replace("rêvons", nothing))).observations
    assert list(lexeme.value.forms) == ["infinitive", "vous"]


def test_a_header_of_two_rows(saved):
    dataset = read(saved("gloss,Singular,,Plural,\n,nom,acc,nom,acc\ngirl,puella,puellam,puellae,puellas\n"))
    assert dataset.source.columns == ("Singular nom", "Singular acc", "Plural nom", "Plural acc")


def test_columns_of_one_name_stay_apart(saved):
    assert forms(read(saved(text([["a", "a (2)", "a"], *ROWS])), header="yes")) == ROWS


def test_an_irregular_first_row_is_not_a_header(saved):
    rows = [["go", "went", "gone"], ["walk", "walked", "walked"], ["jump", "jumped", "jumped"]]
    assert forms(read(saved(text(rows)))) == rows


def test_forms_that_share_only_consonants_are_not_glosses(saved):
    rows = [[f"{a}a{b}a{c}a", f"ya{a}{b}u{c}u", f"{a}aa{b}i{c}"] for a, b, c in ("ktb", "drs", "fth", "jls", "qml")]
    assert forms(read(saved(text(rows)))) == rows


def test_several_forms_for_a_cell(saved):
    dataset = read(saved('base,past\ndream,dreamed/dreamt\nburn,"burned, burnt"\n'))
    assert forms(dataset) == [["dream", "dreamed"], ["dream", "dreamt"], ["burn", "burned"], ["burn", "burnt"]]
    assert forms(read(saved("D/L\tD/Ls\tN;PL\n"))) == [["D/Ls"]]


def test_whatever_is_passed_over_is_named(saved):
    notes = "\n".join(
        read(saved("My verbs\n# draft\n" + LONG + LONG[: LONG.index("\n")] + "\naimer\t\tV;NFIN\n")).notes
    )
    assert "as a title or comment: line 1 (My verbs), line 2 (# draft)" in notes
    assert "for want of a form: line 25 (aimer V;NFIN)" in notes
    assert "1 repeated form counted once" in notes


def test_settings_overrule_the_guesses(saved):
    assert forms(read(saved(WIDE), header="no")) == [HEADER, *ROWS]
    assert forms(read(saved(text(ROWS)), header="yes")) == ROWS[1:]
    assert forms(read(saved("ox,oxen,OX\ncat,cats,FELIS\n"), layout="wide"))[1] == ["cat", "cats", "FELIS"]
    assert forms(read(saved(text(glossed("{}"))), ignore="none")) == glossed("{}")
    assert forms(read(saved(text(glossed("{}"))), ignore="4")) == ROWS
    assert forms(read(saved(WIDE), ignore="Nous, vous")) == [row[:1] for row in ROWS]
    assert forms(read(saved(WIDE.encode("mac_roman")), encoding="mac_roman")) == ROWS
    assert forms(read(saved("walk,walked,past\nwalk,walks,present\n"), layout="triples")) == [["walked", "walks"]]


REFUSED = {
    "is empty": "\n,,\n",
    "holds only comments": "# to do\n",
    "is not a text file": bytes(range(256)),
    "has one column": text(TRIPLES, " "),
    "line 2: has no tags": "walk\twalks\tV;3;SG\nwalk\twalked\njump\tjumped\tV;PST\n",
    "line 1: has no tags": "walk\twalked\nwalk\twalks\tV;3;SG\njump\tjumped\tV;PST\n",
    "line 22: has no lemma": LONG + "\taimez\tV;PRS;2;PL\n",
    r"line 22: has a cell too many \(check\)": LONG + "aimer\taimez\tV;PRS;2;PL\tcheck\n",
    "line 9: has more cells than the 3 of the header on line 1": WIDE + "aimer,aimons,aimez,check\n",
    "line 9: has a quotation mark": WIDE + 'aimer,"aimons,aimez\n',
    "line 9: has a quotation mark that": WIDE + 'aimer,",aimez\njouer,",jouez\n',
    "line 9: holds '.ufffd'": WIDE + "g\ufffdner,,\n",
    r"column 4 \(dream, .* --set ignore=4;": text(glossed("{}")),
    "if tags, --set tags=3": text([[row[0], row[1], HEADER[i % 3]] for i, row in enumerate(ROWS)]),
    "has tags in column 1, and either other may be the lemma": text([row[::-1] for row in TRIPLES[1::3]]),
    "among 4 columns; say which": text([[f"{b}-x", a, c, b] for a, b, c in TRIPLES]),
    "no column of lemmas": "ID,Language_ID,Parameter_ID,Form\n1,fra,hand,main\n2,fra,foot,pied\n",
    "among 5 columns; say which": text([[f"{b}-x", "French", a, b, c] for a, b, c in TRIPLES]),
    "seems to have a line for each form": text([[a, b, b + "h", HEADER[TAGS.index(c)]] for a, b, c in TRIPLES]),
    r"several languages \(a, b\)": "Language_ID,Lexeme,Cell,Form\na,go,pst,went\nb,go,pst,ging\n",
    "each column seems to be a lexeme": text(zip(["", "1sg", "1pl"], *(row for row in ROWS), strict=True)),
    "each column seems": text([[stem + end for stem in STEMS] for end in ("e", "ons", "ez", "ent")]),
    "holds no forms": "walk\t\tV;PST\n",
    "line 9: .* the limit of 100 segments": WIDE + "aimer," + "a" * 101 + "\n",
    "line 9: has a cell of more than": WIDE + "aimer," + "a" * 200_000 + "\n",
    "line 1: .* the limit of 5,000 columns": "a," * 5001,
    "line 200001: .* the limit of 200,000 rows": "\n" * 200_000 + "a,b\n",
    "the limit of 2,000,000 cells": "," * 2_000_001,
    "line 401: .* the limit of 2,000,000 cells": "a," * 5000 + "\n" + "a,b\n" * 400,
    "the limit of 10 forms": text([["a", "a" * n, "V;PST"] for n in range(1, 12)]),
    "the limit of 5,000 different tags": text([["a", "ab", f"V;{n}"] for n in range(5001)]),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(saved, cause):
    with pytest.raises(upsynth.InputError, match=f"table.csv.*{cause}"):
        read(saved(REFUSED[cause]))


def test_an_unknown_column_to_ignore(saved):
    with pytest.raises(upsynth.InputError, match="no column 'gloss' to ignore; it has infinitive, nous, vous"):
        read(saved(WIDE), ignore="gloss")


def test_the_result_names_an_encoding_other_than_utf8(saved):
    assert "in cp1252, separated by" in read(saved(WIDE.encode("cp1252"))).notes[0]
    for content in (WIDE.encode("utf-8-sig"), WIDE.encode("ascii", "ignore")):
        assert "wide table, separated by" in read(saved(content)).notes[0]


def test_a_list_of_words_is_a_table_of_one_column(tmp_path):
    (tmp_path / "words.txt").write_text("kusoma\nkulala\nkupika\nkufika\n")
    assert len(upsynth.read("morph", tmp_path / "words.txt").observations) == 4


def test_a_single_column_is_not_said_to_have_a_separator(saved):
    assert "wide table, in one column, with" in read(saved("klapte\nkrabde\nredde\n"), layout="wide").notes[0]


@pytest.mark.parametrize(
    ("rows", "is_hinted"), [("W AO1 K,W AO1 K T\n", True), ("B,D\n", False), ("GO ON,WENT ON\n", False)]
)
def test_arpabet_that_is_read_as_letters_is_pointed_out(saved, rows, is_hinted):
    assert any("sounds=arpabet" in note for note in read(saved("present,past\n" + rows)).notes) == is_hinted


def test_a_setting_names_the_column_with_exactly_that_heading(saved):
    def forms(header, name):
        path = saved(f"word,{header},cell\nwalk,walked,wɔkt,PST\nplay,played,pleɪd,PST\n")
        dataset = upsynth.read("morph", path, {"lemma": "word", "form": name, "tags": "cell"})
        return "".join(dataset.observations[0].value.forms["PST"])

    assert (forms("P,p", "P"), forms("P,p", "p"), forms("P,q", "p")) == ("walked", "wɔkt", "walked")
    with pytest.raises(upsynth.InputError, match="several columns named 'p'"):
        forms("p,p", "p")

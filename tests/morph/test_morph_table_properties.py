"""Random tables, saved at random."""

import csv
import io
import re
import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import upsynth

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
LETTERS = "bdkmtaeiuéñşжʃ"


@st.composite
def paradigms(draw):
    """Rows of a stem and each column's suffix. Cells after the second may be empty, except in the first row."""
    stems = draw(st.lists(st.text(LETTERS, min_size=4, max_size=7), min_size=2, max_size=8, unique=True))
    suffixes = draw(st.lists(st.text(LETTERS, max_size=2), min_size=2, max_size=5))
    return [
        ["" if row and column > 1 and draw(st.booleans()) else stem + end for column, end in enumerate(suffixes)]
        for row, stem in enumerate(stems)
    ]


@st.composite
def savings(draw, rows):
    separator, pad = draw(st.sampled_from("\t,;")), draw(st.sampled_from(["", " "]))
    nothing, blank = draw(st.sampled_from(["", "-", "–"])), draw(st.sampled_from([[], [[]], [["", ""]]]))
    title = draw(st.sampled_from([[], [["My field notes"]], [["# draft"]]]))
    body = [line for row in rows for line in [[pad + (cell or nothing) + pad for cell in row], *blank]]
    file = io.StringIO()
    quoting, end = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])), draw(st.sampled_from(["\n", "\r\n"]))
    csv.writer(file, delimiter=separator, quoting=quoting, lineterminator=end).writerows([*title, *body])
    text = unicodedata.normalize(draw(st.sampled_from(["NFC", "NFD"])), file.getvalue())
    return text.encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])))


def cells(dataset):
    columns = dataset.source.columns
    return [["".join(each.value.forms.get(tag, ())) for tag in columns] for each in dataset.observations]


@seeded
@given(paradigms(), st.sampled_from([[], [["yksikkö", "monikko", "genetiivi", "partitiivi", "essiivi"]]]), st.data())
@pytest.mark.long
def test_a_wide_table_comes_back(saved, rows, header, data):
    content = data.draw(savings([*(names[: len(rows[0])] for names in header), *rows]))
    assert cells(upsynth.read("morph", saved(content))) == rows


@seeded
@given(paradigms(), st.sampled_from([[], [["lemma", "form", "tags"]]]), st.data())
def test_triples_come_back(saved, rows, header, data):
    triples = [[row[0], form, f"N;{column}"] for row in rows for column, form in enumerate(row)]
    assert cells(upsynth.read("morph", saved(data.draw(savings([*header, *triples]))))) == rows


@settings(seeded, max_examples=400)
@given(
    st.lists(
        st.lists(st.sampled_from(["", "-", "{}", "{}s", "A {}", "# {}", "V;PST", "sg", "7", '"']), max_size=4),
        max_size=8,
    ),
    st.sampled_from("\t,;"),
)
@pytest.mark.long
def test_no_line_is_lost_silently(saved, templates, separator):
    """Each line's own word is in a lexeme, a column's name or a note, unless its column or the file is refused."""
    words = ["kala", "mitu", "bore", "zuno", "pife", "dagu", "wexi", "hyjo"]
    lines = [separator.join(row).replace("{}", word) for row, word in zip(templates, words, strict=False)]
    try:
        dataset = upsynth.read("morph", saved("\n".join(lines)))
    except upsynth.InputError as error:
        assert "table.csv" in str(error)
        return
    kept = [each.value.lemma for each in dataset.observations] + [cell for row in cells(dataset) for cell in row]
    said = " ".join([*kept, *dataset.source.columns, *dataset.notes])
    lost = [word for word in words if word in "".join(lines) and word not in said]
    assert not lost or re.search("passed over column|as not forms", said)


@pytest.mark.parametrize("sounds", ["letters", "ipa", "arpabet"])
@seeded
@given(st.text("ab AH0ʧː\u0301\u0361ˈ,;\t\n\"/[]#-='\0", max_size=40) | st.binary(max_size=40))
def test_any_file_is_read_or_refused(saved, sounds, content):
    try:
        dataset = upsynth.read("morph", saved(content), {"sounds": sounds})
    except upsynth.InputError as error:
        assert "table.csv" in str(error)
    else:
        assert all(each.value.forms and all(each.value.forms.values()) for each in dataset.observations)

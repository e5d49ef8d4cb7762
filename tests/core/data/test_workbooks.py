"""Workbooks are read as they look on the screen."""

import datetime
import zipfile

import openpyxl
import pytest

import upsynth
from upsynth._data.tables import workbooks

VERBS = [["base", "past"], ["walk", "walked"], ["jump", "jumped"]]


@pytest.fixture
def book(tmp_path):
    """Saves sheets, with some cells of the last merged and some of their XML replaced."""

    def save(sheets, merged=(), edit=(b"", b"")):
        made, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
        made.remove(made.active)
        for title, rows in sheets.items():
            sheet = made.create_sheet(title)
            for row in rows:
                sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
        made.save(tmp_path / "draft")
        with zipfile.ZipFile(tmp_path / "draft") as draft, zipfile.ZipFile(path, "w") as archive:
            for name in draft.namelist():
                archive.writestr(name, draft.read(name).replace(b" />", b"/>").replace(*edit))
        return path

    return save


def read(path, is_new=False, **settings):
    (table,), _ = upsynth.read_tables([path], settings, is_new=is_new)
    table.check(table.rows, range(9))
    return [row.filled for row in table.rows]


@pytest.mark.parametrize(
    "sheets",
    [
        {"Sheet1": [["Field notes"]], "Verbs": VERBS},
        {"About": [["Author", "A. Doe"]] * 9, "Verbs": VERBS},
        {"Sheet1": [["Author:", "A. Doe"]] * 9, "Verbs": VERBS, "Empty": []},
    ],
)
def test_a_cover_sheet_is_not_the_data(book, sheets):
    assert read(book(sheets)) == VERBS


def test_of_several_tables_one_must_be_chosen(book):
    path = book({"Nouns": [["cat", "cats"]], "Verbs": VERBS})
    with pytest.raises(upsynth.InputError, match=r"several sheets .*'Nouns', 'Verbs'.* --set sheet="):
        read(path)
    with pytest.raises(upsynth.InputError, match="no sheet 'Vreb'; it has 'Nouns', 'Verbs'"):
        read(path, sheet="Vreb")
    assert read(path, sheet="verbs") == read(path, sheet="2") == VERBS
    assert read(book({"Asked": VERBS}), is_new=True, sheet="Verbs") == VERBS


def test_a_merged_cell_fills_its_places_and_a_title_does_not(book):
    rows = [["verbs"], ["a", "b", "c"], ["walk", "walked"], [None, "x", "y"], ["put"], ["Strong verbs"]]
    assert read(book({"S": rows}, ["A1:C1", "B3:C3", "A3:A4", "A5:C5", "A6:C6"])) == [
        ["verbs"],
        ["a", "b", "c"],
        ["walk", "walked", "walked"],
        ["walk", "x", "y"],
        ["put", "put", "put"],
        ["Strong verbs"],
    ]


def test_errors_escapes_and_truth_values(book):
    path = book({"S": [["walk_x000D_", "#NUM!", True, 1.5]]})
    assert read(path) == [["walk", "true", "1.5"]]
    assert upsynth.read_tables([path])[1] == ["book.xlsx: spreadsheet errors read as empty cells: #NUM! on line 1"]


FORMULA = b'><f>A2&amp;"ed"</f><v/>'


@pytest.mark.parametrize(("stored", "row"), [(b"walked", ["walk", "walked"]), (b"", ["walk"])])
def test_a_formula_is_its_stored_value(book, stored, row):
    edit = FORMULA, b' t="str"><f>A2</f><v>' + stored + b"</v>"
    assert read(book({"S": [VERBS[0], ["walk", '=A2&"ed"']]}, edit=edit))[1] == row


@pytest.mark.parametrize(
    ("cell", "edit", "cause"),
    [
        ('=A2&"ed"', (b"", b""), "a formula with no stored value"),
        ('=A2&"ed"', (b"<v/>", b"<v>0</v>"), "a formula with no stored value"),
        (datetime.date(2020, 3, 1), (b"", b""), r"a date or a time \(2020-03-01\)"),
    ],
)
def test_a_doubtful_cell_is_refused_only_where_it_is_used(book, cell, edit, cause):
    path = book({"S": [VERBS[0], ["walk", cell]]}, edit=edit)
    with pytest.raises(upsynth.InputError, match=f"line 2: cell B2 holds {cause}"):
        read(path)
    (table,), _ = upsynth.read_tables([path])
    table.check(table.rows, [0])


def test_a_damaged_old_or_swollen_workbook(book, monkeypatch):
    path = book({"S": VERBS})
    monkeypatch.setattr(workbooks, "MOST_UNPACKED_BYTES", 1000)
    with pytest.raises(upsynth.InputError, match="unpacks to more than the limit"):
        read(path)
    for content, cause in {
        b"PK\3\4 cut": "not a whole Excel workbook",
        b"\xd0\xcf\x11\xe0": "old or encrypted",
    }.items():
        path.write_bytes(content)
        with pytest.raises(upsynth.InputError, match=cause):
            read(path)

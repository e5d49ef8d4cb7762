"""Which row of a table is its header, and which column each name refers to."""

import numpy as np
import pandas as pd
import pytest

import upsynth

KINDS = {"group": str, "x": float, "y": float}
POINTS = [("7", 1.0, 10.0), ("7", 2.0, 20.0), ("7", 3.0, 35.0)]
BODY = "7,10,1\n7,20,2\n7,35,3\n"
"""The points, with y before x."""


@pytest.fixture
def read(tmp_path):
    """Reads texts as the files 0.csv, 1.csv and so on, and returns the rows with the folder cut from their groups."""

    def read(*contents, is_new=False, **settings):
        paths = [tmp_path / f"{number}.csv" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_text(content, "utf-8")
        rows = upsynth.read_columns(paths, settings, KINDS, is_new=is_new, group="group").observations
        return [(row.value[0].replace(str(tmp_path), "").lstrip("/\\"), *row.value[1:]) for row in rows]

    return read


@pytest.mark.parametrize(
    ("header", "settings"),
    [
        ("run,p,P", {"x": "P", "y": "p"}),
        ("run,P,p", {"x": "p", "y": "P"}),
        ("run,p,P (kPa)", {"x": "P"}),
        ("run,Flow [L/s],Höhe / m", {"x": "ho\u0308he", "y": "flow"}),
        ("run,% left,3", {"x": "3", "y": "% left", "header": "yes"}),
        ("run,% loss,loss", {"x": "loss"}),
        ("group,X,x", {}),
        ("group,y (m),x (s)", {}),
    ],
)
def test_the_closest_heading_is_chosen(read, header, settings):
    assert read(f"{header}\n{BODY}", **settings) == POINTS


@pytest.mark.parametrize(("header", "settings"), [("run,pH,PH", {"x": "ph"}), ("run,x,x", {}), ("run,v,v", {"y": "v"})])
def test_headings_that_match_equally_are_refused(read, header, settings):
    with pytest.raises(upsynth.InputError, match=r"several columns .*number 2.*number 3"):
        read(f"{header}\n{BODY}", **settings)


@pytest.mark.parametrize(
    "top",
    [
        "group,y,x\n,mg/L,h\n",
        "group,y,x\n-,%,°\n",
        "group,y,x\nnone,1/s,K\n",
        "group,y,x\nlabel,apples,fortnights\n",
        "group,y,x\n,(m),(s)\nwho,how far,how long\n",
        "Trial,of May,by Ann\ngroup,y,x\n,m,s\n",
        "# group,y,x\n",
        "#group y x\n",
        "# made by a script\n# group  y (m)  x (s)\n#\n",
        "% columns: 1:group 2:y 3:x\n",
        "# group,y,x\n# -,m,s\n",
        "# group,y,x\n,m,s\n",
        "#,group,y,x\n",
        "# x y group\ngroup,y,x\n",
    ],
)
@pytest.mark.parametrize("separator", ",\t;")
def test_the_header_is_found_among_units_and_comments(read, top, separator):
    assert read((top + BODY).replace(",", separator)) == POINTS


@pytest.mark.parametrize("top", ["group,y,x\nname,m,s\n", "# group y x\n"])
def test_saying_that_there_is_a_header_loses_no_row(read, top):
    assert read(top + BODY, header="yes") == POINTS


def test_joined_files_repeat_their_header_and_units(read):
    assert read(("group,y,x\nname,m,s\n" + BODY) * 2) == POINTS * 2


@pytest.mark.parametrize("comment", ["# y versus x", "# y = x", "# 7,5,0", "# y x"])
def test_a_comment_that_is_no_header_is_ignored(read, comment):
    assert read(f"{comment}\n7,1,10\n7,2,20\n7,3,35\n") == POINTS


@pytest.mark.parametrize("delimiter", " ,\t")
def test_what_numpy_saves(tmp_path, delimiter):
    np.savetxt(tmp_path / "saved", [(7, y, x) for _, x, y in POINTS], delimiter=delimiter, header="run mass age")
    rows = upsynth.read_columns([tmp_path / "saved"], {"x": "age", "y": "mass"}, KINDS).observations
    assert [row.value for row in rows] == POINTS


def test_units_are_skipped_in_a_dataframe_and_in_rows_of_numbers(tmp_path):
    (path := tmp_path / "rows.csv").write_text("ratio,speed,time\n,m/s,s\n" + BODY)
    for source in (path, pd.read_csv(path)):
        dataset = upsynth.read_numbers([source])
        assert [row.value for row in dataset.observations] == [(7, 10, 1), (7, 20, 2), (7, 35, 3)]
        assert dataset.notes[-1].endswith("passed over as units or a comment: line 2 (m/s s)")


@pytest.mark.parametrize(
    ("content", "settings"),
    [
        ("1 10\n2 20\n3 35\n", {}),
        ("y (m) x (s)\n10 1\n20 2\n35 3\n", {}),
        ("% left,day\n10,1\n20,2\n35,3\n", {"y": "% left"}),
        ("y,x\n10,1\n20,2\n35,3\n", {}),
        ("# y x\n10 1\n20 2\n35 3\n", {}),
        (",age,mass\n0,1,10\n1,2,20\n2,3,35\n", {}),
        ("age,mass,mass_err\n1,10,0.1\n2,20,0.1\n3,35,0.2\n", {}),
        ("age,mass,notes\n1,10,\n2,20,wet\n3,35,\n", {}),
        ("age,mass,flag\n1,10,\n2,20,odd\n3,35,\n", {}),
        ("moon,distance,period\nIo,1,10\nEuropa,2,20\nCallisto,3,35\n", {}),
        ("group,x,y\n,1,10\n,2,20\n,3,35\n", {}),
        ("t,T,rate\n0.5,1,10\n0.6,2,20\n0.7,3,35\n", {"x": "T", "y": "rate"}),
        ("run,x,y\na,1,10\na,2,20\nb,3,35\n", {"group": "file"}),
    ],
)
def test_a_table_with_no_groups_is_one_group(read, content, settings):
    assert read(content, **settings) == [("0.csv", x, y) for _, x, y in POINTS]


@pytest.mark.parametrize("content", ["x,y\n1,10\n2,20\n", "species,x,y\noak,1,10\noak,2,20\n"])
def test_each_file_is_a_group(read, content):
    assert [group for group, _, _ in read(content, content)] == ["0.csv", "0.csv", "1.csv", "1.csv"]


def test_each_dataframe_is_a_group():
    frames = [pd.DataFrame({"x": [1], "y": [2]})] * 2
    rows = upsynth.read_columns(frames, {}, KINDS, group="group").observations
    assert [row.value[0] for row in rows] == ["DataFrame 1", "DataFrame 2"]


def test_a_group_may_be_named_on_its_first_row_only(read):
    rows = read("tree,age,mass\nA,1,10\n,2,20\nB,1,5\n,2,9\n")
    assert rows == [("A", 1, 10), ("A", 2, 20), ("B", 1, 5), ("B", 2, 9)]


def test_an_empty_column_is_not_replaced_by_another(read):
    with pytest.raises(upsynth.InputError, match="has no value in the column 'P'"):
        read("p,P,y\n1,,2\n2,,4\n", x="P")


def test_the_only_column_that_repeats_is_the_group(read):
    assert read("clock,run,x,y\n0.5,7,1,10\n0.6,7,2,20\n0.7,7,3,35\n") == POINTS


def test_new_data_need_not_have_the_models_group_column(read):
    assert read("age,mass\n1,10\n", is_new=True, group="tree", x="age", y="mass") == [("0.csv", 1, 10)]


def test_three_measurements_are_refused(read):
    with pytest.raises(upsynth.InputError, match=r"too many columns.*--set x=COLUMN --set y=COLUMN"):
        read("1 10 0.5\n2 20 0.7\n3 35 0.9\n")

"""Tables of numbers, as people save and type them."""

import gzip

import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import upsynth

KINDS = {"group": str, "x": float, "y": float}


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (path := tmp_path / "rows.txt").write_bytes(content.encode() if isinstance(content, str) else content)
        return [path]

    return save


def values(dataset):
    return [row.value for row in dataset.observations]


def by_line(paths):
    return upsynth.read_lines(paths, upsynth.parse_numbers)


@pytest.mark.parametrize("read", [upsynth.read_numbers, by_line])
@pytest.mark.parametrize(
    "content",
    [
        b"1 2.5\n-3  4\n",
        b"\xef\xbb\xbf1,2.5\r\n\r\n-3, 4\r\n,\r\n",
        b'"1";"2.5";\r"-3";"4";',
        "1\t2.5\n−3\t4.0\n".encode("utf-16"),
        "t0,t1\n1,2.5\n-3,4\n",
        "My curves\n\nfirst second\n1 2.5\n-3 4\n",
        "# made in May, 2020; twice\n1,2.5  # the first\n% more\n-3,4\n",
        "1;2,5\n-3;4\n",
        "1,0 2,5\n-3,0 4,0\n",
        "1\t2,5\n-3\t4\n",
        '1,"2,5"\n-3,4\n',
        "1,\t2.5\n-3,\t4 #last\n",
        "1 2.5 #first, of two\n-3 4\n",
        "1|2.5\n-3|4\n",
        "1E0;2,5E0\n-3;+4\n",
    ],
)
def test_rows_of_numbers_as_people_save_them(saved, read, content):
    assert values(read(saved(content))) == [(1, 2.5), (-3, 4)]


@pytest.mark.parametrize(
    "content",
    [
        ",0,1\na,1,2.5\nb,-3,4\n",
        '"","t0","t1"\n"a",1,2.5\n"b",-3,4\n',
        '"t0" "t1"\n"a" 1 2.5\n"b" -3 4\n',
        "```\nname,t0,t1,state\na,1,2.5,good\nb,-3,4,\nMean,-1,3.25,\n```\n",
        ",0 min,5 min\na,1,2.5\nb,-3,4\n",
        "a;1;2,5\nb;-3;4\n",
        "Curves of May, 2020\n\nname,t0,t1\n,(s),(s)\na,1,2.5\nb,-3,4\nSource: a book\n",
    ],
)
def test_labels_name_the_rows(saved, content):
    found = upsynth.read_numbers(saved(content)).observations
    assert [(row.name, row.value) for row in found] == [("a", (1, 2.5)), ("b", (-3, 4))]


@pytest.mark.parametrize("mark", ["#ЗНАЧ!", "#¿NOMBRE?", "#DEEL/0!", "#Н/Д", "#N/A N/A", "-1.#IND", "n.a.", "(null)"])
def test_errors_in_any_language_are_missing_values(saved, mark):
    assert values(upsynth.read_numbers(saved(f"1,{mark},3\n"))) == [(1, None, 3)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("n,price\n1,$2.50\n2,$3\n", "line 2: '.2.50' is not a number"),
        ("n;price\n1;950\n2;1.200\n", "line 3: '1.200' may be 1200 or 1.200"),
        ("{\\rtf1\\ansi\n1,2\\\n}", "rich text"),
        (gzip.compress(b"1,2\n", mtime=0), "compressed"),
    ],
)
def test_what_could_be_misread_is_refused(saved, content, cause):
    with pytest.raises(upsynth.InputError, match=cause):
        upsynth.read_numbers(saved(content))


def test_groups_that_differ_only_in_case_are_named(saved):
    notes = upsynth.read_columns(saved("group,x,y\nfed,1,2\nFed.,2,3\nnone,1,1\n"), {}, KINDS).notes
    assert notes[-1].endswith(": fed and Fed.")


def test_a_missing_number_keeps_its_place(saved):
    assert values(upsynth.read_numbers(saved("NA,2,3\n1,,nan\n1,#DIV/0!,3\n"))) == [(None, 2, 3), (1,), (1, None, 3)]


@pytest.mark.parametrize("read", [upsynth.read_numbers, by_line])
@pytest.mark.parametrize("line", ["x y", "1 2x", "1 1e999", "1 inf", "1 1_0", "1 " + "9" * 5000], ids=lambda s: s[:9])
def test_a_bad_row_is_named(saved, read, line):
    with pytest.raises(upsynth.InputError, match=r"rows.txt, line 3: .* is not a number"):
        read(saved(f"1 2\n\n{line}\n"))


@pytest.mark.parametrize("line", ["1,,2", "\t1\t2", "1 nan"])
def test_parse_numbers_gives_only_numbers(line):
    with pytest.raises(ValueError, match="is not a number"):
        upsynth.parse_numbers(line)


@pytest.mark.parametrize("read", [upsynth.read_numbers, by_line])
@pytest.mark.parametrize("line", ['"1,000"', "1,000", '"1,000","2,500"', "1,000;2,500", "1,000 2,000", "5,1,000"])
def test_a_thousand_is_never_two_numbers(saved, read, line):
    with pytest.raises(upsynth.InputError, match=r"line 1: '1,000' may be"):
        read(saved(line))


@pytest.mark.parametrize(
    ("content", "decimal", "row"),
    [
        ('"1,000",2.5', None, (1000, 2.5)),
        ('"1,000","1,000,000"', None, (1000, 10**6)),
        ("1,250;2,5", None, (1.25, 2.5)),
        ("1.250;2,5", None, (1250, 2.5)),
        ("1.250;2", None, (1.25, 2)),
        ("9007199254740993.0;2", None, (2**53 + 1, 2)),
        ("1 250,5;1'000", None, (1250.5, 1000)),
        ("1,250;2", "point", (1250, 2)),
        ("1,250;2.000", "comma", (1.25, 2000)),
    ],
)
def test_the_other_cells_or_a_setting_settle_the_decimal_mark(saved, content, decimal, row):
    assert values(upsynth.read_numbers(saved(content), {"decimal": decimal})) == [row]


@settings(derandomize=True, database=None, deadline=None)
@given(
    st.lists(st.integers(-(10**30), 10**30) | st.floats(-1e15, 1e15), min_size=1, max_size=5),
    st.sampled_from([",", ", ", ";", "\t", " "]),
)
@example([7.901, 7], ", ")
@example([2**53 + 1, 0], ", ")
def test_what_python_prints_comes_back_exactly(numbers, separator):
    assert upsynth.parse_numbers(separator.join(map(repr, numbers))) == tuple(numbers)


POINTS = [("A", 1.0, 2.5), ("B", 1.0, 4.0)]


@pytest.mark.parametrize(
    ("content", "chosen"),
    [
        ("group,x,y\nA,1,2.5\nB,1,4\n", {}),
        ("Y,note,X,Group\n2.5,ok,1,A\n4,,1,B\n", {}),
        ("A,1,2.5\nB,1,4\n", {}),
        ("A;1;2,5\nB;1;4\n", {}),
        ("A 1 2.5\nB 1 4\n", {}),
        ("conc,rate,state\n1,2.5,A\n1,4,B\n", {}),
        ('"","tree","age","size"\n"1","A",1,2.5\n"2","B",1,4\n"3","B",2,NA\n', {}),
        ("tree,age,size,Remarks\nA,1,2.5,checked\nB,1,4,\nTotal,2,6.5,\n", {}),
        ('"tree" "age" "size"\n"1" "A" 1 2.5\n"2" "B" 1 4\n', {}),
        ("who,weight,conc,time\nA,70,2.5,1\nB,80,4,1\n", {"x": "Time", "y": "3", "group": "who"}),
    ],
)
def test_columns_under_any_header(saved, content, chosen):
    assert values(upsynth.read_columns(saved(content), chosen, KINDS)) == POINTS


@pytest.mark.parametrize(
    ("content", "chosen", "cause"),
    [
        ("who,a,b,c\nA,1,2,3\n", {}, "too many columns .* 'who', 'a', 'b', 'c'; .* --set x=COLUMN"),
        ("height,age,seed\n4.5,3,301\n10.9,5,301\n4.6,3,303\n", {}, "measurements where group would stand"),
        ("a,b\n1,2\n", {}, "too few columns"),
        ("who,a,b\nA,1,2\n", {"x": "time"}, "no column 'time' for x"),
        ("who,a,b\nA,1,2\n", {"x": "a", "y": "2"}, "chosen twice"),
        ("group,x,y\nA,1,2\nA,1,2,5\n", {}, "line 3: has more cells than the header"),
        ("group,x,y\nA,1,2\nA,1,<5\n", {}, "line 3: '<5' is not a number"),
        ("group,x,y\n", {}, "no row of numbers"),
    ],
)
def test_columns_in_doubt_are_refused(saved, content, chosen, cause):
    with pytest.raises(upsynth.InputError, match=f"rows.txt.*{cause}"):
        upsynth.read_columns(saved(content), chosen, KINDS)


def test_what_is_left_out_is_named(saved):
    assert upsynth.read_columns(saved("Trial\ntree,age,size\nA,1,2\nA,2,\n"), {}, KINDS).notes == (
        "rows.txt: read group from 'tree', x from 'age', y from 'size', separated by commas, with the header on line 2 "
        "(tree, age, size)",
        "rows.txt: passed over as a title or comment: line 1 (Trial)",
        "rows.txt: passed over for want of a value: line 4 (A 2)",
    )


def test_a_dataframe_gives_its_rows():
    frame = pd.DataFrame({"n": [2**60 + 1, 2], "r": [1.234, None]}, index=["a", "b"])
    assert upsynth.Dataset.of(frame).observations == (
        upsynth.Observation("a", (2**60 + 1, 1.234)),
        upsynth.Observation("b", (2, None)),
    )
    assert values(upsynth.read_numbers([frame], {"decimal": "comma"})) == [(2**60 + 1, 1.234), (2,)]
    assert values(upsynth.read_numbers([pd.DataFrame([[5, 6], [7, 8]])])) == [(5, 6), (7, 8)]
    assert values(upsynth.read_numbers([pd.DataFrame([[5, 6]], columns=[10, 20])])) == [(5, 6)]


@pytest.mark.parametrize("index", [[], ["tree"], ["tree", "age"]])
def test_a_dataframes_columns(index):
    frame = pd.DataFrame(POINTS, columns=["tree", "age", "size"])
    assert values(upsynth.read_columns([frame.set_index(index) if index else frame], {}, KINDS)) == POINTS

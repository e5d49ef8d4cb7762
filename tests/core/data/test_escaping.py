"""Users' text stays text."""

import csv
import io
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from upsynth import plain, plain_row

ROWS = st.lists(st.lists(st.text('a1 ,;\t\n"=+-@(', max_size=5), min_size=2, max_size=4))


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(ROWS, st.sampled_from("\t,;"))
def test_written_cells_come_back_and_none_is_a_formula(rows, separator):
    text = "".join(plain_row(row, separator) + "\n" for row in rows)
    back = list(csv.reader(io.StringIO(text), delimiter=separator))
    assert [[re.sub("^'", "", cell).replace(r"\t", "\t").replace(r"\n", "\n") for cell in row] for row in back] == rows
    assert not any(re.match(r"\s*(=|[-+@].*\()", cell) for row in back for cell in row)


def test_a_name_forges_no_row_or_column():
    assert plain_row(["a\tpositive\nb\u2028", "-1.5", "-ing", "=A1"]) == "a\\tpositive\\nb\\u2028\t-1.5\t-ing\t'=A1"


def test_numbers_and_affixes_in_any_script_are_left_alone():
    cells = ["-1e-05", "-.5", "+3.", "-e\u0301", "-ों"]
    assert plain_row(cells) == "\t".join(cells)
    assert plain_row(["-1e-05+A1", "-e\u0301(1)"]) == "'-1e-05+A1\t'-e\u0301(1)"


def test_controls_and_directions_are_spelled_out_and_joiners_kept():
    assert plain("\x1b[2J\r\u202egnp\u2066\tمی\u200cرود\n") == "\\x1b[2J\\r\\u202egnp\\u2066\tمی\u200cرود\n"

"""Cuts a log's lines into words or fields, and masks the words that look like values.

The line `sent 42 KB to eth1` has the shape `sent 00 KB to eth0`, in which every digit is 0. Its skeleton is
`sent * to *`, in which every value is a slot. A log has far fewer shapes than lines, so the slow steps work on shapes.
"""

import re
from functools import lru_cache

SLOT = "\0"
"""Stands for a value in a line's skeleton."""
DELIMITERS = r"""\s=,;:()\[\]{}<>"'|"""
WORD = re.compile(rf"[^{DELIMITERS}]+")
FIELD = re.compile(r"([^\W_]+)")
UNITS = r"(?:[kKMGT]i?)?B|[mun]?s|secs?"
DAYS_AND_MONTHS = "Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
VALUE = re.compile(
    rf"""(?<![^{DELIMITERS}])
    (?: (?:[a-z]++:)? / [^\s"'()<>\[\],;]*+  # a path or a URL, with its query
      | [^{DELIMITERS}\d/\\@\x00]*+ [\d/\\@\x00] [^{DELIMITERS}]*+ (?:\ (?:{UNITS})(?![^{DELIMITERS}]))?  # 4 KB, eth0
      | [a-z_-]++ (?:\.[a-z_-]++)++ \.?  # a host or a file
      | {DAYS_AND_MONTHS}
    ) (?![^{DELIMITERS}])""",
    re.VERBOSE,
)
_WORD_FROM_DIGIT = re.compile(rf"0[^{DELIMITERS}]*+(?::0[^{DELIMITERS}]*+)*+")
"""In a shape, the rest of a word from its first digit. It takes in the parts of a time, or an address and its port."""
_FIELD_FROM_DIGIT = re.compile(r"0[^\W_]*")
_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def as_displayed(line):
    """Returns a line without a terminal's colour codes or non-breaking spaces, or None if that leaves nothing."""
    return (_COLOUR.sub("", line).strip() if "\x1b" in line else line).replace("\xa0", " ") or None


def shapes_of(lines):
    """Yields the shape of each line. Shapes are bytes, because those translate quickly."""
    return (line.encode("utf-8", "surrogatepass").translate(_ZEROS) for line in lines)


def skeleton(shape):
    """Returns a shape as text, with a `SLOT` for each word that looks like a value."""
    return _masked(_WORD_FROM_DIGIT.sub("0", shape.decode("utf-8", "surrogatepass")))


@lru_cache(maxsize=100_000)
def _masked(text):
    return VALUE.sub(SLOT, text)


def fixed_words(words):
    return tuple(word for word in words if word != SLOT)


def fields_of(shape):
    """Returns punctuation and fields alternately. A field is a run of letters and digits, cut after its first 0."""
    return tuple(FIELD.split(_FIELD_FROM_DIGIT.sub("0", shape.decode("utf-8", "surrogatepass"))))

"""Groups the lines of a log by the statement that printed them, or a column of strings by their format.

The method rests on a prior: a word with a digit is seldom fixed text, and any other word seldom varies. So words that
look like values are masked first, which replaces each by `SLOT`. The others, the plain words, are masked only where the
lines show that they vary. Lines whose remaining words are the same form a group.

Words say little about strings such as `rain/oslo_1990.csv`. If most lines are like that, they are grouped by their
fields instead, which are their runs of letters and digits.
"""

from collections import defaultdict
from itertools import compress

from upsynth_logs.words import SLOT, WORD, fields_of, fixed_words, shapes_of, skeleton

LEAST_VARIANTS = 3
"""So many different words in one place, in lines that are otherwise alike, make it a slot. Two are often opposites."""
FEW_WORDS = 2
"""Lines with no more plain words than this have too little in common if they differ in one."""
MOST_WORDS = 200
"""The plain words of a longer line are all kept, because masking takes time that is quadratic in their number."""


def groups_of(lines):
    """Returns lists of the positions of lines that seem to share a template."""
    by_shape = defaultdict(list)
    for position, shape in enumerate(shapes_of(lines)):
        by_shape[shape].append(position)
    by_words = _merged(_merged(by_shape, skeleton), lambda text: tuple(WORD.findall(text)))
    bare_count = sum(len(positions) for words, positions in by_words.items() if _is_bare(words))
    if bare_count > len(lines) / 2:
        return _groups_by_format(_merged(by_shape, fields_of))
    while _mask_varying_words(by_words):
        pass
    return list(_merged(by_words, fixed_words).values())


def _merged(groups, key):
    """Joins the groups, which map something to a list of positions, for which `key` gives the same result."""
    merged = defaultdict(list)
    for old_key, positions in groups.items():
        merged[key(old_key)] += positions
    return merged


def _is_bare(words):
    """Whether a line has only values, or only a few plain words, so that its words tell nothing of its format."""
    return not fixed_words(words) or (len(words) <= FEW_WORDS and SLOT not in words)


def _groups_by_format(by_fields):
    """Groups strings that have the same punctuation, and that agree in each field which has few variants."""
    alike = defaultdict(list)
    for fields in by_fields:
        alike[fields[::2]].append(fields)  # The items at even positions are the punctuation.
    groups = defaultdict(list)
    for punctuation, rows in alike.items():
        is_fixed = [len(set(column)) < LEAST_VARIANTS for column in zip(*rows, strict=True)]
        for fields in rows:
            groups[punctuation, *compress(fields, is_fixed)] += by_fields[fields]
    return list(groups.values())


def _mask_varying_words(by_words):
    """Merges the groups whose words differ in one place, if that place is a slot. Returns whether any were merged.

    `by_words` maps a tuple of words to the positions of its lines, and is changed in place.
    """
    variants = defaultdict(list)
    for words in by_words:
        if len(fixed_words(words)) > FEW_WORDS and len(words) <= MOST_WORDS:
            for place, word in enumerate(words):
                if word != SLOT:
                    variants[(*words[:place], SLOT, *words[place + 1 :])].append(words)
    has_merged = False
    for masked, alike in sorted(variants.items(), key=lambda entry: -len(entry[1])):
        for words in _values_among([words for words in alike if words in by_words], masked, by_words):
            by_words[masked] += by_words.pop(words)
            has_merged = True
    return has_merged


def _values_among(alike, masked, by_words):
    """Returns those word tuples of `alike` that should merge into `masked`, which has a slot where they differ.

    All should if there are enough variants, unless they differ in the first plain word, which says what a line is
    about. Otherwise a tuple should only if the lines that already have a value in that place far outnumber its own.
    """
    value_count = len(by_words.get(masked, ()))
    share_first_word = len({fixed_words(words)[0] for words in (masked, *alike)}) == 1
    variant_count = len(alike) + (1 if value_count else 0)
    if share_first_word and variant_count >= LEAST_VARIANTS:
        return alike
    return [words for words in alike if LEAST_VARIANTS * len(by_words[words]) <= value_count]

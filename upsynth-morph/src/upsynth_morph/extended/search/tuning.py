"""The constants of the heuristic search for a morphology, in one record for each part of it.

They affect which program is found, but never what a program costs. The table has a *row* for each lexeme and a *cell*
for each form or lemma. *Work* is a machine-independent measure of time, in derivations of one form. A *lane* is one
worker's search. A *guard* is the conjunction of tests that says where a rule applies. A wrong cell *votes* for the
edits that would mend it, and *noise* is the bits that the wrong cells cost.
"""


class Schedule:
    """How the work is shared out among the runs of a search (`schedule`, `proposals`)."""

    LEAST_WORK = 260_000
    """The work that one lane may do on any table, however small."""
    WORK_PER_CELL = 85
    """The work that it may do for each form and lemma, if that comes to more."""
    MOST_CELLS = 20_000
    """The rules of a larger table are learned from a sample with this many forms and lemmas."""
    MOST_FORMS = 400
    """The most forms of one lexeme in that sample. So many show how its features combine."""
    MOST_PARADIGMS = 400
    """The rules of a table with more paradigms are learned from this many."""
    SAMPLE_WORK_SHARE = 0.6
    """The share of the work that those get. The rest is for applying their rules to the whole table."""
    FEWEST_SAMPLED_ROWS = 12
    """A sample has at least this many lexemes, however many forms each has."""
    SAMPLE_TIME_SHARE = 1 / 3
    """The share of the time for the search of a large table's sample. The rest is for finding all the stems."""
    TRAINING_TIME_SHARE = 0.25
    """The share of the time that the search leaves for training neural transducers, if they count in full."""
    ENSEMBLE_FADE = (0.25, 0.5)
    """Rivals and transducers count in full up to the first value of `suits_columns`, and not at all from the second."""
    MOST_RUNS = 12
    """The most constructions in one lane."""
    REPEATS = 3
    """The constructions stop once this many runs have reached the best total."""
    COST_TO_GO_ON = 4
    """Another construction is made if the work left is this many times the cost of the last."""
    COST_TO_SWEEP = 10
    """A construction gets its own sweep of local search if the work left is this many times its cost."""
    WORK_FOR_CLASSES = 0.2
    """Classes are tried instead of a sample's sound rules if this share of the work is left."""
    LEAST_GAIN = 0.01
    """Local search stops when a sweep saves less than this share of the bits of program and noise."""
    NEXT_SWEEP = 0.75
    """The expected cost of a sweep, as a share of the one before."""


class Evidence:
    """What it takes for a rule to count as a generalisation, beyond saving bits."""

    FEWEST_LEXEMES = 2
    """A rule that depends on the stem must help at least this many lexemes."""
    PARADIGMS_PER_COINCIDENCE = 40
    """It must also help one lexeme for every so many complete paradigms."""
    IRREGULARS_PER_COINCIDENCE = 6
    """But a sound rule need never help more than one lexeme for every so many that have exceptions."""
    BITS_PER_LEXEME = 5.5
    """About what it costs to single out one lexeme. A context that costs more for each that it helps is a list."""
    EXCLUSION_FACTOR = 1.6
    """Among so many tests, some keep out a few exceptions by chance. So a test's bits count this many times."""
    MOST_WITNESSES = 200
    """Only this many of the cells that a test keeps out are counted, which is plenty."""


class Guards:
    """The beam search for the conjunction of tests that says where a rule applies."""

    BEAM_WIDTH, SHORTLIST = 3, 12
    """The beam holds so many different conjunctions, which are chosen from so many of the most promising."""
    MOST_TESTS = 7
    TIE = 1e-3
    """Gains that differ by fewer bits are equal, and so are harms that differ by a smaller share."""
    LEAST_HOPE = 3.0
    """A conjunction stays in the beam only if it could beat the best by this many bits."""
    LOSS_PER_HALVING = 0.25
    """The share of its gain that a conjunction is expected to lose for each halving of the harm that it still does."""
    LASTING_HARM = 1 / 8
    """The share of a list's harm that later tests are not expected to remove."""


class LemmaEndings:
    """The guess at what lemmas lose in inflection, such as Spanish -ar (`state.starts`)."""

    LOSS_SHARE = 0.35
    """A segment belongs to an ending if this share of the forms lose it."""
    THEME_LOSS_SHARE = 0.12
    """The same for a theme vowel, which the suffixes often repeat."""
    THEME_VOWELS, THEME_COVERAGE = 3, 0.8
    """A position holds theme vowels if so few segments fill it in this share of the lemmas."""
    FEWEST_LEMMAS, RAREST = 2, 60
    """An ending needs at least this many lemmas, and one in every so many."""


class Harmony:
    """The guess at vowel harmony (`sound_rules.harmony`). A vowel's *frame* is its consonants and a feature."""

    FEWEST_TOKENS = 3
    """The fewest occurrences of a vowel from which harmony within one set is guessed."""
    MOST_DERIVED, MOST_DERIVED_IN_FRAMES = 2, 3
    """How many times commoner the derived vowel may be than the underlying one: overall, and in the same frames."""
    CLASH_WEIGHT = 3
    """An occurrence that contradicts an alternation cancels this many that support it."""
    COVERAGE = 0.4
    """The share of the rarer vowel's frames that the commoner must have too."""
    SAME_FRAMES = 0.7
    """An occurrence of one vowel is comparable with another vowel if it shares this many of its frames with it."""
    MOST_CLASHES = 0.2
    """The greatest share of occurrences in which the two vowels follow the same vowel."""
    LEFT_UNCHANGED = 0.25
    """A vowel alternates if its frequency after the other set is below this share of its usual one."""
    SHARED_FRAMES = 0.2
    """The share of their frames that the two vowels of an alternation must have in common."""
    LEAST_SUPPORT = 0.1
    """The share of all frames after the rarer set that the alternations must account for."""


class Construction:
    """Building all the affixes at once, by segmenting the forms and learning decision lists (`affixes`)."""

    TEMPLATIC_SHARE = 0.3
    """Root-and-pattern slots are tried if this share of the forms have their stem's consonants in a new pattern."""
    SLOTS_PER_SIDE, STEM_SLOTS = 10, 6
    """The most slots for suffixes or for prefixes, and for changes inside the stem."""
    LONGEST_SUFFIX = 8
    """A longer one is found in pieces."""
    MISS_PENALTY = 1.5
    """The number of words with a suffix that make up for one word that has its features but lacks it."""
    ALLOMORPH_SHARE = 0.2
    """The share of that penalty for a word that has all of the suffix but its first segment."""
    FINAL_SHARE = 0.6
    """A suffix counts as word-final if it is so in this share of its words."""
    ONE_EDGE_DISCOUNT = 0.35
    """The segments by which a substring is worth less if it touches only one edge of its gap."""
    BITS_PER_SEGMENT = 4
    """About what a segment of a suffix costs."""
    RAREST_ORDER = 20
    """An order of two suffixes is ignored if it shows in fewer than one in so many uses of the rarer."""
    BEAM_WIDTH, MOST_TESTS, MOST_FEATURES = 4, 5, 250
    """The limits of the search for the features that predict a suffix. It uses the commonest features."""
    LEAST_HOPE = 5.0
    """A conjunction stays in that search's beam only if it could beat the best by this many bits."""
    SLACK = 1.15
    """A line is taken once no other could save more by this factor."""
    ALREADY_WRONG_SHARE = 0.15
    """What it costs to give a wrong affix to a cell that is wrong anyway, against a cell that was right."""
    OVERLAP, OVERLAPS = 2, (0, 2, 2)
    """How many of a stem's last segments a suffix may claim: in a first run, and the choices for later ones."""
    SEGMENT_FACTOR, SEGMENT_FACTORS = 1.8, (1.4, 2.4)
    """How many times a test of segments counts its bits: in a first run, and the range for later ones."""
    WEIGHT_SHAPE = 4
    """Later runs weigh the cells at random, by a gamma distribution with this shape and a mean of 1."""


class Affixes:
    """The local-search moves that add and revise single affixes and inflection classes (`affixes`)."""

    LONGEST_STEM_CHANGE = 3
    """The most segments that an edit inside the stem removes or adds."""
    LONGEST_PART = 8
    """A cell votes for parts of what it lacks of up to this many segments, as well as for the whole."""
    REACH_PAST_AFFIX, REACH_INTO_WORD = 3, 5
    """A suffix may mend an error so many segments before the present suffix, or so many from the end of its input."""
    ROOT_SIZES = range(2, 7)
    """The numbers of consonants that a root may have."""
    LEAST_BITS, LEAST_GUARD_BITS = 12.0, 4.0
    """Rough lower bounds on the bits of an affix, and of its guard."""
    FAILED_GAIN = -10.0
    """The gain that is noted for an edit with no guard. It is tried again only with this much more support."""
    SLACK = 1.2
    """An affix is taken once no other could save more by this factor."""
    ROUND_RANGE = 3
    """The votes are counted again before an affix is taken that saves this many times less than the round's best."""
    NEW_SLOT_MARGIN = 8.0
    """A new slot is tried only if its votes exceed those of the best existing slot by this many bits."""
    FEWEST_CLASS_VOTERS = 3
    """An inflection class is tried only for an edit that so many cells vote for."""
    CLASS_FAILURES = 3
    """No more classes are tried after this many have not paid."""
    FEWEST_USERS_TO_STACK = 3
    """An affix is moved to a slot where it can combine with others only if so many cells take it."""


class SoundRules:
    """The moves on sound rules (`sound_rules`). A *change* is a rule without a context yet."""

    CHANGES = 24
    """On a hypothesis, contexts are learned for this many assimilations, and as many other changes, in each round."""
    KEPT_GAIN = 0.8
    """A rule that was found in a round is added after others only if it keeps this share of its gain."""
    COMMON_CHANGES = 12
    """The number of changes that are tried as common processes."""
    PROCESSES_SCORED, PROCESSES_NARROWED = 6, 3
    """How many of those processes are scored with all the candidate stems, and how many get further conditions."""
    LASTING_HARM, LASTING_HARM_IF_NARROWED = 0.6, 0.2
    """The share of a process's harm that other stems are not expected to mend, and that further conditions are not."""
    CHANGE_BITS_SHARE = 1 / 2
    """In ranking the changes by what they would save if they were free, this share of their own bits counts."""
    LEAST_SAVING_SHARE = 1 / 3
    """A change is tried only if it would then save this share of the bits of the cheapest rule."""
    PROCESS_BITS = 20.0
    """A rule of no more bits is a common process as it stands, so no learned context would be shorter."""
    REVISED_CHANGES = 4
    """The number of changes that a rule is learned anew as: its own, and more general ones."""
    MOST_PAIRS = 40
    """The number of changes of single segments from which general changes are made."""
    HALVING_BITS = 10.0
    """A candidate word's vote for a change halves for each so many bits by which it is not the best."""
    RESIDUAL_COST = 0.1
    """The share of an edit's cost that remains when the relaxation makes it free."""
    LEAST_CONTEXT_BITS, LEAST_PAIR_BITS = 6.0, 6.0
    """Rough lower bounds on the bits of a context, and of one more segment in a rule's change."""
    CONTEXT_SHARE = 2 / 3
    """The usual share of a rule's bits that its context takes."""
    FURTHER_PAIRS_TRIED, FURTHER_PAIRS_SCORED = 12, 3
    """How many further segments are estimated as targets of a new rule, and how many are then scored exactly."""
    LONGEST_CHANGE, LONGEST_SUBSTITUTION = 2, 4
    """A longer error is taken for a wrong affix. The second limit is for one that keeps the word's length."""
    FEW_WORDS = 400
    """With no more candidate words, scoring them all is quicker than bounding."""
    BOUND_MARGIN = 0.1
    """A stem is scored unless its bound is this many bits worse than its row's present stem, so ties are scored."""
    MOST_WORDS = 120_000
    """The caches are cleared when they hold more words, which bounds the memory."""


class Columns:
    """The search for hidden stems, in which a *cut* gives each column one prefix and one suffix (`columns`)."""

    MOST_COLUMNS = 41
    """The search's cost grows with the square of the number of columns, so it is not run on more than this."""
    COLUMNS_PER_FEATURE = 1.5
    """With more columns for each feature, tags are combinations, and affixes should belong to features instead."""
    SAMPLE_CELLS = 400
    """It runs on a sample with this many forms and lemmas."""
    WORK_SHARE, LEAST_WORK_SHARE = 2.7, 1 / 3
    """Its work, as a multiple of the lane's. It falls from the first to the second as the sample covers less."""
    LEAST_WORK = 4_000
    """About what it costs to cut the forms and build a first lattice. It is not run with less work than this."""
    PATIENCE, MOST_ERRORS = 10, 8
    """It stops after this many fruitless steps for each rule or error of the best analysis, up to so many errors."""

    ROWS_FOR_CUTS = 30
    """Cuts are scored on about this many rows."""
    FORMS_COMPARED = 4
    """The number of a row's forms whose stems are tried in scoring a cut, or combined into further candidates."""
    LONGEST_AFFIX = 12
    EDIT_WEIGHTS = (2.5, 1.0, 0.5)
    """What an edit that a sound rule may yet explain costs, against a segment of a stem. Each weight is tried."""
    CUTS, FIRST_CUTS = 6, 3
    """How many of the likeliest cuts get a descent, and how many compete for the first one."""
    NOISIER_CUT = 1.3
    """A cut gets a descent if its noise is at most this many times the first's, and one more exception in each row."""

    SHOWN_STEMS, COMPOSITE_STEMS, OTHER_STEMS = 5, 8, 3
    """The most candidates in a row: stems that its forms show, composites of those, and those of each other kind."""
    STRIPPINGS_PER_ROW = 12
    """A row with few forms gets further ways to strip their affixes, up to this many over its number of forms."""
    EXTRA_AFFIX_EDITS = 1.5
    """A stripped affix may differ from the cut's by this many edits more than it has to."""
    AFFIX_LENGTH_SLACK = 2
    """It may also be longer or shorter by this many segments."""
    EXTRA_STEM_EDITS = 0.5
    """Likewise, in reading an affix off a form, the stem may match by this many edits worse than it could."""
    FEW_DIFFERENCES = 3
    """Two stems that differ in no more places are combined in every way."""
    INTERMEDIATE_SEGMENTS = 2
    """Where two forms differ, the stem may have one of this many segments that lie between theirs."""
    SHAPES_PER_AFFIX, OPTIONS_PER_COLUMN = 5, 6
    """The most candidates for a column's prefix or suffix, and the most pairs of the two."""
    UNFAITHFULNESS_BITS = 0.25
    """The search's penalty for each edit between an underlying form and its surface. It decides between near ties."""

    CHANGES = 4
    """In each step, contexts are learned for this many assimilations, and as many other changes."""
    SIMPLE_CONTEXT_FACTOR = 0.4
    """At first an error counts only this much against a context's bits, since a later rule may yet mend it."""
    SIZE_OFFSETS = (15.0, 60.0, 250.0)
    """A move's gain is divided by its size plus one of these, in turn. The larger, the more the gain alone counts."""
    LEAST_STEP, LEAST_PROGRESS = 1e-4, 1.0
    """The bits that a move must save to be taken, and that an analysis must save to count as a new record."""
    SLACK_BITS = 40.0
    """An analysis is given up if it is this much worse than the best even without its noise."""


class Stems:
    """The hill climb to one lexeme's stem (`stems`)."""

    FORMS_STRIPPED = 3
    """A climb starts from this many of a lexeme's shortest forms, with their affixes stripped."""
    MOST_STRIPPED = 40
    """The most ways to strip one form."""
    FORMS_REPAIRED = 12
    """The number of a lexeme's forms whose errors suggest changes to its stem."""
    MOST_NEAR = 12
    """The most stems within the margin that a climb goes on from."""
    FORMS_TO_OVERRULE = 3
    """It takes this many forms to overrule a lemma."""

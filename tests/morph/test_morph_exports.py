"""Exports to foma and to a file of rules. Random programs, drawn from the grammar, reach every kind of rule."""

import shutil
import subprocess
from random import Random

import pytest
from attrs import evolve

import upsynth
from upsynth import Choice, Node, Observation, Repeat, Text
from upsynth_morph import Lexeme, export
from upsynth_morph.extended.denotation import morphology_of
from upsynth_morph.extended.rule_files.parsing import constraints_of
from upsynth_morph.extended.rules.affixes import ROOT
from upsynth_morph.extended.saved import RuleFile, Stem
from upsynth_morph.sounds import join

needs_foma = pytest.mark.skipif(not (shutil.which("foma") and shutil.which("flookup")), reason="foma is not installed")
TAGS = ("N;SG;NOM", "N;PL;NOM", "N;SG;DAT", "N;PL;DAT")
STEMS = ["pata", "bit", "dunu", "mend", "utta", "kib", "tandum", "imi", "sabu", "end", "tipe", "mub", "nis", "adda"]


def lookup(script, lines, folder, *options):
    """The pairs that the real foma and flookup give."""
    (folder / "grammar.foma").write_text(script, "utf-8")
    command = ["foma", "-e", "source grammar.foma", "-e", "save stack grammar.bin", "-s"]
    compiled = subprocess.run(command, cwd=folder, capture_output=True, check=True)
    assert b"error" not in (compiled.stdout + compiled.stderr).lower()
    text = "".join(line + "\n" for line in lines)
    found = subprocess.run(
        ["flookup", *options, "grammar.bin"], cwd=folder, input=text, capture_output=True, encoding="utf-8"
    )
    return {tuple(line.split("\t")) for line in found.stdout.split("\n") if line}


def assert_foma_gives_the_table(model, folder):
    pairs = {
        ("+".join([lexeme.lemma, *tag.split(";")]), join(form, model.context.sounds))
        for lexeme in (observation.value for observation in model.observations)
        for tag, form in lexeme.forms.items()
    }
    script = export(model, "foma")
    assert lookup(script, [upper for upper, _ in pairs], folder, "-i") == pairs
    assert lookup(script, [form for _, form in pairs], folder) >= {(form, upper) for upper, form in pairs}
    return script


def exceptions_in(script):
    return script.split("define Exceptions")[1].split(";")[0].count("]:")


def quickly_learned(data, **settings):
    return upsynth.learn("morph", data, settings=settings, jobs=0)


@pytest.fixture(scope="module", params=["ipa", "letters"])
def blank(request):
    """A model of a table with no inflection, for its grammar and its alphabet."""
    rows = [Lexeme(stem, dict.fromkeys(TAGS, tuple(stem))) for stem in STEMS]
    model = quickly_learned(upsynth.Dataset.of(rows), sounds=request.param)
    inventory = evolve(model.context.own, harmony=(("a", "u"), ("e",)))
    return evolve(model, context=evolve(model.context, own=inventory))


def random_part(grammar, part, rng):
    """Draws every rule of the grammar equally often, and keeps lists short."""
    if isinstance(part, Choice):
        return rng.choice(list(part.values())[: 12 if ";A" in part.values() else None])
    if isinstance(part, Text):
        size = min(part.longest, part.shortest + rng.randrange(3))
        return tuple(rng.sample(part.alphabet, min(size, len(part.alphabet))))
    if isinstance(part, Repeat):
        size = rng.randint(1, 3) if part.item in ("slot", "affix", "sound") else part.shortest + rng.randrange(2)
        return tuple(random_part(grammar, part.item, rng) for _ in range(size))
    rule = rng.choice([rule for rule in grammar.productions[part] if rule.bits < float("inf")])
    return Node(rule.name, *(random_part(grammar, below, rng) for below in rule.parts))


def is_sensible(blank, symbol, node):
    """Leaves out what no search writes, such as a rule that changes nothing or an affix in the wrong kind of slot."""
    parts = ((node,), ()) if symbol == "slot" else ((), (node,))
    morphology = morphology_of(blank.objective, Node("inflection", 0.5, 0.5, 0.5, (), *parts))
    rules = [*morphology.sound_rules, *(affix for slot in morphology.slots for affix in slot.affixes)]
    for guard in (rule.guard for rule in rules):
        if not all(segments for _, segments in guard.conditions) or len(dict(guard.conditions)) < len(guard.conditions):
            return False
        if any(name.startswith(";") and name != ";A" for name in guard.features):
            return False
    for slot in morphology.slots:
        for old, new, anchor in (affix.edit for affix in slot.affixes):
            moves = slot.kind == "prefix" and old.strip("\3") and new.find("\n") == len(new) - 1
            if bool(anchor) != (slot.kind == "stem") or ("\n" in new and not moves):
                return False
            if anchor == ROOT and "\3" not in new:
                return False
    return all(rule.pairs for rule in morphology.sound_rules)


def random_model(blank, seed):
    """A model with a random program, and the table that this program gives."""
    rng, grammar = Random(seed), blank.objective.sketch.grammar

    def sensible(symbol):
        return next(
            node for _ in range(10_000) if is_sensible(blank, symbol, node := random_part(grammar, symbol, rng))
        )

    slots = sorted(
        (sensible("slot") for _ in range(3)), key=lambda slot: ["stem", "suffix", "prefix"].index(slot.args[0])
    )
    program = Node("inflection", 0.5, 0.5, 0.5, (), tuple(slots), tuple(sensible("sound") for _ in range(4)))
    stems = tuple(Stem(tuple(stem), rng.choice(["", "A"])) for stem in STEMS)
    rows = []
    for name, stem in zip(STEMS, stems, strict=True):
        paradigm = blank.objective.run(program, stem)
        forms = {tag: form for tag in TAGS if (form := paradigm.alphabet.spell(paradigm.surface(tag)))}
        rows += [(Observation(name, Lexeme(name, forms)), stem)] * bool(forms)
    observations, inputs = zip(*rows, strict=True)
    return evolve(blank, program=program, inputs=inputs, observations=observations)


SEEDS = range(6)


@needs_foma
@pytest.mark.parametrize("seed", SEEDS)
def test_foma_computes_what_a_random_program_does(blank, seed, tmp_path):
    script = assert_foma_gives_the_table(random_model(blank, seed), tmp_path)
    assert exceptions_in(script) <= len(STEMS)  # Only where a rule spreads both ways, or two copies clash.


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_program_is_read_back_from_its_text(blank, seed):
    model = random_model(blank, seed)
    text = export(model, "rules")
    parsed = constraints_of(evolve(model.context.own, rules=RuleFile("rules.txt", text))).given
    for stem in model.inputs:
        paradigm = model.objective.run(model.program, stem)
        assert [paradigm._replace(morphology=parsed).surface(tag) for tag in TAGS] == list(
            map(paradigm.surface, TAGS)
        ), text


@needs_foma
@pytest.mark.parametrize(
    ("stems", "ending", "sounds"),
    [
        ([f"a{sign}b" for sign in "!\"#$%&'()*+-.0:<=>?@[\\]^_`{|}~εΣ→∅ V"], "%0", "letters"),
        (["학교", "사람", "나무", "바다", "집안"], "들", "letters"),
        (["ɛ̃tɔ", "t͡ʃaː", "kʰuɛ̃", "pat͡ʃ", "sɔ̃m"], "ɛ̃ː", "ipa"),
        (["ˈpata", "kiˈtra", "ˈlumo", "saˈmi", "ˈtrika"], "ni", "ipa"),
        (["K AE T", "V AE T", "HH AE T", "B IH T"], " S", "arpabet"),
    ],
)
def test_letters_stay_letters_in_foma(saved, tmp_path, stems, ending, sounds):
    rows = [(stem, stem + suffix, tag) for stem in stems for suffix, tag in (("", "N;SG"), (ending, "N;PL"))]
    table = saved("".join(upsynth.plain_row(row) + "\n" for row in rows), "table.tsv")
    assert exceptions_in(assert_foma_gives_the_table(quickly_learned(table, sounds=sounds), tmp_path)) == 0


@needs_foma
def test_a_no_break_space_is_generated_as_typed(saved, tmp_path):
    model = quickly_learned(saved("go\twas\u00a0 going\tV;PST\ndo\twas doing\tV;PST\n"))
    found = lookup(export(model, "foma"), ["go+V+PST", "do+V+PST"], tmp_path, "-i")
    assert found == {("go+V+PST", "was\u00a0 going"), ("do+V+PST", "was doing")}


@needs_foma
def test_exceptions_and_variants_are_listed(saved, tmp_path):
    regular = "".join(f"{verb}\t{verb}ed\tV;PST\n{verb}\t{verb}s\tV;3\n" for verb in ("walk", "jump", "dream", "kill"))
    model = quickly_learned(saved(regular + "go\twent\tV;PST\ndream\tdreamt\tV;PST\n"))
    script = assert_foma_gives_the_table(model, tmp_path)
    assert "walked" not in script
    assert lookup(script, ["go+V+3"], tmp_path, "-i") == {("go+V+3", "gos")}

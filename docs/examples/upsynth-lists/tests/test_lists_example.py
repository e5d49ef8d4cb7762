import json
from pathlib import Path

import pytest

import upsynth
from upsynth.testing import assert_contracts_hold
from upsynth_lists import language

CONCEPTS = Path(__file__).parents[5] / "shared" / "data" / "lists" / "concepts.jsonl"


def test_the_hooks_keep_their_contracts():
    assert_contracts_hold("lists")


def test_the_example_is_learned_and_applied_to_a_new_list():
    model = upsynth.learn("lists", jobs=0)
    (completion,) = upsynth.complete(model, upsynth.Dataset.of([([4, 7, 50, 22, 9], None)]))
    assert completion.answers == (upsynth.Answer([50, 22, 4], 1.0),)


def translated(tokens, variables):
    """The paper's program as Python. Its lambdas take one argument each, and `$0` is the innermost."""
    names = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "%": "mod"}
    names |= {"<": "less", ">": "greater", "==": "equal", "empty": "empty()"}
    if (token := tokens.pop(0)) != "(":
        return variables[-1 - int(token[1:])] if token.startswith("$") else names.get(token, token)
    if tokens[0] == "lambda":
        tokens.pop(0)
        body = translated(tokens, [*variables, name := f"v{len(variables)}"])
        tokens.pop(0)
        return f"lambda {name}, {body[7:]}" if body.startswith("lambda ") else f"lambda {name}: {body}"
    parts = []
    while tokens[0] != ")":
        parts.append(translated(tokens, variables))
    tokens.pop(0)
    if parts[0] == "if":
        return "({2} if {1} else {3})".format(*parts)
    if parts[0] == "equal" and len(parts) == 2:
        return f"lambda other: equal({parts[1]}, other)"
    return f"({parts[0]})({', '.join(parts[1:])})"


@pytest.mark.skipif(not CONCEPTS.exists(), reason="the list functions of Rule and others are not here")
def test_the_primitives_give_the_papers_outputs():
    for concept in map(json.loads, CONCEPTS.read_text().splitlines()):
        text = translated(concept["program"].replace("(", " ( ").replace(")", " ) ").split(), [])
        function = eval(text, dict(language.functions))
        assert [function(given) for given, _ in concept["pairs"]] == [made for _, made in concept["pairs"]], text

"""What a result shows, and a saved model that later releases must open."""

from pathlib import Path

import pytest

import upsynth
from upsynth import Span
from upsynth_morph import Lexeme, inflect

TABLE = "base,past\nwalk,walked\njump,jumped\nlift,lifted\nkick,\nsing,sang\nplay,played\n"


def sections(model):
    return {section.title: section for section in model.domain.call("upsynth_view", model=model)}


def test_morphs_are_coloured_and_exceptions_marked(learn_paper):
    model = learn_paper(TABLE)
    rows = {row[0]: row[2:] for row in sections(model)["Paradigms"].rows}
    assert rows["walk"] == ((Span("walk", 0),), (Span("walk", 0), Span("ed", 1)))
    assert rows["kick"][1] == ""
    (exception,) = model.details.json["exceptions"]
    assert [cell for cell in rows["sing"] if cell[0].marked] == [(Span(exception["form"], marked=True),)]
    assert sections(model)["Exceptions"].rows == (tuple(exception.values()),)


def test_many_columns_are_shown_a_form_a_row(learn_paper):
    model = learn_paper("".join(f"{stem}\t{stem}{'a' * n}\tN;{n}\n" for stem in ("kit", "pul") for n in range(13)))
    paradigms = sections(model)["Paradigms"]
    assert (paradigms.columns, len(paradigms.rows)) == (("lexeme", "stem", "tags", "form"), 26)


def test_markup_stays_text_in_a_report(learn_paper):
    page = upsynth.report(learn_paper(TABLE.replace("past", "<u>past") + "<script>x,<script>xed\n<i>a,<i>b\n"))
    assert not any(markup in page for markup in ("<script>x", "<u>", "<i>a", "<i>b"))
    assert "&lt;script&gt;x" in page


def test_solver_syntax_stays_text_in_a_query(learn_paper):
    table = ')\t)\\\n"|"\t|\\\n'
    fast, slow = (learn_paper(table, engine, header="no") for engine in ("auto", "reference"))
    assert (slow.status, slow.bits.total) == ("optimal", pytest.approx(fast.bits.total, abs=0.002))


def test_the_saved_model_opens_whole(saved):
    model = upsynth.load(Path(__file__).parent / "models/paper.json")
    values = [each.value for each in model.observations]
    assert model.objective.score(model.program, model.inputs, values).total == pytest.approx(131.485, abs=0.001)
    assert (model.status, model.bits.total, len(values)) == ("optimal", pytest.approx(131.485, abs=0.001), 7)
    assert [each["form"] for each in model.details.json["exceptions"]] == ["mɛn"]
    assert "stem + /z/" in upsynth.report(model)
    assert inflect(model, saved("wʌg\t\tN;PL\n")).text == "wʌg\twʌgz\tN;PL\n"


@pytest.mark.parametrize("value", [("cat", "cats"), Lexeme("cat", {}), Lexeme("cat", {"pl": "cats"})])
def test_values_in_memory_must_be_lexemes(value):
    with pytest.raises(upsynth.InputError, match=r"observation 0 is not an upsynth_morph\.Lexeme"):
        upsynth.learn("morph", upsynth.Dataset.of([value]), jobs=0)


def test_a_large_model_opens_with_its_stored_result_until_its_file_is_edited(tmp_path, monkeypatch):
    monkeypatch.setattr("upsynth._model.saving.LARGE_FILE_CHARACTERS", 0)
    (tmp_path / "a.csv").write_text("base,past\nwalk,walked\njump,jumped\nplay,played\nход,шёл\n", "utf-8")
    model, path = upsynth.learn("morph", tmp_path / "a.csv", jobs=0), tmp_path / "a.json"
    upsynth.save(model, path)
    with monkeypatch.context() as patch:
        patch.setattr(upsynth.Objective, "score", None)
        opened = upsynth.load(path)
    assert (opened, str(opened), opened.details) == (model, str(model), model.details)
    path.write_text(path.read_text().replace("4 stems", "5 stems"))
    edited = str(upsynth.load(path))
    assert "4 stems" in edited and "the file has been edited" in edited

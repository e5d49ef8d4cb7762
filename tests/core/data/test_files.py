"""Reading and writing users' files."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import upsynth

FRENCH = "rêver\trêvons\nécouter\técoutons\ndîner\tdînons\npréparer\tpréparons\nfêter\tfêtons\n"


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *((name, FRENCH) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252", "mac-roman")),
        ("utf-8", "ʃʊɡə\tʃʊɡəz\n"),
        ("utf-8", "walk\twalked\n" * 50_000 + "sauté\tsautéed\n"),
        ("utf-8", ""),
        ("cp1250", "žena\tženy\tženě\nřeka\třeky\třece\nměsto\tměsta\tměstě\n"),
        ("cp1251", "стол\tстола\nдом\tдома\nгород\tгорода\nкнига\tкниги\n"),
        ("koi8-r", "стол\tстолы\nдом\tдома\nкот\tкоты\n"),
        ("cp1254", "kız\tkızlar\ngöz\tgözler\nkuş\tkuşlar\ndağ\tdağlar\n"),
        ("cp932", "食べる\t食べた\n見る\t見た\n書く\t書いた\n"),
    ],
    ids=lambda value: value[:10],
)
def test_text_reads_the_same_in_any_encoding(tmp_path, encoding, text):
    (path := tmp_path / "table").write_bytes(text.encode(encoding))
    assert upsynth.read_text(path) == text


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(categories=("L", "M", "N", "P", "Zs"), include_characters="\t\n")))
def test_utf8_is_never_taken_for_a_code_page(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "any-text").write_bytes(text.encode())
    assert upsynth.read_text(path) == text


@pytest.mark.parametrize(
    "text",
    [
        "kitap V+Past+Neg\n",
        "+GFP,1,2\ncontrol,1,3\n",
        "+/v8-x\n",
        "~{<:Ky2;S{#,NpJ)l6HK!#~}\n",
        "\x1b[31mfailed\x1b[0m\n" * 5,
        "\x1b$B$3$s\x1b(B\n",
        "ARROW1,1,2\n",
        "(a 50%)\n\x0c\n(b ~c \\d)\n",
        "1,2\n\x1a",
    ],
)
def test_ascii_that_resembles_another_format_is_ascii(tmp_path, text):
    (path := tmp_path / "table").write_bytes(text.encode())
    assert upsynth.read_text(path) == text


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(min_codepoint=1, max_codepoint=127)))
def test_any_ascii_is_read_as_written(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "any-ascii").write_bytes(text.encode())
    assert upsynth.read_text(path) == text


def test_a_code_page_is_named_and_can_be_given(tmp_path):
    (path := tmp_path / "table").write_bytes(FRENCH.encode("cp1252"))
    assert upsynth.read_lines([path]).notes == ("table: read as cp1252",)
    assert upsynth.read_text_and_encoding(path, "cp1251") == (FRENCH.encode("cp1252").decode("cp1251"), "cp1251")


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), {}, "is not a text file"),
        (b"caf\xe9", {"encoding": "utf-8"}, "is not utf-8 text"),
        (b"a", {"encoding": "klingon"}, "no text encoding 'klingon'"),
        (b"a" * 11, {"most": 10}, "larger than the limit"),
    ],
)
def test_unreadable_text_is_refused_by_name(tmp_path, content, options, cause):
    (path := tmp_path / "table").write_bytes(content)
    with pytest.raises(upsynth.InputError, match=f"table: .*{cause}"):
        upsynth.read_text(path, **options)


def test_a_folder_gives_its_files_and_names_those_passed_over(tmp_path):
    for name in ("a.TXT", "deep/b.txt", "notes.md", ".DS_Store", "._a.txt", "Thumbs.db", "__MACOSX/a.txt"):
        upsynth.write_new_files(tmp_path, {name: b""})
    files, notes = upsynth.find_files([tmp_path], {".txt"})
    assert (files, notes) == ([tmp_path / "a.TXT", tmp_path / "deep/b.txt"], [f"{tmp_path}: passed over notes.md"])


def test_linked_folders_are_read_once_and_loops_end(tmp_path):
    upsynth.write_new_files(tmp_path, dict.fromkeys(["data/a.txt", "data/z/b.txt", "more/c.txt", "beside.txt"], b""))
    links = {"more": "../more", "again": "../more", "alias": "z", "self": ".", "up": "..", "same.txt": "a.txt"}
    for name, target in links.items():
        (tmp_path / "data" / name).symlink_to(target)
    (tmp_path / "more/back").symlink_to("../data")
    files, notes = upsynth.find_files([tmp_path / "data", tmp_path / "more"], {".txt"})
    assert [str(file.relative_to(tmp_path / "data")) for file in files] == ["a.txt", "again/c.txt", "z/b.txt"]
    assert notes[0].endswith("read already by another way: same.txt")


def test_new_files_are_written_all_or_none(tmp_path):
    upsynth.write_new_files(tmp_path, {"b": b"mine"})
    with pytest.raises(upsynth.InputError, match="exists already"):
        upsynth.write_new_files(tmp_path, {"a": b"new", "b": b"new"})
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"b": b"mine"}

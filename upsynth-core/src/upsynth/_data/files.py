"""Reading and writing users' files."""

from __future__ import annotations

import os
import secrets
import shutil
import tempfile
from collections import deque
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from upsynth._data.wording import list_briefly
from upsynth._errors import InputError

MOST_BYTES = 500_000_000
_NAMED = 40
"""How many files a note names."""
_ASCII_LOOK_ALIKES = (
    *("utf-7", "hz", "iso2022_jp_2", "iso2022_jp_2004", "iso2022_jp_ext", "iso2022_kr"),
    *("shift_jis_2004", "cp864", "cp1140", "cp273", "cp424", "cp500", "cp875", "cp1026"),
)
"""Encodings that give ASCII bytes another meaning, as UTF-7 does to `N+Acc`. They are used only when asked for."""
_LITTER = {"thumbs.db", "desktop.ini", "__macosx"}


def read_bytes(path: Path, most: int = MOST_BYTES) -> bytes:
    """A file's content. A file that is missing, unreadable or over `most` bytes is an `InputError`."""
    try:
        with path.open("rb") as file:
            content = b"" if (too_big := os.fstat(file.fileno()).st_size > most) else file.read(most + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", path) from error
    if too_big or len(content) > most:
        raise InputError(f"is larger than the limit of {most / 1e6:g} MB", path)
    return content


def read_text(path: Path, encoding: str | None = None, most: int = MOST_BYTES) -> str:
    """A file's text, without its byte-order mark."""
    return read_text_and_encoding(path, encoding, most)[0]


def read_text_and_encoding(path: Path, encoding: str | None = None, most: int = MOST_BYTES) -> tuple[str, str]:
    """Returns a file's text, without its byte-order mark, and the name of its encoding.

    Unless `encoding` is given, chardet detects it. Valid UTF-8, which includes ASCII, is read as UTF-8.
    """
    content = read_bytes(path, most)
    chosen = encoding or _detect_encoding(content)
    try:
        return content.decode(chosen).removeprefix("\ufeff"), chosen
    except LookupError as error:
        raise InputError(f"there is no text encoding {chosen!r}; try utf-8, utf-16 or cp1252", path) from error
    except ValueError as error:
        raise InputError(f"is not {encoding} text: {error}" if encoding else "is not a text file", path) from error


def _detect_encoding(content: bytes) -> str:
    import chardet

    detected = chardet.detect(
        content,
        max_bytes=MOST_BYTES,
        exclude_encodings=_ASCII_LOOK_ALIKES,
        prefer_superset=False,
        compat_names=False,
    )
    return detected["encoding"] or "utf-8"  # chardet names none for ASCII with many controls, such as a coloured log.


def is_usual(encoding: str) -> bool:
    """Whether the encoding goes without saying."""
    return encoding.startswith(("ascii", "utf-8"))


def is_litter(path: Path) -> bool:
    """Whether a system or an editor left the file, not the user."""
    return path.name.startswith((".", "~$")) or path.name.lower() in _LITTER


def find_files(paths: Iterable[Path], suffixes: Collection[str]) -> tuple[list[Path], list[str]]:
    """The files named, and those under the folders named that have one of `suffixes`; then notes on the rest.

    Links are followed. A file that the folders lead to by several ways is given once.
    """
    given, files, notes = [(path, path.is_dir()) for path in paths], [], []
    seen = {os.path.realpath(str(path)) for path, is_folder in given if not is_folder}
    for path, is_folder in given:
        if not is_folder:
            files.append(path)
            continue
        inside = _files_under(path)
        wanted = [file for file in inside if file.suffix.lower() in suffixes]
        if not wanted:
            raise InputError(f"holds no file ending in {', '.join(sorted(suffixes))}", path)
        again: list[Path] = []
        for file in wanted:
            real = os.path.realpath(file)
            (again if real in seen else files).append(file)
            seen.add(real)
        if others := [file.name for file in inside if file.suffix.lower() not in suffixes]:
            notes.append(f"{path}: passed over {list_briefly(others, _NAMED)}")
        if again:
            notes.append(f"{path}: read already by another way: {list_briefly([file.name for file in again], _NAMED)}")
    return files, notes


def _files_under(top: Path) -> list[Path]:
    """Each folder is entered once, by its own name before any link's. A link back up the tree is not followed."""
    files, folders, seen = [], deque([top]), set(top.resolve().parents)
    while folders:
        if (real := (folder := folders.popleft()).resolve()) in seen:
            continue
        seen.add(real)
        try:
            for path in sorted(each for each in folder.iterdir() if not is_litter(each)):
                if not path.is_dir():
                    files.append(path)
                elif path.is_symlink():
                    folders.append(path)
                else:
                    folders.appendleft(path)
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}", folder) from error
    return sorted(files)


def check_writable(path: Path) -> None:
    """Raises now the `InputError` that writing `path` would raise later."""
    if path.is_dir():
        raise InputError("cannot be written: it is a folder", path)
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError("cannot be written: it is read-only", path)
    if path.exists() and not path.is_file():
        return
    try:
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", path) from error


def check_folder(folder: Path) -> None:
    """Raises now the `InputError` that making the folder, or writing a file in it, would raise later."""
    nearest = next(each for each in (folder, *folder.absolute().parents) if os.path.lexists(each))
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(f"cannot be written as a folder: {error.strerror}", folder) from error


def write_atomically(path: Path, content: bytes) -> None:
    """Replaces the file whole, or leaves it as it was."""
    _write(path, content, sync=True)


def _write(path: Path, content: bytes, sync: bool) -> None:
    target = path.resolve()
    draft = target.with_name(f".upsynth-{secrets.token_hex(8)}")
    try:
        if path.exists() and not path.is_file():  # A device or a pipe must be written to, not replaced.
            path.write_bytes(content)
            return
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                file.write(content)
                if sync:
                    file.flush()
                    os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", path) from error


def write_new_files(folder: Path, files: Mapping[str, bytes]) -> list[Path]:
    """Writes files under a folder, or none if one would replace a file that has other content."""
    paths = {folder / name: content for name, content in files.items()}
    for path, content in paths.items():
        if path.exists() and read_bytes(path) != content:
            raise InputError("exists already; choose another folder, or remove it", path)
    for path, content in ((path, content) for path, content in paths.items() if not path.exists()):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot be made a folder: {error.strerror}", path.parent) from error
        _write(path, content, sync=False)  # No old content is at stake, and to wait for the disk would triple the time.
    return list(paths)

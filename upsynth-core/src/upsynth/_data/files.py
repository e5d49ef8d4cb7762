"""Finds, reads and writes users' files.

Every failure is an `InputError` that names the file. Reading has a limit on size. Writing is atomic: the content goes
to a temporary file, which is then renamed, so that a failure never leaves half a file.
"""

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
_MOST_FILES_IN_NOTE = 40
_ASCII_LOOK_ALIKES = (
    *("utf-7", "hz", "iso2022_jp_2", "iso2022_jp_2004", "iso2022_jp_ext", "iso2022_kr"),
    *("shift_jis_2004", "cp864", "cp1140", "cp273", "cp424", "cp500", "cp875", "cp1026"),
)
"""Encodings that give ASCII bytes another meaning, as UTF-7 does to `N+Acc`. They are used only when asked for."""
_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx"}


def read_bytes(path: Path, most: int = MOST_BYTES) -> bytes:
    """Returns a file's content. Raises `InputError` if it is missing, unreadable or larger than `most` bytes."""
    try:
        with path.open("rb") as file:
            too_big = os.fstat(file.fileno()).st_size > most
            content = b"" if too_big else file.read(most + 1)  # A pipe has no size until it is read.
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", path) from error
    if too_big or len(content) > most:
        raise InputError(f"is larger than the limit of {most / 1e6:g} MB", path)
    return content


def read_text(path: Path, encoding: str | None = None, most: int = MOST_BYTES) -> str:
    """Returns a file's text, without its byte-order mark. The encoding is detected unless it is given."""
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


def is_default_encoding(encoding: str) -> bool:
    """Returns whether the encoding is UTF-8 or ASCII, which a result need not mention."""
    return encoding.startswith(("ascii", "utf-8"))


def is_litter(path: Path) -> bool:
    """Returns whether the file is hidden, or was left by an operating system or an editor."""
    return path.name.startswith((".", "~$")) or path.name.lower() in _SYSTEM_FILES


def find_files(paths: Iterable[Path], suffixes: Collection[str]) -> tuple[list[Path], list[str]]:
    """Returns the files in `paths`, with the files under its folders that have one of `suffixes`; and notes.

    The notes name the files that were left out. Links are followed, but a file that several of them lead to is
    returned once.
    """
    given = [(path, path.is_dir()) for path in paths]
    files, notes = [], []
    seen = {os.path.realpath(str(path)) for path, is_folder in given if not is_folder}
    for path, is_folder in given:
        if not is_folder:
            files.append(path)
            continue
        inside = _files_under(path)
        wanted = [file for file in inside if file.suffix.lower() in suffixes]
        if not wanted:
            raise InputError(f"holds no file ending in {', '.join(sorted(suffixes))}", path)
        duplicates: list[Path] = []
        for file in wanted:
            real = os.path.realpath(file)
            (duplicates if real in seen else files).append(file)
            seen.add(real)
        if others := [file.name for file in inside if file.suffix.lower() not in suffixes]:
            notes.append(f"{path}: passed over {list_briefly(others, _MOST_FILES_IN_NOTE)}")
        if duplicates:
            names = list_briefly([file.name for file in duplicates], _MOST_FILES_IN_NOTE)
            notes.append(f"{path}: read already by another way: {names}")
    return files, notes


def _files_under(top: Path) -> list[Path]:
    """Returns the files under a folder, sorted.

    Each folder is entered once, under its own name if possible. A link to a folder above `top` is not followed.
    """
    files, folders = [], deque([top])
    seen = set(top.resolve().parents)
    while folders:
        folder = folders.popleft()
        if (real := folder.resolve()) in seen:
            continue
        seen.add(real)
        try:
            for path in sorted(entry for entry in folder.iterdir() if not is_litter(entry)):
                if not path.is_dir():
                    files.append(path)
                elif path.is_symlink():
                    folders.append(path)  # Links wait until all the real folders have been entered.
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
    if path.exists() and not path.is_file():  # A device or a pipe needs no temporary file beside it.
        return
    try:
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", path) from error


def check_folder(folder: Path) -> None:
    """Raises now the `InputError` that making the folder, or writing a file in it, would raise later."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(f"cannot be written as a folder: {error.strerror}", folder) from error


def write_atomically(path: Path, content: bytes) -> None:
    """Replaces the file completely. If that fails, raises `InputError` and leaves the file as it was."""
    _write(path, content, sync=True)


def _write(path: Path, content: bytes, sync: bool) -> None:
    """Writes a temporary file and renames it to `path`. With `sync`, it first waits until the content is on disk."""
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
    """Writes files under a folder, and returns their paths.

    Raises `InputError`, and writes nothing, if one of them exists already with other content.
    """
    paths = {folder / name: content for name, content in files.items()}
    for path, content in paths.items():
        if path.exists() and read_bytes(path) != content:
            raise InputError("exists already; choose another folder, or remove it", path)
    for path, content in paths.items():
        if path.exists():
            continue
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot be made a folder: {error.strerror}", path.parent) from error
        _write(path, content, sync=False)  # No old content is at stake, and to wait for the disk would triple the time.
    return list(paths)

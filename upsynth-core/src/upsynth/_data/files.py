"""Reading and writing users' files."""

from __future__ import annotations

import os
import secrets
import shutil
import tempfile
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from upsynth._errors import InputError

MOST_BYTES = 500_000_000
_LITTER = {"thumbs.db", "desktop.ini", "__macosx"}
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_ENCODINGS += ["mac-roman", "gb18030", "big5", *(f"cp{page}" for page in (*range(1250, 1259), 874, 932, 949))]
_TIE = 0.97
"""A guess at the encoding that is this close to the best one is as good."""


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
    """The same, with the name of the encoding, which is detected unless it is given."""
    content = read_bytes(path, most)
    encoding = encoding or _encoding(content, path)
    try:
        return content.decode(encoding).removeprefix("\ufeff"), encoding
    except LookupError as error:
        raise InputError(f"there is no text encoding {encoding!r}; try utf-8, utf-16 or cp1252", path) from error
    except ValueError as error:
        raise InputError(f"is not {encoding} text: {error}", path) from error


def _encoding(content: bytes, path: Path) -> str:
    import chardet

    guesses = chardet.detect_all(content, True, max_bytes=MOST_BYTES, include_encodings=_ENCODINGS, compat_names=False)
    likely = [
        name for each in guesses if (name := each["encoding"]) and each["confidence"] > _TIE * guesses[0]["confidence"]
    ]
    if not likely:
        raise InputError("is not a text file", path)
    if len({content.decode(name, "replace") for name in likely}) > 1:
        advice = f"save the file as UTF-8, or add --set encoding={likely[0]} or another"
        raise InputError(f"the encoding is ambiguous: it may be {' or '.join(likely)}; {advice}", path)
    return likely[0]


def is_litter(path: Path) -> bool:
    """Whether a system or an editor left the file, not the user."""
    return path.name.startswith((".", "~$")) or path.name.lower() in _LITTER


def find_files(paths: Iterable[Path], suffixes: Collection[str]) -> tuple[list[Path], list[str]]:
    """The files named, and those under the folders named that have one of `suffixes`; then notes on the rest."""
    files, notes = [], []
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        inside = [
            file
            for file in sorted(path.rglob("*"))
            if not file.is_dir() and not any(is_litter(Path(part)) for part in file.relative_to(path).parts)
        ]
        wanted = [file for file in inside if file.suffix.lower() in suffixes]
        if not wanted:
            raise InputError(f"holds no file ending in {', '.join(sorted(suffixes))}", path)
        files += wanted
        if others := [file.name for file in inside if file.suffix.lower() not in suffixes]:
            notes.append(f"{path}: passed over {', '.join(others)}")
    return files, notes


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


def write_atomically(path: Path, content: bytes) -> None:
    """Replaces the file whole, or leaves it as it was."""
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
    for path, content in paths.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot be made a folder: {error.strerror}", path.parent) from error
        write_atomically(path, content)
    return list(paths)

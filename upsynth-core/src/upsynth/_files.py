"""Reading and writing users' files."""

from __future__ import annotations

import math
import os
import secrets
import shutil
import tempfile
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from upsynth._errors import InputError

MOST_BYTES = 500_000_000
_LITTER = {"thumbs.db", "desktop.ini", "__macosx"}
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_ENCODINGS += [f"cp{page}" for page in (*range(1250, 1259), 874, 932, 936, 949, 950)]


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
    """A file's text, without its byte-order mark. Unless `encoding` is given, the bytes must leave no doubt of it."""
    content = read_bytes(path, most)
    try:
        text = content.decode(encoding) if encoding else _only_reading(content, path)
    except LookupError as error:
        raise InputError(f"there is no text encoding {encoding!r}; try utf-8, utf-16 or cp1252", path) from error
    except ValueError as error:
        raise InputError(f"is not {encoding} text: {error}", path) from error
    return text.removeprefix("\ufeff")


def _only_reading(content: bytes, path: Path) -> str:
    from charset_normalizer import from_bytes

    # No threshold: a short or phonetic text looks like noise to it, however plain its encoding.
    matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    texts = [match for match in matches if "\0" not in str(match)]
    for match in texts:
        if match.bom or "utf_8" in match.could_be_from_charset:
            return str(match)
    if not texts or texts[0].chaos > 0.5:
        raise InputError("is not a text file", path)
    close = [each for each in texts if each.chaos < texts[0].chaos + 0.3 and each.coherence > texts[0].coherence - 0.1]
    if len(close) == 1:
        return str(close[0])
    lines = enumerate(zip(*(str(each).split("\n") for each in close), strict=False), 1)
    line, readings = max(lines, key=lambda numbered: len(set(numbered[1])))
    options = " or ".join(
        f"{text.strip()[:60]!r} in {each.encoding}" for each, text in zip(close, readings[:4], strict=False)
    )
    raise InputError(
        f"the encoding is ambiguous: this may be {options}. Save the file as UTF-8, or name it: --set encoding=NAME",
        path,
        line,
    )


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

"""Writing that survives a crash, and reading with a limit."""

import os
from pathlib import Path

from gammon.errors import InputError

UNFINISHED = ".unfinished"


def write_whole(path: Path, content: bytes, keep_as: Path | None = None) -> None:
    """Replace `path` in one step, so that a reader or a crash sees the old file or the new.

    With `keep_as`, the old file moves there once the new one is safely written.
    """
    draft = path.with_name(path.name + UNFINISHED)
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if keep_as and path.exists():
            path.replace(keep_as)
        draft.replace(path)
    except OSError as fault:
        raise OSError(fault.errno, f"cannot write {path}: {fault.strerror}") from None
    finally:
        if draft.exists():
            draft.unlink()


def read_text(path: Path, limit: int) -> str:
    """A user's text file of at most `limit` bytes, in UTF-8 with or without a BOM."""
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        text = file.read(limit + 1)
    if len(text) > limit:
        raise InputError(f"{path} is too large: the limit is {limit // 1024:,} KB")
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text: if it is UTF-16, save it again as UTF-8")
    return text

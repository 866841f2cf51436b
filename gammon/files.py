"""Writing that survives a crash, and reading with a limit."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gammon.errors import InputError

UNFINISHED = ".unfinished"


def typed_path(name: str | os.PathLike[str]) -> Path:
    """As a shell reads it: `~` is the home folder, and `~name` stays as it is unless there is such a user."""
    return Path(os.path.expanduser(name))  # noqa: PTH111 (pathlib's would raise)


def write_whole(path: Path, content: bytes, keep_as: Path | None = None) -> None:
    """Replace `path` in one step, so that a reader or a crash sees the old file or the new.

    With `keep_as`, the old file moves there once the new one is safely written.
    """
    draft = path.with_name(path.name + UNFINISHED)
    try:
        with writing(path):
            _write(draft, "wb", content)
            if keep_as and path.exists():
                path.replace(keep_as)
            draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()


def claim(path: Path) -> bool:
    """Create `path`, empty, unless it exists. Of several processes that try, only one succeeds."""
    with writing(path), suppress(FileExistsError):
        path.touch(exist_ok=False)
        return True
    return False


@contextmanager
def exclusively(lock: Path, refusal: str) -> Iterator[None]:
    """Hold `lock`, which ends with the process, or refuse if another process has it."""
    from filelock import FileLock, Timeout

    with writing(lock.parent):
        lock.parent.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(lock).acquire(timeout=1)
        except Timeout:
            raise InputError(refusal) from None
    with held:
        yield


def append(path: Path, content: bytes) -> None:
    """A crash may leave part of `content`."""
    with writing(path):
        _write(path, "ab", content)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Any failure names `path`, which a full disk alone would not."""
    try:
        yield
    except OSError as fault:
        raise OSError(fault.errno, f"cannot write {path}: {fault.strerror}") from None


def _write(path: Path, mode: str, content: bytes) -> None:
    with path.open(mode) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def read_text(path: Path, limit: int) -> str:
    """A user's text file of at most `limit` bytes: Unicode as any editor saves it, or Latin-1."""
    from bs4.dammit import UnicodeDammit

    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as fault:
        raise InputError(f"cannot read {path}: {fault.strerror}") from None
    if len(data) > limit:
        raise InputError(f"{path} is too large: the limit is {limit // 1024:,} KB")
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup or ""

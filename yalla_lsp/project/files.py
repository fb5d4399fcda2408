"""Where a project's cache lives, and writing files so that no reader sees half of one."""

from __future__ import annotations

import errno
import os

CACHE_NAME = ".yalla"

_ROOT_MARKERS = (
    CACHE_NAME,
    ".yalla.toml",
    ".git",
    "compile_commands.json",
    "compile_flags.txt",
    "build/compile_commands.json",
)


def is_project(folder: str) -> bool:
    return any(os.path.exists(f"{folder}/{marker}") for marker in _ROOT_MARKERS)


def project_root(directory: str) -> str:
    """The nearest folder at or above `directory` that looks like a project; else itself."""
    start = folder = os.path.realpath(directory)
    while folder != os.sep:
        if is_project(folder):
            return folder
        folder = os.path.dirname(folder)
    return start


def cache_directory(directory: str) -> str:
    return os.path.join(project_root(directory), CACHE_NAME)


def create_entry(entry: str) -> None:
    """Make a folder in the cache, and the cache itself if need be."""
    _refuse_links(entry)
    os.makedirs(entry, exist_ok=True)
    if not os.path.exists(ignore := os.path.join(os.path.dirname(entry), ".gitignore")):
        replace_file(ignore, b"*\n")


def read_text(path: str | os.PathLike[str]) -> str:
    """A file as Latin-1: one character per byte, so that any encoding survives."""
    with open(path, "rb") as file:
        return file.read().decode("latin-1")


def path_to_text(path: str | os.PathLike[str]) -> str:
    """As it stands in what `read_text` gives."""
    return os.fsencode(path).decode("latin-1")


def text_to_path(text: str) -> str:
    return os.fsdecode(text.encode("latin-1"))


def replace_file(path: str | os.PathLike[str], *parts: bytes | bytearray, mode: int = 0) -> None:
    """Write `parts` beside `path`, then move them into place."""
    temporary = f"{os.fspath(path)}.{os.urandom(4).hex()}.tmp"
    try:
        with open(temporary, "xb") as file:
            file.writelines(parts)
        if mode:
            os.chmod(temporary, mode)
        os.replace(temporary, path)
    except BaseException:
        if os.path.exists(temporary):
            os.unlink(temporary)
        raise


def open_own(path: str) -> int:
    """A descriptor for a file in the cache. A checked-in link must not lead a write elsewhere."""
    _refuse_links(os.path.dirname(path))
    return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o666)


def touch(path: str) -> None:
    descriptor = open_own(path)
    os.utime(descriptor)
    os.close(descriptor)


def _refuse_links(folder: str) -> None:
    if os.path.realpath(folder) != folder:
        raise OSError(errno.ELOOP, "the cache is behind a symbolic link", folder)

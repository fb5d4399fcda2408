"""Where a project's cache lives, and writing files so that no reader sees half of one."""

from __future__ import annotations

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


def project_root(directory: str) -> str:
    """The nearest folder at or above `directory` that looks like a project; else itself."""
    start = folder = os.path.realpath(directory)
    while folder != os.sep:
        if any(os.path.exists(f"{folder}/{marker}") for marker in _ROOT_MARKERS):
            return folder
        folder = os.path.dirname(folder)
    return start


def cache_directory(directory: str) -> str:
    return os.path.join(project_root(directory), CACHE_NAME)


def create_cache(cache: str) -> None:
    os.makedirs(cache, exist_ok=True)
    if not os.path.exists(ignore := os.path.join(cache, ".gitignore")):
        replace_file(ignore, b"*\n")


def read_text(path: str | os.PathLike[str]) -> str:
    """A file as Latin-1: one character per byte, so that any encoding survives."""
    with open(path, "rb") as file:
        return file.read().decode("latin-1")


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

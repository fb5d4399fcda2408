"""Notice any change to what a compile reads, other than to the source file itself."""

from __future__ import annotations

import os

from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import read_text
from yalla_lsp.substitute.marks import without_marks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import TypedDict

    Stamp = tuple[int, int, int] | None

    class Stamps(TypedDict):
        environment: list[str | None]
        files: dict[str, Stamp]
        digests: dict[str, bytes]  # of files that may be saved again, or marked, with no effect
        folders: dict[str, tuple[Stamp, set[str]]]  # with the names in it that matter
        names: set[str]


_VARIABLES = (
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "GCC_EXEC_PREFIX",
    "COMPILER_PATH",
    "CCC_OVERRIDE_OPTIONS",
)


def record(
    command: CompileCommand,
    paths: Iterable[str],
    own_headers: Iterable[str],
    folders: Iterable[str],
    names: set[str],
) -> Stamps:
    """A file called one of `names` that appears in one of `folders` may hide a header."""
    return {
        "environment": _environment(command),
        "files": {path: stamp(path) for path in paths},
        "digests": {path: _digest(path) for path in own_headers},
        "folders": {folder: (stamp(folder), _listing(folder, names)) for folder in folders},
        "names": names,
    }


def first_change(command: CompileCommand, stamps: Stamps) -> str | None:
    if stamps["environment"] != _environment(command):
        return "the compiler or its environment changed"
    for path, recorded in stamps["files"].items():
        if (current := stamp(path)) == recorded:
            continue
        digest = stamps["digests"].get(path)
        if not (current and digest and digest == _digest(path)):
            return f"{path} changed"
    for folder, (recorded, listing) in stamps["folders"].items():
        if stamp(folder) != recorded and _listing(folder, stamps["names"]) != listing:
            return f"a header appeared in or left {folder}"
    return None


def stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _environment(command: CompileCommand) -> list[str | None]:
    return [command.compiler_path(), *map(os.environ.get, _VARIABLES)]


def _listing(folder: str, names: set[str]) -> set[str]:
    return names.intersection(os.listdir(folder)) if os.path.isdir(folder) else set()


def _digest(path: str) -> bytes:
    import hashlib

    return hashlib.sha256(without_marks(read_text(path)).encode("latin-1")).digest()

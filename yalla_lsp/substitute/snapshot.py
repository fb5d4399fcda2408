"""What generation leaves in `.yalla/` for the launcher: one snapshot per file and flags.

A snapshot is plain dicts in `marshal` format, which loads with no import and runs no
code. It names folders that are complete before it is moved into place, so a launcher
sees all of one generation or none of it.
"""

from __future__ import annotations

import marshal
import os
import sys
import zlib

from yalla_lsp import __version__
from yalla_lsp.project import files
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.substitute import flags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from yalla_lsp.objects.splice import BaseIndex
    from yalla_lsp.substitute.stamps import Stamps

    class Function(TypedDict):
        """A function of the user's. Offsets are into the snapshot's `body`."""

        name: str
        start: int
        specifiers: int  # -1 if a macro writes the function's head
        body: int
        end: int
        prototype: str  # stands in for it while it is unchanged
        is_replaceable: bool
        stays_inline: bool
        knows_its_lines: bool  # so that it is compiled again when it moves
        precedes_pinned_code: bool  # the text up to the next one may not change lines
        entries: list[str]  # symbols that a new version must define
        owned: list[str]  # symbols that an edit makes stale
        inliners: list[int]
        effects: int
        emitted_if: int  # for an inline or static function, the effect of being referred to

    class Substitution(TypedDict):
        header: str
        wrappers: str
        index: BaseIndex
        functions: list[Function]
        external: set[str]  # symbols known to be defined outside this file
        bodiless: set[str]  # unmangled functions that the header declares in place of defining
        left_out: str  # names that the header lacks, space-separated
        warned_if_unused: dict[str, int]  # name -> how many of its mentions are not uses
        probing_words: set[str]  # with these, code can ask what compiles
        lines_behind_warnings: set[str]  # the text of those that make a library warn
        variables: set[str]  # every one that the wrappers may own
        has_numbered_state: bool  # see `sharing.is_numbered`
        imports: list[str]
        effects: dict[str, int]
        permanent_effects: int
        required_effects: int

    class Snapshot(TypedDict):
        identity: list[str]
        is_clang: bool
        preamble: str  # without marks
        body: str
        prologue: str  # restores the state that a precompiled header does not keep
        counter_macros: set[str]  # if the body uses `__COUNTER__`, the macros that reach it
        whole_file_macros: set[str]
        stamps: Stamps
        dependencies: list[tuple[str, bool]]  # path, and whether it is a system header
        warnings: str
        substitution: Substitution | None
        precompiled: str | None
        reason: str  # why there is no substitution
        edited: set[str]
        plain_seconds: float
        fast_seconds: float


NAME = "snapshot"
LAUNCHED = "launched"  # in an entry; touched after each compile through the launcher

_FORMAT = f"yalla {__version__} {sys.implementation.cache_tag} ".encode()


class Miss(Exception):  # noqa: N818 - an expected outcome, as in "cache miss"
    """The snapshot does not fit this compile. The message says why."""


def entry_directory(command: CompileCommand) -> str:
    cache = files.cache_directory(os.path.dirname(command.source_path))
    key = zlib.crc32(os.fsencode("\0".join(flags.identity(command))))
    return os.path.join(cache, f"{os.path.basename(command.source)[:100]}-{key:08x}")


def load(entry: str) -> Snapshot | None:
    try:
        with open(os.path.join(entry, NAME), "rb") as file:
            head, payload = file.readline(), file.read()
        is_ours = head == _head(payload, entry)
    except OSError:
        return None
    return marshal.loads(payload) if is_ours else None


def store(entry: str, snapshot: Snapshot) -> None:
    payload = marshal.dumps(dict(snapshot))
    files.replace_file(os.path.join(entry, NAME), _head(payload, entry), payload)


def origin(entry: str) -> bytes:
    """What no archive or repository can set: when the cache was made here, to the nanosecond."""
    made = os.lstat(os.path.join(os.path.dirname(entry), ".gitignore"))
    return b"%d:%d" % (made.st_ino, made.st_ctime_ns)


def _head(payload: bytes, entry: str) -> bytes:
    """Fails to match if the file is damaged, or came from elsewhere with a copied folder."""
    return b"%s%d %s\n" % (_FORMAT, zlib.crc32(payload), origin(entry))

"""What generation leaves in `.yalla/` for the launcher: one snapshot per file and flags.

A snapshot is plain data in `marshal` format, which loads with no import and runs no code. It
names files that are complete before it is moved into place, so a launcher sees all of one
generation or none of it. Its larger parts are files of their own, read only when needed.
"""

from __future__ import annotations

import marshal
import os
import sys
import zlib

from yalla_lsp import __version__
from yalla_lsp.project import files
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.substitute.compiler import flags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypedDict

    from yalla_lsp.substitute.header.slicing import Place
    from yalla_lsp.substitute.store.stamps import Stamps

    Dependencies = list[tuple[str, bool]]
    """Each file that a compile reads, as the compiler spells it, and whether it is a system's."""

    class Macros(TypedDict):
        predefined: str
        of_editable_runs: dict[int, str]
        counted: int  # the value of `__COUNTER__` after the libraries
        counting: set[str]  # those that reach `__COUNTER__`
        untrusted: set[str]  # names that pragmas act on, which a list of macros does not show
        unexpanded: set[str]  # those that also stand, as words, in preprocessed text
        entangled: set[str]  # files that are read twice, or have an include in a declaration

    class Names(TypedDict):
        used: set[str]  # by the main file, or by the declarations that it needs
        reached: set[str]  # or by the bodies of those, and so on
        hooks: set[str]  # that a library's template may look for in a class
        free_hooks: set[str]  # or beside one
        borrowed: set[str]  # that a library uses, and that the project could declare above it
        awaited: set[str]  # that a library declares, for the project to define
        library_scopes: set[str]
        library_types: set[str]  # classes, enums and their aliases, but for the standard's
        computing: set[str]  # alias templates

    class CensusRecord(TypedDict):
        """By node, unless said otherwise."""

        names: list[str]  # its symbols, with spaces between
        flags: list[int]  # of `Node`
        references: list[tuple[int, ...]]
        referrers: list[tuple[int, ...]]
        importers: dict[str, list[int]]  # by undefined symbol
        depths: list[int]  # how many steps it is from something that is always emitted
        homes: list[tuple[Place, ...]]  # the definitions that it may have been compiled from
        atoms: list[tuple[int, ...]]  # of the base
        node_of_atom: dict[int, int]
        by_block: dict[int, list[tuple[int, int]]]  # the line and node of what was compiled there
        inlined: dict[int, list[tuple[int, int]]]  # the same, for copies of what is no node
        started: list[int]  # the variables that start-up code initializes
        # Those of them that are initialized only if the file mentions them, as a template's are:
        # each with the nodes that refer to it, and the nodes and names that may only mention it.
        instances: list[tuple[int, list[int], list[int], set[str]]]
        pools: dict[int, str]  # the bytes of unnamed constants that several nodes share
        state: list[tuple[int, set[str]]]  # internal state, and the names that lead to it
        fields: dict[int, list[tuple[int, int]]]  # by block: atom and offset that hold its line
        pinned: list[int]  # nodes that depend on lines in some other way
        spelling_lines: dict[str, list[int]]  # by file: nodes with one of its lines in a string

    class Precompiled(TypedDict):
        """The lightweight header of the runs before the cut."""

        path: str
        cut: int  # the first run that it lacks
        mentioned: set[str]  # by its declarations
        with_body: set[Place]
        left_out: set[str]  # names that would have added to it
        pragmas: list[str]  # in force after it

    class Patching(TypedDict):
        folder: str
        main: str
        runs: list[tuple[Any, ...]]
        block_ends: bytes
        macros: Macros
        precompiled: list[Precompiled]  # the one with the most text first
        kept: set[Place]  # functions that never lose their bodies
        stubbed: set[Place]
        strong: set[Place]  # and those that never get them back, as the base has their one copy
        startup: set[Place]  # what start-up code comes from
        hidden_callees: set[Place]  # that an optimizer may inline, unknown to the census
        flattens: bool
        has_closed_hierarchy: bool
        size: int  # of all the preprocessed code

    class Stored(TypedDict):
        path: str
        size: int  # of the editable files
        messages: str
        checksums: dict[str, bytes]

    class Snapshot(TypedDict):
        identity: list[str]
        is_clang: bool
        main: str  # the source's name in line markers
        stamps: Stamps
        texts: dict[str, str]  # of the editable files, by their names in line markers
        dependencies: Dependencies
        messages: str
        silenced: dict[str, set[str]]  # warnings that a precompiled header forgets to keep quiet
        locale: list[str | None]
        stored: dict[bytes, Stored]  # by the digest of the editable files
        digest: bytes
        patching: Patching | None
        reason: str  # why there is none
        real_header: tuple[str, str] | None  # with its warnings
        preamble: str  # the start of the source, which that header stands for
        effort: int
        has_tried_real_header: bool
        plain_seconds: float
        preprocessing_seconds: float
        fast_seconds: float


NAME = "snapshot"
LAUNCHED = "launched"  # in an entry; touched after each compile through the launcher

SCRATCH = "scratch-"

_FORMAT = f"yalla {__version__} 6 {sys.implementation.cache_tag} ".encode()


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


def scratch_path(entry: str) -> str:
    return os.path.join(entry, SCRATCH + os.urandom(6).hex())


def load_part(folder: str, name: str) -> Any:
    with open(os.path.join(folder, name), "rb") as file:
        return marshal.loads(file.read())


def store_part(folder: os.PathLike[str], name: str, value: Any) -> None:
    with open(os.path.join(folder, name), "xb") as file:
        marshal.dump(value, file)


def origin(entry: str) -> bytes:
    """What no archive or repository can set: when the cache was made here, to the nanosecond."""
    made = os.lstat(os.path.join(os.path.dirname(entry), ".gitignore"))
    return b"%d:%d" % (made.st_ino, made.st_ctime_ns)


def _head(payload: bytes, entry: str) -> bytes:
    """Fails to match if the file is damaged, or came from elsewhere with a copied folder."""
    return b"%s%d %s\n" % (_FORMAT, zlib.crc32(payload), origin(entry))

"""Which functions and variables a file really has, what each refers to, and where it is defined.

The user's compiler is asked, by an unoptimized compile. So the answer holds for that compiler,
whatever the library.
"""

from __future__ import annotations

import bisect
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from yalla_lsp.graphs import reachable
from yalla_lsp.objects import atoms, elf, names
from yalla_lsp.objects.atoms import Atoms
from yalla_lsp.objects.demangling import demangle
from yalla_lsp.objects.dwarf.lines import LineTable
from yalla_lsp.project.files import text_to_path
from yalla_lsp.substitute.analysis.staleness import Node
from yalla_lsp.substitute.compiler import messages
from yalla_lsp.substitute.compiler.driver import Driver
from yalla_lsp.substitute.errors import Miss
from yalla_lsp.substitute.reading.model import Block, Entity, Trait
from yalla_lsp.substitute.reading.outline import without_macros
from yalla_lsp.substitute.reading.reading import Reading
from yalla_lsp.syntax.kinds import Kind
from yalla_lsp.syntax.markers import Places, marker, path_of

if TYPE_CHECKING:
    from yalla_lsp.substitute.header.slicing import Place

_OF_A_FUNCTION = r"(?<!anonymous namespace)\)(?: const| volatile| &&?)*::"
_OF_A_FUNCTION += r"|\{(?:lambda|unnamed)|\$_\d|\._anon_|^_Z"
_THROWS = re.compile(r"__cxa_(?:re)?throw$|_Zn[wa]m$|_ZSt\d+__throw_")
_CANNOT_THROW = re.compile(
    r"\b(?:noexcept|throw|_*nothrow_*|_*pure_*)\b|_*const_*\s*\)\)|gnu::const"
)
_KEPT_IF_UNUSED = frozenset({"used", "__used__", "retain", "__retain__"})
_CALLS = frozenset({4, 283})  # the relocations of a direct call, on x86-64 and AArch64


def list_unoptimized(driver: Driver, output: str, folder: Path) -> str:
    """Compile the preprocessor's output to `census.o` in the folder. Returns its assembly."""
    listing = folder / "census.s"
    job = driver.compile_unoptimized(without_macros(output), str(listing))
    if not job.status:
        job = driver.assemble(str(listing), str(folder / "census.o")).wait()
    if job.status:
        raise Miss(f"it does not compile unoptimized: {messages.first_error(job.messages)}")
    text = listing.read_bytes().decode("latin-1")
    listing.unlink()
    return text


class DebugPaths:
    """Compares the paths of line markers with those of debug information."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self._directory = driver.debug_path(driver.command.directory)

    def of_marker(self, file: str) -> str:
        return self._normal(self._driver.debug_path(path_of(file)))

    def of_line_table(self, path: str) -> str:
        return self._normal(text_to_path(path))

    def _normal(self, path: str) -> str:
        return os.path.normpath(os.path.join(self._directory, path))


class Census:
    """A node is a section of the object, by its number."""

    def __init__(self, driver: Driver, reading: Reading, graph: Atoms) -> None:
        self.graph, self._reading = graph, reading
        self.entities: dict[Place, Entity] = {}
        self.by_block: dict[int, list[tuple[int, int]]] = {}
        count = len(graph.roles)
        self.symbols = [graph.named(n) if n in graph.references else [] for n in range(count)]
        self.node_of = {s.name: n for n, symbols in enumerate(self.symbols) for s in symbols}
        self.references: list[set[int]] = [set() for _ in range(count)]
        self.referrers: list[set[int]] = [set() for _ in range(count)]
        for node in graph.references.keys() - {graph.frames_section}:
            for target in graph.targets(node):
                if graph.roles[target] != atoms.POOL:
                    self.references[node].add(target)
                    self.referrers[target].add(node)
        self.homes: list[list[Place]] = [[] for _ in range(count)]
        self._find_homes(DebugPaths(driver))
        self.started = graph.started(graph.starters())
        self.flags = self._flags()
        self._mark_throwing(has_exceptions=not driver.command.has("-fno-exceptions"))

    def is_kept_unused(self, name: str) -> bool:
        """Whether a shared definition is emitted for other files, or for its initializer's sake."""
        node = self.node_of.get(name)
        return node is not None and bool(self.flags[node] & (Node.EXPORTED | Node.STARTED))

    def never_emitted(self) -> set[Place]:
        """The project's functions of which there is no code to reuse."""
        emitted = {place for places in self.homes for place in places}
        return {
            place
            for place, entity in self.entities.items()
            if entity.traits & Trait.DROPPABLE and self._reading.blocks[place[0]].is_writable
        } - emitted

    def is_editable(self, node: int) -> bool:
        return any(self._reading.blocks[block].is_writable for block, _ in self.homes[node])

    def importers(self) -> dict[str, list[int]]:
        """By C++ symbol that the file does not define, the nodes that refer to it."""
        found: dict[str, list[int]] = {}
        for node, numbers in self.graph.references.items():
            for symbol in (self.graph.file.symbols[number] for number in numbers):
                if not symbol.section and symbol.name.startswith("_Z"):
                    found.setdefault(symbol.name, []).append(node)
        return found

    def depths(self) -> list[int]:
        always = Node.STRONG | Node.STARTUP | Node.EXPORTED
        level = [n for n, flags in enumerate(self.flags) if flags & always or not self.referrers[n]]
        depths = dict.fromkeys(level, 0)
        while level:
            depth = depths[level[0]] + 1
            level = list({t for n in level for t in self.references[n] if t not in depths})
            depths |= dict.fromkeys(level, depth)
        return [depths.get(node, len(self.flags)) for node in range(len(self.flags))]

    def _find_homes(self, paths: DebugPaths) -> None:
        """A function's is found by its first line, and a variable's by its name."""
        extents: dict[str, list[tuple[int, int, Place]]] = {}
        variables: dict[str, list[Place]] = {}
        blocks = self._reading.blocks
        for number in (number for run in self._reading.runs for number in run.blocks):
            for file, first, last, entity in _located(blocks[number]):
                place = number, entity.start
                self.entities[place] = entity
                if entity.is_definition_of_function or (
                    blocks[number].is_writable and not entity.members
                ):
                    extents.setdefault(file, []).append((first, last, place))
                for name in entity.names if entity.may_define_variable else ():
                    variables.setdefault(name, []).append(place)
        by_path: dict[str, list[tuple[int, int, Place]]] = {}
        for file, found in extents.items():
            by_path.setdefault(paths.of_marker(file), []).extend(found)
        lookups = {path: _Extents(found) for path, found in by_path.items()}
        table = LineTable(self.graph.file)
        files = [lookups.get(paths.of_line_table(path)) for path in table.paths]
        starters, seen = self.graph.starters(), set()
        for _, node, file_number, line in table.rows:
            if node in seen or node in starters or not line:
                continue
            seen.add(node)
            lookup = files[file_number]
            self.homes[node] = lookup.containing(line) if lookup else []
            for number in {number for number, _ in self.homes[node]}:
                self.by_block.setdefault(number, []).append((line - blocks[number].line, node))
            if len(self.homes[node]) > 1:  # as when one macro defines several
                self.homes[node] = [p for p in self.homes[node] if self._may_hold(p, node)]
        for node, symbols in enumerate(self.symbols):
            if (
                symbols
                and self.graph.roles[node] != atoms.CODE
                and (path := names.path(symbols[0].name))
            ):
                candidates = variables.get(path[-1], [])
                self.homes[node] = [p for p in candidates if self.entities[p].owner in ("", *path)]

    def _may_hold(self, place: Place, node: int) -> bool:
        """A function's name is in its symbol, and in that of anything local to it."""
        entity, symbols = self.entities[place], [s.name for s in self.symbols[node]]
        if not (entity.traits & Trait.DROPPABLE and symbols and symbols[0].startswith("_Z")):
            return True
        name = entity.names[0]
        is_special = name == entity.owner or name.startswith(("~", "operator", "_"))
        return is_special or any(names.mention(name) in symbol for symbol in symbols)

    def _exported_mentions(self) -> tuple[set[str], set[str]]:
        """Of explicitly instantiated templates, and of classes with a key function here."""
        instantiated, keyed = set[str](), set[str]()
        for (number, start), entity in self.entities.items():
            if entity.kind == Kind.INSTANTIATION:
                code = self._reading.blocks[number].code[start : entity.end]
                templates = re.findall(r"(\w+)\s*[<(]", code) if code.startswith("template") else []
                instantiated.update(map(names.mention, templates[:1] + templates[-1:]))
                instantiated.update(
                    ["_Z"] if code.startswith("template") and "operator" in code else []
                )
            elif entity.traits & Trait.QUALIFIED and entity.kind == Kind.FUNCTION:
                is_plain = not entity.traits & Trait.TEMPLATE
                head = self._reading.blocks[number].code[start : entity.head]
                keyed.update([entity.owner] if is_plain and "inline" not in head else [])
        return instantiated, keyed

    def _flags(self) -> list[int]:
        graph = self.graph
        self.spelled = spelled = demangle(self.node_of)
        startup = graph.starters()
        # What is local to a function with no mangled name is spelled as a member of it.
        plain = [
            re.escape(s.name)
            for node, found in enumerate(self.symbols)
            for s in found
            if graph.roles[node] == atoms.CODE and s.name[:2] != "_Z"
        ]
        is_local = re.compile(rf"{_OF_A_FUNCTION}|\b(?:{'|'.join([*plain, 'main'])})::").search
        instantiated, keyed = self._exported_mentions()
        flags = []
        for node, symbols in enumerate(self.symbols):
            name = symbols[0].name if symbols else ""
            is_internal = all(symbol.binding == elf.STB_LOCAL for symbol in symbols)
            is_shared = node in graph.group_of and not is_internal
            is_exported = is_shared and (
                any(mention in name for mention in instantiated)
                or (names.is_class_table(name) and _is_table_of(keyed, name))
                or any(
                    not _KEPT_IF_UNUSED.isdisjoint(self.entities[p].words) for p in self.homes[node]
                )
            )
            facts = (
                (Node.FUNCTION, graph.roles[node] == atoms.CODE),
                (Node.STRONG, not is_internal and not is_shared),
                (Node.INTERNAL, bool(symbols) and is_internal),
                (Node.OF_A_FUNCTION, bool(name and is_local(spelled[name]))),
                (Node.NUMBERED, bool(symbols) and not any(map(names.is_stable, symbols))),
                (Node.UNNAMED, not symbols and graph.roles[node] == atoms.DATA),
                (Node.STARTUP, node in startup or graph.roles[node] == atoms.STARTUP),
                (Node.STARTED, node in self.started),
                (Node.EXPORTED, is_exported),
                (Node.WRITABLE, graph.is_writable(node)),
            )
            flags.append(sum(flag for flag, holds in facts if holds))
        return flags

    def _mark_throwing(self, has_exceptions: bool) -> None:
        """One may throw if it resumes unwinding, or has no handler and calls one that may."""
        graph, flags = self.graph, self.flags
        quiet = {""} | {
            name
            for (number, start), entity in self.entities.items()
            if entity.kind == Kind.FUNCTION
            and _CANNOT_THROW.search(self._reading.blocks[number].code, start, entity.head)
            for name in entity.names
        }
        callers: dict[int, list[int]] = {}
        throwing = []
        for node in (n for n, found in enumerate(flags) if found & Node.FUNCTION):
            called = [
                graph.file.symbols[s]
                for _, kind, s, _ in graph.file.relocations(node)
                if kind in _CALLS
            ]
            imported = [symbol.name for symbol in called if not symbol.section]
            has_handlers = any(
                graph.file.sections[t].name.startswith(".gcc_except") for t in self.references[node]
            )
            if not has_exceptions or "_Unwind_Resume" in imported:
                throwing.append(node)
            elif not has_handlers:
                throwing += [node] if any(_may_throw(name, quiet) for name in imported) else []
                for symbol in called:
                    callers.setdefault(symbol.section, []).append(node)
        for node in reachable(throwing, lambda callee: callers.get(callee, ())):
            flags[node] |= Node.MAY_THROW


def _is_table_of(classes: set[str], symbol: str) -> bool:
    """One of a template's class is so only for a specialization, and not for an argument."""
    if (path := names.path(f"_Z{symbol[4:]}")) is not None:
        return not classes.isdisjoint(path)
    return any(f"{names.mention(name)}I" in symbol for name in classes)


def _may_throw(name: str, quiet: set[str]) -> bool:
    if _THROWS.match(name):
        return True
    path = names.path(name) if name.startswith("_Z") else None
    return (path or [""])[-1] not in quiet


class _Extents:
    def __init__(self, extents: list[tuple[int, int, Place]]) -> None:
        self._extents = sorted(extents)
        self._reach = [0]
        for _, last, _ in self._extents:
            self._reach.append(max(self._reach[-1], last))

    def containing(self, line: int) -> list[Place]:
        end = bisect.bisect_left(self._extents, (line + 1,))
        start = bisect.bisect_left(self._reach, line) - 1
        return [place for _, last, place in self._extents[start:end] if last >= line]


def _located(block: Block) -> Iterator[tuple[str, int, int, Entity]]:
    """Each entity with its file and lines, which an include inside the block can change."""
    if block.is_writable or '" 1\n' not in block.code:
        for entity in block.walk():
            yield block.file, block.line + entity.first, block.line + entity.last, entity
        return
    opening = marker(block.line, block.file)
    places = Places(opening + block.code)
    for entity in block.walk():
        start, end = entity.start + len(opening), entity.end + len(opening) - 1
        first = places.line(start)
        yield places.file(start), first, max(first, places.line(end)), entity

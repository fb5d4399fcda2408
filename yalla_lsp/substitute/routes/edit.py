"""The files as they are now, set against a snapshot."""

from __future__ import annotations

import functools
import marshal
import os

from yalla_lsp.objects import names
from yalla_lsp.substitute.analysis.changes import Changes, Found, entities_of
from yalla_lsp.substitute.analysis.reach import Reach
from yalla_lsp.substitute.compiler.driver import Driver
from yalla_lsp.substitute.compiler.process import Job
from yalla_lsp.substitute.errors import Miss
from yalla_lsp.substitute.header.slicing import index_names
from yalla_lsp.substitute.reading.model import Trait
from yalla_lsp.substitute.reading.reading import Reading
from yalla_lsp.substitute.reading.revision import Revision
from yalla_lsp.substitute.routes import real
from yalla_lsp.substitute.routes.moved_lines import MovedLines
from yalla_lsp.substitute.store import snapshot as snapshots
from yalla_lsp.syntax.kinds import Kind
from yalla_lsp.syntax.markers import path_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from yalla_lsp.objects.dwarf.editing import DebugIndex
    from yalla_lsp.objects.splice import BaseIndex
    from yalla_lsp.substitute.header.slicing import NameIndex, Place
    from yalla_lsp.substitute.reading.pieces import Inclusion
    from yalla_lsp.substitute.reading.vocabulary import Vocabulary
    from yalla_lsp.substitute.store.snapshot import CensusRecord, Patching, Snapshot

_WORTH_OUTLINING = 150_000  # bytes, for each second of a plain compile

_load_part = functools.lru_cache(maxsize=24)(snapshots.load_part)


class Edit:
    def __init__(
        self, driver: Driver, snapshot: Snapshot, patching: Patching, revision: Revision
    ) -> None:
        edited = revision.changed
        self.driver, self.patching, self.edited = driver, patching, edited
        self.is_optimized = driver.command.optimizes
        self.dependencies = snapshot["dependencies"]
        self.unexpanded = patching["macros"]["unexpanded"]
        self.changes_directives = False
        self.inclusions: dict[str, Inclusion] = {}
        """If directives changed: by path, how each file is now first included."""
        self._plain_seconds = snapshot["plain_seconds"]
        self.old = revision.old
        self.real_header = real.header_if_current(snapshot, edited)
        self.census: CensusRecord = self.part("census")
        self.base: BaseIndex = self.part("base")
        if revision.whole:
            self.new = self._read_whole(revision.whole, revision.depfile)
        else:
            self.new = revision.finish(self._vocabulary)
        self.changes = Changes(self.old, self.new)
        self.reach = Reach(
            self.changes,
            lambda: self.part("names"),
            lambda: self.part("index"),
            self._is_in_symbols,
            self.is_optimized,
            patching["flattens"],
        )
        self.preamble_lines = snapshot["preamble"].count("\n")
        self.debug: DebugIndex | None = (
            marshal.loads(self.base["debug"]) if self.base["debug"] else None
        )
        self.lines = MovedLines(
            self.census, self.changes, self.reach.affected, self.debug, self.is_optimized
        )
        self.reach.restarts |= self.lines.has_stale_startup
        foreign = (found for found in self.changes.added if not found.block.is_writable)
        self.arrived = {f.place for f in foreign if _takes_effect(f)}
        """The definitions of newly included libraries that are emitted even if unused."""

    def part(self, name: str) -> Any:
        """Not to be changed, as a resident launcher keeps it for the next compile."""
        return _load_part(self.patching["folder"], name)

    @functools.cached_property
    def image(self) -> bytearray:
        """The base's bytes, which joining edits in place."""
        with open(os.path.join(self.patching["folder"], "image"), "rb") as file:
            image = bytearray(os.fstat(file.fileno()).st_size)
            file.readinto(image)
        return image

    def now(self, places: Iterable[Place]) -> set[Place]:
        """Where those entities of the base are in the new reading, if anywhere."""
        successors, gone = self.changes.successors, self._gone
        return {successors[p].place if p in successors else p for p in places if p not in gone}

    @functools.cached_property
    def _gone(self) -> set[Place]:
        return {inner.place for found in self.changes.removed for inner in found.walk()}

    def name_index(self) -> NameIndex:
        """It may list blocks that are gone, which no run then has."""
        index: NameIndex = dict(self.part("index"))
        present = self.new.all_blocks()
        gone = self.old.all_blocks() - present
        for name in index_names(self.old.blocks, gone):
            index[name] = [number for number in index[name] if number not in gone]
        fresh = (number for number in present if number >= self.new.blocks.stored_count)
        for name, numbers in index_names(self.new.blocks, fresh).items():
            index[name] = [*index.get(name, ()), *numbers]
        return index

    @functools.cached_property
    def remaining_definitions(self) -> dict[tuple[str, str], int]:
        """How many of the base's droppable functions are left, by `Entity.definition_keys`."""
        counts: dict[tuple[str, str], int] = dict(self.part("definitions")[0])
        for found in (inner for outer in self.changes.removed for inner in outer.walk()):
            for key in found.entity.definition_keys(found.block.code):
                counts[key] -= 1
        return counts

    @functools.cached_property
    def rivals(self) -> set[Place]:
        """The definitions that a new one may repeat: an error, but only if they keep their body."""
        places: set[Place] = set()
        for new in filter(self.changes.is_own, self.changes.added):
            keys = [] if new.parents else new.entity.definition_keys(new.block.code)
            if not keys or not self.remaining_definitions.get(keys[0]):
                continue
            index = self.part("index")
            numbers = {
                n for name in (*new.entity.names, new.entity.owner) for n in index.get(name, ())
            }
            declared = (f for n in numbers for e in entities_of(self.old, n) for f in e.walk())
            places |= self.now(
                old.place
                for old in declared
                if keys[0] in old.entity.definition_keys(old.block.code)
                and old.parameter_count == new.parameter_count
            )
        return places

    @property
    def emits_new_code(self) -> bool:
        """Whether it adds a definition that is emitted even if unused."""
        added = (inner for outer in self.changes.added for inner in outer.walk())
        return any(_takes_effect(found) for found in added if not _is_inline_member(found))

    @property
    def registers_new_class(self) -> bool:
        """As a new test does. A library's templates are then all but sure to be needed for it."""
        added = [found for found in self.changes.added if found.block.is_writable]
        classes = {name for f in added if f.entity.defines_type for name in f.entity.names}
        return any(f.may_run_at_startup and not classes.isdisjoint(f.entity.words) for f in added)

    @property
    def unproven(self) -> list[str]:
        """What the symbol of each new or edited function holds, if it may not be emitted.

        If it is not, nothing shows which templates it instantiates, or that they compile.
        """
        if self.is_optimized:  # it may have been inlined away
            return []
        return [names.mention(_symbol_word(found)) for found in self._changed_inline_functions()]

    @property
    def changes_unused_function(self) -> bool:
        """Whether it is plain from the start that one of those will not be emitted."""
        changes = self.changes
        used = {word for found in changes.after for word in found.entity.body_words}
        for found in self._changed_inline_functions():
            replaced = (old for old in changes.removed if old.entity.names == found.entity.names)
            earlier = [old] if (old := changes.earlier(found)) else list(replaced)
            if earlier and not any(map(self._was_emitted, earlier)):
                return True
            if not earlier and found in changes.added and used.isdisjoint(found.entity.names):
                return True
        return False

    def _was_emitted(self, old: Found) -> bool:
        lines = range(old.entity.first, old.entity.last + 1)
        return any(line in lines for line, _ in self.census["by_block"].get(old.number, ()))

    def _changed_inline_functions(self) -> list[Found]:
        changed = self.changes.after
        return [
            found
            for found in (
                inner for outer in changed if outer.block.is_writable for inner in outer.walk()
            )
            if found.entity.body_words
            and "(" in found.block.code[found.entity.head : found.entity.end]
            and (found.parents or "inline" in found.head)
            and not any(e.traits & Trait.TEMPLATE for e in (found.entity, *found.parents))
            and (found in changed or found.block.file == self.new.main)
        ]

    @functools.cached_property
    def lost_words(self) -> frozenset[str]:
        """Those that a changed declaration had, and no longer has."""
        changes = self.changes
        edited = (old.entity.all_words() - new.entity.all_words() for old, new in changes.edited)
        return frozenset().union(*edited, *(old.entity.all_words() for old in changes.removed))

    @property
    def gained_words(self) -> set[str]:
        changes = self.changes
        edited = (new.entity.all_words() - old.entity.all_words() for old, new in changes.edited)
        added = (new.entity.all_words() for new in changes.added if changes.is_own(new))
        return set().union(*edited, *added)

    @property
    def files_that_count(self) -> list[str]:
        counting = self.patching["macros"]["counting"]
        return [
            file for file, text in self.new.texts.items() if any(name in text for name in counting)
        ]

    def _vocabulary(self) -> Vocabulary:
        from yalla_lsp.substitute.reading.vocabulary import Vocabulary

        return Vocabulary({key: set(names) for key, names in self.part("vocabulary").items()})

    def _is_in_symbols(self, identifier: str) -> bool:
        return names.mention(identifier) in self._symbols

    @functools.cached_property
    def _symbols(self) -> str:
        return " ".join([*self.census["names"], *self.census["importers"]])

    def _read_whole(self, job: Job, depfile: str) -> Reading:
        from yalla_lsp.substitute.compiler.depfile import read_dependencies
        from yalla_lsp.substitute.reading import pieces, whole

        if self.driver.records_macros:
            job.cancel()
            raise Miss("with -g3, the debug information would keep the old macros")
        self.changes_directives = True
        vocabulary = self._vocabulary()
        if job.wait().status or job.messages:
            if os.path.exists(depfile):
                os.unlink(depfile)
            raise Miss("the preprocessor has something to say about the edit")
        cut = pieces.cut(job.output)
        self.dependencies = read_dependencies(
            self.driver.command, depfile, whole.files_read(cut[1])
        )
        reader = whole.WholeReader(self.driver, cut, self.old, self.old.texts | self.edited)
        max_bytes = _WORTH_OUTLINING * max(self._plain_seconds, 1)
        new = reader.read(vocabulary, self.patching["macros"]["counted"], max_bytes)
        blocks = new.blocks
        self.inclusions = {
            path_of(piece.inclusion.file): piece.inclusion for piece in reversed(cut[1])
        }
        self.unexpanded |= whole.unexpanded_macros(
            new, reader.predefined, range(blocks.stored_count, len(blocks))
        )
        self.unexpanded |= whole.macros_added(self.old, new)
        return new


def _symbol_word(found: Found) -> str:
    name = found.entity.names[0]
    return name if name.isidentifier() and not name.startswith("operator") else found.entity.owner


def _is_inline_member(found: Found) -> bool:
    return bool(found.parents) and found.entity.kind == Kind.FUNCTION


def _takes_effect(found: Found) -> bool:
    entity = found.entity
    if entity.traits & Trait.TEMPLATE:
        return False
    is_strong_function = entity.is_definition_of_function and "inline" not in found.head
    is_emitted = (
        is_strong_function or entity.may_define_variable
    ) and "constexpr" not in found.head
    return is_emitted or found.may_run_at_startup

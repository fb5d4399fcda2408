"""Compile what an edit affects against the lightweight header, and join it with the base.

An attempt that cannot be shown to be exact adds to the demands on the next, until the whole
file is compiled with every body that it may need. Past that, the route is a miss.
"""

from __future__ import annotations

import os

from yalla_lsp.objects import elf, names
from yalla_lsp.objects.atoms import Atoms
from yalla_lsp.objects.dwarf.editing import Editor
from yalla_lsp.objects.selection import ConflictError, Selection, StartupConflictError
from yalla_lsp.objects.splice import Splice
from yalla_lsp.project.files import replace_file
from yalla_lsp.substitute.analysis.staleness import Node
from yalla_lsp.substitute.compiler import messages
from yalla_lsp.substitute.compiler.driver import Driver
from yalla_lsp.substitute.errors import Miss
from yalla_lsp.substitute.header import cpp
from yalla_lsp.substitute.routes import file_warnings
from yalla_lsp.substitute.routes.edit import Edit
from yalla_lsp.substitute.routes.reporting import OtherWarningsError, Report, UnwrittenError
from yalla_lsp.substitute.routes.work import (
    Demands,
    RealHeaderIsFasterError,
    Work,
    may_be_dropped_definition,
)
from yalla_lsp.substitute.store import snapshot as snapshots
from yalla_lsp.substitute.store import stamps
from yalla_lsp.syntax.kinds import Kind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from yalla_lsp.substitute.store.snapshot import Snapshot

_MAX_ATTEMPTS = 5


class _RetryError(Exception):
    pass


class Patch:
    def __init__(self, driver: Driver, snapshot: Snapshot, edited: dict[str, str]) -> None:
        if not snapshot["patching"]:
            raise Miss(snapshot["reason"])
        self._driver, self._snapshot = driver, snapshot
        self.edit = edit = Edit(driver, snapshot, snapshot["patching"], edited)
        self._report = Report(edit, snapshot["messages"])
        if snapshot["messages"] and snapshot["locale"] != stamps.locale():
            raise Miss("its warnings were last given in another language or form")
        self.demands = demands = Demands()
        self.function_count = 0
        self.used_header = True
        self.carried = 0
        """How many of the base's functions it had to compile again."""
        demands.whole_file = edit.reach.reason_for_whole_file
        if driver.instruments and (
            edit.changes.rewritten
            or edit.changes.removed
            or any(map(any, edit.changes.shifts.values()))
        ):
            demands.whole_file = "a sanitizer records the file's variables and lines"
        if edit.is_optimized and edit.patching["has_closed_hierarchy"] and edit.reach.affected:
            demands.whole_file = (
                "the optimizer counts the subclasses of a class in an unnamed namespace"
            )
        file_warnings.check_indentation(driver, edit)
        if lost := file_warnings.lost_use(edit):
            demands.whole_file, demands.blocks = f"the edit may leave {lost[0]} unused", lost[1]

    def pretend_last_function_is_edited(self) -> None:
        old, by_block = self.edit.old, self.edit.census["by_block"]
        last = next((n for n in reversed(old.blocks_of(old.main)) if n in by_block), None)
        self.demands.nodes.update(node for _, node in by_block.get(last or -1, ()))

    def compile(self, output: str) -> str:
        """Write the object, and return the messages."""
        for _ in range(_MAX_ATTEMPTS):
            work = Work(self.edit, self.demands, self._report)
            try:
                said, fresh = self._compile(work)
                selection = self._select(work, fresh)
                said = self._messages(work, said)
            except RealHeaderIsFasterError:
                self.demands.all_bodies = True
                continue
            except _RetryError:
                continue
            self.function_count = work.function_count()
            self.carried = len(work.stale.nodes)
            replace_file(output, *self._join(selection))
            return said
        raise Miss("the edit could not be compiled apart from its headers")

    def _demand_whole_file(self, reason: str) -> _RetryError:
        if self.demands.whole_file:
            raise Miss(reason)
        self.demands.whole_file = reason
        return _RetryError()

    def _demand_bodies(self, reason: str) -> _RetryError:
        if self.demands.all_bodies:
            return self._demand_whole_file(reason)
        self.demands.all_bodies = True
        return _RetryError()

    def _compile(self, work: Work) -> tuple[str, Atoms]:
        if not work.needs_compiling:
            return "", Atoms(elf.ObjectFile(elf.empty_object()))
        text, header = work.text()
        self.used_header &= header is not None and not self.demands.all_bodies
        path = snapshots.scratch_path(os.path.dirname(self.edit.patching["folder"]))
        if os.environ.get("YALLA_DUMP"):
            open(os.environ["YALLA_DUMP"], "w", encoding="latin-1").write(text)
        job = self._driver.compile_light(text, header, path).wait()
        if os.environ.get("YALLA_DUMP"):
            print(
                "attempt",
                job.seconds,
                len(text),
                bool(header),
                len(work.written),
                len(work.stale.nodes),
                len(work.stale.restored),
                work.stale.restarts,
                vars(self.demands),
                job.messages[:1500],
            )
        if job.status:
            said = messages.uncoloured(job.messages)
            if (
                "never defined" in said
                or "is used but not defined" in said
                or "inlining failed" in said
            ):
                raise self._demand_bodies("the edit passes a local type to a library's template")
            if "-Werror" in said and " error: " not in said.replace(
                " error: ", "", said.count("[-Werror")
            ):
                raise self._demand_whole_file("the edit draws a warning, which is an error")
            raise Miss("the edit does not compile against the lightweight header")
        with open(path, "rb") as file:
            data = file.read()
        os.unlink(path)
        if header and job.messages and not self._driver.keeps_paths_in_precompiled_header:
            if "\x1b" in job.messages or self._report.has_other_paths(job.messages):
                self.demands.no_header = True
                raise _RetryError
        fresh = Atoms(elf.ObjectFile(data))
        fresh.check_separable()
        return job.messages, fresh

    def _select(self, work: Work, fresh: Atoms) -> Selection:
        edit, demands = self.edit, self.demands
        census, stale = edit.census, work.stale
        atoms = {atom for node in stale.nodes for atom in census["atoms"][node]}
        try:
            selection = Selection(edit.base, fresh, atoms, stale.restarts, edit.is_optimized)
        except StartupConflictError as conflict:
            if stale.restarts:
                raise self._demand_bodies(str(conflict)) from None
            demands.restarts = True
            raise _RetryError from None
        except ConflictError as conflict:
            raise self._demand_whole_file(str(conflict)) from None
        if edit.is_optimized and not demands.whole_file:
            if any(names.is_closed_class(s.name) for s in fresh.file.symbols if s.section):
                raise self._demand_whole_file("the edit adds a class with virtual functions")
        self._check_complete(work, selection, atoms)
        self._check_instances(work, selection)
        return selection

    def _check_complete(self, work: Work, selection: Selection, stale_atoms: set[int]) -> None:
        edit, demands = self.edit, self.demands
        census, node_of = edit.census, edit.census["node_of_atom"]
        if selection.missing:  # the user that was compiled for its sake no longer uses it
            users = {
                node_of.get(a)
                for a in selection.live
                if not selection.missing.isdisjoint(edit.base["targets"].get(a, ()))
            }
            if None in users or users <= demands.nodes:
                raise self._demand_whole_file("code that was kept needs a function that was not")
            demands.nodes.update(node for node in users if node is not None)
            raise _RetryError
        if cpp.StubDeclaration.SYMBOL in selection.undefined:
            raise self._demand_whole_file("the edit uses a function that has no code yet")
        if selection.undefined and not demands.all_bodies:
            definitions, exported = edit.part("definitions")
            for name in selection.undefined:
                if may_be_dropped_definition(name, definitions) and f"\n{name}\n" not in exported:
                    if os.environ.get("YALLA_DUMP"):
                        print("missing", name)
                    raise self._demand_bodies("the edit is the first to use a library's function")
        if any(
            name.startswith(("_ZL", "_ZZ")) or "_GLOBAL__N_" in name for name in selection.undefined
        ):
            raise self._demand_whole_file(
                "the edit uses a function of this file that has no code yet"
            )
        for atom in stale_atoms & edit.base["roots"] - selection.replaced.keys():
            node = node_of[atom]
            if census["flags"][node] & Node.STRONG and (homes := edit.now(census["homes"][node])):
                if not any(number in work.written for number, _ in homes):
                    raise Miss("a definition went missing from the compile")
        if not demands.whole_file and (
            unused := file_warnings.newly_unused(edit, work.written, selection)
        ):
            demands.blocks |= unused
            raise self._demand_whole_file("the edit leaves a function or a variable unused")

    def _check_instances(self, work: Work, selection: Selection) -> None:
        """A template's variable is initialized only while the file still mentions it."""
        census, stale = self.edit.census, work.stale.nodes

        def is_kept(node: int) -> bool:
            atoms = census["atoms"][node]
            return node not in stale and (not atoms or not selection.live.isdisjoint(atoms))

        def is_gone(node: int) -> bool:
            return not is_kept(node) and selection.replaced.keys().isdisjoint(census["atoms"][node])

        for node, users, candidates, words in census["instances"]:
            if census["names"][node].split()[0] in selection.freshly_started:
                continue
            if users and any(map(is_kept, users)) and not work.stale.restarts:
                continue
            if (
                not users
                and words.isdisjoint(self.edit.lost_words)
                and not any(map(is_gone, candidates))
            ):
                continue
            raise Miss("the edit may change which of a template's variables are initialized")

    def _messages(self, work: Work, said: str) -> str:
        if not (said or self._snapshot["messages"]):
            return ""
        if "never defined" in said and "never defined" not in self._snapshot["messages"]:
            if not self.demands.all_bodies or not self.demands.whole_file:
                raise self._demand_bodies("the edit uses a function that has no body here")
        try:
            return self._report.text(said, work.written, bool(self.demands.whole_file))
        except OtherWarningsError:
            raise self._demand_whole_file("the edit changes the file's warnings") from None
        except UnwrittenError as error:
            self.demands.blocks |= error.blocks
            raise _RetryError from None

    def _join(self, selection: Selection) -> list[bytes | bytearray]:
        edit = self.edit
        with open(os.path.join(edit.patching["folder"], "image"), "rb") as file:
            image = bytearray(os.fstat(file.fileno()).st_size)
            file.readinto(image)
        for atom, offset, distance in edit.lines.fields:
            position = selection.section(atom).offset + offset
            line = elf.WORD.unpack_from(image, position)[0] + distance
            elf.WORD.pack_into(image, position, line % 2**32)
        splice = Splice(image, selection)
        if edit.debug:
            self._update_debug_information(Editor(edit.debug, splice.section), splice)
        return splice.finish()

    def _update_debug_information(self, editor: Editor, splice: Splice) -> None:
        edit = self.edit
        changes, reach = edit.changes, edit.reach
        outdated = (
            old
            for old in changes.predecessors.values()
            if old.entity.kind == Kind.CLASS
            and not reach.outdated_types.isdisjoint(old.entity.names)
        )
        edited = [old for old, _ in changes.edited]
        doomed = editor.holding(splice.dead_literals)
        for declarations, only_definitions in (
            ([*changes.removed, *outdated], False),
            (edited, True),
        ):
            lines: dict[str, set[int]] = {}
            for found in declarations:
                first, last = found.lines(before_moving=True)
                lines.setdefault(found.block.file, set()).update(range(first, last + 1))
            for file, numbers in lines.items():
                doomed += editor.declared_on(file, numbers, only_definitions)
        for file, shifts in changes.shifts.items():
            if any(shifts):
                editor.move(file, shifts)
        editor.remove(doomed, splice.dead)
        if self._driver.is_clang:
            from yalla_lsp.substitute.routes.stored import checksum

            table = splice.section(".debug_line")
            for file, text in edit.edited.items():
                table[:] = table.tobytes().replace(checksum(edit.old.texts[file]), checksum(text))

"""Compile what an edit affects against the lightweight header, and join it with the base.

An attempt that cannot be shown to be exact adds to the demands on the next, until the whole
file is compiled with every body that it may need. Past that, the route is a miss.
"""

from __future__ import annotations

import os

from yalla_lsp.objects import elf
from yalla_lsp.objects.atoms import Atoms
from yalla_lsp.project.files import replace_file
from yalla_lsp.substitute.compiler import messages
from yalla_lsp.substitute.compiler.driver import Driver
from yalla_lsp.substitute.errors import Miss
from yalla_lsp.substitute.reading.revision import Revision
from yalla_lsp.substitute.routes import descriptions, estimates, file_warnings
from yalla_lsp.substitute.routes.demands import Demands, RetryError
from yalla_lsp.substitute.routes.edit import Edit
from yalla_lsp.substitute.routes.reporting import Report
from yalla_lsp.substitute.routes.work import Work
from yalla_lsp.substitute.store import snapshot as snapshots
from yalla_lsp.substitute.store import stamps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from yalla_lsp.substitute.store.snapshot import Snapshot

_MAX_ATTEMPTS = 5
_FOR_WANT_OF_A_BODY = ("never defined", "is used but not defined", "inlining failed")


class Patch:
    def __init__(self, driver: Driver, snapshot: Snapshot, revision: Revision) -> None:
        assert snapshot["patching"]
        if snapshot["messages"] and snapshot["locale"] != stamps.locale(driver.command):
            raise Miss("its warnings were last given in another language or form")
        self._driver, self._snapshot = driver, snapshot
        self.edit = edit = Edit(driver, snapshot, snapshot["patching"], revision)
        self.demands = demands = Demands()
        self.function_count = 0
        self.used_light_header = True
        self.carried = 0
        """How many of the base's functions it had to compile again."""
        self._report = Report(edit, snapshot["messages"])
        file_warnings.check_indentation(driver, edit, snapshot["messages"])
        demands.whole_file = self._reason_for_whole_file()
        demands.all_bodies = edit.changes_unused_function or edit.registers_new_class

    def pretend_last_function_is_edited(self) -> None:
        old, by_block = self.edit.old, self.edit.census["by_block"]
        last = next((n for n in reversed(old.blocks_of(old.main)) if n in by_block), -1)
        references = self.edit.census["references"]
        nodes = sorted(
            (node for _, node in by_block.get(last, ())), key=lambda n: len(references[n])
        )
        self.demands.nodes.update(nodes[-1:])

    def compile(self, output: str) -> str:
        """Write the object, and return the messages."""
        for _ in range(_MAX_ATTEMPTS):
            try:
                return self._attempt(output)
            except RetryError:
                continue
        raise Miss("the edit could not be compiled apart from its headers")

    def _reason_for_whole_file(self) -> str:
        edit = self.edit
        changes = edit.changes
        if lost := file_warnings.lost_use(edit):
            self.demands.blocks |= lost[1]
            return f"the edit may leave {lost[0]} unused"
        has_moved = any(map(any, changes.shifts.values()))
        if self._driver.instruments and (changes.rewritten or changes.removed or has_moved):
            return "a sanitizer records the file's variables and lines"
        if edit.is_optimized and edit.patching["has_closed_hierarchy"] and edit.reach.affected:
            return "the optimizer counts the subclasses of a class in an unnamed namespace"
        return edit.reach.reason_for_whole_file

    def _attempt(self, output: str) -> str:
        edit, demands = self.edit, self.demands
        work = Work(edit, demands, self._report)
        job = header = None
        describes_all = descriptions.are_all_needed(edit, demands)
        if work.needs_compiling:
            text, header = work.text()
            self._check_time(work, text)
            best = [found["path"] for found in edit.patching["precompiled"][:1]]
            self.used_light_header &= not best or header == best[0]
            path = snapshots.scratch_path(os.path.dirname(edit.patching["folder"]))
            job = self._driver.compile_light(text, header, path, describes_all)
        # These load while the compiler runs.
        from yalla_lsp.substitute.routes import joining, soundness

        said, data = "", elf.empty_object()
        if job:
            said = messages.without(job.wait().messages, self._snapshot["silenced"])
            if job.status:
                raise self._failure(messages.uncoloured(said))
            with open(path, "rb") as file:
                data = file.read()
            os.unlink(path)
        fresh = Atoms(elf.ObjectFile(data))
        fresh.check_separable()
        selection = soundness.select(edit, demands, work, fresh)
        if not describes_all and descriptions.names_unknown_class(edit, selection):
            demands.all_classes = True
            raise RetryError
        said = self._report.text(said, work.written, demands, used_header=header is not None)
        self.function_count, self.carried = work.function_count(), len(work.stale.nodes)
        replace_file(output, *joining.join(edit, selection))
        return said

    def _check_time(self, work: Work, text: str) -> None:
        edit = self.edit
        if not estimates.is_quicker(
            self._snapshot,
            text_share=len(text) / max(edit.patching["size"], 1),
            has_bodies=self.demands.all_bodies,
            stale_share=len(work.stale.nodes) / len(edit.census["flags"]),
            has_real=bool(edit.real_header) and not edit.changes_directives,
        ):
            raise Miss("the edit reaches so much that this is quicker")

    def _failure(self, said: str) -> Exception:
        """Most errors are the user's, but only the real headers can show that."""
        if any(phrase in said for phrase in _FOR_WANT_OF_A_BODY):
            return self.demands.of_bodies("the edit passes a local type to a library's template")
        if "[-Werror" in said and said.count(" error: ") <= said.count("[-Werror"):
            is_about_file = any(phrase in said for phrase in ("unused", "unneeded", "defined"))
            if is_about_file and not self.demands.whole_file:
                return self.demands.of_whole_file("the edit changes the file's warnings")
        return Miss("the edit does not compile against the lightweight header")

"""Make a file's snapshot: substituted if possible, else with a precompiled header."""

from __future__ import annotations

import contextlib
import errno
import fcntl
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from yalla_lsp.errors import YallaError
from yalla_lsp.objects.elf import UnsupportedObjectError
from yalla_lsp.project import files
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.toolchain import ToolError, identify, run
from yalla_lsp.substitute import cpp, flags, header, inputs, recompile, stamps
from yalla_lsp.substitute import snapshot as snapshots
from yalla_lsp.substitute.census import Census
from yalla_lsp.substitute.edits import Revision, split_off_body
from yalla_lsp.substitute.fitting import Fitting, precompile
from yalla_lsp.substitute.marks import without_marks
from yalla_lsp.substitute.snapshot import Miss
from yalla_lsp.substitute.unit import WHOLE_FILE_MACROS, Unit, UnsupportedError
from yalla_lsp.syntax.lexer import tokens, words

if TYPE_CHECKING:
    from yalla_lsp.substitute.snapshot import Snapshot

Progress = Callable[[str], None]

_CANNOT_SUBSTITUTE = (UnsupportedError, UnsupportedObjectError, ToolError, Miss)


def generate(
    command: CompileCommand, progress: Progress = lambda _: None, with_spare: bool = False
) -> Snapshot:
    """`with_spare` also precompiles the real headers, for the edits that do not fit."""
    if reason := flags.why_unsupported(command):
        raise YallaError(f"cannot speed up {command.source}: {reason}")
    identify(command.compiler_path() or command.compiler)
    entry = snapshots.entry_directory(command)
    with reporting_storage_errors(), _locked(entry):
        previous = snapshots.load(entry)
        try:
            snapshot = _Generation(command, Path(entry), previous, progress).run(with_spare)
            snapshots.store(entry, snapshot)
            previous = snapshot
        finally:
            _remove_all_but(previous, Path(entry))
    return snapshot


def is_current(command: CompileCommand, snapshot: Snapshot) -> bool:
    """Whether generating again would give the same."""
    try:
        body = split_off_body(snapshot, files.read_text(command.source_path))
        recompile.check_current(command, snapshot)
    except Miss:
        return False
    return body == snapshot["body"]


def read_unit(command: CompileCommand) -> Unit:
    try:
        return Unit(command)
    except ToolError as error:
        raise YallaError(f"{command.source} does not compile: {error}") from None


def compile_plainly(command: CompileCommand, output: Path) -> tuple[float, str]:
    """The time and the warnings of the user's own compile."""
    arguments = [command.compiler, *flags.plain(command), "-c", command.source, "-o", str(output)]
    start = time.perf_counter()
    try:
        done = run(arguments, command.directory)
    except ToolError as error:
        raise_if_disk_is_full(error)
        raise YallaError(f"{command.source} does not compile: {error}") from None
    output.unlink()
    return time.perf_counter() - start, os.fsdecode(done.stderr)


@contextlib.contextmanager
def reporting_storage_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise YallaError(f"{error.filename or 'cannot write'}: {error.strerror}") from None


def raise_if_disk_is_full(error: Exception) -> None:
    if os.strerror(errno.ENOSPC) in getattr(error, "output", ""):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


class _Generation:
    def __init__(
        self, command: CompileCommand, entry: Path, previous: Snapshot | None, progress: Progress
    ) -> None:
        self._command, self._entry, self._previous, self._progress = (
            command,
            entry,
            previous,
            progress,
        )
        self._folder = Path(tempfile.mkdtemp(dir=entry, prefix="substitution-"))

    def run(self, with_spare: bool) -> Snapshot:
        self._progress("Reading the headers")
        started = time.time_ns()
        with ThreadPoolExecutor() as pool:
            plain = pool.submit(compile_plainly, self._command, self._folder / "plain.o")
            unit = read_unit(self._command)
            snapshot = self._describe(unit, started)
            self._progress("Finding what the file uses")
            census = pool.submit(self._take_census, unit)
            snapshot["plain_seconds"], snapshot["warnings"] = plain.result()
        if unit.source != files.read_text(self._command.source_path):
            raise YallaError(f"{self._command.source} changed while it was being read; try again")

        with self._noting_failure(snapshot):
            unit.check_split()
            if unit.has_late_includes:
                self._check_late_includes(unit, snapshot)
            with self._noting_failure(snapshot):
                self._substitute(unit, census.result(), snapshot)
            if with_spare or not snapshot["substitution"]:
                self._precompile(unit, snapshot)
        return snapshot

    @contextlib.contextmanager
    def _noting_failure(self, snapshot: Snapshot) -> Iterator[None]:
        try:
            yield
        except _CANNOT_SUBSTITUTE as error:
            raise_if_disk_is_full(error)
            snapshot["reason"] = snapshot["reason"] or str(error)

    def _check_late_includes(self, unit: Unit, snapshot: Snapshot) -> None:
        """Away from the source and its preamble, they may be found or guarded differently."""
        macros, body = self._folder / "macros.hpp", self._folder / "body.cpp"
        macros.write_bytes(cpp.render(header.with_macros(unit, [])))
        body.write_bytes(recompile.standalone(self._command, snapshot, unit.body))
        options = [*flags.as_if_beside(self._command), *flags.for_body(self._command)]
        arguments = [*options, "-w", "-E", "-include", str(macros), str(body)]
        apart = run([self._command.compiler, *arguments], self._command.directory).stdout
        if tokens(apart.decode("latin-1")) != tokens(unit.text[unit.body_start :]):
            raise UnsupportedError(
                f"an #include below line {unit.first_body_line} of {self._command.source} "
                "cannot be read apart from those above"
            )

    def _take_census(self, unit: Unit) -> Census:
        if used := unit.macros_that_reach("__DATE__", "__TIME__") & set(words(unit.body)):
            raise UnsupportedError(
                f"{self._command.source} uses {min(used)}, which changes by itself"
            )
        if unit.toolchain.is_clang and unit.toolchain.major_version < 17:
            raise UnsupportedError("substitution needs clang 17 or newer")
        return Census(unit, self._folder)

    def _describe(self, unit: Unit, started: int) -> Snapshot:
        return {
            "identity": flags.identity(self._command),
            "is_clang": unit.toolchain.is_clang,
            "preamble": without_marks(unit.preamble),
            "body": unit.body,
            "prologue": header.prologue(unit),
            "counter_macros": unit.counter_macros,
            "whole_file_macros": unit.macros_that_reach(*WHOLE_FILE_MACROS, "__COUNTER__")
            - unit.counter_macros,
            "stamps": inputs.stamp_inputs(unit, started),
            "dependencies": inputs.headers(unit),
            "warnings": "",
            "substitution": None,
            "precompiled": None,
            "reason": "",
            "edited": self._edited_symbols(unit),
            "plain_seconds": 0.0,
            "fast_seconds": 0.0,
        }

    def _edited_symbols(self, unit: Unit) -> set[str]:
        if not self._previous or not (before := self._previous["substitution"]):
            return set()
        old = self._previous["body"]
        changed = (f for f in before["functions"] if old[f["start"] : f["end"]] not in unit.body)
        return self._previous["edited"].union(*(function["entries"] for function in changed))

    def _substitute(self, unit: Unit, census: Census, snapshot: Snapshot) -> None:
        substitution = Fitting(unit, census, snapshot, self._folder, self._progress).fit()
        self._progress("Timing a recompile")
        functions = substitution["functions"]
        revision = Revision(snapshot, functions, unit.body)
        revision.recompile([max(n for n, f in enumerate(functions) if f["is_replaceable"])])
        trial = snapshot.copy()
        trial["substitution"] = substitution
        with self._timing(snapshot) as output:
            recompile.with_substitution(self._command, trial, revision, output)
        snapshot["substitution"] = substitution
        _stamp(snapshot, self._folder)

    def _precompile(self, unit: Unit, snapshot: Snapshot) -> None:
        previous = self._previous
        if (
            previous
            and previous["precompiled"]
            and previous["preamble"] == snapshot["preamble"]
            and not stamps.first_change(self._command, previous["stamps"])
        ):
            path = Path(previous["precompiled"])
        else:
            self._progress("Precompiling the real headers")
            path = Path(tempfile.mkdtemp(dir=self._entry, prefix="precompiled-")) / "complete.hpp"
            precompile(unit, header.complete(unit), flags.for_body(self._command), path)
        trial = snapshot.copy()
        trial["precompiled"] = str(path)
        if not snapshot["substitution"]:
            with self._timing(snapshot) as output:
                recompile.with_precompiled(self._command, trial, unit.body, output)
        snapshot["precompiled"] = str(path)
        _stamp(snapshot, path.parent)

    @contextlib.contextmanager
    def _timing(self, snapshot: Snapshot) -> Iterator[str]:
        output = self._folder / "trial.o"
        start = time.perf_counter()
        yield str(output)
        snapshot["fast_seconds"] = time.perf_counter() - start
        output.unlink()


def _stamp(snapshot: Snapshot, folder: Path) -> None:
    """Generated files are inputs too: a damaged one must not be used."""
    generated = (
        path
        for path in folder.iterdir()
        if path.stem.startswith(("lightweight", "wrappers", "complete"))
    )
    snapshot["stamps"]["files"].update({str(path): stamps.stamp(str(path)) for path in generated})


@contextlib.contextmanager
def _locked(entry: str) -> Iterator[None]:
    files.create_entry(entry)
    with open(files.open_own(os.path.join(entry, "lock")), "wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _remove_all_but(snapshot: Snapshot | None, entry: Path) -> None:
    in_use = {Path(path).parent for path in snapshot["stamps"]["files"]} if snapshot else set()
    for folder in entry.iterdir():
        if folder.is_dir() and folder not in in_use:
            shutil.rmtree(folder, ignore_errors=True)

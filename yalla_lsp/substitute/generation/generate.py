"""Make a file's snapshot, with every route that is exact for it."""

from __future__ import annotations

import contextlib
import enum
import errno
import fcntl
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from yalla_lsp.errors import YallaError
from yalla_lsp.objects.elf import UnsupportedObjectError
from yalla_lsp.project import files
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.toolchain import identify
from yalla_lsp.substitute.compiler import flags, messages
from yalla_lsp.substitute.compiler.depfile import read_dependencies
from yalla_lsp.substitute.compiler.driver import Driver
from yalla_lsp.substitute.compiler.process import Job, processor_seconds
from yalla_lsp.substitute.errors import Miss
from yalla_lsp.substitute.generation import real_header
from yalla_lsp.substitute.generation.patching import Preparation
from yalla_lsp.substitute.reading import pieces
from yalla_lsp.substitute.reading.reading import Reading
from yalla_lsp.substitute.reading.stream import check_repeatable
from yalla_lsp.substitute.reading.vocabulary import Vocabulary
from yalla_lsp.substitute.reading.whole import WholeReader, files_read
from yalla_lsp.substitute.routes import stored
from yalla_lsp.substitute.routes.choice import start_patch
from yalla_lsp.substitute.store import snapshot as snapshots
from yalla_lsp.substitute.store import stamps
from yalla_lsp.substitute.store.inputs import Inputs

if TYPE_CHECKING:
    from yalla_lsp.substitute.store.snapshot import Snapshot

Progress = Callable[[str], None]

MAX_STORED = 6
_CLOCK_TICK = 0.011  # of the times on files


class Effort(enum.IntEnum):
    LEAST = 0  # the real headers are precompiled only for a source that is being edited
    STORED = 1  # with the plain compiler's own object
    MOST = 2  # with the real headers in any case


def generate(
    command: CompileCommand, progress: Progress = lambda _: None, effort: Effort = Effort.MOST
) -> Snapshot:
    if reason := flags.why_unsupported(command):
        raise YallaError(f"cannot speed up {command.source}: {reason}")
    toolchain = identify(command.compiler_path() or command.compiler)
    driver, entry = Driver(command, toolchain.is_clang), snapshots.entry_directory(command)
    with reporting_storage_errors(), _locked(entry):
        previous = snapshots.load(entry)
        try:
            generation = _Generation(driver, Path(entry), previous, progress)
            if toolchain.is_clang and toolchain.major_version < 17:
                generation.refusal = "substitution needs clang 17 or newer"
            snapshot = generation.run(effort)
            snapshots.store(entry, snapshot)
            previous = snapshot
        finally:
            _remove_all_but(previous, Path(entry))
    return snapshot


def is_current(command: CompileCommand, snapshot: Snapshot) -> bool:
    """Whether generating again would give the same."""
    try:
        edited = stamps.edited_files(
            Driver(command, snapshot["is_clang"]), snapshot["stamps"], snapshot["texts"]
        )
    except Miss:
        return False
    return stored.digest(snapshot["texts"] | edited) == snapshot["digest"]


def checked(job: Job, command: CompileCommand) -> Job:
    """Raise unless a compile of the user's own text succeeded."""
    if os.strerror(errno.ENOSPC) in job.wait().messages:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    if job.status:
        raise YallaError(f"{command.source} does not compile: {messages.first_error(job.messages)}")
    return job


@contextlib.contextmanager
def reporting_storage_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise YallaError(f"{error.filename or 'cannot write'}: {error.strerror}") from None


class _Generation:
    def __init__(
        self, driver: Driver, entry: Path, previous: Snapshot | None, progress: Progress
    ) -> None:
        self.refusal = ""
        self._driver, self._entry, self._previous, self._progress = (
            driver,
            entry,
            previous,
            progress,
        )
        self._folder = Path(tempfile.mkdtemp(dir=entry, prefix="substitution-"))
        self._plain: Job | None = None

    def run(self, effort: Effort) -> Snapshot:
        driver = self._driver
        time.sleep(_CLOCK_TICK)
        (self._folder / "started").touch()
        self._started = (self._folder / "started").stat().st_ctime_ns
        if effort >= Effort.STORED:
            self._progress("Timing a plain compile")
            self._compile_plainly()
        self._progress("Reading the headers")
        preparation = Preparation(driver, self._folder, self._progress)
        try:
            snapshot, inputs = self._substitute(preparation)
        finally:
            preparation.close()
        self._carry_over(snapshot)
        snapshot["effort"], previous, main = int(effort), self._previous, snapshot["main"]
        is_edited = previous and previous["texts"].get(main) != snapshot["texts"][main]
        had_one = previous and previous["has_tried_real_header"]
        if effort == Effort.MOST or is_edited or had_one or not snapshot["patching"]:
            self._precompile_real(snapshot)
        snapshot["stamps"] = inputs.stamp(self._started, list(snapshot["texts"]))
        folders = {self._folder, *(Path(s["path"]).parent for s in snapshot["stored"].values())}
        folders.update([Path(snapshot["real_header"][0]).parent] if snapshot["real_header"] else [])
        light = snapshot["patching"]["precompiled"] if snapshot["patching"] else []
        folders.update(Path(header["path"]).parent for header in light)
        snapshot["stamps"]["generated"] = {
            str(p): stamps.stamp(str(p)) for f in folders for p in f.iterdir()
        }
        return snapshot

    def _compile_plainly(self) -> Job:
        if not self._plain:
            self._plain_path = Path(tempfile.mkdtemp(dir=self._entry, prefix="stored-")) / "plain.o"
            self._plain = checked(
                self._driver.compile_plainly(str(self._plain_path)), self._driver.command
            )
        return self._plain

    def _substitute(self, preparation: Preparation) -> tuple[Snapshot, Inputs]:
        driver, command = self._driver, self._driver.command
        depfile = str(self._folder / "inputs.d")
        job = checked(driver.preprocess(depfile, verbose=True), command)
        cut = pieces.cut(job.output)
        dependencies = read_dependencies(command, depfile, files_read(cut[1]))
        inputs = Inputs(driver, [path for path, _ in dependencies], job.messages)
        main = cut[1][-1].inclusion.file
        texts = {main: inputs.texts[command.source_path]}
        keeps_pragmas = driver.keeps_pragmas_in_precompiled_header
        snapshot: Snapshot = {
            "identity": flags.identity(command),
            "is_clang": driver.is_clang,
            "main": main,
            "stamps": {},  # type: ignore[typeddict-item]  # they come last
            "texts": texts,
            "dependencies": dependencies,
            "messages": "",
            "silenced": {} if keeps_pragmas else pieces.silenced_warnings(cut[1]),
            "locale": stamps.locale(command),
            "stored": {},
            "digest": b"",
            "patching": None,
            "reason": "",
            "real_header": None,
            "preamble": real_header.preamble_of(texts[main]),
            "effort": 0,
            "has_tried_real_header": False,
            "plain_seconds": self._previous["plain_seconds"] if self._previous else 0.0,
            "preprocessing_seconds": job.seconds,
            "fast_seconds": 0.0,
        }

        is_repeatable = False

        def said() -> None:
            known = None if self._plain else preparation.messages()
            snapshot["messages"] = self._compile_plainly().messages if known is None else known

        try:
            for piece in cut[1]:
                self._are_headers_repeatable = bool(
                    not piece.inclusion.parent
                )  # it is compiled each time
                check_repeatable(piece.text)
            self._are_headers_repeatable = is_repeatable = True
            if self.refusal:
                raise Miss(self.refusal)
            earlier, vocabulary, headers = self._made_before()
            reader = WholeReader(driver, cut, earlier, {})
            snapshot["patching"] = preparation.finish(
                reader, job.output, list(inputs.texts.values()), vocabulary, headers
            )
            snapshot["texts"] = reader.reading.texts
            said()
            self._try(snapshot)
        except (Miss, UnsupportedObjectError) as miss:
            said()
            snapshot["patching"], snapshot["texts"], snapshot["reason"] = None, texts, str(miss)
        snapshot["digest"] = stored.digest(snapshot["texts"])
        if self._plain:
            snapshot["plain_seconds"] = self._plain.seconds
        if self._plain and is_repeatable and not driver.splits_debug_information:
            made = stored.describe(str(self._plain_path), self._plain.messages, snapshot["texts"])
            snapshot["stored"][snapshot["digest"]] = made
        return snapshot, inputs

    def _made_before(self) -> tuple[Reading | None, Vocabulary, list[str]]:
        """The libraries' outlines, and the lightweight headers. Each is compared before use."""
        previous = self._previous
        if not previous or not (patching := previous["patching"]):
            return None, Vocabulary(), []
        if any(
            stamps.stamp(path) != known for path, known in previous["stamps"]["generated"].items()
        ):
            return None, Vocabulary(), []
        earlier = Reading.stored(patching, {})
        earlier.runs = [run for run in earlier.runs if not run.is_editable]
        headers = [header["path"] for header in patching["precompiled"]]
        try:
            stamps.edited_files(self._driver, previous["stamps"], previous["texts"])
        except Miss:  # the compiler may be another
            headers = []
        return earlier, Vocabulary(snapshots.load_part(patching["folder"], "vocabulary")), headers

    def _try(self, snapshot: Snapshot) -> None:
        """Compile the last function as if it were edited. Its messages must be the plain ones."""
        self._progress("Timing a recompile")
        started = processor_seconds()
        patch = start_patch(self._driver, {**snapshot, "plain_seconds": 0.0}, {})
        patch.pretend_last_function_is_edited()
        output = self._folder / "trial.o"
        said = patch.compile(str(output))
        snapshot["fast_seconds"] = processor_seconds() - started
        output.unlink()
        if messages.uncoloured(said) != messages.uncoloured(snapshot["messages"]):
            raise Miss("its warnings come only from a compile with the real headers")

    def _carry_over(self, snapshot: Snapshot) -> None:
        """Keep what the last snapshot had that is still good."""
        previous = self._previous
        if not previous or any(
            previous[key] != snapshot[key] for key in ("dependencies", "locale")
        ):
            return
        try:
            edited = stamps.edited_files(self._driver, previous["stamps"], previous["texts"])
        except Miss:
            return
        if previous["texts"].keys() == snapshot["texts"].keys():
            recent = list((previous["stored"] | snapshot["stored"]).items())[-MAX_STORED:]
            snapshot["stored"] = dict(recent)
        if edited.keys() <= {previous["main"]} and previous["preamble"] == snapshot["preamble"]:
            snapshot["real_header"] = previous["real_header"]

    def _precompile_real(self, snapshot: Snapshot) -> None:
        snapshot["has_tried_real_header"] = True
        if snapshot["preamble"] and not snapshot["real_header"] and self._are_headers_repeatable:
            self._progress("Precompiling the real headers")
            folder = Path(tempfile.mkdtemp(dir=self._entry, prefix="real-"))
            snapshot["real_header"] = real_header.precompile(
                self._driver, snapshot["preamble"], folder
            )


@contextlib.contextmanager
def _locked(entry: str) -> Iterator[None]:
    files.create_entry(entry)
    with open(files.open_own(os.path.join(entry, "lock")), "wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _remove_all_but(snapshot: Snapshot | None, entry: Path) -> None:
    """Also what killed compiles left, once it is too old to be in use."""
    in_use = {Path(path).parent for path in snapshot["stamps"]["generated"]} if snapshot else set()
    for path in entry.iterdir():
        if path.is_dir() and path not in in_use:
            shutil.rmtree(path, ignore_errors=True)
        elif path.name.startswith(snapshots.SCRATCH):
            with contextlib.suppress(FileNotFoundError):
                if path.stat().st_mtime < time.time() - 3600:
                    path.unlink()

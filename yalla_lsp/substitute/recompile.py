"""Compile a file from its snapshot: the launcher's fast paths."""

from __future__ import annotations

import os

from yalla_lsp.objects import elf
from yalla_lsp.objects.splice import Splice, SpliceError
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import replace_file
from yalla_lsp.substitute import flags, sharing, stamps
from yalla_lsp.substitute.edits import Revision
from yalla_lsp.substitute.snapshot import Miss

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from yalla_lsp.substitute.snapshot import Snapshot, Substitution

_EVERY_LINE = range(1, 1 << 31)


class StaleError(Miss):
    """A header or the compiler changed, so no part of the snapshot can be used."""


class CompileError(Miss):
    def __init__(self, output: str) -> None:
        errors = [line for line in output.splitlines() if "error" in line]
        super().__init__(errors[0] if errors else "the compiler failed")
        self.output = output


class MissingSymbolsError(Miss):
    def __init__(self, symbols: list[str]) -> None:
        super().__init__(f"the wrappers lack {symbols[0]}")
        self.symbols = symbols


def with_substitution(
    command: CompileCommand, snapshot: Snapshot, revision: Revision, output: str, real: str = ""
) -> str:
    """Compile the dirty functions and splice them into the wrappers. Returns the warnings.

    `real` names the precompiled real headers, to use in place of the lightweight one.
    """
    substitution = snapshot["substitution"]
    assert substitution is not None
    if not revision.dirty:
        base = _read_if_current(command, snapshot, substitution["wrappers"])
        replace_file(output, base)
        return _warnings(command, snapshot, "", [], [])
    with start_patch(command, snapshot, real or substitution["header"], revision) as job:
        base = _read_if_current(command, snapshot, substitution["wrappers"])
        messages, compiled = job.finish()
    patch = elf.ObjectFile(compiled)
    warnings = ""
    if messages or snapshot["warnings"]:
        lines = revision.dirty_lines(in_snapshot=True), revision.dirty_lines()
        warnings = _warnings(command, snapshot, messages, *lines)
    sharing.check(substitution, patch, revision.stale)
    replace_file(output, *splice(substitution, revision, base, patch, bool(real)))
    return warnings


def with_precompiled(command: CompileCommand, snapshot: Snapshot, body: str, output: str) -> str:
    """Compile all of the body against the real headers, precompiled. Returns the warnings."""
    header = snapshot["precompiled"]
    assert header is not None
    with Job(command, snapshot, flags.for_body(command), header, body) as job:
        check_current(command, snapshot)
        messages, compiled = job.finish()
    below_preamble = range(snapshot["preamble"].count("\n") + 1, _EVERY_LINE.stop)
    warnings = _warnings(command, snapshot, messages, [below_preamble], [_EVERY_LINE])
    replace_file(output, compiled)
    return warnings


def check_current(command: CompileCommand, snapshot: Snapshot) -> None:
    if change := stamps.first_change(command, snapshot["stamps"]):
        raise StaleError(change)


def standalone(command: CompileCommand, snapshot: Snapshot, body: str) -> bytes:
    """A file that needs only a generated header, and claims the body's place in the source."""
    name = os.fsencode(command.source).decode("latin-1")
    quoted = name.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    first_line = snapshot["preamble"].count("\n") + 1
    return f'{snapshot["prologue"]}#line {first_line} "{quoted}"\n{body}'.encode("latin-1")


def start_patch(
    command: CompileCommand, snapshot: Snapshot, header: str, revision: Revision
) -> Job:
    options = flags.for_patch(command, snapshot["is_clang"])
    return Job(command, snapshot, options, header, revision.text())


def splice(
    substitution: Substitution,
    revision: Revision,
    base: bytearray,
    patch: elf.ObjectFile,
    saw_real_headers: bool = False,
) -> list[bytes | bytearray]:
    dirty = [revision.functions[number] for number in revision.dirty]
    stale = revision.stale
    try:
        defined = {symbol.name for symbol in patch.symbols if symbol.is_defined}
        missing = list(_missing_symbols(substitution, patch, stale))
        if missing and saw_real_headers:
            missing = _of_the_user(revision, missing)
        if missing := [n for f in dirty for n in f["entries"] if n not in defined] + missing:
            raise MissingSymbolsError(missing)
        live = live_effects(substitution, revision, patch)
        if substitution["required_effects"] & ~live:
            raise Miss("a variable that is initialized at start-up is no longer used")
        joined = Splice(base, substitution["index"], patch, stale)
        joined.weaken(n for bit, n in enumerate(substitution["imports"]) if not live >> bit & 1)
        return joined.join()
    except SpliceError as error:
        raise Miss(str(error)) from None


def live_effects(substitution: Substitution, revision: Revision, patch: elf.ObjectFile) -> int:
    live = substitution["permanent_effects"]
    for symbol in patch.symbols:
        live |= substitution["effects"].get(symbol.name, 0)
    waiting = [f for number, f in enumerate(revision.functions) if number not in revision.dirty]
    while emitted := [f for f in waiting if not f["emitted_if"] & ~live]:
        waiting = [f for f in waiting if f["emitted_if"] & ~live]
        for function in emitted:
            live |= function["effects"]
    return live


def _missing_symbols(
    substitution: Substitution, patch: elf.ObjectFile, stale: set[str]
) -> Iterator[str]:
    """What the patch needs of the wrappers and they do not have."""
    known = substitution["index"]["symbols"]
    for symbol in patch.symbols:
        name = symbol.name
        is_known = name in known and name not in stale
        if not symbol.is_defined and symbol.binding:
            may_be_inline = name.startswith("_Z") or name in substitution["bodiless"]
            if may_be_inline and not is_known and name not in substitution["external"]:
                yield name
        elif symbol.binding == elf.STB_GLOBAL and symbol.type == elf.STT_FUNC and name not in known:
            raise Miss(f"{name} is a new function")


def _of_the_user(revision: Revision, symbols: list[str]) -> list[str]:
    """Those that may stand for a function whose body the patch left out. The rest are external."""
    from yalla_lsp.objects.names import demangle

    names = {function["name"].rpartition("::")[2] for function in revision.functions}
    names = {"operator" if name.startswith("operator") else name for name in names}
    return [s for s, spelled in demangle(symbols).items() if any(n in spelled for n in names)]


def _read_if_current(command: CompileCommand, snapshot: Snapshot, path: str) -> bytearray:
    check_current(command, snapshot)
    with open(path, "rb") as file:
        data = bytearray(os.fstat(file.fileno()).st_size)
        file.readinto(data)
    return data


def _warnings(
    command: CompileCommand, snapshot: Snapshot, fresh: str, old: list[range], new: list[range]
) -> str:
    if not fresh and not snapshot["warnings"]:
        return ""
    from yalla_lsp.substitute import diagnostics

    warnings = diagnostics.merge(snapshot["warnings"], fresh, command.source, old, new)
    if flags.warnings_are_errors(command) and diagnostics.has_news(warnings, snapshot["warnings"]):
        raise Miss("there is a new warning, and warnings are errors")
    return warnings


class Job:
    """The compiler at work on `text`, while the launcher does its checks beside it."""

    def __init__(
        self,
        command: CompileCommand,
        snapshot: Snapshot,
        options: list[str],
        header: str,
        text: str,
    ) -> None:
        stem = os.path.join(os.path.dirname(header), os.urandom(6).hex())
        self._source, self._object, self._log = f"{stem}.cpp", f"{stem}.o", f"{stem}.log"
        self._pid = 0
        with open(self._source, "wb") as file:
            file.write(standalone(command, snapshot, text))
        prefix_map = f"-fdebug-prefix-map={self._source}={command.source}"
        self._arguments = [
            *(command.compiler, *flags.as_if_beside(command), *options, *flags.colour(command)),
            *flags.use_precompiled(header, snapshot["is_clang"]),
            *[prefix_map] * (prefix_map.count("=") == 2),
            *("-c", self._source, "-o", self._object),
        ]
        if command.directory != os.getcwd():
            self._arguments[:0] = ["env", "-C", command.directory]

    def __enter__(self) -> Job:
        log = (os.POSIX_SPAWN_OPEN, 2, self._log, os.O_WRONLY | os.O_CREAT, 0o600)
        # The compiler may be a link to ccache, which would only store what is never asked again.
        environment = {**os.environb, b"LANGUAGE": b"en", b"CCACHE_DISABLE": b"1"}
        self._pid = os.posix_spawnp(
            self._arguments[0], self._arguments, environment, file_actions=[log]
        )
        return self

    def finish(self) -> tuple[str, bytes]:
        """The compiler's messages and its object."""
        _, status = os.waitpid(self._pid, 0)
        self._pid = 0
        with open(self._log, "rb") as log:
            messages = os.fsdecode(log.read())
        if status:
            raise CompileError(messages)
        with open(self._object, "rb") as compiled:
            return messages, compiled.read()

    def __exit__(self, *_: object) -> None:
        if self._pid:
            os.waitpid(self._pid, 0)
        for path in (self._source, self._object, self._log):
            if os.path.exists(path):
                os.unlink(path)

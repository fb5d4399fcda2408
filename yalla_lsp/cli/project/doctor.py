"""`yalla doctor`: what keeps a project's builds from being fast."""

from __future__ import annotations

import shlex
import shutil
import statistics
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from yalla_lsp.builds import discovery, links
from yalla_lsp.cli.project.states import project_states
from yalla_lsp.errors import YallaError
from yalla_lsp.project.toolchain import identify
from yalla_lsp.quantities import count, duration
from yalla_lsp.substitute import wording
from yalla_lsp.substitute.compiler import flags
from yalla_lsp.substitute.status import FileState, Kind

_NOTICEABLE_SECONDS = 0.3


def doctor(options: Namespace) -> int:
    states = [state for state in project_states(options.build) if state.kind is not Kind.OFF]
    problems = list(dict.fromkeys(_problems(states)))
    print("\n".join(problems) or f"All is well: {count(len(states), 'file')} opted in.")
    for advice in _link_advice(states):
        print(advice)
    return int(bool(problems))


def _problems(states: list[FileState]) -> Iterator[str]:
    if not shutil.which("c++filt"):
        yield "c++filt is not on PATH. It comes with binutils."
    if flags.is_switched_on("YALLA_DISABLE"):
        yield "YALLA_DISABLE is set."
    if not states:
        yield "No file is opted in, or the build has no compile database. Run:\n  yalla setup"
    commands = {(s.command.compiler, s.command.directory): s.command for s in states}
    for command in commands.values():
        try:
            identify(command.compiler_path() or command.compiler)
        except YallaError as error:
            yield f"{error}."
    yield from wording.describe_plain_files(states)
    for state in states:
        if state.kind in (Kind.IN_SOURCE_STALE, Kind.IN_SOURCE_UNLINKED):
            yield f"{state.command.source}: {wording.describe(state)[0]}."
        elif line := state.line_to_use_launcher:
            yield f"The build does not go through yalla-cc. Run:\n  {line}"


def _link_advice(states: list[FileState]) -> Iterator[str]:
    """A rebuild waits for a compile, and then for a link."""
    built = [state.last for state in states if state.last and state.kind is Kind.FAST]
    built = built or [state.last for state in states if state.last]
    folders = {record.build_directory for record in built} - {""}
    for build in {discovery.build_around(Path(folder)) for folder in folders}:
        if not build or not (link := links.last_slow_link(build)):
            continue
        compile_seconds = statistics.median(record.seconds for record in built)
        if link.seconds > max(compile_seconds, _NOTICEABLE_SECONDS):
            linker, is_installed = links.faster_linker()
            yield (
                f"The link is most of the wait: {duration(link.seconds)} for {link.output}, "
                f"against {duration(compile_seconds)} for a compile. "
                f"{'Link with' if is_installed else 'Install'} {linker}:\n"
                f"  {shlex.join(build.linker_line(linker))}"
            )

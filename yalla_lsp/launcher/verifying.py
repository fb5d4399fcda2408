"""`YALLA_VERIFY=1`: compile plainly as well, deliver that, and report any difference."""

from __future__ import annotations

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from yalla_lsp.objects import comparison
from yalla_lsp.objects.atoms import Atoms
from yalla_lsp.objects.elf import ObjectFile
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import read_text
from yalla_lsp.project.toolchain import identify
from yalla_lsp.substitute.compiler import depfile, messages
from yalla_lsp.substitute.compiler.driver import Driver
from yalla_lsp.substitute.routes.outcome import (
    REAL_HEADERS,
    STORED,
    Outcome,
)


def verify(command: CompileCommand, arguments: list[str], outcome: Outcome) -> int:
    """Returns the plain compile's exit status."""
    output = Path(command.output)
    ours = b"" if outcome.status else output.read_bytes()
    plain = subprocess.run(arguments, stderr=subprocess.PIPE, check=False)
    report = plain.stderr
    for difference in _differences(command, outcome, ours, plain):
        report += os.fsencode(f"yalla-cc: DIFFERENCE in {command.source}: {difference}\n")
    with open(2, "wb", closefd=False) as stream:
        stream.write(report)
    return plain.returncode


def _differences(
    command: CompileCommand,
    outcome: Outcome,
    ours: bytes,
    plain: subprocess.CompletedProcess[bytes],
) -> Iterator[str]:
    if outcome.status != plain.returncode:
        yield f"the exit status is {outcome.status}, and {plain.returncode} plainly"
    said, plainly_said = (
        messages.uncoloured(text).splitlines()
        for text in (outcome.messages, plain.stderr.decode("latin-1"))
    )
    if said != plainly_said:
        unmatched = [
            line for line in said + plainly_said if (line in said) != (line in plainly_said)
        ]
        yield f"the messages differ: {unmatched[0] if unmatched else 'in their order'}"
    if outcome.status or plain.returncode:
        return
    yield from _dependency_differences(command, outcome)
    theirs = Path(command.output).read_bytes()
    if outcome.route == STORED:
        yield from [] if ours == theirs else ["the stored object is not the plain one"]
    elif outcome.route == REAL_HEADERS:
        yield from comparison.symbol_differences(
            ObjectFile(ours), ObjectFile(theirs), command.optimizes
        )
    else:
        yield from _object_differences(command, ObjectFile(ours))


def _dependency_differences(command: CompileCommand, outcome: Outcome) -> Iterator[str]:
    path = depfile.requested_path(command)
    if not path or not os.path.isfile(path):
        return
    plain = {
        os.path.normpath(name)
        for name in depfile.prerequisites(path)
        if not name.endswith((".gch", ".pch"))
    }
    ours = {os.path.normpath(name) for name in depfile.listed(command, outcome.dependencies)}
    # With the build's own precompiled header, the compiler leaves out what is in it.
    differing = plain - ours if command.has("-include") else plain ^ ours
    yield from [f"only one depfile names {min(differing)}"] if differing else []


def _object_differences(command: CompileCommand, ours: ObjectFile) -> Iterator[str]:
    """Against the whole file compiled into atoms, as a plain object cannot be taken apart."""
    driver = Driver(command, identify(command.compiler_path() or command.compiler).is_clang)
    with tempfile.TemporaryDirectory(prefix="yalla-") as scratch:
        path = os.path.join(scratch, "whole.o")
        driver.compile_separably(command.source, path, ["-w"]).wait()
        whole = ObjectFile(Path(path).read_bytes())
    graph = Atoms(whole)
    instantiates = re.search(r"(?m)^\s*template\s+\w", read_text(command.source_path))
    optional = () if instantiates else comparison.unreachable_functions(graph)
    yield from comparison.symbol_differences(ours, whole, command.optimizes, optional)
    if not driver.instruments:
        yield from comparison.content_differences(Atoms(ours), graph, command.optimizes)

"""The state of every C++ file of the project in the current folder."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

from yalla_lsp.project.command import CompileCommand
from yalla_lsp.substitute.compiler import flags
from yalla_lsp.substitute.status import FileState, Survey
from yalla_lsp.substitute.store import cache


def cpp_commands(build_directory: Path | None) -> list[CompileCommand]:
    return list(filter(flags.is_cpp_source, cache.known_commands(Path.cwd(), build_directory)))


def project_states(build_directory: Path | None) -> list[FileState]:
    commands, survey = cpp_commands(build_directory), Survey(build_directory)
    builds = Counter(command.source_path for command in commands)
    return [survey.state(c, is_only_build=builds[c.source_path] == 1) for c in commands]

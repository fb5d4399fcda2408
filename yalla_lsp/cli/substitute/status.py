"""`yalla status`."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter

from yalla_lsp.cli.printing import report
from yalla_lsp.cli.project.states import project_states
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.sources import BorrowedCommand, command_for
from yalla_lsp.quantities import count
from yalla_lsp.substitute import wording
from yalla_lsp.substitute.status import FileState, Kind, Survey

_FILES_SHOWN = 20


def status(options: Namespace) -> None:
    if options.files:
        survey = Survey(options.build)
        commands = [command_for(file, options.build, options.flags) for file in options.files]
        _list([survey.state(_as_built(command)) for command in commands])
        return
    states = [state for state in project_states(options.build) if state.kind is not Kind.OFF]
    if not states:
        print("Nothing is substituted. Start with: yalla setup")
        return
    states.sort(key=lambda state: -state.last.time if state.last else 0)
    _list(states[:_FILES_SHOWN])
    if len(states) > _FILES_SHOWN:
        kinds = Counter(state.kind for state in states).most_common()
        print(f"\nThese were built last. Of {count(len(states), 'file')} in all:")
        print("\n".join(f"{files:7,}  {kind}" for kind, files in kinds))
    for summary in wording.describe_plain_files(states):
        print(summary)


def _as_built(command: CompileCommand) -> CompileCommand:
    """A header has the state of a source that includes it."""
    return (isinstance(command, BorrowedCommand) and command.includer) or command


def _list(states: list[FileState]) -> None:
    """A file that is built in several ways is listed with the flags that tell them apart."""
    for state in states:
        path, flags = state.command.source_path, state.command.flags()
        builds = [set(s.command.flags()) for s in states if s.command.source_path == path]
        own = " ".join(flag for flag in flags if flag not in set.intersection(*builds))
        report(path, f"({own}) " * bool(own) + "\n".join(wording.describe(state)))

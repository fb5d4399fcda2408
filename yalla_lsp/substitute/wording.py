"""Put a file's state into words, the same for the editor and the command line."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from yalla_lsp.quantities import count, duration
from yalla_lsp.substitute.in_source.files import GeneratedFiles
from yalla_lsp.substitute.status import FileState, Kind, Readiness
from yalla_lsp.substitute.store.history import Record

_REMEDIES = {
    ("-flto",): "Turn link-time optimization off in the build that you edit in: "
    "-DCMAKE_INTERPROCEDURAL_OPTIMIZATION=OFF, or Meson's -Db_lto=false.",
    ("coverage", "-fprofile"): "Keep coverage and profiling to a build folder of their own.",
    ("module",): "Only the files that neither import nor export a module can be sped up.",
}
_REASONS_SHOWN = 10


def label(state: FileState) -> str:
    """A few words, for a status bar."""
    if state.last and state.kind is not Kind.FAILED:
        return f"{state.kind}, {duration(state.last.seconds)}"
    if state.kind is Kind.NOT_BUILT and state.outlook.readiness is Readiness.READY:
        return "ready to build"
    return str(state.kind)


def describe(state: FileState) -> list[str]:
    """What matters most comes first. No line has a capital or a full stop of its own."""
    wrappers = GeneratedFiles(Path(state.command.source_path)).wrappers.name
    match state.kind:
        case Kind.OFF:
            return ["not marked"]
        case Kind.ALWAYS_PLAIN:
            return [f"plain compile: {state.outlook.reason}"]
        case Kind.IN_SOURCE:
            return ["substituted in the source"]
        case Kind.IN_SOURCE_UNLINKED:
            return [f"substituted in the source: add {wrappers} to the build, or the link fails"]
        case Kind.IN_SOURCE_STALE:
            return ["substituted in the source, but stale: run `yalla substitute --in-source`"]
    if state.last:
        return [_last_build(state, state.last), *_after_last_build(state, state.last)]
    if line := state.line_to_use_launcher:
        advice = f"the build does not go through yalla-cc, so it is no faster. Use: {line}"
        return [_next_build(state), advice]
    return [_next_build(state)]


def describe_plain_files(states: Iterable[FileState]) -> Iterator[str]:
    """How many files can never be fast, why, and what to change."""
    reasons = Counter(s.outlook.reason for s in states if s.outlook.readiness is Readiness.PLAIN)
    for reason, files in reasons.most_common(_REASONS_SHOWN):
        verb = "stays" if files == 1 else "stay"
        yield f"{count(files, 'file')} {verb} plain: {reason}.\n  {remedy(reason)}".rstrip()
    if others := sum(files for _, files in reasons.most_common()[_REASONS_SHOWN:]):
        yield f"{count(others, 'more file')} for other reasons, which `yalla status FILE` gives."


def remedy(reason: str) -> str:
    flag = reason.partition(" ")[0]
    for words, advice in _REMEDIES.items():
        if any(word in (flag if flag.startswith("-") else reason) for word in words):
            return advice
    return f"Leave {flag} out of the build that you edit in." if flag.startswith("-") else ""


def _last_build(state: FileState, last: Record) -> str:
    elsewhere = ""
    if not last.is_in(os.path.realpath(state.command.directory)):
        elsewhere = f" in {os.path.basename(last.build_directory)}/"
    if state.kind is Kind.FAILED:
        return f"the last build{elsewhere} failed: the compiler rejected the code"
    speed = "fast" if state.kind is Kind.FAST else "slow"
    text = f"the last build{elsewhere} was {speed}: {duration(last.seconds)} ({last.route})"
    if state.seconds_before and last.seconds and not last.is_plain:
        gain = state.seconds_before / last.seconds
        text += f", against {duration(state.seconds_before)} before ({gain:.1f}x)"
    return f"{text}, as {last.reason}" if state.kind is Kind.SLOW and last.reason else text


def _after_last_build(state: FileState, last: Record) -> list[str]:
    readiness, reason = state.outlook.readiness, state.outlook.reason
    if readiness is Readiness.READY:
        return ["the next one can be fast"] if state.kind is Kind.SLOW else []
    if readiness is Readiness.PENDING:
        return ["a lightweight header is being generated for the next one"]
    return [f"now {_next_build(state)}"] if reason and reason != last.reason else []


def _next_build(state: FileState) -> str:
    readiness, reason = state.outlook.readiness, state.outlook.reason
    if readiness is Readiness.READY:
        plainly = f"; {duration(state.seconds_before)} before" if state.seconds_before else ""
        return f"{readiness}: ready for the next build{plainly}"
    return f"{readiness}: {reason or 'that starts once the file is edited and built'}"

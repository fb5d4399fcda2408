"""What is known about each open file's includes, kept so that requests never wait for a parse."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from yalla_lsp.costs import includes as cost
from yalla_lsp.errors import YallaError
from yalla_lsp.frontend.arguments import parser_arguments
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import project_root
from yalla_lsp.server.positions import Buffer
from yalla_lsp.server.session import Session
from yalla_lsp.substitute import build_setup, marking, status
from yalla_lsp.substitute import snapshot as snapshots
from yalla_lsp.substitute.in_source.files import GeneratedFiles
from yalla_lsp.substitute.stamps import stamp
from yalla_lsp.syntax.directives import Directive

Stamps = Mapping[str, object]


@dataclass(frozen=True)
class Substitution:
    summary: str
    files: Mapping[str, Path]  # by what they are


@dataclass(frozen=True)
class IncludeFacts:
    include: Directive
    cost: cost.Cost
    symbols: list[str] | None  # None until they are counted
    substitution: Substitution | None  # None unless this include is substituted
    is_worth_substituting: bool


@dataclass(frozen=True)
class _Measurement:
    key: object  # the directives and the flags
    operands: list[str]
    profile: cost.Profile
    stamps: Stamps  # of every header
    own_stamps: Stamps  # of those in the project, which are few enough to poll
    symbols: Mapping[int, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class _Generated:
    stamps: Stamps
    marked: Substitution
    replaced: Substitution
    advice: str | None


class IncludeFactsCache:
    """Entries are replaced whole, so that any thread may read them."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._measurements: dict[str, _Measurement] = {}
        self._generated: dict[str, _Generated] = {}
        self._noticed: set[str] = set()  # stale, and already due to be checked

    def facts(self, buffer: Buffer, uri: str) -> Iterator[IncludeFacts]:
        """From the last `update`, for as many includes as have stayed the same."""
        if not (known := self._measurements.get(uri)):
            return
        text, generated = buffer.text, self._generated.get(uri)
        has_mark = any(marking.is_substituted(text, include) for include in buffer.includes)
        for number, include in enumerate(buffer.includes):
            if known.operands[number : number + 1] != [include.operand]:
                return
            if measured := known.profile.costs.get(number):
                substitution = None
                if generated and marking.is_substituted(text, include):
                    is_replaced = marking.is_replaced(text, include)
                    substitution = generated.replaced if is_replaced else generated.marked
                is_worth = not has_mark and cost.is_expensive(include, measured)
                symbols = known.symbols.get(number)
                yield IncludeFacts(include, measured, symbols, substitution, is_worth)

    def build_advice(self, uri: str) -> str | None:
        generated = self._generated.get(uri)
        return generated.advice if generated else None

    def update(self, buffer: Buffer, uri: str) -> None:
        """Parses only if the directives, the flags or a header have changed."""
        known, generated = self._measurements.get(uri), self._generated.get(uri)
        try:
            command = self._session.compile_command(uri)
            key = (cost.outline(buffer.text), parser_arguments(command))
            if not known or known.key != key or self._has_changed(known.stamps):
                self._measurements[uri] = self._measure(command, buffer, key)
                self._session.has_news.set()
            if any(marking.is_substituted(buffer.text, include) for include in buffer.includes):
                self._generated[uri] = self._describe_generated(command, generated)
                if self._generated[uri] != generated:
                    self._session.has_news.set()
            else:
                self._generated.pop(uri, None)
        except (YallaError, OSError):
            self.forget(uri)
            raise
        self._noticed.discard(uri)
        if not self._session.is_open(uri):
            self.forget(uri)

    def count_symbols(self, buffer: Buffer, uri: str) -> list[None]:
        known = self._measurements.get(uri)
        if known and known.profile.costs:
            command = self._session.compile_command(uri)
            symbols = cost.symbols_used(self._session.worker, command, buffer.text, known.profile)
            if symbols != known.symbols and self._measurements.get(uri) is known:
                self._measurements[uri] = replace(known, symbols=symbols)
                self._session.has_news.set()
        return []

    def is_stale(self, uri: str) -> bool:
        """True once for each change, so that a slow check is not started over and over."""
        known, generated = self._measurements.get(uri), self._generated.get(uri)
        stamps = {**(known.own_stamps if known else {}), **(generated.stamps if generated else {})}
        if uri in self._noticed or not self._has_changed(stamps):
            return False
        self._noticed.add(uri)
        return True

    def forget(self, uri: str) -> None:
        if self._measurements.pop(uri, None):
            self._session.has_news.set()
        self._generated.pop(uri, None)
        self._noticed.discard(uri)

    def _measure(self, command: CompileCommand, buffer: Buffer, key: object) -> _Measurement:
        unsaved = self._session.worker.unsaved
        profile = cost.profile(self._session.worker, command, buffer.text)
        stamps = {p: unsaved.get(p, stamp(p)) for p in (*profile.providers, *profile.missing)}
        root = project_root(os.path.dirname(command.source_path)) + os.sep
        own = {path: stamps[path] for path in stamps if path.startswith(root)}
        return _Measurement(key, [i.operand for i in buffer.includes], profile, stamps, own)

    def _describe_generated(self, command: CompileCommand, last: _Generated | None) -> _Generated:
        entry = snapshots.entry_directory(command)
        # The object and the launcher's mark tell how the last build went.
        watched = [f"{entry}/snapshot", f"{entry}/{snapshots.LAUNCHED}"]
        watched += [command.resolve(command.output), command.resolve("CMakeCache.txt")]
        stamps = {path: stamp(path) for path in watched}
        if last and last.stamps == stamps:
            return last
        beside = GeneratedFiles(Path(command.source_path))
        files = {"lightweight header": beside.header, "wrappers": beside.wrappers}
        replaced = Substitution("substituted in the source", files)
        return _Generated(stamps, _from_snapshot(entry), replaced, build_setup.advice(command))

    def _has_changed(self, stamps: Stamps) -> bool:
        unsaved = self._session.worker.unsaved
        return any(unsaved.get(path, stamp(path)) != old for path, old in stamps.items())


def _from_snapshot(entry: str) -> Substitution:
    if not (snapshot := snapshots.load(entry)):
        return Substitution("marked: the next save or build substitutes it", {})
    files = {}
    if made := snapshot["substitution"]:
        files = {"lightweight header": Path(made["header"]), "wrappers": Path(made["wrappers"])}
    return Substitution(status.describe_snapshot(snapshot), files)

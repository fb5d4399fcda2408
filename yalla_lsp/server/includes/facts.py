"""What each open file's includes cost, kept so that requests never wait for a parse."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from yalla_lsp.costs import includes as cost
from yalla_lsp.costs.tree import Cost
from yalla_lsp.errors import YallaError
from yalla_lsp.frontend.arguments import parser_arguments
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import project_root
from yalla_lsp.server.positions import Buffer
from yalla_lsp.server.session import Session
from yalla_lsp.server.stamps import Stamps, have_changed, take_stamps
from yalla_lsp.syntax.directives import Directive


@dataclass(frozen=True)
class IncludeFacts:
    include: Directive
    cost: Cost
    symbols: list[str] | None  # None until they are counted

    @property
    def is_expensive(self) -> bool:
        return cost.is_expensive(self.include, self.cost)


@dataclass(frozen=True)
class _Measurement:
    key: object  # the directives and the flags
    operands: list[str]
    profile: cost.Profile
    stamps: Stamps  # of every header
    own_stamps: Stamps  # of those in the project, which are few enough to poll
    own_providers: Mapping[str, int]  # by real path, the include that leads to each of those
    symbols: Mapping[int, list[str]] = field(default_factory=dict)


class IncludeFactsCache:
    """Entries are replaced whole, so that any thread may read them."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._measurements: dict[str, _Measurement] = {}
        self._noticed: set[str] = set()  # stale, and already due to be checked

    def facts(self, buffer: Buffer, uri: str) -> Iterator[IncludeFacts]:
        """From the last `update`, for as many includes as have stayed the same."""
        if not (known := self._measurements.get(uri)):
            return
        for number, include in enumerate(buffer.includes):
            if known.operands[number : number + 1] != [include.operand]:
                return
            if measured := known.profile.costs.get(number):
                yield IncludeFacts(include, measured, known.symbols.get(number))

    def include_leading_to(self, buffer: Buffer, uri: str, header: str) -> Directive | None:
        known = self._measurements.get(uri)
        if not known or (number := known.own_providers.get(header)) is None:
            return None
        return next((i for i in buffer.includes if i.operand == known.operands[number]), None)

    def update(self, buffer: Buffer, uri: str) -> None:
        """Parses only if the directives, the flags or a header have changed."""
        known, unsaved = self._measurements.get(uri), self._session.worker.unsaved
        try:
            command = self._session.parse_command(uri)
            key = (cost.outline(buffer.text), parser_arguments(command))
            if not known or known.key != key or have_changed(known.stamps, unsaved):
                self._measurements[uri] = self._measure(command, buffer, key)
                self._session.has_news.set()
        except (YallaError, OSError):
            self.forget(uri)
            raise
        self._noticed.discard(uri)
        if not self._session.is_open(uri):
            self.forget(uri)

    def count_symbols(self, buffer: Buffer, uri: str) -> list[None]:
        known = self._measurements.get(uri)
        if known and known.profile.costs:
            command = self._session.parse_command(uri)
            symbols = cost.symbols_used(self._session.worker, command, buffer.text, known.profile)
            if symbols != known.symbols and self._measurements.get(uri) is known:
                self._measurements[uri] = replace(known, symbols=symbols)
                self._session.has_news.set()
        return []

    def is_stale(self, uri: str) -> bool:
        """True once for each change, so that a slow check is not started over and over."""
        known, unsaved = self._measurements.get(uri), self._session.worker.unsaved
        if not known or uri in self._noticed or not have_changed(known.own_stamps, unsaved):
            return False
        self._noticed.add(uri)
        return True

    def forget(self, uri: str) -> None:
        if self._measurements.pop(uri, None):
            self._session.has_news.set()
        self._noticed.discard(uri)

    def _measure(self, command: CompileCommand, buffer: Buffer, key: object) -> _Measurement:
        unsaved = self._session.worker.unsaved
        profile = cost.profile(self._session.worker, command, buffer.text)
        stamps = take_stamps((*profile.providers, *profile.missing), unsaved)
        root = project_root(os.path.dirname(command.source_path)) + os.sep
        own = {path: stamps[path] for path in stamps if path.startswith(root)}
        leads = {os.path.realpath(p): n for p, n in profile.providers.items() if p in own}
        return _Measurement(key, [i.operand for i in buffer.includes], profile, stamps, own, leads)

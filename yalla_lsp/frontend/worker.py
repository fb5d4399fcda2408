"""Run analyses on translation units in a child process, since libclang can crash or hang."""

from __future__ import annotations

import functools
import os
import threading
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from yalla_lsp.errors import YallaError
from yalla_lsp.frontend import jobs
from yalla_lsp.frontend.arguments import parser_arguments, replaced_headers
from yalla_lsp.frontend.cancellation import AbandonedError, stop_if_abandoned
from yalla_lsp.frontend.model import IncludeGraph, Source
from yalla_lsp.frontend.process import DiedError, HungError, Process
from yalla_lsp.project.command import CompileCommand

if TYPE_CHECKING:
    from clang.cindex import TranslationUnit

Result = TypeVar("Result")

PATIENCE_SECONDS = 120.0
_SHORTEST_BAN_SECONDS = 5.0


class ParserError(YallaError):
    """libclang crashed or hung."""


class _Ban(NamedTuple):
    """Text that was fatal to libclang. It ends, as the cause may be a header that gets mended."""

    source: Source
    message: str
    until: float


class Worker:
    """Safe to call from several threads. Analyses run one at a time."""

    def __init__(self, patience_seconds: float = PATIENCE_SECONDS) -> None:
        self.unsaved: Mapping[str, str] = {}
        """The text of headers that differ from the disk. Replace it; do not change it."""
        self._patience_seconds = patience_seconds
        self._lock = threading.Lock()
        self._process: Process | None = None
        self._bans: dict[str, _Ban] = {}  # by path
        self._is_closed = False

    def analyze(
        self, analysis: Callable[[TranslationUnit], Result], command: CompileCommand, text: str
    ) -> Result:
        """`analysis` must be a module's own function, and return plain data."""
        return self._run(functools.partial(jobs.analyze, analysis), command, text)

    def trace_includes(self, command: CompileCommand, text: str) -> IncludeGraph:
        return self._run(jobs.trace_includes, command, text)

    def forget(self, path: str) -> None:
        with self._lock:
            self._bans.pop(path, None)
            try:
                if self._process:
                    self._process.run(functools.partial(jobs.forget, path), self._patience_seconds)
            except (DiedError, HungError):
                self._discard_process()

    def close(self) -> None:
        self._is_closed = True
        if process := self._process:
            process.kill()
        with self._lock:
            self._discard_process()

    def _run(self, job: Callable[[Source], Result], command: CompileCommand, text: str) -> Result:
        path = os.path.normpath(command.source_path)
        headers = {**replaced_headers(command), **self.unsaved}
        source = Source(path, text, parser_arguments(command), headers)
        with self._lock:
            started, ban = time.monotonic(), self._bans.get(path)
            if ban and ban.source == source and started < ban.until:
                raise ParserError(ban.message)
            try:
                try:
                    return self._attempt(functools.partial(job, source))
                except DiedError:  # perhaps while it was idle, and through no fault of this job
                    return self._attempt(functools.partial(job, source))
            except DiedError:
                message = f"libclang crashed on {path}"
            except HungError:
                message = f"libclang took over {self._patience_seconds:g} s on {path}"
            now = time.monotonic()
            length = max(_SHORTEST_BAN_SECONDS, 10 * (now - started))
            self._bans[path] = _Ban(source, message, now + length)
            raise ParserError(message)

    def _attempt(self, job: Callable[[], Result]) -> Result:
        stop_if_abandoned()
        if self._is_closed:
            raise AbandonedError
        self._process = self._process or Process()
        try:
            return self._process.run(job, self._patience_seconds)
        except (DiedError, HungError):
            self._discard_process()
            raise

    def _discard_process(self) -> None:
        if self._process:
            self._process.close()
            self._process = None

"""Run analyses on translation units in a child process, since libclang can crash."""

from __future__ import annotations

import functools
import multiprocessing
import os
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TYPE_CHECKING, TypeVar

from yalla_lsp.errors import YallaError
from yalla_lsp.frontend.arguments import parser_arguments
from yalla_lsp.project.command import CompileCommand

if TYPE_CHECKING:
    from clang.cindex import TranslationUnit

    from yalla_lsp.frontend.units import UnitCache

Result = TypeVar("Result")


class Worker:
    """Safe to call from several threads. Analyses run one at a time."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pool: ProcessPoolExecutor | None = None

    def analyze(
        self, analysis: Callable[[TranslationUnit], Result], command: CompileCommand, text: str
    ) -> Result:
        """`analysis` must be a module's own function, and return plain data."""
        path = os.path.normpath(command.source_path)
        job = functools.partial(_analyze, analysis, path, text, parser_arguments(command))
        # The first failure may be that of a process which died while it was idle.
        for _ in range(2):
            with self._lock:
                try:
                    return self._started().submit(job).result()
                except BrokenProcessPool:
                    self._pool = None
        raise YallaError(f"libclang crashed on {path}")

    def forget(self, path: str) -> None:
        with self._lock:
            try:
                if self._pool:
                    self._pool.submit(_forget, path)
            except BrokenProcessPool:
                self._pool = None

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def _started(self) -> ProcessPoolExecutor:
        if self._pool is None:
            self._pool = ProcessPoolExecutor(
                1, multiprocessing.get_context("spawn"), _follow_parent
            )
        return self._pool


def _follow_parent() -> None:
    """Exit when the parent does, however it ends."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    threading.Thread(target=wait, daemon=True).start()


@functools.cache
def _units() -> UnitCache:
    from yalla_lsp.frontend.units import UnitCache

    return UnitCache()


def _analyze(
    analysis: Callable[[TranslationUnit], Result], path: str, text: str, arguments: tuple[str, ...]
) -> Result:
    return analysis(_units().parse(path, text, arguments))


def _forget(path: str) -> None:
    _units().forget(path)

"""The translation units that the worker process keeps. Only that process imports libclang."""

from __future__ import annotations

import functools
import os
import time
from collections import OrderedDict
from dataclasses import dataclass

from clang.cindex import Config, Diagnostic, Index, TranslationUnit, TranslationUnitLoadError

from yalla_lsp.errors import YallaError
from yalla_lsp.frontend.model import Source

MAX_UNITS = 6
_COARSEST_FILE_TIME_SECONDS = 2

# Otherwise each reparse instantiates again every template that the headers use.
_INSTANTIATE_IN_PREAMBLE = "-fpch-instantiate-templates"
_CREATE_PREAMBLE_ON_FIRST_PARSE = 0x100
_KEEP_GOING = 0x200  # past a missing header
_OPTIONS = (
    TranslationUnit.PARSE_PRECOMPILED_PREAMBLE | _CREATE_PREAMBLE_ON_FIRST_PARSE | _KEEP_GOING
)


@dataclass
class _Parse:
    source: Source
    unit: TranslationUnit
    started: float

    def is_current(self, source: Source) -> bool:
        """An error may be a header that was missing then, and is there now."""
        if source != self.source:
            return False
        found = self.unit.diagnostics
        if any(found[n].severity >= Diagnostic.Error for n in range(len(found))):
            return False
        settled = self.started - _COARSEST_FILE_TIME_SECONDS
        try:
            return all(os.stat(header).st_ctime < settled for header in self._headers)
        except OSError:
            return False

    @functools.cached_property
    def _headers(self) -> set[str]:
        return {inclusion.include.name for inclusion in self.unit.get_includes()}


class UnitCache:
    def __init__(self) -> None:
        Config.libcxx_dir = None  # the user's compiler says where the standard library is
        self.index = Index.create()
        self._units: OrderedDict[str, _Parse] = OrderedDict()

    def parse(self, source: Source) -> TranslationUnit:
        """Several analyses of one text share a parse."""
        parse = self._units.pop(source.path, None)
        while len(self._units) >= MAX_UNITS:
            self._units.popitem(last=False)
        if not parse or not parse.is_current(source):
            started = time.time()
            parse = _Parse(source, self._parse_after(parse, source), started)
        self._units[source.path] = parse
        return parse.unit

    def forget(self, path: str) -> None:
        self._units.pop(path, None)

    def _parse_after(self, last: _Parse | None, source: Source) -> TranslationUnit:
        """Reuses the precompiled preamble of the last parse."""
        try:
            if last and last.source.arguments == source.arguments:
                last.unit.reparse(source.files())
                return last.unit
            arguments = list(map(os.fsencode, (*source.arguments, _INSTANTIATE_IN_PREAMBLE)))
            unit: TranslationUnit = self.index.parse(
                source.path, arguments, source.files(), _OPTIONS
            )
        except TranslationUnitLoadError:
            message = f"libclang cannot parse {source.path} with its compile command"
            raise YallaError(message) from None
        return unit

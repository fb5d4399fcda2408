"""The translation units that the worker process keeps. Only that process imports libclang."""

from __future__ import annotations

import os
from collections import OrderedDict

from clang.cindex import Config, Index, TranslationUnit, TranslationUnitLoadError

from yalla_lsp.errors import YallaError
from yalla_lsp.frontend.jobs import Source

MAX_UNITS = 6

_CREATE_PREAMBLE_ON_FIRST_PARSE = 0x100
_KEEP_GOING = 0x200  # past a missing header
_OPTIONS = (
    TranslationUnit.PARSE_PRECOMPILED_PREAMBLE | _CREATE_PREAMBLE_ON_FIRST_PARSE | _KEEP_GOING
)


class UnitCache:
    def __init__(self) -> None:
        Config.libcxx_dir = None  # the user's compiler says where the standard library is
        self.index = Index.create()
        self._units: OrderedDict[str, tuple[tuple[str, ...], TranslationUnit]] = OrderedDict()

    def parse(self, source: Source) -> TranslationUnit:
        """Reuses the precompiled preamble of the file's last parse."""
        path, arguments, unsaved = source.path, source.arguments, source.files()
        previous_arguments, unit = self._units.pop(path, ((), None))
        try:
            if unit is not None and previous_arguments == arguments:
                unit.reparse(unsaved)
            else:
                unit = self.index.parse(path, list(map(os.fsencode, arguments)), unsaved, _OPTIONS)
        except TranslationUnitLoadError:
            raise YallaError(f"libclang cannot parse {path} with its compile command") from None
        self._units[path] = (arguments, unit)
        while len(self._units) > MAX_UNITS:
            self._units.popitem(last=False)
        return unit

    def forget(self, path: str) -> None:
        self._units.pop(path, None)

"""What the worker process can be asked. Only running a job imports libclang."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from yalla_lsp.frontend.model import IncludeGraph, Source

if TYPE_CHECKING:
    from clang.cindex import TranslationUnit

    from yalla_lsp.frontend.units import UnitCache

Result = TypeVar("Result")


def analyze(analysis: Callable[[TranslationUnit], Result], source: Source) -> Result:
    return analysis(_units().parse(source))


def trace_includes(source: Source) -> IncludeGraph:
    from yalla_lsp.frontend.tracing import trace

    return trace(_units().index, source)


def forget(path: str) -> None:
    _units().forget(path)


@functools.cache
def _units() -> UnitCache:
    from yalla_lsp.frontend.units import UnitCache

    return UnitCache()

"""What the worker process can be asked. Only running a job imports libclang."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeVar

if TYPE_CHECKING:
    from clang.cindex import TranslationUnit

    from yalla_lsp.frontend.units import UnitCache

Result = TypeVar("Result")


@dataclass(frozen=True)
class Source:
    path: str
    text: str
    arguments: tuple[str, ...]
    unsaved: Mapping[str, str]

    def files(self) -> list[tuple[str, bytes]]:
        texts = {**self.unsaved, self.path: self.text}
        return [(path, text.encode("latin-1")) for path, text in texts.items()]


class Inclusion(NamedTuple):
    """An `#include` that the preprocessor met, whether or not a guard then skipped the file."""

    includer: str
    offset: int
    spelling: str
    path: str  # empty if it was not found
    clock: float  # processor seconds when it was met


@dataclass(frozen=True)
class IncludeGraph:
    main: str
    inclusions: list[Inclusion]  # in the order they were met
    end_clock: float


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

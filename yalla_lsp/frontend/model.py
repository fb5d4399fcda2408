"""What goes to the worker process and back, as plain data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple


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

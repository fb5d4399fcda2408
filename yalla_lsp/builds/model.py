"""What each build system must answer about one of its build folders."""

from __future__ import annotations

import abc
import functools
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

from yalla_lsp.builds import launcher
from yalla_lsp.project.files import read_text, replace_file


class Receipt(NamedTuple):
    """What set-up did to a build, so that exactly that can be undone."""

    launcher: str = ""
    added_database: bool = False
    added_link: bool = False


@dataclass(frozen=True)
class Build(abc.ABC):
    """A configured build folder. Only `create` and the methods that change it run a program."""

    folder: Path
    source: Path

    SYSTEM: ClassVar[str]
    PROJECT_FILE: ClassVar[str]

    @classmethod
    @abc.abstractmethod
    def at(cls, folder: Path) -> Self | None:
        """The build that is configured in `folder`, if this system made it."""

    @classmethod
    @abc.abstractmethod
    def create(cls, source: Path, folder: Path | None, preset: str | None) -> Path:
        """Configure a project as its user would, and return the build folder."""

    @abc.abstractmethod
    def add_launcher(self, program: Path) -> None:
        """Put it ahead of any other launcher, and turn the compile database on."""

    @abc.abstractmethod
    def remove_launcher(self, receipt: Receipt) -> None: ...

    @abc.abstractmethod
    def build_line(self) -> list[str]: ...

    @abc.abstractmethod
    def linker_line(self, linker: str) -> list[str]:
        """The command that makes this build link with another linker."""

    @property
    def own_folder(self) -> Path:
        return self.folder / ".yalla-setup"

    def rule_files(self) -> Iterable[Path]:
        return [self.folder / "build.ninja"]

    def names_launcher(self) -> bool:
        return any(map(names_launcher, self.rule_files()))

    def uses_launcher(self) -> bool:
        """Not if the installation that it was set up with has since gone."""
        target = self.receipt().launcher
        return (not target or os.path.exists(target)) and self.names_launcher()

    def receipt(self) -> Receipt:
        try:
            fields = json.loads(text_if_any(self.own_folder / "receipt.json"))
            return Receipt(str(fields[0]), bool(fields[1]), bool(fields[2]))
        except (ValueError, LookupError, TypeError, RecursionError):
            return Receipt()

    def keep(self, receipt: Receipt) -> None:
        self.own_folder.mkdir(exist_ok=True)
        replace_file(self.own_folder / "receipt.json", json.dumps(receipt).encode())


def text_if_any(path: Path) -> str:
    """Decoded as file names are. A pipe in its place is not waited for."""
    return os.fsdecode(path.read_bytes()) if os.path.isfile(path) else ""


def names_launcher(rules: Path) -> bool:
    return os.path.isfile(rules) and _names_launcher(rules, rules.stat().st_mtime_ns)


@functools.lru_cache(maxsize=4096)
def _names_launcher(rules: Path, _modified: int) -> bool:
    return launcher.NAME in read_text(rules)

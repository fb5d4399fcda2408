"""List everything that a compile reads, and stamp it."""

from __future__ import annotations

import os
import re
import shutil
from pathlib import PurePath
from typing import TYPE_CHECKING

from yalla_lsp.errors import YallaError
from yalla_lsp.project.files import project_root, read_text, text_to_path
from yalla_lsp.project.toolchain import search_path
from yalla_lsp.substitute.compiler.driver import Driver
from yalla_lsp.substitute.marks import without_marks
from yalla_lsp.substitute.store import stamps
from yalla_lsp.syntax.markers import path_of

if TYPE_CHECKING:
    from yalla_lsp.substitute.store.stamps import Stamps

# Any directive may name a file to look for: through a macro, or in a `__has_include`.
_LOOKUP = re.compile(r"#[ \t]*(?:include|embed|define|(?:el)?if)\b(?:\\\r?\n|[^\n])*")
_PATH = re.compile(r'[<"]([\w+./\x80-\xff -]+)[>"]')
_DRIVER_NAME = re.compile(r"(?:[\w.]+-)*(?:g\+\+|gcc|c\+\+|clang(?:\+\+)?)(?:-[\d.]+)?")


class ChangedError(YallaError):
    """An input was saved while the snapshot was being made."""


class Inputs:
    """`log` is what `-v` printed."""

    def __init__(self, driver: Driver, headers: list[str], log: str) -> None:
        self._driver, self._log = driver, log
        command = driver.command
        paths = dict.fromkeys(map(command.resolve, [command.source, *headers]))
        self.texts = {path: read_text(path) for path in paths}

    def stamp(self, started_ns: int, editable_files: list[str]) -> Stamps:
        """Last of all, as it proves that nothing was saved since `started_ns`."""
        driver, (names, folders) = self._driver, self._watched()
        paths = {file: driver.command.resolve(path_of(file)) for file in editable_files}
        project = project_root(os.path.dirname(driver.command.source_path)) + os.sep
        editable = {os.path.realpath(path) for path in paths.values()}
        others = {p: r for p in self.texts if (r := os.path.realpath(p)) not in editable}
        recorded: Stamps = {
            "environment": stamps.environment(driver.command),
            "description": self._description(),
            "files": {path: stamps.stamp(path) for path in [*others, *self._tools()]},
            "generated": {},
            "editable": {f: (path, stamps.stamp(path)) for f, path in paths.items()},
            "texts": {
                p: without_marks(self.texts[p]) for p, r in others.items() if r.startswith(project)
            },
            "folders": {f: (stamps.stamp(f), stamps.listing(f, names)) for f in folders},
            "names": names,
        }
        appeared = (
            f"{f}/{name}" for f, (_, found) in recorded["folders"].items() for name in found
        )
        for path in [*self.texts, *filter(os.path.isfile, appeared)]:
            if (found := stamps.stamp(path)) is None or (
                found[2] >= started_ns and self._matters(path)
            ):
                raise ChangedError(f"{path} changed while it was being read; try again")
        return recorded

    def _matters(self, path: str) -> bool:
        """A new file may hide a header. One that a build writes, like its program, may not."""
        return path in self.texts or not os.access(path, os.X_OK)

    def _watched(self) -> tuple[set[str], set[str]]:
        """A file with one of the names, in one of the folders, may change what is included."""
        command = self._driver.command
        directives = (line for text in self.texts.values() for line in _LOOKUP.findall(text))
        spelled = {
            name for line in [*directives, *command.values("-D")] for name in _PATH.findall(line)
        }
        looked_up = {PurePath(text_to_path(name)) for name in spelled}
        names = {part for name in looked_up for part in name.parts}
        names.update(os.path.basename(path) for path in self.texts if path != command.source_path)
        names.update([f"{name}.gch" for name in names])

        searched = [
            *search_path(self._log),
            *re.findall(r'nonexistent directory "(.*)"', self._log),
        ]
        roots = {command.resolve(folder) for folder in searched}
        roots.update(os.path.dirname(path) for path in self.texts)
        subfolders = {str(parent) for name in looked_up for parent in name.parents} - {"."}
        folders = set(roots)
        for root in filter(os.path.isdir, roots):
            present = {*os.listdir(root), ".."}
            below = (f"{root}/{sub}" for sub in subfolders if sub.partition("/")[0] in present)
            folders.update(filter(os.path.isdir, below))
        return names, folders

    def _description(self) -> str | None:
        """A wrapper or a file of settings can add flags that no stamp shows."""
        command = self._driver.command
        compiler = os.path.realpath(command.compiler_path() or command.compiler)
        with open(compiler, "rb") as file:
            is_driver = file.read(4) == b"\x7fELF" and _DRIVER_NAME.fullmatch(
                os.path.basename(compiler)
            )
        has_settings = re.search(r"(?m)^(?:Reading specs|Configuration file)", self._log)
        if is_driver and not has_settings:
            return None
        return stamps.described(self._driver.describe().wait().messages)

    def _tools(self) -> list[str]:
        """With the folders in which the driver would find new settings."""
        driver = self._driver
        compiler = driver.command.compiler_path() or driver.command.compiler
        if driver.is_clang:
            return [compiler, os.path.dirname(os.path.realpath(compiler))]
        found = (shutil.which(driver.ask(f"-print-prog-name={name}")) for name in ("cc1plus", "as"))
        tools = [tool for tool in found if tool]
        return [
            compiler,
            *tools,
            *(os.path.join(os.path.dirname(tool), "specs") for tool in tools[:1]),
        ]

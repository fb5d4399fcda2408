"""CMake's build folders."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from yalla_lsp.builds import launcher
from yalla_lsp.builds.model import Build, Receipt, text_if_any
from yalla_lsp.builds.tools import configure
from yalla_lsp.errors import YallaError
from yalla_lsp.project.files import replace_file

_LAUNCHER = "CMAKE_CXX_COMPILER_LAUNCHER"
_EXPORT = "CMAKE_EXPORT_COMPILE_COMMANDS"
_HOOK = Path(__file__).with_name("launcher.cmake")


class CMakeBuild(Build):
    SYSTEM = "CMake"
    PROJECT_FILE = "CMakeLists.txt"

    @classmethod
    def at(cls, folder: Path) -> Self | None:
        source = _cached(folder, "CMAKE_HOME_DIRECTORY")
        return cls(folder, Path(os.path.realpath(source))) if os.path.isabs(source) else None

    @classmethod
    def create(cls, source: Path, folder: Path | None, preset: str | None) -> Path:
        if not preset and not folder and any(source.glob("CMake*Presets.json")):
            listed = re.search(r'(?m)^ +"(.+?)"', configure(["cmake", "--list-presets"], source))
            preset = listed[1] if listed else None
        arguments = ["cmake", "-S", str(source), *([f"--preset={preset}"] if preset else [])]
        if folder or not preset:
            arguments += ["-B", str(folder or source / "build")]
        written = re.search(r"files have been written to: (.*)", configure(arguments, source))
        if not written:
            raise YallaError("CMake did not say where the build is; name its folder with -p")
        return Path(written[1])

    def add_launcher(self, program: Path) -> None:
        script = launcher.write_script(self.own_folder, program)
        launchers = ";".join([str(script), *self._other_launchers()])
        changes = [f"-D{_LAUNCHER}={launchers}", f"-D{_EXPORT}=ON"]
        hook = self.own_folder / _HOOK.name
        if self._is_hook_free():
            replace_file(hook, _HOOK.read_bytes())
            changes.append(f"-D{self._hook_variable()}={hook}")
        self._configure(changes)

    def remove_launcher(self, receipt: Receipt) -> None:
        others = ";".join(self._other_launchers())
        changes = [f"-D{_LAUNCHER}={others}" if others else f"-U{_LAUNCHER}"]
        if self._is_hook_free():
            changes.append(f"-U{self._hook_variable()}")
        if receipt.added_database:
            changes.append(f"-U{_EXPORT}")
        self._configure(changes)

    def build_line(self) -> list[str]:
        return ["cmake", "--build", str(self.folder)]

    def linker_line(self, linker: str) -> list[str]:
        changes = []
        for kind in ("EXE", "SHARED"):
            name = f"CMAKE_{kind}_LINKER_FLAGS"
            flags = f"{_cached(self.folder, name)} -fuse-ld={linker}"
            changes.append(f"-D{name}={flags.lstrip()}")
        return ["cmake", *changes, str(self.folder)]

    def rule_files(self) -> Iterable[Path]:
        ninja = [*self.folder.glob("CMakeFiles/*.ninja"), *super().rule_files()]
        return [*ninja, *(folder / "build.make" for folder in self.target_folders())]

    def target_folders(self) -> list[Path]:
        listed = text_if_any(self.folder / "CMakeFiles/TargetDirectories.txt")
        return [Path(line) for line in listed.splitlines()]

    def _other_launchers(self) -> list[str]:
        return launcher.without_ours(_cached(self.folder, _LAUNCHER).split(";"))

    def _hook_variable(self) -> str:
        return f"CMAKE_PROJECT_{_cached(self.folder, 'CMAKE_PROJECT_NAME')}_INCLUDE"

    def _is_hook_free(self) -> bool:
        hook = _cached(self.folder, self._hook_variable())
        return not hook or Path(hook).parent.name == self.own_folder.name

    def _configure(self, changes: list[str]) -> None:
        """With the CMake that made the folder, as another version may refuse it."""
        own = _cached(self.folder, "CMAKE_COMMAND")
        configure([own if os.path.isfile(own) else "cmake", *changes, "."], self.folder)


def _cached(folder: Path, name: str) -> str:
    cache = text_if_any(folder / "CMakeCache.txt")
    found = re.search(rf"\n{re.escape(name)}:\w+=([^\r\n\0]*)", cache)
    return found[1] if found else ""

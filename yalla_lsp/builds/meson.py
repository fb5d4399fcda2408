"""Meson's build folders. Meson fixes the compiler when it configures, so a change wipes one."""

from __future__ import annotations

import json
import os
import re
import shlex
import zlib
from pathlib import Path
from typing import Any, Self

from yalla_lsp.builds import launcher
from yalla_lsp.builds.model import Build, Receipt, text_if_any
from yalla_lsp.builds.tools import configure
from yalla_lsp.errors import YallaError

# A wipe keeps the options that were typed, but not those that came from the environment.
_FROM_ENVIRONMENT = {
    "CFLAGS": "c_args",
    "CXXFLAGS": "cpp_args",
    "LDFLAGS": "cpp_link_args",
    "PKG_CONFIG_PATH": "pkg_config_path",
    "CMAKE_PREFIX_PATH": "cmake_prefix_path",
}


class MesonBuild(Build):
    SYSTEM = "Meson"
    PROJECT_FILE = "meson.build"

    @classmethod
    def at(cls, folder: Path) -> Self | None:
        try:
            source = _introspected(folder, "meson-info")["directories"]["source"]
            return cls(folder, Path(os.path.realpath(source)))
        except (ValueError, LookupError, TypeError, RecursionError):
            return None

    @classmethod
    def create(cls, source: Path, folder: Path | None, preset: str | None) -> Path:
        if preset:
            raise YallaError("only CMake has presets")
        folder = folder or source / "build"
        _meson([], [str(folder)], source)
        return folder

    def add_launcher(self, program: Path) -> None:
        if re.search(r"(?m)^(cross|native)_file", self._typed_options()):
            raise YallaError(
                f"{self.folder} takes its compiler from a machine file. Put '{program}' first "
                "in that file's cpp entry, and run meson setup --wipe"
            )
        script = str(launcher.write_script(_script_folder(program), program))
        compiler = self._compiler("cpp")
        if compiler[:1] != [script]:
            self._wipe([script, *launcher.without_ours(compiler)])

    def remove_launcher(self, receipt: Receipt) -> None:
        self._wipe(launcher.without_ours(self._compiler("cpp")))

    def build_line(self) -> list[str]:
        return ["meson", "compile", "-C", str(self.folder)]

    def linker_line(self, linker: str) -> list[str]:
        flags = shlex.join([*self._options().get("cpp_link_args", []), f"-fuse-ld={linker}"])
        return ["meson", "configure", f"-Dcpp_link_args={flags}", str(self.folder)]

    def _wipe(self, compiler: list[str]) -> None:
        if not (before := self._compiler("cpp")):
            raise YallaError(f"{self.folder} compiles no C++ with Ninja")
        environment = self._environment()
        try:
            again = [*environment, f"CXX={shlex.join(compiler)}"]
            _meson(again, ["--wipe", str(self.folder)], self.source)
        except YallaError:  # so as not to leave the folder empty
            again = [*environment, f"CXX={shlex.join(before)}"]
            _meson(again, ["--wipe", str(self.folder)], self.source)
            raise

    def _environment(self) -> list[str]:
        options = self._options()
        if "cpp_link_args" in options:  # Meson adds CXXFLAGS to these by itself
            added = options.get("cpp_args", [])
            options["cpp_link_args"] = [f for f in options["cpp_link_args"] if f not in added]
        settings = [f"CC={shlex.join(c)}"] if (c := self._compiler("c")) else []
        for variable, option in _FROM_ENVIRONMENT.items():
            join = os.pathsep.join if variable.endswith("PATH") else shlex.join
            settings.append(f"{variable}={join(options.get(option, []))}")
        return settings

    def _compiler(self, language: str) -> list[str]:
        rule = rf"\nrule {language}_COMPILER\n command = (.*?) \$ARGS"
        found = re.search(rule, text_if_any(self.folder / "build.ninja"))
        return shlex.split(re.sub(r"\$(.)", r"\1", found[1])) if found else []

    def _options(self) -> dict[str, Any]:
        return {o["name"]: o["value"] for o in _introspected(self.folder, "intro-buildoptions")}

    def _typed_options(self) -> str:
        return text_if_any(self.folder / "meson-private/cmd_line.txt")


def _meson(environment: list[str], arguments: list[str], source: Path) -> None:
    configure(["env", *environment, "meson", "setup", *arguments], source)


def _introspected(folder: Path, name: str) -> Any:
    return json.loads(text_if_any(folder / f"meson-info/{name}.json"))


def _script_folder(program: Path) -> Path:
    """Outside the build folder, which a wipe empties before it runs the compiler."""
    data = Path(os.environ.get("XDG_DATA_HOME", ""))
    data = data if data.is_absolute() else Path.home() / ".local/share"
    return data / f"yalla/{zlib.crc32(os.fsencode(program)):08x}"

"""Find a project's sources and build folders. This runs no program."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from yalla_lsp.builds.cmake import CMakeBuild
from yalla_lsp.builds.meson import MesonBuild
from yalla_lsp.builds.model import Build, text_if_any
from yalla_lsp.project.database import DATABASE

SYSTEMS: tuple[type[Build], ...] = (CMakeBuild, MesonBuild)
_USUAL_PLACES = ("*", "*build*/*", "out/*", "out/build/*", "../*build*", "../*build*/*")


@dataclass(frozen=True)
class Project:
    source: Path
    system: type[Build]
    builds: tuple[Build, ...]  # the most recently changed first; none if it was never configured


def find_project(start: Path, build_directory: Path | None = None) -> Project | None:
    """The CMake or Meson project around the folder `start`."""
    if build := build_at(Path(os.path.realpath(build_directory or start))):
        return Project(build.source, type(build), (build,))
    unconfigured = None
    for source in folders_up_from(start):
        systems = [system for system in SYSTEMS if os.path.isfile(source / system.PROJECT_FILE)]
        if systems and not build_directory and (builds := _builds_of(source)):
            return Project(source, type(builds[0]), builds)
        for system in reversed(systems):
            if re.search(r"(?im)^\s*project\s*\(", text_if_any(source / system.PROJECT_FILE)):
                unconfigured = Project(source, system, ())
    return unconfigured


def build_at(folder: Path) -> Build | None:
    return next(filter(None, (system.at(folder) for system in SYSTEMS)), None)


def build_around(directory: Path) -> Build | None:
    """The build that a compile in `directory` belongs to."""
    return next(filter(None, map(build_at, (directory, *directory.parents))), None)


def find_makefile(start: Path) -> Path | None:
    names = ("GNUmakefile", "makefile", "Makefile")
    paths = (folder / name for folder in folders_up_from(start) for name in names)
    return next(filter(os.path.isfile, paths), None)


def folders_up_from(start: Path) -> Iterator[Path]:
    """As far as the top of the repository. A submodule's `.git` is a file, and is passed."""
    start = Path(os.path.realpath(start))
    for folder in (start, *start.parents):
        yield folder
        if os.path.isdir(folder / ".git"):
            return


def _builds_of(source: Path) -> tuple[Build, ...]:
    places = [source, Path(os.path.realpath(source / DATABASE)).parent]
    places += [path for pattern in _USUAL_PLACES for path in source.glob(pattern)]
    folders = {Path(os.path.realpath(place)) for place in places if os.path.isdir(place)}
    builds = [build for build in map(build_at, folders) if build and build.source == source]
    return tuple(sorted(builds, key=lambda build: -build.folder.stat().st_mtime))

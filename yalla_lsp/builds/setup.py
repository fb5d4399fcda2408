"""Switch a whole project on, or off again. No source is touched, but its build scripts run."""

from __future__ import annotations

import os
import shlex
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from yalla_lsp.builds import discovery, launcher, opt_in
from yalla_lsp.builds.model import Build, Receipt
from yalla_lsp.errors import YallaError
from yalla_lsp.project.database import DATABASE
from yalla_lsp.project.files import cache_directory
from yalla_lsp.project.settings import load_settings

Progress = Callable[[str], None]


def set_up(
    start: Path, build_directory: Path | None, progress: Progress, preset: str | None = None
) -> Iterator[str]:
    """Yields a sentence for each thing that it has done, or that the user must do."""
    program = launcher.installed()
    load_settings(start)  # a mistake there should stop this before it changes anything
    if not (project := discovery.find_project(start, build_directory)):
        yield from _opt_in(_source_of_make(start))
        compiler = shlex.join([str(program), *_compiler_for_make()])
        yield f"Build with: make CXX={shlex.quote(compiler)}"
        yield f"For the editor, have Bear write {DATABASE}: put `bear --` before that line."
        return
    builds = project.builds
    if preset or not builds:
        progress(f"Running {project.system.SYSTEM}")
        asked = build_directory and build_directory.absolute()
        folder = project.system.create(project.source, asked, preset)
        builds = (project.system(Path(os.path.realpath(folder)), project.source),)
    for build in builds:
        progress(f"Running {build.SYSTEM} in {_name(build)}")
        _add_launcher(build, program)
        yield f"The {build.SYSTEM} build in {_name(build)} now goes through {launcher.NAME}."
    if _link_database(builds[0]):
        yield f"Linked {DATABASE} to {_name(builds[0])}, so that editors find it."
    yield from _opt_in(project.source)


def undo(start: Path, build_directory: Path | None, progress: Progress) -> Iterator[str]:
    project = discovery.find_project(start, build_directory)
    source = project.source if project else _source_of_make(start)
    for build in project.builds if project else ():
        if build.own_folder.is_dir() or build.names_launcher():
            progress(f"Running {build.SYSTEM} in {_name(build)}")
            _remove_launcher(build)
            yield f"The {build.SYSTEM} build in {_name(build)} is as it was."
    cache, settings = Path(cache_directory(str(source))), opt_in.settings_file(source)
    if opt_in.switch_off(source):
        yield f"Opted the project out, in {settings.name}."
    if cache.is_dir():
        shutil.rmtree(cache)
        yield f"Removed {cache.name}/."


def _add_launcher(build: Build, program: Path) -> None:
    receipt = build.receipt()
    if not receipt.launcher:
        receipt = Receipt(added_database=not (build.folder / DATABASE).exists())
    try:
        build.add_launcher(program)
    finally:  # a configure that fails may still have changed the build's settings
        build.keep(receipt._replace(launcher=str(program)))
    if not build.names_launcher():
        raise YallaError(f"the build in {build.folder} has no C++ rule that takes a launcher")


def _remove_launcher(build: Build) -> None:
    receipt, database = build.receipt(), build.folder / DATABASE
    if receipt.added_database:
        database.unlink(missing_ok=True)
    build.remove_launcher(receipt)
    link = build.source / DATABASE
    if receipt.added_link and link.is_symlink() and link.resolve() == database:
        link.unlink()
    shutil.rmtree(build.own_folder, ignore_errors=True)


def _link_database(build: Build) -> bool:
    """Editors look only beside the sources, and in `build`."""
    link = build.source / DATABASE
    if os.path.lexists(link) or (build.source / "build" / DATABASE).exists():
        return False
    link.symlink_to(os.path.relpath(build.folder / DATABASE, build.source))
    build.keep(build.receipt()._replace(added_link=True))
    return True


def _opt_in(source: Path) -> Iterator[str]:
    if opt_in.switch_on(source):
        yield f"Opted the project in, in {opt_in.settings_file(source).name}."


def _source_of_make(start: Path) -> Path:
    if not (makefile := discovery.find_makefile(start)):
        raise YallaError(f"found no CMakeLists.txt, meson.build or Makefile at or above {start}")
    outer = (f for f in discovery.folders_up_from(makefile.parent) if (f / ".git").is_dir())
    return next(outer, makefile.parent)


def _compiler_for_make() -> list[str]:
    return launcher.without_ours(shlex.split(os.environ.get("CXX") or "g++"))


def _name(build: Build) -> str:
    return f"{os.path.relpath(build.folder, build.source)}/"

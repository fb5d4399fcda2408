"""Whatever befalls the launcher or its cache, an object is right or absent."""

import os
import random
import shutil
import signal
import subprocess
import time

import pytest

from tests.harness import Project
from tests.substitute.test_launcher import substitute
from yalla_lsp.substitute.store import cache, queue


@pytest.fixture
def edited(gcc_project):
    substitute(gcc_project).edit("show(LEVEL)", "show(4)")
    return gcc_project


def start(project, *arguments):
    return subprocess.Popen(arguments, cwd=project.root, start_new_session=True)


def kill_after(process, seconds):
    time.sleep(seconds)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def test_killed_launcher_leaves_no_partial_object(edited):
    started = time.monotonic()
    edited.launch()
    duration = time.monotonic() - started
    output = edited.root / "main.o"
    for step in range(12):
        output.unlink(missing_ok=True)
        kill_after(start(edited, "yalla-cc", *edited.compile_command()), duration * step / 10)
        if output.exists():
            edited.link()
            assert edited.run("./program").stdout == "v4 v4 "
    assert edited.launched().output == "v4 v4 "
    assert edited.route.startswith("substituted")


def test_killed_generation_is_made_up_for(edited):
    moments = random.Random(1)
    for value in range(4):
        edited.edit("int main", f"int added_{value}() {{ return 1; }}\nint main")
        generating = start(edited, "yalla", "substitute", "main.cpp")
        kill_after(generating, moments.uniform(0.1, 0.7))
        assert edited.launched().output == "v4 v4 "
    edited.settle()
    assert edited.launched().output == "v4 v4 "
    assert edited.route.startswith("substituted")


def test_builds_at_once_during_a_regeneration(edited):
    regenerating = start(edited, "yalla", "substitute", "main.cpp")
    while regenerating.poll() is None:
        builds = [start(edited, "yalla-cc", *edited.compile_command(f"{n}.o")) for n in range(2)]
        for number, build in enumerate(builds):
            assert build.wait() == 0
            (edited.root / f"{number}.o").rename(edited.root / "main.o")
            edited.link()
            assert edited.run("./program").stdout == "v4 v4 "
    assert regenerating.returncode == 0


def test_moved_checkout(edited, tmp_path_factory):
    with Project(tmp_path_factory.mktemp("moved"), edited.compiler, edited.flags) as moved:
        moved.copy(edited.root)
        moved.edit('"v%d "', '"m%d "', "second/lib.hpp")
        assert moved.launched().output == "m4 m4 "
        moved.settle()
        assert moved.launched().output == "m4 m4 "
        assert moved.route.startswith("substituted")


def test_upgraded_compiler(gcc_project, tmp_path_factory):
    compiler = tmp_path_factory.mktemp("toolchain") / "g++"
    compiler.write_text(f'#!/bin/sh\nexec {shutil.which("g++")} "$@"\n')
    compiler.chmod(0o755)
    gcc_project.compiler = str(compiler)
    assert substitute(gcc_project).launched().output == "v1 v1 "
    compiler.write_text(compiler.read_text().replace('"$@"', '-DLOUD "$@"'))
    assert gcc_project.launched().output == "v2 v2 "


def test_background_work_holds_no_pipe_and_ends(edited):
    shutil.rmtree(edited.root / ".yalla")
    reader, writer = os.pipe()  # like make's jobserver
    subprocess.run(["yalla-cc", *edited.compile_command()], cwd=edited.root, pass_fds=[writer])
    os.close(writer)
    with open(reader, "rb") as pipe:
        pipe.read()
    assert not list(edited.root.glob(".yalla/*/snapshot"))  # so the pipe closed ahead of the work
    edited.settle()
    deadline = time.monotonic() + 60
    while queue.is_busy(str(edited.root / ".yalla")):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_cache_drops_what_was_used_longest_ago(edited):
    (old,) = cache.entries(str(edited.root / ".yalla"))
    edited.flags.append("-DLOUD")
    edited.substitute("lib.hpp")
    megabytes = cache.size(old) * 3 // 2 >> 20
    edited.write(".yalla.toml", f"[substitute]\nmax_cache_megabytes = {megabytes}\n")
    cache.trim(str(edited.root / ".yalla"))
    assert not old.exists()
    edited.launched()
    assert edited.route.startswith("substituted")

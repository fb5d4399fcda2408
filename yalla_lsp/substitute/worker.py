"""The background worker: serves a cache's requests one at a time, and ends when none is left."""

from __future__ import annotations

import contextlib
import fcntl
import gc
import marshal
import os
import sys

from yalla_lsp.errors import YallaError
from yalla_lsp.project import files
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.substitute.generation.generate import Effort, generate, is_current
from yalla_lsp.substitute.store import cache as caches
from yalla_lsp.substitute.store import journal, queue
from yalla_lsp.substitute.store import snapshot as snapshots

# An edit to a shared header outdates every snapshot. The rest wait until they are next compiled.
MAX_WAITING = 16


def work(cache: str) -> None:
    # Look again after unlocking: a request may have come from someone who saw the lock held.
    while _waiting(cache):
        with open(files.open_own(os.path.join(cache, queue.LOCK)), "wb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            while waiting := _waiting(cache):
                for entry in waiting[MAX_WAITING:]:
                    os.unlink(os.path.join(entry, queue.REQUEST))
                _serve(waiting[0])


def _waiting(cache: str) -> list[str]:
    """The entries with a request, that of the most recently edited source first."""
    edited = {}
    for entry in (os.path.join(cache, name) for name in os.listdir(cache)):
        if not os.path.islink(entry) and queue.is_pending(entry):
            edited[entry] = 0.0
            with contextlib.suppress(YallaError, OSError, ValueError, EOFError):
                edited[entry] = os.path.getmtime(_read(entry)[0].source_path)
    return sorted(edited, key=edited.__getitem__, reverse=True)


def _read(entry: str) -> tuple[CompileCommand, bool]:
    with open(os.path.join(entry, queue.REQUEST), "rb") as file:
        origin, arguments, directory, was_fast = marshal.load(file)
    if origin != snapshots.origin(entry):
        raise YallaError("the request came with the folder, and is not ours to run")
    return CompileCommand(arguments, directory), was_fast


def _serve(entry: str) -> None:
    path = os.path.join(entry, queue.REQUEST)
    asked, started = os.stat(path), sum(os.times()[:4])
    try:
        command, was_fast = _read(entry)
        previous = snapshots.load(entry)
        if not (previous and is_current(command, previous)):
            generate(command, effort=Effort.LEAST if was_fast else Effort.STORED)
            caches.trim(os.path.dirname(entry))
    except (YallaError, OSError, ValueError, EOFError) as error:
        files.replace_file(os.path.join(entry, queue.NOTE), os.fsencode(str(error)))
    finally:
        gc.collect()
        journal.record_background(os.path.dirname(entry), sum(os.times()[:4]) - started)
        if os.stat(path).st_ino == asked.st_ino:
            os.unlink(path)


if __name__ == "__main__":
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))
    gc.disable()  # generation makes many objects and few cycles
    work(sys.argv[1])

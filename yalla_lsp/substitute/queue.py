"""Regenerate snapshots in the background, one at a time per project.

A request is a file in the cache. Whoever makes one starts a worker unless there is one
already, and the worker exits when no request is left.
"""

from __future__ import annotations

import contextlib
import fcntl
import marshal
import os
import sys

from yalla_lsp.project import files
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.substitute import snapshot as snapshots
from yalla_lsp.substitute.stamps import stamp
from yalla_lsp.substitute.store import journal

_REQUEST = "request"
_NOTE = "note"

# An edit to a shared header outdates every snapshot. The rest wait until their own file is edited.
MAX_WAITING_REFRESHES = 16


def request(command: CompileCommand, reason: str) -> None:
    """Have `command`'s snapshot made again. `reason` is kept for `yalla status`."""
    entry = snapshots.entry_directory(command)
    cache = os.path.dirname(entry)
    files.create_entry(entry)
    files.replace_file(os.path.join(entry, _NOTE), os.fsencode(reason))
    edited = os.stat(command.source_path).st_mtime_ns
    asked = (snapshots.origin(entry), command.arguments(), command.directory)
    files.replace_file(os.path.join(entry, _REQUEST), marshal.dumps(asked))
    with contextlib.suppress(FileNotFoundError):  # a worker was quicker
        os.utime(os.path.join(entry, _REQUEST), ns=(edited, edited))
    if not is_busy(cache):
        # The build tool waits until every pipe it handed out is closed.
        silence = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in (0, 1, 2)]
        arguments = [sys.executable, "-P", "-m", __name__, cache]
        os.posix_spawn(sys.executable, arguments, os.environ, file_actions=silence, setsid=True)


def last_note(entry: str) -> str:
    """Why the last slow compile was slow."""
    path = os.path.join(entry, _NOTE)
    return os.fsdecode(files.read_text(path).encode("latin-1")) if os.path.exists(path) else ""


def is_pending(entry: str) -> bool:
    return os.path.exists(os.path.join(entry, _REQUEST))


def is_busy(cache: str) -> bool:
    with open(files.open_own(os.path.join(cache, "worker.lock")), "wb") as lock:
        return not _try_lock(lock.fileno())


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _pending(cache: str) -> list[str]:
    """The most recently edited file first: a request has the time of its source."""
    entries = (os.path.join(cache, name) for name in os.listdir(cache))
    waiting = {e: stamp(os.path.join(e, _REQUEST)) for e in entries if not os.path.islink(e)}
    return [e for _, e in sorted((-found[1], e) for e, found in waiting.items() if found)]


def _work(cache: str) -> None:
    # Look again after unlocking: a request may have come from someone who saw the lock held.
    while _pending(cache):
        with open(files.open_own(os.path.join(cache, "worker.lock")), "wb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            while waiting := _pending(cache):
                refreshes = [e for e in waiting if os.path.exists(os.path.join(e, snapshots.NAME))]
                for entry in refreshes[MAX_WAITING_REFRESHES:]:
                    os.unlink(os.path.join(entry, _REQUEST))
                _serve(waiting[0])


def _serve(entry: str) -> None:
    from yalla_lsp.errors import YallaError
    from yalla_lsp.substitute import cache
    from yalla_lsp.substitute.generate import generate, is_current

    path = os.path.join(entry, _REQUEST)
    asked = os.stat(path)
    try:
        with open(path, "rb") as file:
            origin, arguments, directory = marshal.load(file)
        if origin != snapshots.origin(entry):  # it came with the folder, and is not ours to run
            return
        command = CompileCommand(arguments, directory)
        previous = snapshots.load(entry)
        if not (previous and is_current(command, previous)):
            source = files.read_text(command.source_path)
            # The spare pays only for a file that is being worked on.
            is_edited = previous is not None and not source.endswith(previous["body"])
            generate(command, with_spare=is_edited or bool(previous and previous["precompiled"]))
            cache.trim(os.path.dirname(entry))
    except (YallaError, OSError, ValueError, EOFError) as error:
        files.replace_file(os.path.join(entry, _NOTE), os.fsencode(str(error)))
    finally:
        if os.stat(path).st_ino == asked.st_ino:
            os.unlink(path)


if __name__ == "__main__":
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))
    os.nice(10)
    _work(sys.argv[1])
    journal.record_background(sys.argv[1], sum(os.times()[:4]))

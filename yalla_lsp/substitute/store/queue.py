"""Ask for a snapshot to be made again, in the background.

A request is a file in the cache. Whoever makes one starts a worker unless there is one already.
"""

from __future__ import annotations

import fcntl
import marshal
import os
import sys

from yalla_lsp.project import files
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.substitute.store import snapshot as snapshots

REQUEST = "request"
NOTE = "note"
LOCK = "worker.lock"

_WORKER = "yalla_lsp.substitute.worker"


def request(command: CompileCommand, reason: str, was_fast: bool) -> None:
    """`reason` is kept for `yalla status`."""
    entry = snapshots.entry_directory(command)
    cache = os.path.dirname(entry)
    files.create_entry(entry)
    files.replace_file(os.path.join(entry, NOTE), os.fsencode(reason))
    asked = (snapshots.origin(entry), command.original_arguments(), command.directory, was_fast)
    files.replace_file(os.path.join(entry, REQUEST), marshal.dumps(asked))
    if not is_busy(cache):
        # The build tool waits until every pipe it handed out is closed.
        silence = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in (0, 1, 2)]
        arguments = [sys.executable, "-P", "-m", _WORKER, cache]
        # In a session of its own, the kernel would give it an equal share whatever its priority.
        worker = os.posix_spawn(
            sys.executable, arguments, os.environ, file_actions=silence, setpgroup=0
        )
        os.sched_setscheduler(worker, os.SCHED_IDLE, os.sched_param(0))


def last_note(entry: str) -> str:
    """Why the last slow compile was slow."""
    path = os.path.join(entry, NOTE)
    return os.fsdecode(files.read_text(path).encode("latin-1")) if os.path.exists(path) else ""


def is_pending(entry: str) -> bool:
    return os.path.exists(os.path.join(entry, REQUEST))


def is_busy(cache: str) -> bool:
    with open(files.open_own(os.path.join(cache, LOCK)), "wb") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False

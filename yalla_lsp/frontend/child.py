"""The worker process: runs each job that its parent sends, and replies with the outcome."""

from __future__ import annotations

import gc
import os
import shutil
import sys
import threading
import traceback
from multiprocessing.connection import Connection

from yalla_lsp.errors import YallaError
from yalla_lsp.frontend.memory import release_freed_memory

_IDLE_SECONDS = 1


def main(descriptor: int, scratch: str) -> None:
    threading.Thread(target=_exit_with_parent, args=[scratch], daemon=True).start()
    parent = Connection(descriptor)
    while True:
        try:
            job = parent.recv()
            gc.disable()  # a job's trees live as long as it runs, so collect once it has replied
            parent.send((job(), None))
        except (EOFError, ConnectionError):
            _exit_with_parent(scratch)
        except Exception as error:
            if not isinstance(error, YallaError):
                error.add_note(traceback.format_exc())
            parent.send((None, error))
        gc.enable()
        if not parent.poll(_IDLE_SECONDS):
            gc.collect()
            release_freed_memory()


def _exit_with_parent(scratch: str) -> None:
    """Standard input closes however the parent ends, even while libclang is stuck."""
    os.read(0, 1)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])

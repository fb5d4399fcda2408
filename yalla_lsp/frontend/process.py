"""The parent's handle on one worker process."""

from __future__ import annotations

import io
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from multiprocessing.connection import Pipe
from typing import TypeVar, cast

Result = TypeVar("Result")


class DiedError(Exception):
    """The process ended without replying."""


class HungError(Exception):
    """The process did not reply in time."""


class _Interruptible:
    """Reading each frame in Python lets other threads run while a large reply is unpickled."""

    def __init__(self, data: bytes) -> None:
        self._stream = io.BytesIO(data)
        self.readline = self._stream.readline

    def read(self, size: int) -> bytes:
        return self._stream.read(size)


class Process:
    def __init__(self) -> None:
        # libclang keeps preambles in temporary files, which a killed process leaves behind.
        self._scratch = tempfile.TemporaryDirectory(prefix="yalla-", ignore_cleanup_errors=True)
        self._connection, theirs = Pipe()
        arguments = ["-m", "yalla_lsp.frontend.child", str(theirs.fileno()), self._scratch.name]
        environment = {
            "TMPDIR": self._scratch.name,
            "PYTHONPATH": os.pathsep.join(filter(os.path.isabs, sys.path)),
            # libclang parses on short-lived threads, and each arena keeps what they free.
            "MALLOC_ARENA_MAX": "1",
        }
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | environment,
                start_new_session=True,  # Ctrl-C is for the parent to handle
            )

    def run(self, job: Callable[[], Result], seconds: float) -> Result:
        try:
            self._connection.send(job)
            if not self._connection.poll(seconds):
                raise HungError
            result, error = pickle.load(_Interruptible(self._connection.recv_bytes()))
        except (EOFError, OSError):
            raise DiedError from None
        if error:
            raise error
        return cast(Result, result)

    def kill(self) -> None:
        """Unlike `close`, safe while another thread is in `run`."""
        self._process.kill()

    def close(self) -> None:
        with self._process, self._connection:
            self.kill()
        self._scratch.cleanup()

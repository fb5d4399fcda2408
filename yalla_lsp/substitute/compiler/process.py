"""Run a tool beside this process. `subprocess` takes longer to import than the launcher may."""

from __future__ import annotations

import os
import time

_SIGPIPE, _SIGTERM = 13, 15


class Job:
    """Its input and output are files in memory, so neither side ever waits for the other."""

    def __init__(self, arguments: list[str], directory: str, text: str = "") -> None:
        self.status: int | None = None
        self.output = self.messages = ""
        self.seconds = 0.0
        """Of processor time, which other work on the machine does not stretch."""
        self._files = [os.memfd_create("yalla") for _ in range(3)]
        with open(self._files[0], "wb", closefd=False) as stdin:
            stdin.write(text.encode("latin-1"))
            stdin.seek(0)
        if directory != os.getcwd():
            arguments = ["env", "-C", directory, f"PWD={directory}", *arguments]
        actions = [(os.POSIX_SPAWN_DUP2, file, number) for number, file in enumerate(self._files)]
        self._process = os.posix_spawnp(
            arguments[0], arguments, os.environ, file_actions=actions, setsigdef=[_SIGPIPE]
        )

    def wait(self) -> Job:
        if self.status is None:
            _, status, usage = os.wait4(self._process, 0)
            self.status = os.waitstatus_to_exitcode(status)
            self.seconds = usage.ru_utime + usage.ru_stime
            _, self.output, self.messages = map(_read_and_close, self._files)
        return self

    def cancel(self) -> None:
        if self.status is None:
            os.kill(self._process, _SIGTERM)
            self.wait()


def processor_seconds() -> float:
    """So far, of this process and of the tools that it has waited for."""
    return time.process_time() + sum(os.times()[2:4])


def _read_and_close(descriptor: int) -> str:
    with open(descriptor, "rb") as file:
        file.seek(0)
        return file.read().decode("latin-1")
